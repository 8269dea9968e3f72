//! Detects unresolved values: placeholders, variables and encrypted values.

use cubfn_sdk::{Json, Output, Severity};

/// ConfigHub's placeholder for a string that a variant must set.
pub const PLACEHOLDER: &str = "confighubplaceholder";
pub(crate) const PLACEHOLDER_NUMBER: i64 = 999_999_999;

/// Whether a value, or anything in it, is a placeholder: ConfigHub's, or one such as `<NAME>` or `REPLACE_ME`.
pub fn has_placeholder(value: &Json) -> bool {
    contains_marker(value, has_placeholder_text)
}

pub fn has_placeholder_text(text: &str) -> bool {
    // Most values are shorter than the placeholder, and the search's setup cost dominates.
    (text.len() >= PLACEHOLDER.len() && text.contains(PLACEHOLDER)) || has_manual_placeholder(text)
}

/// Whether `text` holds a marker that an example leaves for its reader to replace. In a JSON document, each string is
/// tested separately.
pub fn has_manual_placeholder(text: &str) -> bool {
    // Every marker contains one of these bytes, and most values contain none.
    if !text.bytes().any(|byte| matches!(byte, b'<' | b'E' | b'Y')) {
        return false;
    }
    if text.trim_start().starts_with('{') {
        text.split('"').skip(1).step_by(2).any(has_marker)
    } else {
        has_marker(text.trim())
    }
}

/// Scripts and prose, which have whitespace outside any brackets, have no marker. Nor has markup.
fn has_marker(text: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-. ".contains(&byte))
    };
    let (mut rest, mut has_brackets) = (text, false);
    while let Some((before, after)) = rest.split_once('<') {
        let Some((name, after)) = after.trim_start_matches('<').split_once('>') else { return false };
        // `(?<name>` and `(?P<name>` open a group of a regular expression.
        if before.contains(char::is_whitespace) || before.contains("(?") || !is_name(name.trim()) {
            return false;
        }
        (rest, has_brackets) = (after, true);
    }
    !rest.contains(char::is_whitespace) && (has_brackets || has_marker_word(text))
}

fn has_marker_word(text: &str) -> bool {
    let words: Vec<&str> = text.split(|character: char| !character.is_ascii_alphanumeric()).collect();
    let is_marker_pair = |pair: &[&str]| match pair {
        ["REPLACE" | "CHANGE", "ME" | "THIS"] | ["REPLACE", "WITH"] => true,
        ["YOUR", noun] => noun.starts_with(char::is_uppercase),
        _ => false,
    };
    words.iter().any(|word| matches!(*word, "REPLACEME" | "CHANGEME" | "FIXME")) || words.windows(2).any(is_marker_pair)
}

/// Whether `text` is a value that SOPS has encrypted.
pub fn is_encrypted(text: &str) -> bool {
    text.starts_with("ENC[") && text.ends_with(']')
}

/// Whether a value, or anything in it, is a placeholder, a variable to be substituted, or encrypted.
pub fn is_unresolved(value: &Json) -> bool {
    contains_marker(value, |text| filter_resolved(text).is_none())
}

/// Whether text holds a variable of Flux, envsubst, Kustomize or Helm: `${NAME}`, `$NAME`, `$(NAME)`, `{{ .name }}`.
pub fn has_variable(text: &str) -> bool {
    if !text.bytes().any(|byte| matches!(byte, b'$' | b'{')) {
        return false;
    }
    // A launch template's `$Latest` and `$Default` are not variables, and nor are their lower-case misspellings.
    let starts_variable = |rest: &str| {
        rest.starts_with(|first: char| matches!(first, '{' | '(' | '_') || first.is_ascii_alphabetic())
            && !matches!(rest, "Latest" | "Default" | "latest" | "default")
    };
    // AWS itself substitutes these variables, in the template of a user name.
    let is_aws_variable =
        |rest: &str| ["SessionName", "AccountID", "EC2PrivateDNSName"].iter().any(|name| rest.starts_with(name));
    !text.split("{{").skip(1).all(is_aws_variable) || text.split('$').skip(1).any(starts_variable)
}

/// Returns `text` unless it is unresolved. Variables in a script or a policy document do not count.
pub fn filter_resolved(text: &str) -> Option<&str> {
    let is_template = || has_variable(text) && !text.contains(['\n', '"']);
    (!has_placeholder_text(text) && !is_encrypted(text) && !is_template()).then_some(text)
}

/// Keeps an analyzer from failing a value that it cannot read. Only the schema check reports a manual placeholder,
/// and a finding on a variable or an encrypted value is at most medium.
pub fn limit_findings_on_unresolved(output: &mut Output) {
    output.retain_findings(|finding| {
        let Some(text) = finding.field().str().filter(|text| !text.contains(PLACEHOLDER)) else { return true };
        if filter_resolved(text).is_none() {
            finding.limit_severity(Severity::Medium);
        }
        !has_manual_placeholder(text)
    });
}

fn contains_marker(value: &Json, is_marker: fn(&str) -> bool) -> bool {
    match value {
        Json::Str(text) => is_marker(text),
        Json::Array(items) => items.iter().any(|item| contains_marker(item, is_marker)),
        Json::Object(map) => map.values().any(|entry| contains_marker(entry, is_marker)),
        _ => value.as_i64() == Some(PLACEHOLDER_NUMBER),
    }
}
