//! The controllers' CRDs.

use std::fs;
use std::sync::LazyLock;

use cubfn_testkit::get_shared_path;
use serde_json::Value;

/// One version of one kind.
pub struct Definition {
    pub api_version: String,
    pub kind: String,
    /// The schema of `spec`.
    pub spec: Value,
}

pub fn load_definitions() -> &'static [Definition] {
    static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
        let list_directory = |directory| fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
        let mut definitions = Vec::new();
        for file in list_directory(get_shared_path("eks/crds")).flat_map(list_directory) {
            let crd = &cubfn_yaml::read(&fs::read_to_string(file).unwrap()).unwrap()[0];
            let spec = &serde_json::from_str::<Value>(&crd.json).unwrap()["spec"];
            definitions.extend(spec["versions"].as_array().unwrap().iter().map(|version| Definition {
                api_version: format!("{}/{}", spec["group"].as_str().unwrap(), version["name"].as_str().unwrap()),
                kind: spec["names"]["kind"].as_str().unwrap().into(),
                spec: version["schema"]["openAPIV3Schema"]["properties"]["spec"].clone(),
            }));
        }
        definitions
    });
    &DEFINITIONS
}

impl Definition {
    /// The API family, as named in the change table.
    pub fn family(&self) -> &str {
        match &self.api_version {
            group if group.contains("upbound.io") => "crossplane",
            group if group.contains("services.k8s.aws") => "ack",
            _ => "karpenter",
        }
    }

    /// Returns the key path from `spec` to each scalar, map, list of scalars, Ref or Selector.
    pub fn list_leaf_paths(&self) -> Vec<Vec<String>> {
        collect_leaf_paths(&self.spec)
    }

    /// Returns the schema of the field at `keys`, if it exists.
    pub fn find_field(&self, keys: &[String]) -> Option<&Value> {
        keys.iter().try_fold(&self.spec, |schema, key| get_item_schema(schema)["properties"].get(key))
    }
}

/// Returns the `items` schema of a list, or `schema` itself for any other type.
pub fn get_item_schema(schema: &Value) -> &Value {
    schema.get("items").unwrap_or(schema)
}

pub fn is_reference(key: &str, schema: &Value) -> bool {
    let properties = &get_item_schema(schema)["properties"];
    let is_ref = (key.ends_with("Ref") || key.ends_with("Refs")) && properties.get("group").is_none();
    is_ref || properties.get("matchLabels").is_some()
}

pub fn collect_leaf_paths(schema: &Value) -> Vec<Vec<String>> {
    let Some(properties) = get_item_schema(schema)["properties"].as_object() else { return vec![Vec::new()] };
    let collect_child_paths = |(key, property): (&String, &Value)| {
        let rest = if is_reference(key, property) { vec![Vec::new()] } else { collect_leaf_paths(property) };
        rest.into_iter().map(|rest| [vec![key.clone()], rest].concat()).collect::<Vec<_>>()
    };
    properties.iter().flat_map(collect_child_paths).collect()
}
