//! The decisions that a planner makes in code.

use super::{Change, Deletions, FieldChange, Grade, Pair};
use crate::Managed;
use crate::schema::FieldTable;

/// What a deletion takes away, besides the resource.
pub struct Loss {
    /// A sentence that is appended to the reason.
    pub description: String,
    /// Empty for the default advice.
    pub advice: &'static str,
    pub blocks: bool,
}

/// The service-specific steps of [`grade_changes`](super::grade_changes). Each has a default.
pub trait ServiceRules {
    /// Evaluates the rule that `change.row` names. None for a [common rule](super::find_common_rule).
    fn evaluate_rule(&self, _change: &FieldChange) -> Option<Grade> {
        None
    }

    /// The schemas with which the correction of an invalid value is told from a change of an immutable field.
    fn field_table(&self) -> Option<&'static FieldTable> {
        None
    }

    /// Returns the parameters that identify a resource of a kind that has no name or id.
    fn get_identifying_parameters(&self, _resource: Managed) -> Option<String> {
        None
    }

    /// Returns a change that reports why AWS rejects the creation of `resource`.
    fn find_creation_rejection(&self, _resource: Managed) -> Option<Change> {
        None
    }

    /// Completes "pruning the object ...", if the default description does not apply.
    fn describe_deletion(&self, _resource: Managed) -> Option<&'static str> {
        None
    }

    /// The advice for deleting a resource that has no deletion policy.
    fn get_deletion_advice(&self, _resource: Managed) -> Option<&'static str> {
        None
    }

    /// Called for each deleted resource that is deployed and not stateful.
    fn find_loss(&self, _deletions: &Deletions, _resource: Managed) -> Option<Loss> {
        None
    }

    /// Blocks the `changes` of an edited resource that have the effect of a blocking deletion.
    fn block_outages(&self, _deletions: &Deletions, _revisions: Pair<Managed>, _changes: &mut [Change]) {}

    /// May set an empty reason or advice. Those that remain empty get the default for the outcome.
    fn fill_messages(&self, _resource: Managed, _change: &mut Change) {}
}
