//! Validates Kubernetes names, labels and annotations. Each function returns the violated rule, if any.

pub fn find_name_violation(name: &str) -> Option<&'static str> {
    (!is_subdomain(name)).then_some(
        "at most 253 lower-case letters, digits, `-` and `.`, with a letter or digit at each end of each part",
    )
}

pub fn find_namespace_violation(namespace: &str) -> Option<&'static str> {
    (namespace.len() > 63 || !is_dns_label(namespace))
        .then_some("at most 63 lower-case letters, digits and `-`, with a letter or digit at each end")
}

/// `key` is a label key, or a lower-cased annotation key.
pub fn find_key_violation(key: &str) -> Option<&'static str> {
    let is_valid = match key.split_once('/') {
        Some((prefix, name)) => is_subdomain(prefix) && is_label_name(name),
        None => is_label_name(key),
    };
    (!is_valid).then_some(
        "an optional lower-case domain and `/`, then at most 63 letters, digits, `-`, `_` and `.`, \
         with a letter or digit at each end",
    )
}

pub fn find_label_value_violation(value: &str) -> Option<&'static str> {
    (!value.is_empty() && !is_label_name(value))
        .then_some("at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end")
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_label)
}

fn is_dns_label(text: &str) -> bool {
    has_alphanumeric_ends(text) && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn is_label_name(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.');
    text.len() <= 63 && has_alphanumeric_ends(text) && text.bytes().all(is_allowed)
}

fn has_alphanumeric_ends(text: &str) -> bool {
    [text.bytes().next(), text.bytes().last()].iter().all(|end| end.is_some_and(|byte| byte.is_ascii_alphanumeric()))
}
