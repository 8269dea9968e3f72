//! The sentences and rows that several formats share. They are not escaped: each format does that.

pub mod findings;
pub mod plan;
pub mod promote;
pub mod upgrade;
pub mod values;
pub mod write;

use cubfn_engine::PolicyChange;

pub fn describe_policy_change(change: &PolicyChange) -> String {
    format!("{}: {}", change.file, change.message)
}
