//! Writes values as YAML or JSON, in a given layout. Lines end in `\n`.

use std::fmt::Write;

use serde_json::Value;

use crate::scalar::{can_be_plain, needs_escape};

/// Serializes `value` as a block-style document, keeping key order and quoting every string that a parser could
/// misread.
pub fn to_yaml(value: &Value) -> String {
    let layout = Layout::default();
    let text =
        if is_nonempty_collection(value) { layout.render_block(value, 0) } else { layout.render_inline(value, false) };
    text + "\n"
}

/// The formatting conventions of a file, which inserted text follows.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    /// How far a map is indented under its key.
    pub map_indent: usize,
    /// How far a list's dashes are indented under its key.
    pub list_indent: usize,
    /// Whether a multi-line string may be emitted as a `|` block scalar.
    pub allows_block_scalars: bool,
    pub is_json: bool,
    /// One level of indentation in JSON.
    pub json_indent: &'a str,
    /// The whitespace after a comma or colon in flow style.
    pub separator: &'a str,
}

impl Default for Layout<'_> {
    fn default() -> Self {
        Self {
            map_indent: 2,
            list_indent: 2,
            allows_block_scalars: true,
            is_json: false,
            json_indent: "  ",
            separator: " ",
        }
    }
}

/// Whether `value` is a non-empty map or list.
pub(crate) fn is_nonempty_collection(value: &Value) -> bool {
    value.as_object().is_some_and(|map| !map.is_empty()) || value.as_array().is_some_and(|list| !list.is_empty())
}

/// A map's entries or a list's items, the latter without keys.
fn iter_members(value: &Value) -> impl Iterator<Item = (Option<&str>, &Value)> {
    let entries = value.as_object().into_iter().flatten().map(|(key, value)| (Some(key.as_str()), value));
    entries.chain(value.as_array().into_iter().flatten().map(|item| (None, item)))
}

pub(crate) fn format_newline(column: usize) -> String {
    format!("\n{}", " ".repeat(column))
}

impl Layout<'_> {
    /// Renders a non-empty collection in block style at `column`.
    fn render_block(&self, value: &Value, column: usize) -> String {
        let members: Vec<_> =
            iter_members(value).map(|(key, value)| self.render_block_member(key, value, column)).collect();
        members.join(&format_newline(column))
    }

    /// Renders `key: value` or `- value` at `column`.
    pub fn render_block_member(&self, key: Option<&str>, value: &Value, column: usize) -> String {
        match key {
            Some(key) => format!("{}:{}", self.render_string(key, false), self.render_after_colon(value, column)),
            None => format!("-{}", self.render_after_dash(value, column)),
        }
    }

    /// Renders the text after the colon of a key at `column`.
    pub fn render_after_colon(&self, value: &Value, column: usize) -> String {
        let inner = column + if value.is_array() { self.list_indent } else { self.map_indent };
        if is_nonempty_collection(value) {
            format_newline(inner) + &self.render_block(value, inner)
        } else {
            self.render_leaf(value, inner)
        }
    }

    /// Renders the text after a dash at `column`.
    pub fn render_after_dash(&self, value: &Value, column: usize) -> String {
        if is_nonempty_collection(value) {
            format!(" {}", self.render_block(value, column + 2))
        } else {
            self.render_leaf(value, column + 2)
        }
    }

    fn render_leaf(&self, value: &Value, column: usize) -> String {
        let lines = value.as_str().filter(|text| self.allows_block_scalars && text.contains('\n'));
        let literal = lines.and_then(|text| render_block_scalar(text, '|', column));
        format!(" {}", literal.unwrap_or_else(|| self.render_inline(value, false)))
    }

    /// Renders `value` on one line.
    pub fn render_inline(&self, value: &Value, in_flow: bool) -> String {
        match value {
            Value::String(text) => self.render_string(text, in_flow),
            _ => self.render_flow(value, None),
        }
    }

    /// Renders `value` in flow style. JSON gets one line per member if `indentation`, that of its first line, is given.
    pub fn render_flow(&self, value: &Value, indentation: Option<&str>) -> String {
        let (open, close) = match value {
            Value::Object(_) => ('{', '}'),
            Value::Array(_) => ('[', ']'),
            Value::String(text) => return self.render_string(text, true),
            _ => return value.to_string(),
        };
        let indentation = indentation.filter(|_| self.is_json && is_nonempty_collection(value));
        let inner = indentation.map(|indentation| [indentation, self.json_indent].concat());
        let members: Vec<_> =
            iter_members(value).map(|(key, value)| self.render_flow_member(key, value, inner.as_deref())).collect();
        match indentation.zip(inner) {
            Some((indentation, inner)) => {
                format!("{open}\n{inner}{}\n{indentation}{close}", members.join(&format!(",\n{inner}")))
            }
            None => format!("{open}{}{close}", members.join(&format!(",{}", self.separator))),
        }
    }

    pub fn render_flow_member(&self, key: Option<&str>, value: &Value, indentation: Option<&str>) -> String {
        let value = self.render_flow(value, indentation);
        key.map_or_else(|| value.clone(), |key| format!("{}:{}{value}", self.render_string(key, true), self.separator))
    }

    fn render_string(&self, text: &str, in_flow: bool) -> String {
        if !self.is_json && can_be_plain(text, in_flow) { text.to_owned() } else { render_double_quoted(text) }
    }
}

/// The result is also valid JSON.
pub(crate) fn render_double_quoted(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    for character in Value::from(text).to_string().chars() {
        if needs_escape(character) {
            let _ = write!(quoted, "\\u{:04x}", u32::from(character));
        } else {
            quoted.push(character);
        }
    }
    quoted
}

pub(crate) fn render_single_quoted(text: &str) -> Option<String> {
    (!text.contains(needs_escape)).then(|| format!("'{}'", text.replace('\'', "''")))
}

/// Renders a `|` block scalar, or a `>` one if `indicator` requests it and no line would be folded. `None` if `text`
/// needs escapes.
pub(crate) fn render_block_scalar(text: &str, indicator: char, column: usize) -> Option<String> {
    let (body, chomping) = text.strip_suffix('\n').map_or((text, "-"), |body| (body, ""));
    let is_trimmed = !body.is_empty() && body.trim_ascii() == body;
    if !is_trimmed || body.contains(|character| needs_escape(character) && !matches!(character, '\n' | '\t')) {
        return None;
    }
    let mut scalar = format!("{}{chomping}", if body.contains('\n') { '|' } else { indicator });
    for line in body.split('\n') {
        scalar += &format_newline(if line.is_empty() { 0 } else { column });
        scalar += line;
    }
    Some(scalar)
}
