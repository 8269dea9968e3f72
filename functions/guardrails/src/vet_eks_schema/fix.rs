//! Fixes a value of the wrong type when the intended value is unambiguous.

use cubfn_eks::schema::{FieldType, Node, ShapeMismatch};
use cubfn_sdk::{Edit, Field, Json, Value};

/// Orders the edits innermost first, so that each edit's path is still valid when it is applied.
pub fn build_edits(field: &Field, node: &'static Node) -> Vec<Edit> {
    let mut edits = Vec::new();
    fix_field(field, node, &mut edits);
    edits
}

/// Appends the fixes for `field` to `edits` and returns the field's value after them.
fn fix_field(field: &Field, node: &'static Node, edits: &mut Vec<Edit>) -> Value {
    let fixed = match (ShapeMismatch::detect(node, field.json()), &node.field_type, field.json()) {
        (Some(ShapeMismatch::MissingList(item)), ..) => Value::Array(vec![fix_field(field, item, edits)]),
        (Some(ShapeMismatch::ExtraList(_)), ..) => fix_field(&field.get("0"), node, edits),
        (_, FieldType::String, Json::Number(_) | Json::Bool(_)) => {
            edits.push(field.quote());
            return field.as_written().into();
        }
        (_, &FieldType::List(item), Json::Array(_)) => {
            return field.items().map(|child| fix_field(&child, item, edits)).collect();
        }
        (_, FieldType::Map(_) | FieldType::Object { .. }, Json::Object(_)) => {
            let fix_entry = |(key, child): (&str, Field)| {
                (key.to_owned(), fix_field(&child, node.child(key).unwrap_or_else(Node::any), edits))
            };
            return field.entries().map(fix_entry).collect();
        }
        (_, FieldType::Boolean | FieldType::Integer | FieldType::Number, Json::Str(text)) => {
            match node.parse_scalar(text) {
                Some(unquoted) => unquoted,
                None => return field.to_value(),
            }
        }
        _ => return field.to_value(),
    };
    edits.push(field.set(fixed.clone()));
    fixed
}
