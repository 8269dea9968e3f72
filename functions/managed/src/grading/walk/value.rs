//! Grades one field by comparing its live value with the value that the file now declares.

use cubfn_sdk::{Field, Value};

use super::DiffWalker;
use crate::grading::absent::{AbsentValue, PossibleValues};
use crate::grading::merged_field::{MergedField, normalize, sort_lists};
use crate::grading::table::{Entry, Row};
use crate::grading::{ChangeSet, Disruption, FieldChange, Grade, Outcome, Pair, find_common_rule};
use crate::{Managed, has_placeholder};

const INIT_PROVIDER_REASON: &str = "initProvider is used only at creation.";

impl DiffWalker<'_> {
    /// `block` is the parent of the row's field.
    pub(super) fn visit_value(&mut self, row: &Row, block: &Pair<MergedField>, field: &Pair<MergedField>) {
        if field.is_identical() && (field.after.field().is_set() || !matches!(row.absent, AbsentValue::Model)) {
            return;
        }
        if let Some(grade) = self.grade_value(row, block, field) {
            self.record(field, self.adjust_for_init_provider(row, block, field, grade));
        }
        if field.both(|side| side.enforced.is_set()) {
            let [before, after] = [&field.before, &field.after].map(|side| normalize(side.values()[1].into()));
            if let Some(initial) = field.after.initial.as_ref().filter(|_| before != after) {
                let previous = self.revisions.before.resource.get(initial.path());
                self.record_fields(
                    &previous,
                    initial,
                    Grade::no_op("forProvider also sets this field, and overrides it."),
                );
            }
        }
    }

    fn grade_value(&self, row: &Row, block: &Pair<MergedField>, field: &Pair<MergedField>) -> Option<Grade> {
        let declared = field.map(|side| normalize_field(row, side.field()));
        let is_kept = row.has_trait("keep") || (row.has_trait("keep-block") && !block.after.field().is_set());
        if declared.after.is_null() && is_kept {
            let grade = Grade::no_op("Deleting this field changes nothing in AWS, which keeps its current value.");
            return (!declared.before.is_null())
                .then(|| grade.with_advice("To change it, set the new value explicitly."));
        }
        if has_placeholder(field.before.field().json()) && field.differs() {
            return Some(Grade::equivalent("The old value was a placeholder, so it never reached AWS."));
        }
        let live_values = infer_live_values(row, self.revisions.before, declared.before.clone());
        let to = match &declared.after {
            Value::Null => row.infer_absent_values(self.revisions.after).into_value(),
            to => to.clone(),
        };
        let is_quoted = to.is_string() && field.before.field().as_written().is_some_and(|text| to == *text);
        let is_omitted = declared.both(Value::is_null) && !matches!(live_values, PossibleValues::Known(_));
        let (path, units) = (field.after.field().path(), &self.change_set.tables.units);
        let is_equivalent = matches!(&live_values, PossibleValues::Known(from) if units.are_equivalent(path, from, &to, row.has_trait("set")));
        if is_equivalent || is_quoted || is_omitted {
            return grade_equivalent_value(row, field, &declared);
        }
        let is_uncertain = live_values.may_be(&to);
        let is_declared = declared.map(|value| !value.is_null());
        let from = live_values.into_value();
        let default_change_reason = declared
            .both(Value::is_null)
            .then(|| format!("It is omitted, and its default changes from {from} to {to}."));
        let grade = self.apply_rule(row, from.clone(), to, is_declared);
        if let Some(reason) = default_change_reason {
            let advice = format!("Set {} to {from}, its live value.", field.after.field().path());
            return Some(Grade { reason: reason.into(), ..grade }.with_advice(advice));
        }
        Some(if is_uncertain { adjust_for_unknown_live_value(grade) } else { grade })
    }

    /// Grades a change of effective value.
    pub(super) fn apply_rule(&self, row: &Row, from: Value, to: Value, is_literal: Pair<bool>) -> Grade {
        let Pair { before, after } = self.revisions;
        if row.rule.is_empty() {
            return row.grade();
        }
        let change = FieldChange { row, before, after, from, to, is_literal };
        let grade = (self.evaluate_rule)(&change).or_else(|| Some(find_common_rule(row.rule)?(&change)));
        grade.unwrap_or_else(|| panic!("the change table names a rule that does not exist: {}", row.rule))
    }

    /// Marks a change under `initProvider` as ignored, unless `forProvider` has the parent block, in which case upjet
    /// keeps enforcing the leaf.
    pub(super) fn adjust_for_init_provider(
        &self,
        row: &Row,
        block: &Pair<MergedField>,
        field: &Pair<MergedField>,
        grade: Grade,
    ) -> Grade {
        let is_enforced = row.canonical.contains('.') && block.after.enforced.is_set();
        if !field.after.is_initial() || is_enforced || grade.disruption == Disruption::None {
            return grade;
        }
        let grade = Grade::new(Disruption::InPlace, Outcome::Ignored, INIT_PROVIDER_REASON).non_blocking();
        let advice =
            self.change_set.tables.init_provider_advice.iter().find(|(block, _)| row.canonical.starts_with(block));
        grade.with_advice(
            advice.map_or("To change the existing resource, set the field under forProvider.", |(_, advice)| advice),
        )
    }
}

