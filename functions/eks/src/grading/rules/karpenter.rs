//! Rules for Karpenter's drift detection.

use std::collections::{HashMap, HashSet};

use cubfn_managed::grading::{Disruption, Grade, Outcome, as_items, contains_all};
use cubfn_sdk::Value;

use super::FieldChange;
use crate::Managed;
use crate::grading::tables::TABLES;

/// Whether a node that met the old requirements may fail the new ones.
pub(super) fn are_requirements_narrowed(change: &FieldChange) -> bool {
    let mut old_by_key = HashMap::<_, Vec<_>>::new();
    as_items(&change.from)
        .iter()
        .for_each(|requirement| old_by_key.entry(&requirement["key"]).or_default().push(requirement));
    let is_met = |new: &Value| old_by_key.get(&new["key"]).is_some_and(|old| old.iter().any(|old| implies(old, new)));
    !as_items(&change.to).iter().all(is_met)
}

/// Whether every node that satisfies `old` also satisfies `new`, a requirement on the same label.
fn implies(old: &Value, new: &Value) -> bool {
    let (old_values, new_values) = (as_items(&old["values"]), as_items(&new["values"]));
    let parse_number = |value: &Value| value.as_i64().or_else(|| value.as_str()?.parse().ok());
    // The inclusive range of numbers that a requirement allows.
    let get_range = |requirement: &Value| {
        let values: Vec<_> = as_items(&requirement["values"]).iter().map(parse_number).collect::<Option<_>>()?;
        let (&min, &max) = (values.iter().min()?, values.iter().max()?);
        match requirement["operator"].as_str()? {
            "In" => Some((min, max)),
            "Gt" => Some((min.saturating_add(1), i64::MAX)),
            "Gte" => Some((min, i64::MAX)),
            "Lt" => Some((i64::MIN, max.saturating_sub(1))),
            "Lte" => Some((i64::MIN, max)),
            _ => None,
        }
    };
    match (old["operator"].as_str().unwrap_or_default(), new["operator"].as_str().unwrap_or_default()) {
        ("In", "In") => contains_all(new_values, old_values),
        ("NotIn", "NotIn") => contains_all(old_values, new_values),
        ("In", "NotIn") => old_values.iter().collect::<HashSet<_>>().is_disjoint(&new_values.iter().collect()),
        ("DoesNotExist", "DoesNotExist" | "NotIn") => true,
        ("In" | "Exists" | "Gt" | "Gte" | "Lt" | "Lte", "Exists") => true,
        (_, "Gt" | "Gte" | "Lt" | "Lte") => {
            get_range(old).zip(get_range(new)).is_some_and(|(old, new)| new.0 <= old.0 && old.1 <= new.1)
        }
        _ => false,
    }
}

/// A selection is the union of its terms, and a term with fewer tags matches more.
pub(super) fn are_terms_narrowed(change: &FieldChange) -> bool {
    let new: HashSet<_> = as_items(&change.to).iter().collect();
    !as_items(&change.from).iter().all(|old| new.contains(old) || new.iter().any(|new| has_fewer_tags(new, old)))
}

fn has_fewer_tags(new: &Value, old: &Value) -> bool {
    let is_only_tags = new.as_object().is_some_and(|term| term.len() == 1);
    let is_matched =
        |(key, value): (&String, &Value)| old["tags"].get(key).is_some_and(|old| old == value || value == "*");
    is_only_tags && new["tags"].as_object().is_some_and(|tags| tags.iter().all(is_matched))
}

pub(super) fn grade_replicas(change: &FieldChange) -> Grade {
    if change.from.is_null() || change.to.is_null() {
        let reason = "A pool cannot switch between static and dynamic, so the API server rejects the edit.";
        return Grade::new(Disruption::Replace, Outcome::Rejected, reason);
    }
    change.row_grade_if(change.is_lowered())
}

