//! Resolves a map's entries as Kubernetes does: unique string keys, with merge keys applied.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::Value;

use super::parse::{SPECIAL_SPACE_ERROR, is_special_space};
use super::{IDENTITY_KEYS, Kind, NodeId, Style, Tree};
use crate::error::Result;

/// Up to this many entries, a linear search is faster than hashing.
const LINEAR_SEARCH_LIMIT: usize = 16;

pub(crate) struct Entry<'t> {
    pub name: Cow<'t, str>,
    pub key: NodeId,
    pub value: NodeId,
    /// The merge key that contributed this entry.
    merge_key: Option<NodeId>,
}

struct Entries<'t> {
    list: Vec<Entry<'t>>,
    /// The index of each entry beyond the first `LINEAR_SEARCH_LIMIT`.
    overflow_indexes: Option<HashMap<Cow<'t, str>, usize>>,
}

impl<'t> Entries<'t> {
    fn find(&mut self, name: &str) -> Option<&mut Entry<'t>> {
        let linear_index = self.list.iter().take(LINEAR_SEARCH_LIMIT).position(|entry| entry.name == name);
        let index = linear_index.or_else(|| self.overflow_indexes.as_ref()?.get(name).copied())?;
        self.list.get_mut(index)
    }

    fn push(&mut self, entry: Entry<'t>) {
        if self.list.len() >= LINEAR_SEARCH_LIMIT {
            self.overflow_indexes.get_or_insert_default().insert(entry.name.clone(), self.list.len());
        }
        self.list.push(entry);
    }
}

impl Tree<'_> {
    pub fn resolve_entries(&self, map: NodeId) -> Result<Vec<Entry<'_>>> {
        let mut entries = Entries { list: Vec::with_capacity(LINEAR_SEARCH_LIMIT / 2), overflow_indexes: None };
        for (key, value) in self.pairs(map) {
            if self.is_merge_key(key) {
                self.merge(&mut entries, key, value)?;
                continue;
            }
            let entry = Entry { name: self.resolve_key_name(key)?, key, value, merge_key: None };
            match entries.find(&entry.name) {
                None => entries.push(entry),
                Some(merged) if merged.merge_key.is_some() => *merged = entry,
                Some(first) => {
                    let (name, line) = (self.format_key(key), self[first.key].line);
                    let looks_like_new_document =
                        matches!(&*entry.name, "apiVersion" | "kind") && self[key].column == 1;
                    let hint = if looks_like_new_document { "; is a `---` missing above it?" } else { "" };
                    return Err(self.error_at(key, format!("duplicate key {name}, first set on line {line}{hint}")));
                }
            }
        }
        Ok(entries.list)
    }

    fn merge<'t>(&'t self, entries: &mut Entries<'t>, merge_key: NodeId, value: NodeId) -> Result<()> {
        for source in self.list_merge_sources(value) {
            if self[self.resolve_alias(source)].kind != Kind::Map {
                return Err(self.error_at(source, "a merge key (<<) takes a map or a list of maps"));
            }
            for entry in self.resolve_entries(self.resolve_alias(source))? {
                match entries.find(&entry.name) {
                    None => entries.push(Entry { merge_key: Some(merge_key), ..entry }),
                    Some(first) if first.merge_key == Some(merge_key) || self.are_equal(first.value, entry.value) => {}
                    Some(_) => {
                        let message = format!(
                            "this merge key sets {} again: kubectl takes the merged value and kustomize the earlier \
                             one; put one merge key first in the map",
                            self.format_key(entry.key)
                        );
                        return Err(self.error_at(merge_key, message));
                    }
                }
            }
        }
        Ok(())
    }

    fn are_equal(&self, left: NodeId, right: NodeId) -> bool {
        let (left, right) = (self.resolve_alias(left), self.resolve_alias(right));
        left == right
            || self[left].is_scalar() && self[right].is_scalar() && self.to_value(left) == self.to_value(right)
    }

    pub fn is_merge_key(&self, key: NodeId) -> bool {
        self[key].kind == Kind::Untyped && self.text(key) == "<<"
    }

    /// The maps, or aliases of maps, in a merge key's `value`. Earlier ones take precedence.
    pub fn list_merge_sources(&self, value: NodeId) -> Vec<NodeId> {
        if self[value].kind == Kind::List { self.children(value).collect() } else { vec![value] }
    }

    /// A key as a string: a bare `on` is "true" and `0x10` is "16".
    pub fn resolve_key_name(&self, key: NodeId) -> Result<Cow<'_, str>> {
        let scalar = self.resolve_alias(key);
        if !self[scalar].is_scalar() {
            return Err(self.error_at(key, "a map or list is used as a key; if this is a template, render it first"));
        }
        if self[scalar].style == Style::Plain && self.text(scalar).starts_with(is_special_space) {
            return Err(self.error_at(key, SPECIAL_SPACE_ERROR));
        }
        match self.parse_literal(scalar)? {
            None => Ok(self.text(scalar).into()),
            Some(Value::Null) => Err(self.error_at(key, "a key is empty or null")),
            Some(literal) => Ok(literal.to_string().into()),
        }
    }

    /// In a malformed Secret, part of a value may be parsed as a key.
    fn format_key(&self, key: NodeId) -> String {
        let name = self.text(self.resolve_alias(key));
        let is_field = IDENTITY_KEYS.contains(&name) || matches!(name, "data" | "stringData");
        if !is_field && self.mark_secrets().is_secret[key] {
            return "(redacted: in a Secret)".into();
        }
        format!("{:?}", name.chars().take(80).collect::<String>())
    }

    /// The value of key `name`, without validating the rest of the map. `None` if `map` is not a map.
    pub fn get(&self, map: NodeId, name: &str) -> Option<NodeId> {
        let map = Some(self.resolve_alias(map)).filter(|&map| self[map].kind == Kind::Map)?;
        let is_named = |key: NodeId| self[key].is_scalar() && self.text(key) == name;
        let own_value = self.pairs(map).find(|&(key, _)| is_named(self.resolve_alias(key))).map(|(_, value)| value);
        own_value.or_else(|| {
            let merges = self.pairs(map).filter(|&(key, _)| self.is_merge_key(key));
            merges.flat_map(|(_, value)| self.list_merge_sources(value)).find_map(|source| self.get(source, name))
        })
    }
}
