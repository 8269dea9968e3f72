//! Parses an argument into a value of a field's type, in one resource's dialect.

use cubfn_eks::Managed;
use cubfn_eks::schema::{Cause, FieldType, Node};
use cubfn_sdk::{Field, Json, Value};
use serde_json::Map;

use super::{EditError, EditResult, target_field};

/// The schema node and canonical path of the field that receives a value.
#[derive(Clone)]
pub struct Slot {
    pub owner: Managed,
    pub node: &'static Node,
    /// `None` outside the AWS settings, where all dialects use the same paths.
    pub canonical: Option<String>,
}

impl Slot {
    /// Parses `text` as a value for `field`, and validates it against the schema.
    pub fn parse_value(&self, text: &str, field: &Field) -> EditResult<Value> {
        self.parse_and_validate(text, field, |_| true)
    }

    /// Like `parse_value`, but for a pattern, which may omit required fields.
    pub fn parse_pattern(&self, text: &str, field: &Field) -> EditResult<Value> {
        self.parse_and_validate(text, field, |cause| matches!(cause, Cause::UnknownField | Cause::Type(_)))
    }

    fn parse_and_validate(&self, text: &str, field: &Field, is_error: fn(Cause) -> bool) -> EditResult<Value> {
        let value = match self.node.field_type {
            FieldType::Any if field.json().is_string() => text.into(),
            FieldType::Any => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
            _ => self.convert_value(parse_text(text, self.node)?),
        };
        let json: &'static Json = Box::leak(Box::new(Json::from(&*Box::leak(Box::new(value.clone())))));
        match self.node.validate(json, field.path()).into_iter().find(|violation| is_error(violation.cause)) {
            Some(violation) => Err(EditError::Invalid(format!("{}. {}", violation.message, violation.advice))),
            None => Ok(value),
        }
    }

    /// The slot of an item of this list.
    pub fn item(&self) -> Option<Slot> {
        Some(self.build_child("0", self.node.item()?))
    }

    fn build_child(&self, step: &str, node: &'static Node) -> Slot {
        let canonical =
            self.canonical.as_ref().map(|path| target_field::canonicalize_path(self.owner, &format!("{path}.{step}")));
        Slot { owner: self.owner, node, canonical }
    }

    /// Converts blocks to this dialect's shape and key names, and strings to their field's type.
    fn convert_value(&self, value: Value) -> Value {
        match (value, self.item()) {
            (Value::Array(items), Some(item)) => items.into_iter().map(|value| item.convert_value(value)).collect(),
            (block @ Value::Object(_), Some(item)) => Value::Array(vec![item.convert_value(block)]),
            (Value::Array(mut items), None) if self.node.is_object() && items.len() == 1 => {
                self.convert_value(items.remove(0))
            }
            (Value::Object(entries), None) => {
                entries.into_iter().map(|(key, value)| self.convert_entry(key, value)).collect()
            }
            (Value::String(token), _) => self.node.parse_scalar(&token).unwrap_or(Value::String(token)),
            (value, _) => value,
        }
    }

    fn convert_entry(&self, key: String, value: Value) -> (String, Value) {
        let slot = self.build_child(&key, self.node);
        let dialect_path = slot
            .canonical
            .as_ref()
            .filter(|_| self.node.is_object())
            .map(|path| self.owner.shape().to_written_path(path));
        let key =
            dialect_path.and_then(|path| path.trim_end_matches(".0").rsplit('.').next().map(Into::into)).unwrap_or(key);
        let value = match self.node.child(&key) {
            Some(node) => Slot { node, ..slot }.convert_value(value),
            None => value,
        };
        (key, value)
    }
}

/// Parses JSON, or the shorthand `a,b` for a list and `key=value,key=value` for a mapping. Text for a scalar field
/// stays a string.
fn parse_text(text: &str, node: &Node) -> EditResult<Value> {
    let is_mapping = |node: &Node| matches!(node.field_type, FieldType::Map(_) | FieldType::Object { .. });
    if node.item().is_none() && !is_mapping(node) {
        return Ok(text.into());
    }
    let error = match serde_json::from_str(text) {
        Ok(value @ (Value::Array(_) | Value::Object(_))) => return Ok(value),
        Ok(_) => String::new(),
        Err(error) => format!(" ({error})"),
    };
    let unbracketed = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
    let tokens = unbracketed.split(',').map(str::trim).filter(|token| !token.is_empty());
    let parse_pair = |token: &str| token.split_once('=').map(|(key, value)| (key.to_owned(), value.into()));
    let shorthand = match node.item() {
        _ if text.trim().is_empty() || unbracketed.contains(['[', ']', '{', '}', '"', '\'']) => None,
        Some(item) if !is_mapping(item) => Some(tokens.collect()),
        _ => tokens.map(parse_pair).collect::<Option<Map<_, _>>>().map(Value::Object),
    };
    let form = if node.item().is_some_and(|item| !is_mapping(item)) { "a,b" } else { "key=value,key=value" };
    shorthand.ok_or_else(|| {
        EditError::Invalid(format!("{text:?} is not {}; write {form}, or JSON{error}", node.type_name()))
    })
}
