//! Applies one change to a resource's value.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::Change;
use super::writer::{Slot, Writer};
use crate::MAX_DEPTH;
use crate::error::Result;
use crate::path::path_steps;
use crate::scalar;
use crate::tree::{Kind, NodeId};

type ChangeResult<T> = std::result::Result<T, String>;

impl Writer<'_> {
    /// Applies `changes` to `resource` and returns the value that the edited text must parse to.
    pub fn edit<'c>(
        &mut self,
        resource: NodeId,
        slot: Slot,
        changes: impl IntoIterator<Item = (&'c str, &'c Change)>,
    ) -> Result<Value> {
        self.start_resource(resource);
        let mut expected = self.tree.to_value(resource)?;
        for (path, change) in changes {
            self.apply(resource, &mut expected, path, change)?;
        }
        self.reconcile(resource, slot, &expected, false)?;
        Ok(expected)
    }

    /// Applies `change` to `value`, the parsed form of `resource`, and records the state that `reconcile` needs.
    fn apply(&mut self, resource: NodeId, value: &mut Value, path: &str, change: &Change) -> Result<()> {
        let steps: Vec<_> = path_steps(path).collect();
        let result = match change {
            _ if steps.len() > MAX_DEPTH => Err(format!("the path is deeper than the limit of {MAX_DEPTH}")),
            Change::Set(new) => get_or_insert_field(value, &steps).map(|field| {
                *field = normalize_numbers(new);
                let existing_node =
                    (new.is_object() || new.is_array()).then(|| self.find_node(resource, &steps, false));
                self.replaced_collections.extend(existing_node.flatten());
            }),
            Change::Append(item) => {
                get_or_insert_field(value, &steps).and_then(|list| append(list, normalize_numbers(item)))
            }
            Change::Unset => self.unset(resource, value, &steps),
            Change::Quote => self.quote(resource, value, &steps),
        };
        result.map_err(|cause| {
            let nearest =
                (0..=steps.len().min(MAX_DEPTH)).rev().find_map(|end| self.find_node(resource, &steps[..end], true));
            self.tree.error_at(nearest.unwrap_or(resource), format!("cannot edit {path}: {cause}"))
        })
    }

    /// The node at `steps`. Aliases and merge keys are followed only if `follow_aliases` is set.
    fn find_node(&mut self, resource: NodeId, steps: &[Cow<str>], follow_aliases: bool) -> Option<NodeId> {
        steps.iter().try_fold(resource, |parent, step| {
            let (_, child) = self.finder.find_child(self.tree, parent, step)?;
            (follow_aliases || self.tree.subtree(parent).contains(&child)).then_some(child)
        })
    }

    fn unset(&mut self, resource: NodeId, value: &mut Value, steps: &[Cow<str>]) -> ChangeResult<()> {
        let (last, parents) = steps.split_last().ok_or("the path is empty")?;
        match (get_field_mut(value, parents), last.parse::<usize>()) {
            (Some(Value::Object(map)), _) => _ = map.shift_remove(&**last),
            (Some(Value::Array(items)), Ok(index)) if index < items.len() => {
                items.remove(index);
                // Remove this item's own lines, so that the adjacent items keep their comments.
                let list = self.find_node(resource, parents, false).filter(|&list| self.tree[list].kind == Kind::List);
                if let Some(item_ids) =
                    list.map(|list| self.finder.items_mut(self.tree, list)).filter(|item_ids| index < item_ids.len())
                {
                    item_ids.remove(index);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn quote(&mut self, resource: NodeId, value: &mut Value, steps: &[Cow<str>]) -> ChangeResult<()> {
        let field = get_field_mut(value, steps).ok_or("the field does not exist")?;
        match field {
            Value::String(_) => {}
            Value::Array(_) | Value::Object(_) => return Err("only a scalar can be quoted".into()),
            _ => {
                let tree = self.tree;
                let node =
                    self.find_node(resource, steps, true).filter(|&node| tree.to_value(node).as_ref() == Ok(field));
                *field = node
                    .map_or_else(|| field.to_string(), |node| tree.text(tree.resolve_alias(node)).to_owned())
                    .into();
            }
        }
        Ok(())
    }
}

fn get_field_mut<'v>(value: &'v mut Value, steps: &[Cow<str>]) -> Option<&'v mut Value> {
    steps.iter().try_fold(value, |value, step| match value {
        Value::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
        _ => value.get_mut(&**step),
    })
}

/// The field at `steps`, inserted as null if absent.
fn get_or_insert_field<'v>(value: &'v mut Value, steps: &[Cow<str>]) -> ChangeResult<&'v mut Value> {
    steps.iter().try_fold(value, |value, step| {
        if value.is_null() {
            *value = if step == "0" { Value::Array(Vec::new()) } else { Value::Object(Map::new()) };
        }
        match value {
            Value::Object(map) => Ok(map.entry(&**step).or_insert(Value::Null)),
            Value::Array(items) => {
                let count = items.len();
                let index =
                    step.parse::<usize>().map_err(|_| format!("{step:?} is not an index, and its parent is a list"))?;
                if index == count {
                    items.push(Value::Null);
                }
                items.get_mut(index).ok_or_else(|| format!("index {index} is past the end of a list of length {count}"))
            }
            _ => Err(format!("the parent of {step:?} is neither a map nor a list")),
        }
    })
}

fn append(list: &mut Value, item: Value) -> ChangeResult<()> {
    match list {
        Value::Null => *list = Value::Array(vec![item]),
        Value::Array(items) => items.push(item),
        _ => return Err("the field is not a list".into()),
    }
    Ok(())
}

/// Converts `value` to the form that it parses back to: `3.0` becomes `3`.
fn normalize_numbers(value: &Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => number.as_f64().and_then(scalar::normalize_float).into(),
        Value::Array(items) => items.iter().map(normalize_numbers).collect(),
        Value::Object(map) => map.iter().map(|(key, value)| (key.clone(), normalize_numbers(value))).collect(),
        _ => value.clone(),
    }
}
