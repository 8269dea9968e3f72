//! Spelling suggestions and value formatting for messages.

use cubfn_sdk::Json;

/// Longer values are truncated in messages.
const MAX_DISPLAY_CHARS: usize = 80;

/// The candidate that `word` is most likely a misspelling of.
pub fn find_nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let ranked = candidates.into_iter().map(|candidate| (edit_distance(word, candidate), candidate));
    let close = ranked.filter(|&(distance, candidate)| distance <= candidate.len().div_ceil(3));
    close.min_by_key(|&(distance, _)| distance).map(|(_, candidate)| candidate)
}

/// The candidate that `word` misspells. Stricter than [`find_nearest`], since AWS derives a new value from an old one by
/// changing a number (`AL2027_x86_64_STANDARD`, `gp4`) or the letter after it (`gp3a`).
pub fn find_near_miss<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let sort_digits = |text: &str| {
        let mut digits: Vec<u8> = text.bytes().filter(u8::is_ascii_digit).collect();
        digits.sort_unstable();
        digits
    };
    let digits = sort_digits(word);
    let max_distance = |candidate: &str| match candidate.len() {
        8.. => 2,
        _ => usize::from(digits.is_empty()),
    };
    let ranked = candidates.into_iter().map(|candidate| (edit_distance(word, candidate), candidate));
    let close =
        ranked.filter(|&(distance, candidate)| distance <= max_distance(candidate) && sort_digits(candidate) == digits);
    close.min_by_key(|&(distance, _)| distance).map(|(_, candidate)| candidate)
}

/// The edit distance between two names, ignoring case, `_` and `-`.
pub fn edit_distance(word: &str, name: &str) -> usize {
    let normalize = |text: &str| text.to_ascii_lowercase().replace(['_', '-'], "");
    if word.len() > 2 * name.len() + 2 { word.len() } else { strsim::osa_distance(&normalize(word), &normalize(name)) }
}

/// Formats a scalar as JSON, truncated to [`MAX_DISPLAY_CHARS`], and a collection as its type name.
pub(super) fn format_value(value: &Json) -> String {
    let text = match value {
        Json::Array(_) => return "a list".into(),
        Json::Object(_) => return "a mapping".into(),
        scalar => serde_json::Value::from(scalar).to_string(),
    };
    match text.char_indices().nth(MAX_DISPLAY_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
