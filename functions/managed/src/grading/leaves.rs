//! Compares two revisions of a field leaf by leaf, without a table.

use std::collections::BTreeMap;

use cubfn_sdk::{Field, Json};

use super::merged_field::normalize;
use super::{Pair, Units};

/// Returns the leaves below `field` whose values differ. `skipped_keys` applies to the direct children of `field`.
pub(super) fn find_changed_leaves(units: &Units, field: Pair<Field>, skipped_keys: &[&str]) -> Vec<Pair<Field>> {
    let mut leaves = Vec::new();
    collect_changed_leaves(units, field, skipped_keys, &mut leaves);
    leaves
}

fn collect_changed_leaves(units: &Units, field: Pair<Field>, skipped_keys: &[&str], leaves: &mut Vec<Pair<Field>>) {
    let is_object_list = |json: &Json| json.as_array().is_some_and(|items| items.iter().all(Json::is_object));
    if field.both(|side| !side.is_set() || side.json().is_object()) {
        let mut children = BTreeMap::<_, [Option<Field>; 2]>::new();
        for (side_index, side) in [&field.before, &field.after].into_iter().enumerate() {
            for (key, child) in side.entries().filter(|(key, _)| !skipped_keys.contains(key)) {
                children.entry(key).or_default()[side_index] = Some(child);
            }
        }
        for (key, [before, after]) in children {
            let child = Pair {
                before: before.unwrap_or_else(|| field.before.key(key)),
                after: after.unwrap_or_else(|| field.after.key(key)),
            };
            collect_changed_leaves(units, child, &[], leaves);
        }
    } else if field.both(|side| !side.is_set() || is_object_list(side.json())) {
        let length = field.map(|side| side.json().as_array().map_or(0, <[_]>::len));
        for index in 0..length.before.max(length.after) {
            collect_changed_leaves(units, field.map(|side| side.get(&index.to_string())), &[], leaves);
        }
    } else if field.both(|side| side.json().is_object() || matches!(side.json().as_array(), Some([Json::Object(_)]))) {
        // One API version writes a block as a one-item list, and another as an object.
        let unwrapped = field.map(|side| if side.json().is_object() { side.clone() } else { side.get("0") });
        collect_changed_leaves(units, unwrapped, &[], leaves);
    } else if field.before.json() != field.after.json() {
        let value = field.map(|side| normalize(side.to_value()));
        if !units.are_equivalent(field.after.path(), &value.before, &value.after, false) {
            leaves.push(field);
        }
    }
}
