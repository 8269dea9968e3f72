//! Paths that may select several values.

use std::borrow::Cow;

use serde_json::Value;

#[derive(Clone, Debug)]
pub(super) struct Path {
    pub steps: Vec<Step>,
    /// The steps after `.|`, which may be missing under each value that `steps` selects.
    pub optional: Vec<Step>,
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    /// A map key or a list index.
    Key(String),
    /// `*`, or `prefix*` for the keys that start with `prefix`.
    Each { prefix: String },
    /// `*?key` and `*?key=value`.
    Every { key: String, value: Option<String> },
    /// `?key=value`, with an optional `;@index` fallback that is used if no item matches.
    First { key: String, value: String, fallback: Option<usize> },
}

impl Path {
    pub fn first_key(&self) -> Option<&str> {
        match self.steps.first()? {
            Step::Key(key) => Some(key),
            _ => None,
        }
    }

    /// Returns the selected values. `None` means that the optional part is missing or null.
    pub fn select<'a>(&self, root: &'a Value) -> Vec<Option<&'a Value>> {
        apply_steps(&self.steps, root).into_iter().map(|parent| apply_steps(&self.optional, parent).pop()).collect()
    }
}

fn apply_steps<'a>(steps: &[Step], root: &'a Value) -> Vec<&'a Value> {
    steps.iter().fold(vec![root], |values, step| {
        values.into_iter().flat_map(|value| step.select_children(value)).filter(|value| !value.is_null()).collect()
    })
}

impl Step {
    fn select_children<'a>(&self, parent: &'a Value) -> Vec<&'a Value> {
        let has_entry = |item: &Value, key: &str, value: &str| {
            item.get(key).and_then(scalar_to_text).is_some_and(|text| text == value)
        };
        match (self, parent) {
            (Self::Key(key), Value::Object(map)) => map.get(key).into_iter().collect(),
            (Self::Key(key), Value::Array(items)) => {
                key.parse().ok().and_then(|index: usize| items.get(index)).into_iter().collect()
            }
            (Self::Each { prefix }, Value::Object(map)) => {
                map.iter().filter(|(key, _)| key.starts_with(prefix)).map(|(_, value)| value).collect()
            }
            (Self::Each { prefix }, Value::Array(items)) if prefix.is_empty() => items.iter().collect(),
            (Self::Every { key, value }, Value::Array(items)) => {
                items.iter().filter(|item| value.as_ref().is_none_or(|value| has_entry(item, key, value))).collect()
            }
            (Self::First { key, value, fallback }, Value::Array(items)) => items
                .iter()
                .find(|item| has_entry(item, key, value))
                .or_else(|| items.get((*fallback)?))
                .into_iter()
                .collect(),
            _ => Vec::new(),
        }
    }
}

pub(super) fn scalar_to_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}
