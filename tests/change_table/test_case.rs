//! Generates changes from a CRD schema and grades them with the built binary.

use cubfn_testkit::TempFleet;
use serde_json::{Value, json};

use crate::change_table::crds::{Definition, get_item_schema, is_reference};

/// Two revisions of one resource.
#[derive(Clone)]
pub struct TestCase {
    pub revisions: [Value; 2],
}

impl TestCase {
    pub fn new(definition: &Definition, specs: [Value; 2]) -> Self {
        let Definition { api_version, kind, .. } = definition;
        Self { revisions: specs.map(|spec| json!({"apiVersion": api_version, "kind": kind, "spec": spec})) }
    }

    /// Changes the field at `leaf` between two generated values. With `is_increase`, the change extends a list,
    /// increments a number or enables a boolean.
    pub fn from_leaf(definition: &Definition, leaf: &[String], is_increase: bool) -> Self {
        let values = generate_value_pair(leaf.last().unwrap(), definition.find_field(leaf).unwrap(), is_increase);
        Self::from_values(definition, leaf, values)
    }

    /// Sets the field at `keys` to each of `values`. `Null` omits the field and keeps its parent block.
    pub fn from_values(definition: &Definition, keys: &[String], values: [Value; 2]) -> Self {
        Self::new(definition, values.map(|value| nest_value(&definition.spec, keys, value)))
    }
}

fn nest_value(schema: &Value, keys: &[String], value: Value) -> Value {
    let Some((key, rest)) = keys.split_first() else { return value };
    let block = json!({ key: nest_value(&get_item_schema(schema)["properties"][key], rest, value) });
    if schema["type"] == "array" { json!([block]) } else { block }
}

pub fn generate_value_pair(key: &str, schema: &Value, is_increase: bool) -> [Value; 2] {
    let properties = &get_item_schema(schema)["properties"];
    let always = json!({"resolve": "Always"});
    let [first, second] = match get_item_schema(schema)["type"].as_str().unwrap_or_default() {
        _ if properties.get("from").is_some() => ["a", "b"].map(|name| json!({"from": {"name": name}})),
        _ if properties.get("matchLabels").is_some() => {
            ["a", "b"].map(|label| json!({"matchLabels": {"is": label}, "policy": always}))
        }
        _ if is_reference(key, schema) => ["a", "b"].map(|name| json!({"name": name, "policy": always})),
        "boolean" => [json!(!is_increase), json!(is_increase)],
        "number" | "integer" if is_increase => [json!(2), json!(3)],
        "number" | "integer" => [json!(3), json!(2)],
        "object" => ["a", "b"].map(|value| json!({ "key": value })),
        _ if key.to_lowercase().ends_with("cidrs") => [json!("10.1.0.0/16"), json!("10.2.0.0/16")],
        _ if key == "addonVersion" => [json!("v1.1.0-eksbuild.1"), json!("v1.2.0-eksbuild.1")],
        _ if key == "version" => [json!("1.34"), json!("1.35")],
        _ => [json!("a"), json!("b")],
    };
    match schema["type"] == "array" {
        true if is_increase => [json!([first]), json!([first, second])],
        true => [json!([first]), json!([second])],
        false => [first, second],
    }
}

/// Returns the graded changes of each case. Each case gets its own Unit and a unique resource name.
pub fn run_cases(cases: &[TestCase]) -> Vec<Vec<Value>> {
    let fleet = TempFleet::new();
    for (index, case) in cases.iter().enumerate() {
        for (directory, mut resource) in ["before", "after"].into_iter().zip(case.revisions.clone()) {
            let suffix = resource["metadata"]["name"].as_str().unwrap_or_default();
            resource["metadata"]["name"] = format!("case-{index}{suffix}").into();
            fleet.write(&format!("{directory}/{index}/unit.yaml"), resource.to_string());
        }
    }
    let run = fleet.run("do get-eks-plan --dir after --against before");
    assert!(matches!(run.status, Some(0 | 1)), "{}", run.stderr);
    let mut changes = vec![Vec::new(); cases.len()];
    for unit in run.json()["units"].as_array().unwrap() {
        let unit_changes =
            unit["resources"].as_array().unwrap().iter().flat_map(|resource| resource["changes"].as_array().unwrap());
        changes[unit["space"].as_str().unwrap().parse::<usize>().unwrap()].extend(unit_changes.cloned());
    }
    changes
}
