//! ConfigHub's `where` language: `term AND term ...` over a resource, or over an entity such as a Unit.

mod parse;
mod path;
mod term;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::fmt;
use std::str::FromStr;

use cubfn_yaml::Resource;
use serde_json::Value;

use self::term::{Subject, Term};

/// The maximum filter length in bytes. This and the next two limits match ConfigHub's.
pub const MAX_LENGTH: usize = 8192;
/// The maximum number of terms in a filter.
pub const MAX_TERMS: usize = 100;
/// The maximum number of values in an `IN` list.
pub const MAX_LIST_VALUES: usize = 1000;

/// A parsed filter. The empty filter matches everything.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    text: String,
    terms: Vec<Term>,
}

/// A filter syntax error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid filter at column {column}{}: {reason}", if near.is_empty() { String::new() } else { format!(", near {near:?}") })]
pub struct FilterError {
    /// 1-based, in characters.
    pub column: usize,
    /// An excerpt of the input, starting at `column`.
    pub near: String,
    pub reason: String,
}

impl Filter {
    /// Parses the resource's JSON only if a term needs more than its type and name.
    pub fn matches_resource(&self, resource: &Resource) -> bool {
        let document = LazyCell::new(|| serde_json::from_str(&resource.json).unwrap_or(Value::Null));
        self.terms.iter().all(|term| match &term.subject {
            Subject::Identity(part) => term.matches_text(&part.extract(resource)),
            _ => term.matches_value(&document),
        })
    }

    /// Whether a term tests `apiVersion`, `kind` or `ConfigHub.ResourceType`.
    pub fn selects_by_type(&self) -> bool {
        self.terms.iter().any(Term::is_type_term)
    }

    /// Whether a resource of this type can match, ignoring terms on other fields.
    pub fn accepts_type(&self, api_version: &str, kind: &str) -> bool {
        let document = LazyCell::new(|| serde_json::json!({"apiVersion": api_version, "kind": kind}));
        self.terms.iter().filter(|term| term.is_type_term()).all(|term| match term.subject {
            Subject::Identity(_) => term.matches_text(&format!("{api_version}/{kind}")),
            _ => term.matches_value(&document),
        })
    }

    /// The literals that the type terms compare against.
    pub fn type_literals(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().filter(|term| term.is_type_term()).flat_map(Term::literals)
    }

    /// Related entities are members of `entity`, such as `Space` in `Space.Labels.env`.
    pub fn matches(&self, entity: &Value) -> bool {
        self.terms.iter().all(|term| term.matches_value(entity))
    }

    /// The first key of every path, so that a caller can reject unknown fields.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().filter_map(|term| match &term.subject {
            Subject::Identity(_) => Some("ConfigHub"),
            Subject::Field(path) | Subject::Length(path) => path.first_key(),
        })
    }
}

impl FromStr for Filter {
    type Err = FilterError;

    fn from_str(text: &str) -> Result<Self, FilterError> {
        Ok(Self { terms: parse::parse_terms(text)?, text: text.to_owned() })
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
