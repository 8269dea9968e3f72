//! Traverses two revisions of a resource to find the fields that differ.

mod reference;
mod value;

use std::collections::BTreeSet;

use cubfn_sdk::{Field, escape_key};
pub use value::has_live_value;

use super::leaves::find_changed_leaves;
use super::merged_field::MergedField;
use super::table::{Entry, Row, Table, join_path};
use super::{Change, ChangeSet, Disruption, FieldChange, Grade, Outcome, Pair};
use crate::{Action, Managed};

/// Evaluates the rule that a row names. None for a rule that the service does not define.
type RuleEvaluator<'a> = &'a dyn Fn(&FieldChange) -> Option<Grade>;

struct DiffWalker<'a> {
    change_set: &'a ChangeSet,
    evaluate_rule: RuleEvaluator<'a>,
    revisions: Pair<Managed>,
    table: &'a Table,
    changes: Vec<Change>,
}

/// Returns the graded differences between two revisions, except for their names.
pub fn diff_revisions(change_set: &ChangeSet, evaluate_rule: RuleEvaluator, revisions: Pair<Managed>) -> Vec<Change> {
    let table = change_set.get_table(revisions.after);
    let mut walker = DiffWalker { change_set, evaluate_rule, revisions, table, changes: Vec::new() };
    let get_field = |path| revisions.map(|side| MergedField::new(side.resource.get(path), None));

    if revisions.before.resource.api_version != revisions.after.resource.api_version {
        walker.record(
            &get_field("apiVersion"),
            Grade::equivalent("Another version of the API serves the same resource."),
        );
    }
    for map in ["metadata.labels", "metadata.annotations"] {
        walker.visit_metadata(map, &get_field(map));
    }
    if revisions.after.dialect().is_crossplane() {
        let spec = get_field("spec");
        let object_keys = spec.keys().into_iter().filter(|key| !matches!(*key, "forProvider" | "initProvider"));
        object_keys.for_each(|key| walker.visit_field("spec", &spec, key));
        let get_settings = |side: &Managed| {
            MergedField::new(side.resource.get("spec.forProvider"), Some(side.resource.get("spec.initProvider")))
        };
        walker.visit_block("", &revisions.map(get_settings));
    } else {
        walker.visit_block("", &get_field("spec"));
    }
    walker.changes
}

impl DiffWalker<'_> {
    fn visit_metadata(&mut self, path: &str, map: &Pair<MergedField>) {
        for key in map.keys().into_iter().filter(|_| !map.is_identical()) {
            let entry = map.child(key);
            if self.table.get(&join_path(path, &escape_key(key))).is_some() {
                self.visit_field(path, map, key);
            } else if entry.differs() {
                self.record(&entry, Grade::equivalent("It stays in Kubernetes, and no call to AWS is made."));
            }
        }
    }

    fn visit_block(&mut self, path: &str, block: &Pair<MergedField>) {
        let mut keys = block.keys();
        if let Some(Entry::Block { defaulted_keys }) = self.table.get(path) {
            keys.extend(defaulted_keys);
        }
        let to_literal_key = |key: &'static str| match self.table.get(&join_path(path, key)) {
            Some(Entry::RefField(row)) => row.key,
            _ => key,
        };
        for key in keys.into_iter().map(to_literal_key).collect::<BTreeSet<_>>() {
            self.visit_field(path, block, key);
        }
    }

    fn visit_field(&mut self, block_path: &str, block: &Pair<MergedField>, key: &str) {
        let (path, field) = (join_path(block_path, &escape_key(key)), block.child(key));
        match self.table.get(&path) {
            Some(Entry::Field(row)) => {
                let first_index = self.changes.len();
                match row.reference {
                    Some(reference) => self.visit_reference(row, reference, block),
                    None => self.visit_row_field(row, &path, block, &field),
                }
                let is_object_field = path.starts_with("spec.") || path.starts_with("metadata.");
                let is_identity = row.has_trait("identity");
                if (is_identity || !is_object_field) && !(is_identity && self.revisions.after.allows(Action::Create)) {
                    self.ignore_if_unmanaged(first_index);
                }
            }
            _ if field.is_identical() => {}
            Some(Entry::Block { .. }) if field.map(MergedField::unwrapped).both(MergedField::is_block_or_absent) => {
                self.visit_block(&path, &field.map(MergedField::unwrapped));
            }
            _ if field.differs() => {
                let max_disruption = self.change_set.get_replacement_disruption(self.revisions.after);
                let grade =
                    Grade::new(max_disruption, Outcome::Unknown, "cubfn does not know what changing this field does.");
                let first_index = self.changes.len();
                let grade = grade.with_advice("Check its spelling, then the controller's documentation.");
                let leaves =
                    find_changed_leaves(&self.change_set.tables.units, field.map(|side| side.field().clone()), &[]);
                if !self.table.has_own_rows {
                    leaves.iter().for_each(|leaf| self.record_fields(&leaf.before, &leaf.after, grade.clone()));
                } else if !leaves.is_empty() {
                    self.record(&field, grade);
                }
                self.ignore_if_unmanaged(first_index);
            }
            _ => {}
        }
    }

    /// Grades a row's field: leaf by leaf if it is a block or a map, otherwise as one value.
    fn visit_row_field(&mut self, row: &Row, path: &str, block: &Pair<MergedField>, field: &Pair<MergedField>) {
        let is_wrapped = self.revisions.either(|side| side.shape().is_one_item_list(path));
        let inner = if is_wrapped { &field.map(MergedField::unwrapped) } else { field };
        if !inner.both(MergedField::is_block_or_absent)
            || !inner.either(|side| side.field().is_set())
            || row.has_trait("whole")
        {
            return self.visit_value(row, block, field);
        }
        for key in inner.keys().into_iter().filter(|_| !inner.is_identical()) {
            self.visit_row_field(row, &join_path(path, key), block, &inner.child(key));
        }
    }

    /// Regrades the changes from `first_index` on as no-ops if the controller may not update the resource.
    fn ignore_if_unmanaged(&mut self, first_index: usize) {
        if first_index == self.changes.len() || self.revisions.after.allows(Action::Update) {
            return;
        }
        for change in self.changes[first_index..].iter_mut().filter(|change| change.grade.disruption > Disruption::None)
        {
            change.grade = Grade::no_op("The controller is not allowed to update this resource, so nothing is sent.");
        }
    }

    fn record(&mut self, field: &Pair<MergedField>, grade: Grade) {
        self.record_fields(field.before.field(), field.after.field(), grade);
    }

    /// Records the change at the path of `after`, or at the path of `before` if the field was removed.
    fn record_fields(&mut self, before: &Field, after: &Field, grade: Grade) {
        let is_removed = before.is_set() && !after.is_set();
        let field = if is_removed { self.revisions.after.resource.get(before.path()) } else { after.clone() };
        self.changes.push(Change { field, from: before.to_value(), to: after.to_value(), grade });
    }
}
