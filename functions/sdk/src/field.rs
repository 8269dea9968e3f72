//! A field of a resource: its path and its optional value.

use std::borrow::Cow;

use serde_json::Value;

use crate::bindings::wit::{Change, FieldEdit};
use crate::json::get_member;
use crate::{Edit, Json, Resource};

/// A field of a resource. It may be absent, and still has a path to report or to set.
///
/// As in Kubernetes, `null` counts as absent.
#[derive(Clone)]
pub struct Field {
    resource: &'static Resource,
    value: &'static Json,
    path: String,
}

impl Resource {
    pub fn root(&'static self) -> Field {
        Field { resource: self, value: self.json, path: String::new() }
    }

    /// The field at a dotted path, present or not.
    pub fn get(&'static self, path: &str) -> Field {
        self.root().get(path)
    }
}

impl Field {
    /// The field at a dotted path below this one.
    pub fn get(&self, path: &str) -> Field {
        let value = path_steps(path).fold(self.value, |value, step| match value {
            Json::Array(items) => step.parse().ok().and_then(|index: usize| items.get(index)).unwrap_or(&Json::Null),
            _ => get_member(value, &step),
        });
        self.child(path, value)
    }

    /// The entry of a map, for a key that may contain dots.
    pub fn key(&self, key: &str) -> Field {
        self.child(&escape_key(key), get_member(self.value, key))
    }

    /// The items of a list; none if this is anything else.
    pub fn items(&self) -> impl Iterator<Item = Field> + use<> {
        let list = self.clone();
        let items = self.value.as_array().unwrap_or_default();
        items.iter().enumerate().map(move |(index, item)| list.child(&index.to_string(), item))
    }

    /// The entries of a map, as written; none if this is anything else.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, Field)> + use<> {
        let map = self.clone();
        let entries = self.value.iter_object().into_iter().flatten();
        entries.map(move |(key, value)| (key, map.child(&escape_key(key), value)))
    }

    fn child(&self, steps: &str, value: &'static Json) -> Field {
        let separator = if self.path.is_empty() || steps.is_empty() { "" } else { "." };
        Field { resource: self.resource, value, path: [&self.path, separator, steps].concat() }
    }

    pub fn resource(&self) -> &'static Resource {
        self.resource
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn is_set(&self) -> bool {
        !self.value.is_null()
    }

    /// `Null` if absent.
    pub fn json(&self) -> &'static Json {
        self.value
    }

    pub fn to_value(&self) -> Value {
        self.value.into()
    }

    pub fn str(&self) -> Option<&'static str> {
        self.value.as_str()
    }

    pub fn bool(&self) -> Option<bool> {
        self.value.as_bool()
    }

    /// The value as an integer. As in Kubernetes, `3.0` equals `3`.
    pub fn int(&self) -> Option<i64> {
        let from_float = || self.value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64);
        self.value.as_i64().or_else(from_float)
    }

    /// The strings in a list.
    pub fn strings(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.value.as_array().unwrap_or_default().iter().filter_map(Json::as_str)
    }

    /// The source text of a scalar, without quotes: `1.30` where the value is the number 1.3.
    pub fn as_written(&self) -> Option<Cow<'static, str>> {
        match self.value {
            Json::Str(text) => Some(Cow::Borrowed(text)),
            Json::Bool(_) | Json::Number(_) => {
                Some(self.resource.source_text(&self.path).map_or_else(|| self.value.to_string().into(), Cow::Borrowed))
            }
            Json::Null | Json::Array(_) | Json::Object(_) => None,
        }
    }

    /// An edit that sets this field, creating its parents.
    pub fn set(&self, value: impl Into<Value>) -> Edit {
        self.build_edit(Change::Set(value.into().to_string()))
    }

    /// An edit that removes this key or list item.
    pub fn unset(&self) -> Edit {
        self.build_edit(Change::Unset)
    }

    /// An edit that appends `item` to this list, creating the list if it is absent.
    pub fn append(&self, item: impl Into<Value>) -> Edit {
        self.build_edit(Change::Append(item.into().to_string()))
    }

    /// An edit that turns this scalar's source text into a string.
    pub fn quote(&self) -> Edit {
        self.build_edit(Change::Quote)
    }

    fn build_edit(&self, change: Change) -> Edit {
        Edit { resource: self.resource.index, inner: FieldEdit { path: self.path.clone(), change } }
    }
}

/// Escapes a map key as one segment of a dotted path.
pub fn escape_key(key: &str) -> Cow<'_, str> {
    if key.contains(['.', '~']) { key.replace('~', "~0").replace('.', "~1").into() } else { key.into() }
}

/// The keys and indexes of a dotted path, unescaped.
pub fn path_steps(path: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let unescape = |step: &str| step.replace("~1", ".").replace("~0", "~");
    let steps = path.split('.').filter(move |_| !path.is_empty());
    steps.map(move |step| if step.contains('~') { unescape(step).into() } else { step.into() })
}
