//! Seeded corruptions that imitate common manifest mistakes. Some leave the manifest valid.

use fastrand::Rng;
use serde_json::{Value, json};

/// Applies one random change to `resource`, and returns its description.
pub fn corrupt_resource(resource: &mut Value, rng: &mut Rng) -> String {
    let mut pointers = Vec::new();
    for part in ["/metadata", "/spec"] {
        collect_pointers(resource, part.into(), &mut pointers);
    }
    let pointer = rng.choice(pointers).unwrap();
    let (parent_pointer, key) = pointer.rsplit_once('/').unwrap();
    let key = key.replace("~1", "/").replace("~0", "~");
    let old = resource.pointer(&pointer).unwrap().clone();
    let new = match (rng.u8(..12), &old) {
        (0, _) => {
            let (group, _) = resource["apiVersion"].as_str().unwrap().split_once('/').unwrap();
            resource["apiVersion"] = format!("{group}/{}", rng.choice(["v1", "v1beta1", "v1beta2"]).unwrap()).into();
            return "another version".into();
        }
        (1, _) => {
            let map = rng.choice(["labels", "annotations"]).unwrap();
            resource["metadata"][map] = json!({ generate_name(rng): generate_name(rng) });
            return format!("new {map}");
        }
        (action @ (2..=4), _) if resource.pointer(parent_pointer).unwrap().is_object() => {
            let parent = resource.pointer_mut(parent_pointer).unwrap().as_object_mut().unwrap();
            parent.remove(&key);
            if action == 2 {
                parent.insert(misspell_key(&key, rng), old);
                return format!("{pointer} misspelt");
            }
            return format!("{pointer} removed");
        }
        (5, Value::Array(items)) => items.first().cloned().unwrap_or_default(),
        (5, _) => json!([old]),
        (6 | 7, Value::Array(items)) => items.iter().chain(items.first()).cloned().collect(),
        (6, _) => old.to_string().into(),
        (7 | 8, Value::Number(_)) => {
            rng.choice([json!(-1), json!(0), json!(2.5), json!(101), json!(1_u64 << 32)]).unwrap()
        }
        (7..=9, Value::String(_)) => generate_name(rng).into(),
        _ => rng.choice([json!(null), json!(true), json!(3), json!(1.3), json!("x"), json!([]), json!({})]).unwrap(),
    };
    let change = format!("{pointer} set to {new}");
    *resource.pointer_mut(&pointer).unwrap() = new;
    change
}

fn collect_pointers(resource: &Value, pointer: String, pointers: &mut Vec<String>) {
    let steps: Vec<String> = match resource.pointer(&pointer) {
        None => return,
        Some(Value::Object(map)) => map.keys().map(|key| key.replace('~', "~0").replace('/', "~1")).collect(),
        Some(Value::Array(items)) => (0..items.len()).map(|index| index.to_string()).collect(),
        Some(_) => Vec::new(),
    };
    steps.iter().for_each(|step| collect_pointers(resource, format!("{pointer}/{step}"), pointers));
    pointers.push(pointer);
}

fn misspell_key(key: &str, rng: &mut Rng) -> String {
    let without_last = key.chars().take(key.len() - 1).collect();
    rng.choice([format!("{key}s"), without_last, key.to_lowercase(), key.to_uppercase()]).unwrap()
}

/// A valid or invalid Kubernetes name, near the boundaries of the naming rules.
fn generate_name(rng: &mut Rng) -> String {
    let short =
        ["", "a", "Web", "a_b", "a.b", "a..b", "-a", "a-", "a b", "a.io/b", "A.io/b", "a/b/c", "é", "10%", "1h"];
    match rng.u8(..5) {
        0 => "a".repeat(rng.choice([63, 64, 253, 254, 317]).unwrap()),
        _ => rng.choice(short).unwrap().into(),
    }
}
