//! Grades the changes to a cluster, with `cubfn_managed::grading`.
//!
//! `changes.txt` has a row for each field, and `rules` grades its conditional rows. `impact` finds the changes that take
//! a cluster out of service.

mod by_id;
mod impact;
mod lifecycle;
mod messages;
mod rules;
mod tables;

use std::cell::OnceCell;

use cubfn_managed::grading::{self, ChangeSet, Deletions, FieldChange, Loss, Pair, ServiceRules};
pub use cubfn_managed::grading::{Change, Disruption, Grade, GradedResource, Outcome};
use cubfn_sdk::{Input, Result, Value};
pub use messages::{REPLACEMENT_FLAGS, format_node_group_arguments};

use self::by_id::IndexedFleet;
use self::impact::{Impact, Services};
use crate::calendar::{self, Date};
use crate::schema::{FIELD_TABLE, FieldTable};
use crate::{Fleet, Managed};

/// Builds its indexes lazily, so unchanged resources cost nothing.
pub struct Grader {
    change_set: &'static ChangeSet,
    today: Date,
    fleets: Pair<OnceCell<IndexedFleet>>,
    services: OnceCell<Services>,
}

impl Grader {
    /// Leaks the grader: the instance is discarded after the call, so freeing its indexes would only cost time.
    pub fn new(input: &'static Input) -> Result<&'static Self> {
        Ok(Box::leak(Box::new(Self {
            today: calendar::parse_today(input)?,
            change_set: ChangeSet::new(input, &tables::TABLES),
            fleets: Pair { before: OnceCell::new(), after: OnceCell::new() },
            services: OnceCell::new(),
        })))
    }

    /// Grades every changed resource under test, in request order.
    pub fn grade(&self) -> Vec<GradedResource> {
        grading::grade_changes(self.change_set, self)
    }

    /// The resources under test that have no baseline to be graded against.
    pub fn list_ungraded(&self) -> impl Iterator<Item = Managed> {
        self.change_set.list_ungraded()
    }

    pub fn cluster_name(&self, graded: &GradedResource) -> Option<&'static str> {
        if !graded.resource.is_modelled() {
            return None;
        }
        let revision = if graded.is_removed { self.baseline() } else { self.current() };
        revision.fleet.cluster_name(graded.resource)
    }

    /// Returns the fields that differ from the previous revision, if there is one.
    pub fn list_changes(&self, after: Managed) -> Vec<Change> {
        let Some(before) = after.previous() else { return Vec::new() };
        grading::diff_revisions(self.change_set, &|change| self.evaluate_rule(change), Pair { before, after })
    }

    /// Whether the live value of the top-level `field`, explicit or default, is known to equal `value`.
    pub fn has_live_value(&self, resource: Managed, field: &str, value: &Value) -> bool {
        grading::has_live_value(self.change_set, resource, field, value)
    }

    pub fn fleet(&self) -> &Fleet {
        &self.current().fleet
    }

    fn current(&self) -> &IndexedFleet {
        self.fleets.after.get_or_init(|| IndexedFleet::new(Fleet::from_resolver(self.change_set.current())))
    }

    fn baseline(&self) -> &IndexedFleet {
        self.fleets.before.get_or_init(|| IndexedFleet::new(Fleet::from_resolver(self.change_set.baseline())))
    }
}

impl ServiceRules for Grader {
    fn evaluate_rule(&self, change: &FieldChange) -> Option<Grade> {
        rules::evaluate_rule(self, change)
    }

    fn field_table(&self) -> Option<&'static FieldTable> {
        Some(&FIELD_TABLE)
    }

    fn get_identifying_parameters(&self, resource: Managed) -> Option<String> {
        lifecycle::get_identifying_parameters(resource)
    }

    fn find_creation_rejection(&self, resource: Managed) -> Option<Change> {
        lifecycle::find_creation_rejection(self, resource)
    }

    fn describe_deletion(&self, resource: Managed) -> Option<&'static str> {
        lifecycle::describe_deletion(resource)
    }

    fn get_deletion_advice(&self, resource: Managed) -> Option<&'static str> {
        resource.is_modelled().then_some("Move its workloads to other nodes first.")
    }

    fn find_loss(&self, deletions: &Deletions, resource: Managed) -> Option<Loss> {
        Impact { grader: self, deletions }.find_loss(resource)
    }

    fn block_outages(&self, deletions: &Deletions, revisions: Pair<Managed>, changes: &mut [Change]) {
        Impact { grader: self, deletions }.block_outages(revisions, changes);
    }

    fn fill_messages(&self, resource: Managed, change: &mut Change) {
        messages::fill_messages(self, resource, change);
    }
}
