//! Generates valid edits, and computes their expected result on JSON values.

use cubfn_yaml::{Change, Edit, escape_key, to_yaml};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::{build_field_edit, yaml_generator};

/// Returns a few random edits and the resources expected after them.
pub fn generate_edits(rng: &mut Rng, resources: &[Value]) -> (Vec<Edit>, Vec<Value>) {
    let mut after: Vec<_> = resources.iter().cloned().map(Some).collect();
    let mut edits = Vec::new();
    for _ in 0..rng.u8(1..5) {
        let resource = rng.usize(..resources.len());
        match (rng.u8(..16), &mut after[resource]) {
            (0, value) => {
                *value = None;
                edits.push(Edit::Remove { resource });
            }
            (1, _) => {
                let new = yaml_generator::generate_resource(rng);
                edits.push(Edit::Add { yaml: to_yaml(&new) });
                after.push(Some(new));
            }
            (_, Some(value)) => {
                let (steps, change) = apply_random_change(rng, value);
                edits.push(build_field_edit(resource, &steps.join("."), change));
            }
            (_, None) => {}
        }
    }
    (edits, after.into_iter().flatten().collect())
}

/// Applies a random change within `parent`, and returns its path and the change.
fn apply_random_change(rng: &mut Rng, parent: &mut Value) -> (Vec<String>, Change) {
    let is_unset = rng.u8(..5) == 0;
    let (step, child) = match parent {
        Value::Array(items) if items.is_empty() || rng.u8(..4) == 0 => {
            let item = yaml_generator::generate_value(rng, 2);
            items.push(item.clone());
            return (Vec::new(), Change::Append(item));
        }
        Value::Array(items) => {
            let index = rng.usize(..items.len());
            if is_unset {
                items.remove(index);
                return (vec![index.to_string()], Change::Unset);
            }
            (index.to_string(), &mut items[index])
        }
        _ => {
            let map = parent.as_object_mut().unwrap();
            let keys = map.keys().filter(|key| !["apiVersion", "kind", ""].contains(&key.as_str())).cloned();
            let keys: Vec<_> = keys.chain([yaml_generator::pick_key(rng).to_owned()]).collect();
            let key = yaml_generator::pick(rng, &keys);
            let step = escape_key(&key).into_owned();
            if is_unset {
                map.remove(&key);
                return (vec![step], Change::Unset);
            }
            (step, map.entry(key).or_insert(Value::Null))
        }
    };
    if (child.is_array() || child.is_object()) && rng.u8(..4) > 0 {
        let (steps, change) = apply_random_change(rng, child);
        return ([vec![step], steps].concat(), change);
    }
    *child = match (rng.u8(..3), &mut *child) {
        (0, Value::Object(_)) => json!([child]),
        (0, Value::Array(items)) if items.len() == 1 => items.remove(0),
        (1, Value::Array(items)) => {
            items.push(yaml_generator::generate_value(rng, 1));
            rng.shuffle(items);
            child.take()
        }
        _ => yaml_generator::generate_value(rng, 2),
    };
    (vec![step], Change::Set(child.clone()))
}
