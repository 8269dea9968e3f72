//! Escapes untrusted text for GitHub's and GitLab's Markdown.

use cubfn_commands::text::{escape_line, escape_multiline};

/// Escapes `text` as inline Markdown that is safe in a table cell and creates no link, mention, issue reference, emoji
/// or HTML.
pub fn escape_markdown(text: &str) -> String {
    let text = escape_line(text);
    let mut escaped = String::with_capacity(text.len());
    for (offset, character) in text.char_indices() {
        // GitHub autolinks the rendered text, so a backslash does not prevent a link. An HTML comment does.
        if splits_autolink(&text[..offset], &text[offset..]) {
            escaped += "<!-- -->";
        }
        escaped.extend("\\`*_[]<>#|~&$".contains(character).then_some('\\'));
        escaped.push(character);
    }
    escaped
}

/// Whether a mention, URL, issue reference or emoji shortcode spans the boundary between `before` and `after`.
fn splits_autolink(before: &str, after: &str) -> bool {
    let has_prefix = |prefix: &str| {
        let suffix = before.len().checked_sub(prefix.len()).and_then(|start| before.get(start..));
        suffix.is_some_and(|suffix| suffix.eq_ignore_ascii_case(prefix))
    };
    let is_shortcode = || {
        let rest =
            after.trim_start_matches(|character: char| character.is_ascii_alphanumeric() || "_+-".contains(character));
        rest.len() < after.len() && rest.starts_with(':')
    };
    match before.chars().next_back() {
        Some('@') => true,
        Some(':') => after.starts_with("//") || is_shortcode(),
        // GitLab also links `!1` and `%1`.
        Some('#' | '!' | '%') => after.starts_with(|character: char| character.is_ascii_digit()),
        Some('-') => has_prefix("gh-") && after.starts_with(|character: char| character.is_ascii_digit()),
        _ => has_prefix("www") && after.starts_with('.'),
    }
}

/// A code span that is safe in a table cell.
pub fn format_code_span(text: &str) -> String {
    let ticks = "`".repeat(longest_backtick_run(text) + 1);
    let padding = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{ticks}{padding}{}{padding}{ticks}", escape_line(text).replace('|', "\\|"))
}

pub fn format_code_block(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", escape_multiline(text.trim_matches('\n')))
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

/// Escapes `sentence` for Markdown, keeping backtick-quoted commands as code spans.
pub fn escape_markdown_prose(sentence: &str) -> String {
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 0 { escape_markdown(part) } else { format_code_span(part) }
    };
    // Adjacent code spans would merge, and an unpaired backtick opens no span.
    let is_paired = sentence.matches('`').count().is_multiple_of(2) && !sentence.contains("``");
    if is_paired { sentence.split('`').enumerate().map(part).collect() } else { escape_markdown(sentence) }
}
