//! Finds the resources that a patch's target selects.

use cubfn_model::group_of;
use regex::Regex;
use serde_json::Value;

use super::Item;

/// The indexes of the items that a selector matches, in order.
pub(super) fn select_items(items: &[Item], target: &Value) -> Vec<usize> {
    let [group, version, kind, name, namespace] =
        ["group", "version", "kind", "name", "namespace"].map(|key| Pattern::from_field(&target[key]));
    let is_match = |item: &Item| {
        let source = item.source();
        kind.matches(&source.kind)
            && (name.matches(item.name()) || item.previous_names.iter().any(|previous| name.matches(previous)))
            && group.matches(group_of(source))
            && version.matches(source.api_version.rsplit('/').next().unwrap_or_default())
            && [item.namespace(), source.namespace.as_deref()]
                .iter()
                .any(|candidate| namespace.matches(candidate.unwrap_or("default")))
            && matches_selectors(item, target)
    };
    (0..items.len()).filter(|&index| is_match(&items[index])).collect()
}

/// A target field, which kustomize interprets as a regular expression.
enum Pattern<'t> {
    Any,
    Literal(&'t str),
    Regex(Regex),
}

impl<'t> Pattern<'t> {
    fn from_field(field: &'t Value) -> Self {
        match field.as_str().unwrap_or_default() {
            "" => Self::Any,
            text if !text.contains(['*', '+', '?', '[', '(', '|', '^', '$', '\\']) => Self::Literal(text),
            text => Regex::new(&format!("^(?:{text})$")).map_or(Self::Literal(text), Self::Regex),
        }
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Literal(expected) => text == *expected,
            Self::Regex(pattern) => pattern.is_match(text),
        }
    }
}

fn matches_selectors(item: &Item, target: &Value) -> bool {
    [("labelSelector", "labels"), ("annotationSelector", "annotations")].iter().all(|(selector, key)| {
        target[selector].as_str().is_none_or(|selector| {
            let resource = item.value();
            split_outside_brackets(selector, ',', ['(', ')'])
                .all(|requirement| matches_requirement(&resource["metadata"][key], requirement.trim()))
        })
    })
}

/// Splits text at each `separator` that is not between the brackets.
pub(super) fn split_outside_brackets(
    text: &str,
    separator: char,
    [open, close]: [char; 2],
) -> impl Iterator<Item = &str> {
    let mut is_inside = false;
    text.split(move |character| {
        is_inside = character == open || is_inside && character != close;
        character == separator && !is_inside
    })
}

fn matches_requirement(labels: &Value, requirement: &str) -> bool {
    for (operator, expected) in [(" notin ", false), (" in ", true), ("!=", false), ("==", true), ("=", true)] {
        if let Some((key, values)) = requirement.split_once(operator) {
            let mut values = values.split(['(', ',', ')']).map(str::trim);
            return values.any(|value| labels[key.trim()] == value) == expected;
        }
    }
    match requirement.strip_prefix('!') {
        Some(key) => labels[key].is_null(),
        None => requirement.is_empty() || !labels[requirement].is_null(),
    }
}
