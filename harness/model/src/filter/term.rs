//! One comparison of a filter.

use std::cmp::Ordering;
use std::collections::HashSet;

use cubfn_yaml::Resource;
use regex::Regex;
use serde_json::Value;

use super::path::{Path, scalar_to_text};

#[derive(Clone, Debug)]
pub(super) struct Term {
    pub subject: Subject,
    pub predicate: Predicate,
}

#[derive(Clone, Debug)]
pub(super) enum Subject {
    Identity(Identity),
    Field(Path),
    /// `LEN(path)`.
    Length(Path),
}

/// The `ConfigHub.*` paths.
#[derive(Clone, Copy, Debug)]
pub(super) enum Identity {
    Type,
    Name,
    NameWithoutScope,
    NameStableCore,
    Category,
}

#[derive(Clone, Debug)]
pub(super) enum Predicate {
    /// Matches if comparing the value with the operand gives one of these orderings.
    Compare(&'static [Ordering], Operand),
    Pattern {
        regex: Regex,
        negated: bool,
    },
    OneOf {
        values: HashSet<String>,
        negated: bool,
    },
    /// `?`: the list contains this item, or the map contains this key.
    Contains(String),
    Null {
        negated: bool,
    },
}

#[derive(Clone, Debug)]
pub(super) enum Operand {
    Literal(Value),
    Field(Path),
}

pub(super) const EQUAL: &[Ordering] = &[Ordering::Equal];
pub(super) const NOT_EQUAL: &[Ordering] = &[Ordering::Less, Ordering::Greater];

impl Identity {
    pub fn extract(self, resource: &Resource) -> String {
        match self {
            Self::Type => format!("{}/{}", resource.api_version, resource.kind),
            Self::Name => format!("{}/{}", resource.namespace.as_deref().unwrap_or_default(), resource.name),
            Self::NameWithoutScope => resource.name.to_string(),
            Self::NameStableCore => serde_json::from_str(&resource.json)
                .ok()
                .and_then(|document: Value| {
                    Some(
                        document["metadata"]["annotations"]["confighub.com/ResourceNameStableCore"]
                            .as_str()?
                            .to_owned(),
                    )
                })
                .unwrap_or_default(),
            Self::Category => "Resource".to_owned(),
        }
    }
}

impl Term {
    pub fn is_type_term(&self) -> bool {
        match &self.subject {
            _ if matches!(self.predicate, Predicate::Compare(_, Operand::Field(_))) => false,
            Subject::Identity(identity) => matches!(identity, Identity::Type),
            Subject::Field(path) => matches!(path.first_key(), Some("apiVersion" | "kind")),
            Subject::Length(_) => false,
        }
    }

    /// The string literals of an `=` or `IN` term.
    pub fn literals(&self) -> Vec<&str> {
        match &self.predicate {
            Predicate::Compare(EQUAL, Operand::Literal(Value::String(literal))) => vec![literal],
            Predicate::OneOf { values, negated: false } => values.iter().map(String::as_str).collect(),
            _ => Vec::new(),
        }
    }

    pub fn matches_text(&self, text: &str) -> bool {
        match self.predicate {
            Predicate::Null { negated } => text.is_empty() != negated,
            _ => self.predicate.accepts(&text.into(), &Value::Null),
        }
    }

    /// If the path selects several values, the term matches if any of them does.
    pub fn matches_value(&self, root: &Value) -> bool {
        match (&self.subject, &self.predicate) {
            (Subject::Identity(_), _) => false,
            (Subject::Length(path), predicate) => predicate.accepts(&compute_length(path, root).into(), root),
            (Subject::Field(path), Predicate::Null { negated }) => {
                path.select(root).iter().any(Option::is_some) == *negated
            }
            (Subject::Field(path), predicate) => path.select(root).into_iter().any(|value| match value {
                Some(value) => predicate.accepts(value, root),
                None => matches!(predicate, Predicate::Compare(orderings, _) if *orderings == NOT_EQUAL),
            }),
        }
    }
}

impl Predicate {
    fn accepts(&self, value: &Value, root: &Value) -> bool {
        let has_ordering =
            |orderings: &[Ordering], other| compare(value, other).is_some_and(|ordering| orderings.contains(&ordering));
        match self {
            Self::Compare(orderings, Operand::Literal(literal)) => has_ordering(orderings, literal),
            Self::Compare(orderings, Operand::Field(path)) => {
                path.select(root).into_iter().flatten().any(|other| has_ordering(orderings, other))
            }
            Self::Pattern { regex, negated } => {
                scalar_to_text(value).is_some_and(|text| regex.is_match(&text) != *negated)
            }
            Self::OneOf { values, negated } => {
                scalar_to_text(value).is_some_and(|text| values.contains(&*text) != *negated)
            }
            Self::Contains(expected) => match value {
                Value::Array(items) => items.iter().filter_map(scalar_to_text).any(|item| item == **expected),
                _ => value.get(expected).is_some(),
            },
            Self::Null { negated } => *negated,
        }
    }
}

fn compute_length(path: &Path, root: &Value) -> usize {
    let size = |value: &Value| match value {
        Value::Array(items) => items.len(),
        Value::Object(map) => map.len(),
        _ => 0,
    };
    path.select(root).into_iter().flatten().map(size).sum()
}

/// The type of `operand` determines whether the comparison is numeric, boolean or textual.
fn compare(value: &Value, operand: &Value) -> Option<Ordering> {
    match operand {
        Value::Number(number) => scalar_to_text(value)?.parse::<f64>().ok()?.partial_cmp(&number.as_f64()?),
        Value::Bool(flag) => Some(value.as_bool()?.cmp(flag)),
        _ => Some(scalar_to_text(value)?.cmp(&scalar_to_text(operand)?)),
    }
}
