//! Grades every changed resource.

use std::cell::OnceCell;

use cubfn_sdk::Previous;

use super::lifecycle::LifecycleGrader;
use super::{
    Change, ChangeSet, Deletions, Disruption, Grade, Outcome, Pair, ServiceRules, messages, pairing, redaction, repair,
    unmodelled, walk,
};
use crate::schema::Schemas;
use crate::{Managed, filter_resolved, has_variable};

/// A changed resource. For a removed one, `resource` is its baseline revision.
pub struct GradedResource {
    pub resource: Managed,
    pub changes: Vec<Change>,
    pub is_removed: bool,
}

/// Grades every changed resource under test, in request order.
pub fn grade_changes(change_set: &ChangeSet, rules: &dyn ServiceRules) -> Vec<GradedResource> {
    let schemas = OnceCell::new();
    let compare = |revisions| compare_revisions(change_set, rules, &schemas, revisions);
    let mut edited = Vec::new();
    let mut added = Vec::new();
    for &resource in change_set.input.resources.iter().filter(|resource| !resource.is_unchanged()) {
        match resource.previous() {
            Previous::Absent => added.extend(change_set.read(resource)),
            Previous::Present(previous) => {
                edited.extend(
                    change_set
                        .read(previous)
                        .zip(change_set.read(resource))
                        .map(|(before, after)| Pair { before, after }),
                );
            }
            Previous::Unknown => {}
        }
    }
    let mut removed: Vec<_> = change_set.list_removed().collect();
    let transfers = pairing::take_transfers(&mut removed, &mut added);
    let same_objects = pairing::take_same_objects(change_set, &mut removed, &mut added);
    let deletions = Deletions::new(change_set, &same_objects);
    let lifecycle = LifecycleGrader { change_set, rules, deletions: &deletions };
    edited.extend(same_objects);
    let mut renames = pairing::take_renames(rules, &mut removed, &mut added);
    removed.extend(renames.extract_if(.., |pair| !pair.after.resource.under_test).map(|pair| pair.before));
    removed.extend(transfers.before);
    added.extend(transfers.after);

    let grade_present = |resource, changes| GradedResource { resource, changes, is_removed: false };
    let mut graded = Vec::new();
    for revisions in edited.into_iter().filter(|pair| pair.after.resource.under_test) {
        let mut changes = compare(revisions);
        rules.block_outages(&deletions, revisions, &mut changes);
        graded.push(grade_present(revisions.after, changes));
    }
    graded.extend(
        renames.into_iter().map(|pair| grade_present(pair.after, lifecycle.grade_rename(pair, || compare(pair)))),
    );
    let is_under_test = |resource: &Managed| resource.resource.under_test;
    graded.extend(
        added
            .into_iter()
            .filter(is_under_test)
            .map(|resource| grade_present(resource, lifecycle.grade_creation(resource))),
    );
    let grade_removed =
        |resource| GradedResource { resource, changes: vec![lifecycle.grade_removal(resource)], is_removed: true };
    graded.extend(removed.into_iter().filter(is_under_test).map(grade_removed));

    graded.retain(|entry| !entry.changes.is_empty());
    graded.sort_unstable_by_key(|entry| entry.resource.resource.index);
    for GradedResource { resource, changes, .. } in &mut graded {
        for change in changes {
            rules.fill_messages(*resource, change);
            messages::fill_default_messages(*resource, change);
            redaction::redact_change(change, change_set.has_table_rows(*resource));
        }
    }
    graded
}

/// Returns the graded differences between two revisions, except for their names.
fn compare_revisions(
    change_set: &ChangeSet,
    rules: &dyn ServiceRules,
    schemas: &OnceCell<&'static Schemas>,
    revisions: Pair<Managed>,
) -> Vec<Change> {
    if !revisions.after.is_modelled() {
        return unmodelled::list_changes(change_set, revisions);
    }
    let mut changes = walk::diff_revisions(change_set, &|change| rules.evaluate_rule(change), revisions);
    if let Some(table) = rules.field_table() {
        let get_schemas = || *schemas.get_or_init(|| Box::leak(Box::new(Schemas::new(change_set.input, table))));
        repair::unblock_repairs(get_schemas, revisions, &mut changes);
    }
    for Change { to, grade, .. } in &mut changes {
        let is_variable = to.as_str().is_some_and(|text| has_variable(text) && filter_resolved(text).is_none());
        if is_variable && grade.outcome == Outcome::Applies && grade.disruption > Disruption::None && !grade.blocks {
            *grade =
                Grade::new(grade.disruption, Outcome::Unknown, "The value is a variable that the files do not define.");
        }
    }
    changes
}
