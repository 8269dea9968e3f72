//! CRD value constraints: enums, patterns, ranges and lengths.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use cubfn_sdk::Json;
use regex_lite::Regex;

use super::suggestions::{find_nearest, format_value};
use crate::filter_resolved;

/// One OpenAPI keyword and its argument.
pub(super) struct Constraint {
    pub keyword: &'static str,
    pub argument: &'static Json,
    regex: OnceCell<Option<Regex>>,
}

/// `problem` follows the field's path in the message.
pub(super) struct ConstraintViolation {
    pub problem: String,
    pub advice: String,
}

const LIST_TYPE: &str = "x-kubernetes-list-type";
const RANGES: [(&str, &str); 4] =
    [("minimum", "maximum"), ("minLength", "maxLength"), ("minItems", "maxItems"), ("minProperties", "maxProperties")];

impl Constraint {
    pub fn parse_all(schema: &'static Json) -> Vec<Constraint> {
        let is_constraint = |&(keyword, argument): &(&str, &Json)| match keyword {
            "enum" | "pattern" => true,
            "format" => argument.as_str() == Some("int32"),
            LIST_TYPE => argument.as_str() == Some("set"),
            _ => RANGES.iter().any(|&(min_keyword, max_keyword)| keyword == min_keyword || keyword == max_keyword),
        };
        let keywords = schema.iter_object().into_iter().flatten().filter(is_constraint);
        keywords.map(|(keyword, argument)| Constraint { keyword, argument, regex: OnceCell::new() }).collect()
    }

    /// `value` must already have the schema's type.
    pub fn find_violation(&self, value: &'static Json) -> Option<ConstraintViolation> {
        match self.keyword {
            "enum" => self.check_enum(value),
            "pattern" => self.check_pattern(value),
            "format" => i32::try_from(value.as_f64()? as i64).is_err().then(|| ConstraintViolation {
                problem: format!("is {value}, which does not fit in 32 bits"),
                advice: "Use a smaller number.".into(),
            }),
            LIST_TYPE => check_unique_items(value),
            _ => self.check_range(value),
        }
    }

    fn check_enum(&self, value: &Json) -> Option<ConstraintViolation> {
        let choices = self.argument.as_array().filter(|choices| !choices.contains(value))?;
        let choice_list = choices.iter().map(format_value).collect::<Vec<_>>().join(", ");
        let advice = match value.as_str().and_then(|word| find_nearest(word, choices.iter().filter_map(Json::as_str))) {
            Some(suggestion) => format!("Did you mean {suggestion}? Use one of {choice_list}."),
            None => format!("Use one of {choice_list}."),
        };
        Some(ConstraintViolation { problem: format!("cannot be {}", format_value(value)), advice })
    }

    fn check_pattern(&self, value: &Json) -> Option<ConstraintViolation> {
        let pattern = self.argument.as_str()?;
        // A pattern with Go-only syntax cannot be compiled here, and is left to the API server.
        let regex = self.regex.get_or_init(|| Regex::new(pattern).ok()).as_ref()?;
        (!regex.is_match(value.as_str()?)).then(|| ConstraintViolation {
            problem: format!("cannot be {}", format_value(value)),
            advice: format!("Use a value that matches {pattern}"),
        })
    }

    fn check_range(&self, value: &Json) -> Option<ConstraintViolation> {
        let (size, verb, unit) = match value {
            Json::Str(text) => (text.chars().count() as f64, "has", " characters"),
            Json::Array(items) => (items.len() as f64, "has", " items"),
            Json::Object(entries) => (entries.len() as f64, "has", " entries"),
            _ => (value.as_f64()?, "is", ""),
        };
        let bound = self.argument.as_f64()?;
        let (is_violated, limit_name, side) = if self.keyword.starts_with("min") {
            (size < bound, "minimum", "least")
        } else {
            (size > bound, "maximum", "most")
        };
        is_violated.then(|| ConstraintViolation {
            problem: format!("{verb} {size}{unit}, and the {limit_name} is {bound}"),
            advice: format!("Use at {side} {bound}{unit}."),
        })
    }
}

fn check_unique_items(list: &'static Json) -> Option<ConstraintViolation> {
    let mut seen = BTreeSet::new();
    let duplicate = list
        .as_array()?
        .iter()
        .filter_map(Json::as_str)
        .find(|&item| !seen.insert(item) && filter_resolved(item).is_some())?;
    Some(ConstraintViolation {
        problem: format!("lists {} twice", format_value(&duplicate.into())),
        advice: "List it once.".into(),
    })
}
