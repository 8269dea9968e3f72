//! A field together with its default value.

use std::ops::Deref;

use cubfn_sdk::{Field, Value};

use crate::unresolved::{PLACEHOLDER_NUMBER, filter_resolved};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefaultValue {
    Bool(bool),
    Int(i64),
    Text(&'static str),
    List(&'static [&'static str]),
}

impl From<DefaultValue> for Value {
    fn from(default_value: DefaultValue) -> Self {
        match default_value {
            DefaultValue::Bool(value) => value.into(),
            DefaultValue::Int(value) => value.into(),
            DefaultValue::Text(value) => value.into(),
            DefaultValue::List(values) => values.into(),
        }
    }
}

/// A [`Field`] whose accessors return the effective value: the declared one, or else the default.
///
/// They return `None` if the files do not determine the value: for a placeholder or a variable, a value of the wrong
/// type, an absent field with no known default, or a field that an adopted resource omits.
#[derive(Clone)]
pub struct Setting {
    field: Field,
    is_missing: bool,
    default_value: Option<DefaultValue>,
}

impl Deref for Setting {
    type Target = Field;

    fn deref(&self) -> &Field {
        &self.field
    }
}

impl Setting {
    pub(crate) fn new(field: Field, is_missing: bool, default_value: Option<DefaultValue>) -> Self {
        Self { field, is_missing, default_value }
    }

    /// Whether the field is absent and known to have its default value.
    pub fn is_missing(&self) -> bool {
        self.is_missing
    }

    /// Whether it is written under `initProvider`, and so not enforced after creation.
    pub fn is_initial(&self) -> bool {
        self.path().starts_with("spec.initProvider.")
    }

    pub fn bool(&self) -> Option<bool> {
        match self.default_value {
            Some(DefaultValue::Bool(value)) => Some(value),
            _ => self.field.bool(),
        }
    }

    pub fn str(&self) -> Option<&'static str> {
        match self.default_value {
            Some(DefaultValue::Text(value)) => Some(value),
            _ => self.field.str().and_then(filter_resolved),
        }
    }

    pub fn int(&self) -> Option<i64> {
        match self.default_value {
            Some(DefaultValue::Int(value)) => Some(value),
            _ => self.field.int().filter(|&value| value != PLACEHOLDER_NUMBER),
        }
    }

    /// A list of strings, empty if it is missing and has no default.
    pub fn list(&self) -> Option<Vec<&'static str>> {
        match self.default_value {
            Some(DefaultValue::List(values)) => Some(values.to_vec()),
            _ if self.is_missing => Some(Vec::new()),
            _ => self.json().as_array()?.iter().map(|item| item.as_str().and_then(filter_resolved)).collect(),
        }
    }

    /// The declared value, even a placeholder, or else the default; `Null` if there is neither.
    pub fn effective(&self) -> Value {
        self.default_value.map_or_else(|| self.to_value(), Value::from)
    }

    pub fn into_field(self) -> Field {
        self.field
    }
}
