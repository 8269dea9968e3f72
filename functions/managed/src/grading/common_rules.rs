//! The rules that any change table may name: value comparisons, and the fields that every managed resource has.

use super::{Disruption, FieldChange, Grade, Outcome, as_items, contains_all};
use crate::{Action, Dialect, Managed};

const ADMISSION_REASON: &str = "The CRD makes it immutable, so the API server rejects the edit.";

/// Returns the rule with this name. With an `if-` rule, a change that does not meet the condition is in-place.
pub fn find_common_rule(name: &str) -> Option<fn(&FieldChange) -> Grade> {
    Some(match name {
        "if-added" => |change| change.row_grade_if(change.from.is_null()),
        "if-added-or-removed" => |change| change.row_grade_if(change.from.is_null() || change.to.is_null()),
        "if-turned-off" => |change| change.row_grade_if(change.to == false),
        "if-item-removed" => |change| change.row_grade_if(!contains_all(as_items(&change.to), as_items(&change.from))),
        "admission" => grade_admission,
        "block-admission" => grade_block_admission,
        "external-name" => grade_external_name,
        "provider-config" => grade_provider_config,
        "suspension" => grade_suspension,
        "management-policies" => grade_management_policies,
        _ => return None,
    })
}

/// ACK's CRD rules apply only if both revisions have a literal. Any other change reaches the controller.
fn grade_admission(change: &FieldChange) -> Grade {
    match change.is_literal.both(|&is_literal| is_literal) {
        true => change.row.grade().with_outcome(Outcome::Rejected, ADMISSION_REASON),
        false => change.row.grade(),
    }
}

/// Like [`grade_admission`], for a CRD rule on the field's parent block.
fn grade_block_admission(change: &FieldChange) -> Grade {
    let block = change.row.canonical.split('.').next().unwrap_or_default();
    match change.has_block(block) {
        (true, true) => change.row.grade().with_outcome(Outcome::Rejected, ADMISSION_REASON),
        _ => change.row.grade(),
    }
}

fn grade_external_name(change: &FieldChange) -> Grade {
    let is_by_name =
        |resource: Managed| resource.aws_name_field().is_some_and(|field| field.path().starts_with("metadata."));
    let grade = change.row.grade();
    if is_by_name(change.after) {
        let is_same = change.before.aws_name() == change.after.aws_name();
        return if is_same { Grade::equivalent("It equals the resource's current AWS name.") } else { grade };
    }
    match (change.from.is_null(), change.to.is_null()) {
        (true, _) => grade
            .with_outcome(Outcome::Unknown, "Nothing changes if this is the id that the provider wrote at creation."),
        (_, true) => {
            grade.with_outcome(Outcome::Duplicated, "Without its id, the provider creates a second AWS resource.")
        }
        _ => grade,
    }
}

fn grade_provider_config(change: &FieldChange) -> Grade {
    let get_config = |resource: Managed| {
        let default_kind = if resource.dialect() == Dialect::Namespaced { "ClusterProviderConfig" } else { "" };
        let kind = resource.resource.get("spec.providerConfigRef.kind").str().unwrap_or(default_kind);
        (resource.provider_config(), kind == "ProviderConfig")
    };
    if get_config(change.before) == get_config(change.after) {
        return Grade::equivalent("It is the same provider config.");
    }
    match change.row.grade() {
        grade if grade.blocks => grade.with_advice("Revert it, unless both configs use the same account."),
        grade => grade,
    }
}

fn grade_management_policies(change: &FieldChange) -> Grade {
    let gains = |action| !change.before.allows(action) && change.after.allows(action);
    let loses = |action| change.before.allows(action) && !change.after.allows(action);
    if gains(Action::Update) {
        return grade_resumption();
    }
    let reason = if loses(Action::Update) {
        "From now on, no change to the file reaches AWS."
    } else if gains(Action::Delete) {
        "From now on, deleting the object deletes the AWS resource."
    } else if loses(Action::Delete) {
        "From now on, deleting the object retains the AWS resource."
    } else {
        "No call to AWS is made."
    };
    Grade::new(Disruption::InPlace, Outcome::Applies, reason)
}

/// Grades an annotation that suspends updates while it is `true`.
fn grade_suspension(change: &FieldChange) -> Grade {
    if change.from == "true" || change.from == true { grade_resumption() } else { change.row.grade() }
}

/// An immutable field may have been edited in an earlier change, while nothing reached AWS.
fn grade_resumption() -> Grade {
    let reason =
        "Every difference that accumulated between the file and AWS is now applied, and the files do not show them.";
    Grade::new(Disruption::InPlace, Outcome::Unknown, reason)
        .with_advice("Compare the spec with the object's status first.")
}
