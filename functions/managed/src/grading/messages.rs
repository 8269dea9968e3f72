//! The default reason and advice for each outcome.

use super::grade::Text;
use super::{Change, Disruption, Outcome};
use crate::Managed;

/// Sets the reason and the advice of `change` if the table and the rules left them empty.
pub(super) fn fill_default_messages(resource: Managed, change: &mut Change) {
    if change.grade.reason.is_empty() {
        change.grade.reason = get_default_reason(resource, change).into();
    }
    if change.grade.advice.is_empty() {
        change.grade.advice = get_default_advice(resource, change);
    }
}

fn get_default_reason(resource: Managed, change: &Change) -> &'static str {
    match (change.grade.outcome, change.grade.disruption) {
        (Outcome::Refused, _) if resource.dialect().is_crossplane() => {
            "The field is immutable. Crossplane fails every reconcile, which blocks the resource's other changes."
        }
        (Outcome::Refused, _) => "The field is immutable. The controller reports an error until it is reverted.",
        (Outcome::Rejected, _) => "The field is immutable, and the change is rejected.",
        (Outcome::Ignored, _) => "The field is immutable. The controller reports no error and changes nothing.",
        (Outcome::Duplicated, _) => "The controller creates a second AWS resource and orphans the first.",
        (_, Disruption::Rolling) => "Every instance is replaced.",
        _ => "It is updated in place.",
    }
}

fn get_default_advice(resource: Managed, change: &Change) -> Text {
    let grade = &change.grade;
    match grade.disruption {
        _ if grade.outcome == Outcome::Unknown => {
            "Compare it with the live resource's status before you apply it.".into()
        }
        Disruption::Replace if grade.blocks => {
            let kind = resource.resource.kind;
            format!("Revert the field, add another {kind} under a new name, and remove this one once nothing uses it.")
                .into()
        }
        _ if grade.blocks => "Revert the change.".into(),
        Disruption::InPlaceDisruptive | Disruption::Rolling => "Apply it when an interruption is acceptable.".into(),
        _ => Text::default(),
    }
}
