//! The reasons and advice for changes to clusters and nodes.

use cubfn_managed::grading::{Change, Disruption, Outcome};
use cubfn_sdk::Value;

use super::Grader;
use crate::{Fleet, Managed, kinds, text};

/// The flags of `replace-nodegroup` that set an immutable field, by the field's canonical path.
pub const REPLACEMENT_FLAGS: [(&str, &str); 4] = [
    ("instanceTypes", "instance-types"),
    ("capacityType", "capacity-type"),
    ("amiType", "ami-type"),
    ("diskSize", "node-disk-size"),
];

/// Sets an empty reason or advice where the service-neutral default is less precise.
pub(super) fn fill_messages(grader: &Grader, resource: Managed, change: &mut Change) {
    let grade = &mut change.grade;
    let is_applied =
        !matches!(grade.outcome, Outcome::Refused | Outcome::Rejected | Outcome::Ignored | Outcome::Duplicated);
    if grade.reason.is_empty() && grade.disruption == Disruption::Rolling && is_applied {
        grade.reason = "Every node is drained and replaced.".into();
    }
    if !grade.advice.is_empty() || grade.outcome == Outcome::Unknown {
        return;
    }
    change.grade.advice = match (grade.disruption, grade.blocks) {
        (Disruption::ReplaceCluster, true) => {
            "Revert the field. To change it, create a cluster with `cubfn create cluster` and move the workloads."
                .into()
        }
        (Disruption::Replace, true) if resource.kind() == "NodeGroup" => {
            format_replacement_advice(grader.fleet(), resource, change).into()
        }
        (Disruption::Rolling, false) => "Check that the workloads have disruption budgets and spare capacity.".into(),
        _ => return,
    };
}

/// Returns the command-line arguments that select `group`, even from a Unit with several node groups.
pub fn format_node_group_arguments(fleet: &Fleet, group: Managed) -> String {
    let (groups, unit) = (fleet.of_kind(kinds::NODE_GROUP), text::format_unit_argument(group.resource));
    let index = groups.partition_point(|other| other.resource.index < group.resource.index);
    let mut adjacent_groups = groups[index.saturating_sub(1)..].iter().take(3);
    match adjacent_groups.any(|&other| other != group && std::ptr::eq(other.resource.unit, group.resource.unit)) {
        true => {
            format!("{unit} --where-resource {}", text::quote_for_shell(&format!("metadata.name = '{}'", group.name())))
        }
        false => unit,
    }
}

fn format_replacement_advice(fleet: &Fleet, group: Managed, change: &Change) -> String {
    let command = format!("cubfn replace-nodegroup {}", format_node_group_arguments(fleet, group));
    let path = group.canonical_path(change.field.path()).unwrap_or_default();
    let flag = REPLACEMENT_FLAGS.iter().find(|(field, _)| *field == path).map(|(_, flag)| flag);
    let value = match &change.to {
        Value::Array(_) => Some(change.field.strings().collect::<Vec<_>>().join(",").into()),
        _ => change.field.as_written(),
    };
    match flag.zip(value) {
        Some((flag, value)) => {
            format!(
                "Revert the field and create a replacement node group: `{command} --{flag}={}`.",
                text::quote_for_shell(&value)
            )
        }
        None => format!("Copy the change to a replacement node group with `{command}`, then revert it here."),
    }
}
