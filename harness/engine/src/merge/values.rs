//! Three-way merge of one resource.

use std::collections::{BTreeSet, HashMap};

use cubfn_model::{FieldEdit, PLACEHOLDER, Resource};
use cubfn_yaml::{Change, escape_key};
use serde_json::Value;

use super::pairing::{Item, UPSTREAM_NAME};

/// A field that both sides changed. `values` are the ancestor's, the base's and the variant's.
pub struct FieldConflict {
    pub path: String,
    pub values: [Value; 3],
}

impl FieldConflict {
    pub fn for_resource(base: &str, variant: &str) -> Self {
        Self { path: String::new(), values: ["present", base, variant].map(|state| format!("({state})").into()) }
    }
}

/// Returns the edits that apply the change from `ancestor` to `upstream` to `local`, and the conflicting fields.
pub fn merge(ancestor: &Value, upstream: &Value, local: &Value) -> (Vec<FieldEdit>, Vec<FieldConflict>) {
    let mut merged = MergeState::default();
    merged.merge_field(String::new(), [ancestor, upstream, local]);
    (merged.edits, merged.conflicts)
}

#[derive(Default)]
struct MergeState {
    edits: Vec<FieldEdit>,
    conflicts: Vec<FieldConflict>,
}

impl MergeState {
    fn merge_field(&mut self, path: String, sides @ [ancestor, upstream, local]: [&Value; 3]) {
        let child_path = |step: &str| if path.is_empty() { step.to_owned() } else { format!("{path}.{step}") };
        if ancestor == upstream || upstream == local {
            return;
        }
        // A map that the base removes is emptied key by key only if the variant has its own keys in it.
        let is_map = |side: &Value| side.is_object() || side.is_null();
        let has_own_keys = || upstream.is_null() && ancestor != local;
        if local.is_object() && is_map(ancestor) && (upstream.is_object() || has_own_keys()) {
            let keys: BTreeSet<_> =
                [ancestor, upstream].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys()).collect();
            keys.into_iter()
                .for_each(|key| self.merge_field(child_path(&escape_key(key)), sides.map(|side| &side[key])));
        } else if ancestor == local {
            let change = if upstream.is_null() { Change::Unset } else { Change::Set(upstream.clone()) };
            self.edits.push(FieldEdit { path, change });
        } else if let Some(length) = find_aligned_length(sides) {
            (0..length)
                .for_each(|index| self.merge_field(child_path(&index.to_string()), sides.map(|side| &side[index])));
        } else {
            self.conflicts.push(FieldConflict { path, values: sides.map(Value::clone) });
        }
    }
}

/// Lists are merged by index only if each index identifies the same item on all sides: a map with the same `name` or
/// `key`, or a single map with neither.
fn find_aligned_length(sides: [&Value; 3]) -> Option<usize> {
    let [Some(ancestor), Some(upstream), Some(local)] = sides.map(Value::as_array) else { return None };
    fn list_identities(list: &[Value]) -> Option<Vec<[&Value; 2]>> {
        let identity = |item| Some([&Value::as_object(item).map(|_| item)?["name"], &item["key"]]);
        let is_identifiable = |identity: &[&Value; 2]| list.len() == 1 || identity.iter().any(|part| !part.is_null());
        list.iter().map(|item| identity(item).filter(is_identifiable)).collect()
    }
    let expected = Some(list_identities(ancestor)?);
    (list_identities(upstream) == expected && list_identities(local) == expected).then_some(ancestor.len())
}

/// Whether `local` has a value that is in neither the base's resource nor a new copy of it. The name and resolved
/// placeholders are not overrides.
pub fn has_overrides(local: Value, [base, copy]: [Value; 2]) -> bool {
    let [local, base, copy] = [local, base, copy].map(|mut resource| {
        if let Some(metadata) = resource["metadata"].as_object_mut() {
            metadata.remove("name");
            metadata
                .get_mut("annotations")
                .and_then(Value::as_object_mut)
                .map(|annotations| annotations.remove(UPSTREAM_NAME));
            metadata.retain(|_, value| value.as_object().is_none_or(|map| !map.is_empty()));
        }
        resource
    });
    !is_inherited(&local, [&base, &copy])
}

fn is_inherited(local: &Value, sources: [&Value; 2]) -> bool {
    let is_placeholder = |value: &Value| value.as_str().is_some_and(|text| text.contains(PLACEHOLDER));
    let is_unresolved = |source: &&Value| is_placeholder(source) || (is_placeholder(&source[0]) && source[1].is_null());
    match local {
        _ if sources.contains(&local) || sources.iter().any(is_unresolved) => true,
        Value::Object(entries) => {
            let mut keys =
                entries.keys().chain(sources.into_iter().filter_map(Value::as_object).flat_map(|map| map.keys()));
            keys.all(|key| is_inherited(&local[key], sources.map(|source| &source[key])))
        }
        Value::Array(items) => {
            sources.iter().any(|source| source.as_array().is_some_and(|source_items| source_items.len() == items.len()))
                && items
                    .iter()
                    .enumerate()
                    .all(|(index, item)| is_inherited(item, sources.map(|source| &source[index])))
        }
        _ => false,
    }
}

/// Maps base resource names to variant resource names. `None` if kinds that share a name map differently.
#[derive(Default)]
pub struct Renames(HashMap<String, Option<String>>);

impl Renames {
    pub fn record(&mut self, upstream: &Item, local: Option<&Resource>) {
        let Some(local) = local else { return };
        let recorded = self.0.entry(upstream.resource.name.clone()).or_insert_with(|| Some(local.name.clone()));
        recorded.take_if(|name| *name != local.name);
    }

    /// Rewrites a resource's references to point at the variant's resources. By Kubernetes convention, a reference is a
    /// `name` at any depth under a key that ends in `Ref` or `Refs`.
    pub fn apply(&self, mut resource: Value) -> Value {
        self.rename(&mut resource, false);
        resource
    }

    fn rename(&self, value: &mut Value, is_in_reference: bool) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.rename(item, is_in_reference)),
            Value::Object(map) => {
                for (key, value) in map {
                    match value.as_str().filter(|_| is_in_reference && key == "name").and_then(|name| self.0.get(name))
                    {
                        Some(Some(name)) => *value = name.as_str().into(),
                        _ => self.rename(value, is_in_reference || key.ends_with("Ref") || key.ends_with("Refs")),
                    }
                }
            }
            _ => {}
        }
    }
}
