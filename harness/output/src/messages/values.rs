//! Abbreviates the values of a changed field.

use serde_json::Value;

const MAX_VALUE_CHARS: usize = 60;
/// The number of characters of a long value shown before its first difference.
const CONTEXT_CHARS: usize = 24;

/// Formats versions of one value on one line each. Long values are truncated to a window that starts just before their
/// first difference.
pub fn abbreviate_values<const N: usize>(values: [&Value; N]) -> [String; N] {
    let texts = values.map(|value| format_inline(value).chars().collect::<Vec<_>>());
    let is_common = |index: &usize| texts.iter().all(|text| text.get(*index) == texts[0].get(*index));
    let common_prefix_length = (0..texts[0].len()).take_while(is_common).count();
    let is_long = texts.iter().any(|text| text.len() > MAX_VALUE_CHARS);
    let start = if is_long { common_prefix_length.saturating_sub(CONTEXT_CHARS) } else { 0 };
    texts.map(|text| {
        let (excerpt, end) = (text[start..].iter().take(MAX_VALUE_CHARS).collect::<String>(), start + MAX_VALUE_CHARS);
        [if start > 0 { "…" } else { "" }, &excerpt, if text.len() > end { "…" } else { "" }].concat()
    })
}

fn format_inline(value: &Value) -> String {
    match value {
        Value::Null => "(absent)".into(),
        Value::String(text) if !text.is_empty() => text.clone(),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            format!("[{}]", items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}
