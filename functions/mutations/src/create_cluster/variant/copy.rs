//! The edits that convert a resource of a base Space into its copy in a variant.

use std::collections::BTreeMap;

use cubfn_eks::PLACEHOLDER;
use cubfn_sdk::{Edit, Field, Resource, Value};

use crate::generator::{MissingValue, Target};

pub struct ResourceCopy {
    pub original: &'static Resource,
    /// New values by path. Null removes the field.
    changes: BTreeMap<String, Value>,
    missing_values: BTreeMap<String, MissingValue>,
}

impl ResourceCopy {
    pub fn new(original: &'static Resource) -> Self {
        let mut copy = Self { original, changes: BTreeMap::new(), missing_values: BTreeMap::new() };
        // Server-populated fields do not apply to the copy.
        for path in ["status", "metadata.uid", "metadata.resourceVersion", "metadata.creationTimestamp"] {
            copy.unset(path);
        }
        copy
    }

    /// Overrides every earlier change at or below the path.
    pub fn set(&mut self, path: &str, value: impl Into<Value>) {
        let value = value.into();
        self.changes.retain(|changed, _| !is_within(changed, path));
        if self.original.get(path).to_value() != value {
            self.changes.insert(path.into(), value);
        }
    }

    pub fn unset(&mut self, path: &str) {
        self.set(path, Value::Null);
    }

    /// Sets a literal, or a placeholder for one.
    pub fn set_target(&mut self, path: &str, target: &Target) {
        match target {
            Target::Literal(literal) => self.set(path, literal.as_str()),
            Target::Unknown(missing_value) => self.set_placeholder(path, PLACEHOLDER.into(), missing_value.clone()),
            Target::Object { .. } | Target::Selector(_) => {
                unreachable!("a flag yields only Target::Literal or Target::Unknown")
            }
        }
    }

    pub fn set_placeholder(&mut self, path: &str, placeholder: Value, missing_value: MissingValue) {
        self.set(path, placeholder);
        self.missing_values.insert(path.into(), missing_value);
    }

    /// Returns the string at `path`, with the pending changes applied.
    pub fn get_string(&self, path: &str) -> Option<String> {
        match self.changes.get(path) {
            Some(value) => value.as_str().map(Into::into),
            None => self.original.get(path).str().map(Into::into),
        }
    }

    /// Returns the path and current value of each string of the original, except those that were removed or whose
    /// ancestor was replaced.
    pub fn collect_strings(&self) -> Vec<(String, String)> {
        let mut strings = Vec::new();
        let mut pending = vec![self.original.root()];
        while let Some(field) = pending.pop() {
            if self.changes.contains_key(field.path()) || field.str().is_some() {
                strings.extend(self.get_string(field.path()).map(|text| (field.path().to_owned(), text)));
            } else {
                pending.extend(field.items().chain(field.entries().map(|(_, entry)| entry)));
            }
        }
        strings.reverse();
        strings
    }

    /// Returns the copy's placeholders by path, including those inherited from the base.
    pub fn find_placeholders(&self) -> BTreeMap<String, MissingValue> {
        let mut placeholders = self.missing_values.clone();
        for (path, _) in self.collect_strings().into_iter().filter(|(_, text)| text.contains(PLACEHOLDER)) {
            if !self.missing_values.keys().any(|known| is_within(&path, known)) {
                placeholders.insert(
                    path,
                    MissingValue { description: "a value that is a placeholder in the base", example: "VALUE".into() },
                );
            }
        }
        placeholders
    }

    /// Orders removals last, so that no map is temporarily empty.
    pub fn into_edits(self) -> Vec<Edit> {
        let (unset, set): (Vec<_>, Vec<_>) = self.changes.into_iter().partition(|(_, value)| value.is_null());
        let field = |path: String| -> Field { self.original.get(&path) };
        let set = set.into_iter().map(|(path, value)| field(path).set(value));
        set.chain(unset.into_iter().map(|(path, _)| field(path).unset())).collect()
    }
}

fn is_within(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
