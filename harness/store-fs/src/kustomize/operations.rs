//! Kustomize's dialects of JSON Patch and of the strategic merge patch.

use json_patch::jsonptr::PointerBuf;
use json_patch::{
    AddOperation, CopyOperation, MoveOperation, PatchOperation, RemoveOperation, ReplaceOperation, TestOperation,
};
use serde_json::{Value, json};

/// A `copy` can double a resource's size, so a few unbounded operations could exhaust memory.
pub(super) const MAX_COPY_BYTES: usize = 4096;

/// Applies one JSON Patch operation. Returns `None` if it does not apply.
///
/// Unlike in RFC 6902, `replace` adds a missing key, and a missing `value` or `test` target is null.
pub(super) fn apply_operation(resource: &mut Value, operation: &Value) -> Option<()> {
    let parse_pointer = |key| PointerBuf::parse(operation[key].as_str()?).ok();
    let (path, value) = (parse_pointer("path")?, operation["value"].clone());
    let operation = match operation["op"].as_str()? {
        "test" if resource.pointer(path.as_str()).is_none() => return value.is_null().then_some(()),
        "test" => PatchOperation::Test(TestOperation { path, value }),
        _ if path.is_root() || path.count() >= cubfn_yaml::MAX_DEPTH => return None,
        "replace" if resource.pointer(path.parent()?.as_str())?.is_array() => {
            PatchOperation::Replace(ReplaceOperation { path, value })
        }
        "add" | "replace" => PatchOperation::Add(AddOperation { path, value }),
        "remove" => PatchOperation::Remove(RemoveOperation { path }),
        "move" => PatchOperation::Move(MoveOperation { from: parse_pointer("from")?, path }),
        "copy" => {
            let from = parse_pointer("from")?;
            resource.pointer(from.as_str()).filter(|source| source.to_string().len() <= MAX_COPY_BYTES)?;
            PatchOperation::Copy(CopyOperation { from, path })
        }
        _ => return None,
    };
    // This variant only omits the rollback after a failure.
    json_patch::patch_unsafe(resource, &[operation]).ok()
}

/// Merges `patch` into `resource`, which keeps its type and namespace, and its name unless `allows_name_change`.
pub(super) fn apply_strategic_merge(resource: &mut Value, patch: &Value, allows_name_change: bool) {
    let pointers = ["/apiVersion", "/kind", "/metadata/namespace"].into_iter();
    let restore = |path| match resource.pointer(path) {
        Some(value) => json!({"op": "add", "path": path, "value": value}),
        None => json!({"op": "remove", "path": path}),
    };
    let operations: Vec<_> = pointers.chain((!allows_name_change).then_some("/metadata/name")).map(restore).collect();
    apply_merge_patch(resource, patch);
    operations.iter().for_each(|operation| _ = apply_operation(resource, operation));
}

/// Kustomize has no schema for custom resources, so it merges their maps and replaces their lists.
fn apply_merge_patch(value: &mut Value, patch: &Value) {
    let Value::Object(entries) = patch else { return value.clone_from(patch) };
    if !value.is_object() || patch["$patch"] == "replace" {
        *value = json!({});
    }
    let Value::Object(map) = value else { return };
    for (key, entry) in entries.iter().filter(|(key, _)| *key != "$patch") {
        if entry.is_null() || entry["$patch"] == "delete" {
            map.shift_remove(key);
        } else {
            apply_merge_patch(map.entry(key).or_insert(Value::Null), entry);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn applies_operations_as_kustomize_does() {
        let original = json!({"list": [1], "text": "x".repeat(MAX_COPY_BYTES)});
        for (operation, expected) in [
            (json!({"op": "replace", "path": "/a~1b", "value": 2}), Some(("/a~1b", json!(2)))),
            (json!({"op": "replace", "path": "/list/0", "value": 2}), Some(("/list", json!([2])))),
            (json!({"op": "add", "path": "/list/-"}), Some(("/list", json!([1, null])))),
            (json!({"op": "test", "path": "/missing", "value": null}), Some(("/list", json!([1])))),
            (json!({"op": "copy", "from": "/list", "path": "/copy"}), Some(("/copy", json!([1])))),
            (json!({"op": "test", "path": "/missing", "value": 1}), None),
            (json!({"op": "replace", "path": "/list/1", "value": 2}), None),
            (json!({"op": "replace", "path": "/missing/key", "value": 2}), None),
            (json!({"op": "replace", "path": "", "value": 2}), None),
            (json!({"op": "copy", "from": "/text", "path": "/copy"}), None),
        ] {
            let mut resource = original.clone();
            assert_eq!(apply_operation(&mut resource, &operation).is_some(), expected.is_some(), "{operation}");
            match expected {
                Some((pointer, value)) => assert_eq!(resource.pointer(pointer), Some(&value), "{operation}"),
                None => assert_eq!(resource, original, "{operation}"),
            }
        }
    }
}