/// Whether the live value of the top-level `field`, explicit or default, is known to equal `value`.
pub fn has_live_value(change_set: &ChangeSet, resource: Managed, field: &str, value: &Value) -> bool {
    let Some(Entry::Field(row)) = change_set.get_table(resource).get(field) else { return false };
    let declared = normalize_field(row, &resource.get(&row.canonical));
    infer_live_values(row, resource, declared) == PossibleValues::Known(value.clone())
}

/// Returns the possible live values of a field, given the value that the manifest declared.
pub(super) fn infer_live_values(row: &Row, resource: Managed, declared: Value) -> PossibleValues {
    match declared {
        Value::Null if resource.may_be_adopted() => PossibleValues::Any,
        Value::Null => row.infer_absent_values(resource),
        declared => PossibleValues::Known(declared),
    }
}

/// Returns the normalized value of `field`, which is equal for all equivalent forms. `Null` if it is empty.
fn normalize_field(row: &Row, field: &Field) -> Value {
    let document = field.str().filter(|_| row.has_trait("json")).and_then(|text| serde_json::from_str(text).ok());
    let mut value = normalize(document.unwrap_or_else(|| field.to_value()));
    if row.has_trait("set") {
        sort_lists(&mut value);
    }
    // An empty `managementPolicies`, unlike other empty lists, is significant: it pauses the resource.
    if row.key == "managementPolicies" && value.is_null() { field.to_value() } else { value }
}

/// Grades a change that keeps the effective value. None if the declared value is also unchanged.
fn grade_equivalent_value(row: &Row, field: &Pair<MergedField>, declared: &Pair<Value>) -> Option<Grade> {
    let reason = if field.before.is_initial() != field.after.is_initial() && declared.both(|value| !value.is_null()) {
        "The same value moves between initProvider and forProvider."
    } else if !field.differs() {
        return None;
    } else if declared.either(Value::is_null) {
        "That is the default, so nothing changes."
    } else if row.has_trait("set") {
        "The order of these items is not significant."
    } else {
        "It is the same value, written another way."
    };
    Some(Grade::equivalent(reason))
}

/// Adjusts `grade` for a change that may be a no-op, because the files do not show the live value.
pub(super) fn adjust_for_unknown_live_value(grade: Grade) -> Grade {
    match grade.disruption {
        Disruption::Replace | Disruption::ReplaceCluster if grade.blocks => {
            let reason =
                format!("The files do not show the live value. If it differs, the change is {}.", grade.outcome);
            grade.with_outcome(Outcome::Unknown, reason)
        }
        Disruption::InPlaceDisruptive | Disruption::Rolling if grade.outcome == Outcome::Applies => {
            let reason = format!("The files do not show the live value, and it may differ. {}", grade.reason);
            grade.with_outcome(Outcome::Applies, reason.trim_end().to_owned())
        }
        _ => grade,
    }
}
