//! A planner for StatefulSets. Listed under `components` in `cubfn.yaml`, it grades beside the built-in planner.

use std::collections::BTreeSet;

use cubfn_sdk::plan::{Disruption, GradedChange, GradedResource, Outcome};
use cubfn_sdk::{Function, Input, Kind, Previous, Resource, Result, Value};

pub static FUNCTION: Function = Function::planner("plan-statefulsets", plan)
    .summary("Grades the changes to the spec of a StatefulSet")
    .kinds(&[&[Kind::new("apps", "StatefulSet")]]);

cubfn_sdk::export!(FUNCTION);

fn plan(input: &'static Input) -> Result<Vec<GradedResource>> {
    let present = input.under_test().map(|resource| {
        let changes = match resource.previous() {
            Previous::Present(previous) => grade_spec(previous, resource),
            Previous::Absent => vec![build_change(Disruption::InPlace, Outcome::Created, "The pods are created.")],
            Previous::Unknown => Vec::new(),
        };
        (resource, changes)
    });
    let removed = input.removed.iter().filter(|resource| resource.under_test).map(|&resource| {
        (resource, vec![build_change(Disruption::Replace, Outcome::Deleted, "The pods are deleted.")])
    });
    let changed = present.chain(removed).filter(|(_, changes)| !changes.is_empty());
    Ok(changed.map(|(resource, changes)| GradedResource { resource: resource.index, cluster: None, changes }).collect())
}

fn grade_spec(previous: &'static Resource, current: &'static Resource) -> Vec<GradedChange> {
    let (previous, current) = (previous.get("spec"), current.get("spec"));
    let keys: BTreeSet<_> = previous.entries().chain(current.entries()).map(|(key, _)| key).collect();
    let changed = keys.into_iter().filter(|key| previous.key(key).to_value() != current.key(key).to_value());
    let grade_field = |key| {
        let change = match key {
            "podManagementPolicy" | "selector" | "serviceName" | "volumeClaimTemplates" => GradedChange {
                blocks: true,
                advice: "Revert the field, or create a StatefulSet with another name.".into(),
                ..build_change(Disruption::Replace, Outcome::Rejected, "The field is immutable.")
            },
            "template" => build_change(Disruption::Rolling, Outcome::Applies, "Every pod is restarted."),
            _ => build_change(Disruption::InPlace, Outcome::Applies, "No pod is restarted."),
        };
        // A pod template may hold credentials, so only scalars are reported.
        let format_value =
            |value: Value| if value.is_object() || value.is_array() { Value::from("…") } else { value }.to_string();
        GradedChange {
            path: current.key(key).path().into(),
            previous: format_value(previous.key(key).to_value()),
            current: format_value(current.key(key).to_value()),
            ..change
        }
    };
    changed.map(grade_field).collect()
}

/// Returns a non-blocking change of the whole resource.
fn build_change(disruption: Disruption, outcome: Outcome, reason: &str) -> GradedChange {
    GradedChange {
        path: String::new(),
        previous: Value::Null.to_string(),
        current: Value::Null.to_string(),
        disruption,
        outcome,
        blocks: false,
        reason: reason.into(),
        advice: String::new(),
    }
}
