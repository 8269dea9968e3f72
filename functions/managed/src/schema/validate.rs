//! Checks a value against its schema, as a Kubernetes API server does with strict field validation.

use cubfn_sdk::{Json, escape_key};

use super::constraint::ConstraintViolation;
use super::node::{FieldType, Node, Requirement};
use super::suggestions::{find_nearest, format_value};
use crate::{has_placeholder, has_placeholder_text, is_encrypted};

/// One reason for the API server to reject a resource.
pub struct ValidationError {
    pub path: String,
    pub cause: Cause,
    pub message: String,
    pub advice: String,
}

#[derive(Clone, Copy)]
pub enum Cause {
    UnknownField,
    MissingField,
    /// The value is not of this node's type.
    Type(&'static Node),
    Value,
}

impl Node {
    /// Validates `value`, which is located at `path`. A placeholder satisfies any schema.
    pub fn validate(&'static self, value: &'static Json, path: &str) -> Vec<ValidationError> {
        let mut validator = Validator { root: self, root_path: path, steps: Vec::with_capacity(8), errors: Vec::new() };
        validator.visit(self, value);
        validator.errors
    }

    /// Whether `value` has this node's type.
    pub fn matches_type(&self, value: &Json) -> bool {
        let is_integer = || value.as_f64().is_some_and(|number| number.fract() == 0.0);
        match self.field_type {
            FieldType::Any => true,
            FieldType::String => value.is_string(),
            FieldType::Integer => is_integer(),
            FieldType::Number => value.is_number(),
            FieldType::Boolean => value.is_bool(),
            FieldType::IntegerOrString => value.is_string() || is_integer(),
            FieldType::List(_) => value.is_array(),
            FieldType::Map(_) | FieldType::Object { .. } => value.is_object(),
        }
    }

    /// Returns the path of the field `name` below this node, if exactly one exists outside `initProvider`.
    pub fn find_unique_path(&self, name: &str) -> Option<String> {
        <[String; 1]>::try_from(self.find_paths(name)).ok().map(|[path]| path)
    }

    fn find_paths(&self, name: &str) -> Vec<String> {
        let find_below =
            |step: &str, node: &Node| node.find_paths(name).iter().map(|rest| format!("{step}.{rest}")).collect();
        if let Some(item) = self.item() {
            return find_below("0", item);
        }
        let members = self.members().iter().filter(|member| member.name != "initProvider");
        members
            .flat_map(|member| {
                if member.name.eq_ignore_ascii_case(name) {
                    vec![member.name.to_owned()]
                } else {
                    find_below(member.name, member.node)
                }
            })
            .collect()
    }
}

/// A path segment. The path string is built only for an error, since most fields have none.
enum PathStep {
    Key(&'static str),
    Index(usize),
}

struct Validator<'a> {
    root: &'static Node,
    root_path: &'a str,
    steps: Vec<PathStep>,
    errors: Vec<ValidationError>,
}

impl Validator<'_> {
    fn visit(&mut self, node: &'static Node, value: &'static Json) {
        if value.as_str().is_some_and(is_encrypted) {
            return;
        }
        if !node.matches_type(value) {
            return self.report_type_mismatch(node, value);
        }
        for violation in node.constraints.iter().filter_map(|constraint| constraint.find_violation(value)) {
            if !is_placeholder(value) {
                self.report(Cause::Value, violation);
            }
        }
        match node.field_type {
            FieldType::List(item) => {
                for (index, value) in value.as_array().unwrap_or_default().iter().enumerate() {
                    self.with_step(PathStep::Index(index), |validator| validator.visit(item, value));
                }
            }
            FieldType::Map(_) | FieldType::Object { .. } => self.visit_entries(node, value),
            _ => {}
        }
    }

