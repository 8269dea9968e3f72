//! Grades each change since the baseline by its disruption and its outcome in the controller.
//!
//! A planner describes its kinds in [`GradingTables`], implements [`ServiceRules`] for what a table cannot express, and
//! calls [`grade_changes`].
//!
//! `pairing` matches removed resources with added ones. For an edited resource, `walk` finds the fields that differ and
//! grades each by its row in `table`. `lifecycle` grades added, renamed and removed resources, `deletions` finds what
//! still depends on a removed one, and `unmodelled` lists the changes to kinds outside the model.

mod absent;
mod change_set;
mod common_rules;
mod config;
mod deletions;
mod field_change;
mod grade;
mod leaves;
mod lifecycle;
mod merged_field;
mod messages;
mod pair;
mod pairing;
mod plan;
mod redaction;
mod repair;
mod service_rules;
mod table;
mod units;
mod unmodelled;
mod walk;

pub use absent::PossibleValues;
pub use change_set::ChangeSet;
pub use common_rules::find_common_rule;
pub use config::GradingTables;
pub use deletions::Deletions;
pub use field_change::{FieldChange, contains_all};
pub use grade::{Change, Disruption, Grade, Outcome};
pub use merged_field::as_items;
pub use pair::Pair;
pub use pairing::describe_link;
pub use plan::{GradedResource, grade_changes};
pub use service_rules::{Loss, ServiceRules};
pub use table::Row;
pub use units::Units;
pub use walk::{diff_revisions, has_live_value};
