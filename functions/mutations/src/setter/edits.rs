//! Converts a `Change` to edits of one field. A field that already has the requested value gets no edit.

use cubfn_eks::Action;
use cubfn_eks::schema::ACTIONS;
use cubfn_sdk::{Edit, Field, Value};

use super::target_field::TargetField;
use super::value::Slot;
use super::{Change, EditError, EditResult};

pub(super) fn build_edits(change: Change, target: &TargetField) -> EditResult<Vec<Edit>> {
    let field = &target.field;
    let slot = Slot { owner: target.owner, node: target.node, canonical: target.canonical.clone() };
    let edit = match change {
        Change::Set(text) => {
            let value = slot.parse_value(text, field)?;
            (!is_equal(&field.to_value(), &value)).then(|| field.set(value))
        }
        Change::Unset => build_unset_edit(target)?,
        Change::Add(text) => {
            let item = get_item_slot(&slot, field)?.parse_value(text, field)?;
            let is_present =
                has_every_policy(field) || field.items().any(|existing| is_equal(&existing.to_value(), &item));
            (!is_present).then(|| field.append(item))
        }
        Change::Remove(text) if has_every_policy(field) => {
            let removed = get_item_slot(&slot, field)?.parse_value(text, field)?;
            let kept = ACTIONS.map(Action::name).into_iter().filter(|&name| removed != name && removed != "*");
            Some(field.set(kept.collect::<Value>()))
        }
        Change::Remove(text) => {
            let pattern = get_item_slot(&slot, field)?.parse_pattern(text, field)?;
            let found: Vec<_> = field.items().filter(|item| matches_pattern(item, &pattern)).collect();
            return Ok(found.iter().rev().map(Field::unset).collect());
        }
    };
    Ok(edit.into_iter().collect())
}

fn build_unset_edit(target: &TargetField) -> EditResult<Option<Edit>> {
    let field = target.get_enclosing_field();
    let (parent, _) = field.path().rsplit_once('.').unwrap_or_default();
    if target.owner.resource.get(parent).json().is_array() {
        let reason = "a second run would remove the next item too";
        return Err(EditError::Invalid(format!(
            "{} is an item of a list, and {reason}; use remove-item",
            field.path()
        )));
    }
    Ok(field.is_set().then(|| field.unset()))
}

fn get_item_slot(list: &Slot, field: &Field) -> EditResult<Slot> {
    let is_schemaless_list = field.json().is_array() && list.node.matches_type(field.json());
    let Some(item) = list.item().or_else(|| is_schemaless_list.then(|| list.clone())) else {
        return Err(EditError::Invalid(format!("{} is not a list; use set-field or unset-field", field.path())));
    };
    if field.is_set() && !field.json().is_array() {
        return Err(EditError::Unreachable(format!(
            "{} is not a list in this resource; set the whole field",
            field.path()
        )));
    }
    Ok(item)
}

/// Crossplane treats `["*"]` and an absent list as all five policies.
fn has_every_policy(field: &Field) -> bool {
    field.path() == "spec.managementPolicies" && (!field.is_set() || field.strings().eq(["*"]))
}

/// A mapping matches if it contains the entries of `pattern`; a scalar matches by its source text.
fn matches_pattern(item: &Field, pattern: &Value) -> bool {
    match pattern {
        Value::Object(entries) if !entries.is_empty() => {
            entries.iter().all(|(key, value)| matches_pattern(&item.key(key), value))
        }
        Value::String(expected) => item.as_written().is_some_and(|source_text| source_text == *expected),
        _ => is_equal(&item.to_value(), pattern),
    }
}

/// Kubernetes treats `3.0` and `3` as equal.
fn is_equal(old: &Value, new: &Value) -> bool {
    old == new || (old.is_f64() && old.as_f64() == new.as_f64())
}
