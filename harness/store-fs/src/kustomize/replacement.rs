//! Kustomize's `replacements`, which copy a field of one resource into others.

use serde_json::Value;

use super::operations::MAX_COPY_BYTES;
use super::target::select_items;
use super::{Item, list_entries};

/// Fails only if a relevant item is a target.
pub(super) fn apply_replacement(replacement: &Value, items: &mut [Item]) -> Result<(), &'static str> {
    let value = read_source(replacement, items);
    for target in list_entries(replacement, "targets") {
        let rejected: Vec<_> =
            list_entries(target, "reject").iter().flat_map(|selector| select_items(items, selector)).collect();
        for index in select_items(items, &target["select"]).into_iter().filter(|index| !rejected.contains(index)) {
            let item = &mut items[index];
            let result = value
                .as_ref()
                .ok_or("whose source cubfn cannot find")
                .and_then(|value| write_target(target, value, item));
            if item.is_relevant {
                result?;
            }
        }
    }
    Ok(())
}

fn read_source(replacement: &Value, items: &[Item]) -> Option<Value> {
    if let Some(value) = replacement.get("sourceValue") {
        return Some(value.clone());
    }
    let source = &replacement["source"];
    let [index] = select_items(items, source)[..] else { return None };
    let mut resource = items[index].value().into_owned();
    let mut value =
        find_fields(&mut resource, source["fieldPath"].as_str().unwrap_or("metadata.name"), false).pop()?.clone();
    if let Some((delimiter, index)) = read_part_selector(source) {
        value = value.as_str()?.split(delimiter).nth(index)?.into();
    }
    (value.to_string().len() <= MAX_COPY_BYTES).then_some(value)
}

fn write_target(target: &Value, value: &Value, item: &mut Item) -> Result<(), &'static str> {
    let paths: Vec<_> = list_entries(target, "fieldPaths").iter().filter_map(Value::as_str).collect();
    let name = item.name().to_owned();
    for path in if paths.is_empty() { vec!["metadata.name"] } else { paths } {
        let creates = target["options"]["create"] == true;
        let target_fields = find_fields(item.value_mut(), path, creates);
        // kustomize would create a list for an index or a `[key=value]` step.
        let is_list_step = |step: &str| step.contains('=') || step.parse::<usize>().is_ok();
        if target_fields.is_empty()
            || target_fields.iter().any(|field| field.is_null()) && path.split('.').any(is_list_step)
        {
            return Err("whose target field cubfn cannot find");
        }
        for field in target_fields {
            *field = match read_part_selector(target) {
                Some(part) => {
                    replace_part(field, part, value).ok_or("with a delimiter in a value that is not a string")?
                }
                None => convert_to_field_type(value, field),
            };
        }
    }
    if item.name() != name {
        item.previous_names.push(name);
    }
    Ok(())
}

/// kustomize replaces the text of a scalar, which keeps the type of the field.
fn convert_to_field_type(value: &Value, field: &Value) -> Value {
    match (value, field) {
        (Value::Number(_) | Value::Bool(_), Value::String(_)) => value.to_string().into(),
        (Value::String(text), Value::Number(_) | Value::Bool(_) | Value::Null) => cubfn_yaml::read_value(text)
            .ok()
            .filter(|parsed| parsed.is_number() || parsed.is_boolean())
            .unwrap_or(value.clone()),
        _ => value.clone(),
    }
}

/// Returns the delimiter and the index that select a part of a string.
fn read_part_selector(selector: &Value) -> Option<(&str, usize)> {
    let options = &selector["options"];
    Some((options["delimiter"].as_str()?, options["index"].as_u64().unwrap_or(0) as usize))
}

fn replace_part(field: &Value, (delimiter, index): (&str, usize), part: &Value) -> Option<Value> {
    let mut parts: Vec<_> = field.as_str()?.split(delimiter).collect();
    match parts.get_mut(index) {
        Some(old) => *old = part.as_str()?,
        None => parts.push(part.as_str()?),
    }
    Some(parts.join(delimiter).into())
}

/// The fields at a path whose steps are keys, `[keys.with.dots]`, indexes, `*` or `[key=value]`.
fn find_fields<'v>(resource: &'v mut Value, path: &str, create: bool) -> Vec<&'v mut Value> {
    let steps = super::target::split_outside_brackets(path, '.', ['[', ']']).take(cubfn_yaml::MAX_DEPTH);
    steps.map(|step| step.trim_matches(['[', ']'])).fold(vec![resource], |parents, step| {
        parents.into_iter().flat_map(|parent| find_children(parent, step, create)).collect()
    })
}

fn find_children<'v>(parent: &'v mut Value, step: &str, create: bool) -> Vec<&'v mut Value> {
    let is_selected = |index: usize, item: &Value| match step.split_once('=') {
        Some((key, value)) => item[key] == value,
        None => step == "*" || step.parse() == Ok(index),
    };
    match parent {
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .filter(|(index, item)| is_selected(*index, item))
            .map(|(_, item)| item)
            .collect(),
        Value::Null | Value::Object(_) if create => vec![&mut parent[step]],
        _ => parent.get_mut(step).into_iter().collect(),
    }
}