/// Grades `nodeClassRef.group` and `kind`. They are immutable once set, and Karpenter 1.0 made them required.
pub(super) fn grade_node_class_type(change: &FieldChange) -> Grade {
    let is_admissible = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty() && !text.contains('/'));
    if is_admissible(&change.from) || !is_admissible(&change.to) {
        return change.row.grade();
    }
    let implied = if change.row.key == "group" { get_node_class_group(change.before) } else { "EC2NodeClass" };
    if change.to == implied {
        Grade::equivalent("It is the type of node class that the pool already used.")
    } else if change.before.resource.api_version.ends_with("/v1") {
        Grade::in_place().with_outcome(
            Outcome::Applies,
            "The API server rejected the baseline's nodeClassRef, so no value is stored.",
        )
    } else {
        change.row.grade()
    }
}

/// In v1, `nodeClassRef.group` replaces the `nodeClassRef.apiVersion` of v1beta1.
pub(super) fn grade_node_class_api_version(change: &FieldChange) -> Grade {
    match get_node_class_group(change.before) == get_node_class_group(change.after) {
        true => Grade::equivalent("The node class is in the same API group."),
        false => change.row.grade(),
    }
}

fn get_node_class_group(pool: Managed) -> &'static str {
    let reference = pool.get("template.spec.nodeClassRef");
    let group =
        ["group", "apiVersion"].into_iter().find_map(|key| reference.get(key).str().filter(|text| !text.is_empty()));
    group.and_then(|group| group.split('/').next()).unwrap_or("karpenter.k8s.aws")
}

/// In v1, `template.spec.expireAfter` replaces the `disruption.expireAfter` of v1beta1.
pub(super) fn grade_expire_after(change: &FieldChange) -> Grade {
    let get_expiry = |pool: Managed| {
        let is_v1beta1 = pool.resource.api_version.ends_with("/v1beta1");
        let legacy = Some(pool.get("disruption.expireAfter")).filter(|field| is_v1beta1 && field.is_set());
        legacy.unwrap_or_else(|| pool.get("template.spec.expireAfter")).effective()
    };
    let is_migration = change.before.resource.api_version != change.after.resource.api_version;
    match is_migration
        && TABLES.units.are_equivalent("spec.expireAfter", &get_expiry(change.before), &get_expiry(change.after), false)
    {
        true => Grade::equivalent("The same value moves to the field of the new API version."),
        false => change.row.grade(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use cubfn_sdk::json;

    /// Whether a node satisfies `requirement`. `label` is None if the node does not have the label.
    fn is_satisfied(requirement: &Value, label: Option<i64>) -> bool {
        let values: Vec<i64> =
            as_items(&requirement["values"]).iter().map(|value| value.as_str().unwrap().parse().unwrap()).collect();
        match (requirement["operator"].as_str().unwrap(), label) {
            (operator, None) => matches!(operator, "NotIn" | "DoesNotExist"),
            ("In", Some(label)) => values.contains(&label),
            ("NotIn", Some(label)) => !values.contains(&label),
            ("Gt", Some(label)) => label > values[0],
            ("Gte", Some(label)) => label >= values[0],
            ("Lt", Some(label)) => label < values[0],
            ("Lte", Some(label)) => label <= values[0],
            (operator, Some(_)) => operator == "Exists",
        }
    }

    #[test]
    fn implied_requirement_accepts_every_node_that_the_old_one_accepts() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut implied_count = 0;
        for _ in 0..5000 {
            let [old, new] = [(); 2].map(|()| {
            let operator = rng.choice(["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Gte", "Lt", "Lte"]).unwrap();
            let value_count = if operator.ends_with("In") { rng.usize(1..4) } else { usize::from(operator.len() <= 3) };
            json!({"operator": operator, "values": (0..value_count).map(|_| rng.u8(1..6).to_string()).collect::<Vec<_>>()})
        });
            assert!(implies(&old, &old), "{old}");
            if implies(&old, &new) {
                let mut labels = (0..8).map(Some).chain([None]);
                assert!(labels.all(|label| !is_satisfied(&old, label) || is_satisfied(&new, label)), "{old} and {new}");
                implied_count += 1;
            }
        }
        assert!(implied_count > 500);
    }
}
