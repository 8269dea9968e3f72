//! The schema of one field.

use cubfn_sdk::Value;

use super::constraint::Constraint;

/// One served version of one kind.
#[derive(Clone, Copy)]
pub struct Definition {
    pub namespaced: bool,
    pub root: &'static Node,
}

/// A field's type and constraints.
pub struct Node {
    pub field_type: FieldType,
    pub(super) constraints: Vec<Constraint>,
}

pub enum FieldType {
    /// Accepts any value.
    Any,
    String,
    Integer,
    Number,
    Boolean,
    IntegerOrString,
    List(&'static Node),
    Map(&'static Node),
    /// Members are sorted by name. An open object also accepts undeclared members.
    Object {
        members: Vec<Member>,
        open: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Member {
    pub name: &'static str,
    pub requirement: Requirement,
    pub node: &'static Node,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Requirement {
    Optional,
    Required,
    /// Required here or in `initProvider`, unless Crossplane may neither create nor update the resource.
    RequiredToManage,
}

impl Node {
    pub(super) fn new(field_type: FieldType, constraints: Vec<Constraint>) -> &'static Node {
        Box::leak(Box::new(Node { field_type, constraints }))
    }

    pub fn any() -> &'static Node {
        const { &Node { field_type: FieldType::Any, constraints: Vec::new() } }
    }

    /// Empty unless this is an object.
    pub fn members(&self) -> &[Member] {
        match &self.field_type {
            FieldType::Object { members, .. } => members,
            _ => &[],
        }
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        let members = self.members();
        members.binary_search_by_key(&name, |member| member.name).ok().map(|index| &members[index])
    }

    /// The schema of a member, or of a map's entry.
    pub fn child(&self, key: &str) -> Option<&'static Node> {
        match self.field_type {
            FieldType::Map(entry) => Some(entry),
            FieldType::Any => Some(Node::any()),
            FieldType::Object { open, .. } => {
                self.member(key).map(|member| member.node).or_else(|| open.then(Node::any))
            }
            _ => None,
        }
    }

    /// The schema of this list's items.
    pub fn item(&self) -> Option<&'static Node> {
        match self.field_type {
            FieldType::List(item) => Some(item),
            _ => None,
        }
    }

    pub fn is_object(&self) -> bool {
        matches!(self.field_type, FieldType::Object { .. })
    }

    /// Parses `text` as a number or a boolean, if the field has that type.
    pub fn parse_scalar(&self, text: &str) -> Option<Value> {
        match self.field_type {
            FieldType::Boolean => text.parse().ok().map(Value::Bool),
            FieldType::Integer | FieldType::IntegerOrString => text.parse::<i64>().ok().map(Into::into),
            FieldType::Number => text.parse().ok().map(Value::Number),
            _ => None,
        }
    }

    /// The type's name for messages, such as "a list".
    pub fn type_name(&self) -> &'static str {
        match self.field_type {
            FieldType::Any => "any value",
            FieldType::String => "a string",
            FieldType::Integer => "an integer",
            FieldType::Number => "a number",
            FieldType::Boolean => "true or false",
            FieldType::IntegerOrString => "an integer or a string",
            FieldType::List(_) => "a list",
            FieldType::Map(_) | FieldType::Object { .. } => "a mapping",
        }
    }
}
