//! The policy changes that a report lists.

use cubfn_commands::text;
use cubfn_engine::PolicyChange;

use crate::messages::describe_policy_change;
use crate::style::{WARNING, apply_style};

pub fn format_policy_changes(changes: &[PolicyChange]) -> String {
    let label = apply_style(WARNING, "policy change");
    changes.iter().map(|change| format!("{label}: {}\n", text::escape_line(&describe_policy_change(change)))).collect()
}