    fn visit_entries(&mut self, node: &'static Node, map: &'static Json) {
        for (key, value) in map.iter_object().into_iter().flatten() {
            self.with_step(PathStep::Key(key), |validator| match node.child(key) {
                None if has_placeholder_text(key) => {}
                None => validator.report_unknown_field(node, key),
                // The API server drops a null before it checks types.
                Some(_) if value.is_null() => {}
                Some(child) => validator.visit(child, value),
            });
        }
        for member in node
            .members()
            .iter()
            .filter(|member| member.requirement == Requirement::Required && map.get(member.name).is_null())
        {
            let advice = format!("Set it to {}.", member.node.type_name());
            let violation = ConstraintViolation { problem: "is required".into(), advice };
            self.with_step(PathStep::Key(member.name), |validator| validator.report(Cause::MissingField, violation));
        }
    }

    fn report_unknown_field(&mut self, parent: &Node, key: &str) {
        let advice = if let Some(suggestion) = find_nearest(key, parent.members().iter().map(|member| member.name)) {
            format!("Did you mean {suggestion}?")
        } else if let Some(path) = self.root.find_unique_path(key) {
            format!("Move it to {}.", join_path(self.root_path, &path))
        } else {
            "Remove it. If your controller's version has this field, pass its CRDs with --crds.".into()
        };
        self.report(Cause::UnknownField, ConstraintViolation { problem: "is not a known field".into(), advice });
    }

    fn report_type_mismatch(&mut self, node: &'static Node, value: &'static Json) {
        if is_placeholder(value) {
            return;
        }
        let mismatch = ShapeMismatch::detect(node, value);
        let advice = match (mismatch, &node.field_type, value) {
            (Some(ShapeMismatch::MissingList(_)), ..) => {
                "Write it as a list of one item, as this apiVersion does.".into()
            }
            (Some(ShapeMismatch::ExtraList(_)), ..) => {
                "Write the block without the list, as this apiVersion does.".into()
            }
            (_, FieldType::String, Json::Number(_) | Json::Bool(_)) => "Put it in quotes.".into(),
            _ => format!("Write {}.", node.type_name()),
        };
        let problem = format!("must be {}, not {}", node.type_name(), format_value(value));
        self.report(Cause::Type(node), ConstraintViolation { problem, advice });
        match mismatch {
            Some(ShapeMismatch::MissingList(item)) => self.visit(item, value),
            Some(ShapeMismatch::ExtraList(only)) => {
                self.with_step(PathStep::Index(0), |validator| validator.visit(node, only))
            }
            None => {}
        }
    }

    fn with_step(&mut self, step: PathStep, visit: impl FnOnce(&mut Self)) {
        self.steps.push(step);
        visit(self);
        self.steps.pop();
    }

    fn report(&mut self, cause: Cause, ConstraintViolation { problem, advice }: ConstraintViolation) {
        let path = self.steps.iter().fold(self.root_path.to_owned(), |path, step| match step {
            PathStep::Key(key) => join_path(&path, &escape_key(key)),
            PathStep::Index(index) => join_path(&path, &index.to_string()),
        });
        self.errors.push(ValidationError { message: format!("{path} {problem}"), path, cause, advice });
    }
}

/// A block written in the shape of another API version.
#[derive(Clone, Copy)]
pub enum ShapeMismatch {
    /// A mapping where a list of this node is expected.
    MissingList(&'static Node),
    /// A one-item list where a mapping is expected.
    ExtraList(&'static Json),
}

impl ShapeMismatch {
    pub fn detect(node: &Node, value: &'static Json) -> Option<ShapeMismatch> {
        match (node.item(), value.as_array()) {
            (Some(item), None) if item.is_object() && value.is_object() => Some(ShapeMismatch::MissingList(item)),
            (None, Some([only])) if node.is_object() && only.is_object() => Some(ShapeMismatch::ExtraList(only)),
            _ => None,
        }
    }
}

fn join_path(path: &str, step: &str) -> String {
    if path.is_empty() { step.to_owned() } else { format!("{path}.{step}") }
}

/// Whether `value` is a scalar placeholder.
pub fn is_placeholder(value: &Json) -> bool {
    !value.is_array() && !value.is_object() && has_placeholder(value)
}
