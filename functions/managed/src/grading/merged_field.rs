//! The merged view of a field's `forProvider` and `initProvider` values, and value normalization.

use std::collections::BTreeSet;

use cubfn_sdk::{Field, Json, Value};

use super::Pair;

/// A field that the controller enforces, and its counterpart under Crossplane's `initProvider`, which applies at
/// creation.
#[derive(Clone)]
pub(super) struct MergedField {
    pub enforced: Field,
    pub initial: Option<Field>,
}

impl MergedField {
    pub fn new(enforced: Field, initial: Option<Field>) -> Self {
        Self { enforced, initial: initial.filter(Field::is_set) }
    }

    pub fn child(&self, key: &str) -> Self {
        Self::new(self.enforced.key(key), self.initial.as_ref().map(|initial| initial.key(key)))
    }

    /// Steps into a block that is written as a one-item list.
    pub fn unwrapped(&self) -> Self {
        let unwrap =
            |field: &Field| if let Some([] | [_]) = field.json().as_array() { field.get("0") } else { field.clone() };
        Self::new(unwrap(&self.enforced), self.initial.as_ref().map(unwrap))
    }

    /// The effective field: `initial` if only that is set, otherwise `enforced`.
    pub fn field(&self) -> &Field {
        self.initial.as_ref().filter(|_| !self.enforced.is_set()).unwrap_or(&self.enforced)
    }

    pub fn is_initial(&self) -> bool {
        self.initial.is_some() && !self.enforced.is_set()
    }

    pub fn is_block_or_absent(&self) -> bool {
        self.values().iter().all(|json| json.is_null() || json.is_object())
    }

    pub fn keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.values().into_iter().filter_map(Json::iter_object).flatten().map(|(key, _)| key)
    }

    /// The enforced and the initial value, in that order.
    pub fn values(&self) -> [&'static Json; 2] {
        [self.enforced.json(), self.initial.as_ref().map_or(&Json::Null, Field::json)]
    }
}

impl Pair<MergedField> {
    pub(super) fn child(&self, key: &str) -> Self {
        self.map(|side| side.child(key))
    }

    pub(super) fn is_identical(&self) -> bool {
        self.before.values() == self.after.values()
    }

    /// Whether the normalized effective values differ. List order is significant.
    pub(super) fn differs(&self) -> bool {
        normalize(self.before.field().to_value()) != normalize(self.after.field().to_value())
    }

    pub(super) fn keys(&self) -> BTreeSet<&'static str> {
        self.before.keys().chain(self.after.keys()).collect()
    }
}

/// Drops nulls and empty collections, unwraps nested one-item blocks, and reads `3.0` as `3`.
pub(super) fn normalize(value: Value) -> Value {
    let normalize_nested = |value| match normalize(value) {
        Value::Array(mut items) if items.len() == 1 && items[0].is_object() => items.remove(0),
        other => other,
    };
    let normalized: Value = match value {
        Value::Array(items) => items.into_iter().map(normalize_nested).filter(|item| !item.is_null()).collect(),
        Value::Object(map) => map
            .into_iter()
            .map(|(key, child)| (key, normalize_nested(child)))
            .filter(|child| !child.1.is_null())
            .collect(),
        Value::Number(number) => match number.as_f64() {
            Some(float) if number.is_f64() && float.fract() == 0.0 && float.abs() < 1e15 => (float as i64).into(),
            _ => number.into(),
        },
        other => other,
    };
    let is_empty =
        normalized.as_array().is_some_and(Vec::is_empty) || normalized.as_object().is_some_and(|map| map.is_empty());
    if is_empty { Value::Null } else { normalized }
}

/// Recursively sorts and deduplicates every list in `value`.
pub(super) fn sort_lists(value: &mut Value) {
    match value {
        Value::Array(items) => {
            items.iter_mut().for_each(sort_lists);
            items.sort_by_cached_key(Value::to_string);
            items.dedup();
        }
        Value::Object(map) => map.values_mut().for_each(sort_lists),
        _ => {}
    }
}

/// Returns the items of a list. `Null` has none, and any other value is a single item.
pub fn as_items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        single => std::slice::from_ref(single),
    }
}
