//! Validates names, and suggests corrections for unknown ones.

/// Whether `name` is safe as a file name, as a ConfigHub function name and in terminal output.
pub fn is_valid_name(name: &str) -> bool {
    name.len() <= 128
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '-' || character == '_')
}

/// Returns `"; did you mean X?"`, or an empty string if no candidate is similar to `input`.
pub fn format_suggestion<'a>(input: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let scored = candidates.into_iter().map(|candidate| (strsim::jaro_winkler(input, candidate), candidate));
    let best = scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)));
    best.map(|(_, candidate)| format!("; did you mean {candidate}?")).unwrap_or_default()
}
