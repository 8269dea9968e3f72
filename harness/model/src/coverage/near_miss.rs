//! Detects an `apiVersion` or `kind` that is a typo of an in-scope one, and so would match no function.

use serde_json::Value;

use super::InputScope;
use crate::descriptor::{Kind, group_matches};
use crate::{Resource, kind_matches, parse_group};

pub struct NearMiss {
    pub path: String,
    pub message: String,
    pub advice: String,
}

impl InputScope {
    pub fn find_near_miss(&self, resource: &Resource) -> Option<NearMiss> {
        let Resource { api_version, kind, .. } = resource;
        if api_version.is_empty() || kind.is_empty() {
            return self.find_missing_key(resource);
        }
        let group = self.find_intended_group(api_version, kind)?;
        Some(NearMiss {
            path: "apiVersion".into(),
            message: format!("no controller serves {kind} as {api_version}"),
            advice: format!("Did you mean {group}/VERSION?"),
        })
    }

    fn find_missing_key(&self, resource: &Resource) -> Option<NearMiss> {
        let key = if resource.kind.is_empty() { "kind" } else { "apiVersion" };
        let document: Value = serde_json::from_str(&resource.json).ok()?;
        let misspelled = document.as_object()?.iter().find(|(name, _)| *name != key && is_typo_of(name, key));
        let value = misspelled.and_then(|(_, value)| value.as_str());
        let is_in_scope = match (key, value) {
            ("kind", kind) => self.resembles_type(&resource.api_version, kind.unwrap_or_default()),
            (_, Some(api_version)) => self.resembles_type(api_version, &resource.kind),
            (_, None) => self.declares_kind(&resource.kind),
        };
        is_in_scope.then(|| NearMiss {
            path: misspelled.map_or_else(String::new, |(name, _)| cubfn_yaml::escape_key(name).into()),
            message: format!("the document has no {key}, so it cannot be applied"),
            advice: misspelled.map_or_else(|| format!("Add {key}."), |(name, _)| format!("Rename {name} to {key}.")),
        })
    }

    /// Whether the type is in scope, or is a near miss of one that is.
    pub(super) fn resembles_type(&self, api_version: &str, kind: &str) -> bool {
        self.declares_type(api_version, kind) || self.find_intended_group(api_version, kind).is_some()
    }

    /// Whether a function declares a kind of this name, in any group.
    pub fn declares_kind(&self, kind: &str) -> bool {
        self.kinds.iter().any(|pattern| pattern.kind == kind)
    }

    /// The in-scope API group of which `api_version` is a typo. `None` if the type is itself in scope.
    fn find_intended_group(&self, api_version: &str, kind: &str) -> Option<String> {
        if api_version == "v1" || kind_matches(&self.kinds, parse_group(api_version), kind) {
            return None;
        }
        let mut same_kind = self.kinds.iter().filter(|pattern| pattern.kind == kind && pattern.group.contains('.'));
        let actual = api_version.split('/').next().unwrap_or_default().to_ascii_lowercase();
        if !actual.contains('.') {
            let is_version =
                actual.strip_prefix('v').is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
            let is_intended = |pattern: &&Kind| is_version || pattern.group.split('.').next() == Some(&actual);
            return same_kind.find(is_intended).map(|pattern| pattern.group.clone());
        }
        let patterns = || self.kinds.iter().filter(|pattern| pattern.kind == "*" && pattern.group != "*");
        if patterns().any(|pattern| group_matches(&pattern.group, &actual)) {
            return Some(actual);
        }
        // Other providers use similar groups, such as iam.upbound.io, so a loose match also needs a known kind.
        if let Some(similar) = same_kind.find(|pattern| is_similar_group(&actual, &pattern.group)) {
            return Some(similar.group.clone());
        }
        let (service, domain) = actual.split_once('.')?;
        patterns().find_map(|pattern| match pattern.group.strip_prefix("*.") {
            Some(suffix) => is_similar_domain(domain, suffix).then(|| format!("{service}.{suffix}")),
            None => (strsim::damerau_levenshtein(&actual, &pattern.group) == 1).then(|| pattern.group.clone()),
        })
    }
}

fn is_similar_domain(actual: &str, domain: &str) -> bool {
    let without_tld = |name| str::rsplit_once(name, '.').map(|(rest, _)| rest);
    without_tld(actual) == without_tld(domain) || strsim::damerau_levenshtein(actual, domain) == 1
}

/// Whether the groups are within edit distance 2, differ in top-level domain, or `actual` lacks one label.
fn is_similar_group(actual: &str, group: &str) -> bool {
    let labels: Vec<_> = group.split('.').collect();
    let without_label = |index: usize| [&labels[..index], &labels[index + 1..]].concat().join(".");
    is_similar_domain(actual, group)
        || strsim::damerau_levenshtein(actual, group) <= 2
        || (1..labels.len()).any(|index| without_label(index) == actual)
}

/// Whether `actual` differs from `expected` only by case, or by one inserted, deleted or transposed character.
///
/// A substitution does not count, because it distinguishes real names such as `prod-a` and `prod-b`.
pub fn is_typo_of(actual: &str, expected: &str) -> bool {
    let normalize = |text: &str| text.to_lowercase();
    let (actual, expected) = (normalize(actual), normalize(expected));
    let strip_digits = |text: &str| text.replace(|character: char| character.is_ascii_digit(), "");
    let is_substitution = strsim::hamming(&actual, &expected) == Ok(1);
    actual == expected
        || (expected.len() >= 4
            && strsim::damerau_levenshtein(&actual, &expected) == 1
            && !is_substitution
            && strip_digits(&actual) != strip_digits(&expected))
}
