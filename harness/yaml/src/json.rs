//! Writes a node as compact JSON.

use std::fmt::Write;

use serde_json::Value;

use crate::MAX_SPELLING_BYTES;
use crate::error::Result;
use crate::path::escape_key;
use crate::tree::{Kind, NodeId, Tree};

pub(crate) struct Json {
    pub text: String,
    /// The path and source text of each number and boolean whose source text differs from its JSON form.
    pub spellings: Vec<(String, String)>,
    /// The remaining byte budget for those paths. Without it, long keys above a long list would take quadratic memory.
    pub path_budget: usize,
}

/// A linked path to the root, kept on the stack because few values need their path as a string.
enum PathLink<'a> {
    Root,
    Key(&'a PathLink<'a>, &'a str),
    Index(&'a PathLink<'a>, usize),
}

impl PathLink<'_> {
    fn to_path(&self) -> String {
        let (parent, step) = match self {
            Self::Root => return String::new(),
            Self::Key(parent, key) => (parent, escape_key(key).into_owned()),
            Self::Index(parent, index) => (parent, index.to_string()),
        };
        if matches!(parent, Self::Root) { step } else { parent.to_path() + "." + &step }
    }
}

impl Json {
    pub fn from_node(tree: &Tree, id: NodeId) -> Result<Self> {
        Self::with_path_budget(MAX_SPELLING_BYTES, tree, id)
    }

    pub fn with_path_budget(path_budget: usize, tree: &Tree, id: NodeId) -> Result<Self> {
        let size = tree[id].end().saturating_sub(tree[id].start());
        let mut json = Self { text: String::with_capacity(size), spellings: Vec::new(), path_budget };
        json.write(tree, id, &PathLink::Root)?;
        Ok(json)
    }

    /// Reports the errors that serialization would, but leaves `text` empty.
    pub fn validate_only(path_budget: usize, tree: &Tree, id: NodeId) -> Result<Self> {
        for id in tree.subtree(id) {
            match tree[id].kind {
                Kind::Map => drop(tree.resolve_entries(id)?),
                _ => drop(tree.parse_literal(id)?),
            }
        }
        Ok(Self { text: String::new(), spellings: Vec::new(), path_budget })
    }

    fn write(&mut self, tree: &Tree, id: NodeId, link: &PathLink) -> Result<()> {
        let id = tree.resolve_alias(id);
        match tree[id].kind {
            Kind::Map => {
                self.text.push('{');
                for (index, entry) in tree.resolve_entries(id)?.iter().enumerate() {
                    self.write_separator(index);
                    self.write_string(&entry.name);
                    self.text.push(':');
                    self.write(tree, entry.value, &PathLink::Key(link, &entry.name))?;
                }
                self.text.push('}');
            }
            Kind::List => {
                self.text.push('[');
                for (index, item) in tree.children(id).enumerate() {
                    self.write_separator(index);
                    self.write(tree, item, &PathLink::Index(link, index))?;
                }
                self.text.push(']');
            }
            _ => match tree.parse_literal(id)? {
                Some(literal) => self
                    .write_literal(&literal, tree.text(id), link)
                    .ok_or_else(|| tree.error_at(id, format_path_budget_error()))?,
                None => self.write_string(tree.text(id)),
            },
        }
        Ok(())
    }

    fn write_separator(&mut self, index: usize) {
        if index > 0 {
            self.text.push(',');
        }
    }

    /// Returns `None` if `path_budget` is exhausted.
    fn write_literal(&mut self, value: &Value, source_text: &str, link: &PathLink) -> Option<()> {
        let start = self.text.len();
        let _ = write!(self.text, "{value}");
        if !value.is_null() && self.text[start..] != *source_text {
            let path = link.to_path();
            self.path_budget = self.path_budget.checked_sub(path.len())?;
            self.spellings.push((path, source_text.to_owned()));
        }
        Some(())
    }

    fn write_string(&mut self, text: &str) {
        if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
            self.text.push_str(&Value::from(text).to_string());
        } else {
            self.text.push('"');
            self.text.push_str(text);
            self.text.push('"');
        }
    }
}

fn format_path_budget_error() -> String {
    format!(
        "the paths of non-canonical scalars (such as 1.0 or yes) exceed the limit of {} MiB",
        MAX_SPELLING_BYTES >> 20
    )
}
