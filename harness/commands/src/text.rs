//! Escapes the untrusted text that reports embed: file names in diffs, suggested commands and fixture results.

use std::borrow::Cow;

/// Matches control characters, line and paragraph separators, bidirectional controls and noncharacters.
fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

fn escape(text: &str, needs_escape: impl Fn(char) -> bool, write: impl Fn(&mut String, char)) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    text.chars().for_each(|character| {
        if needs_escape(character) { write(&mut escaped, character) } else { escaped.push(character) }
    });
    escaped.into()
}

/// Escapes `text` as a single terminal line.
pub fn escape_line(text: &str) -> Cow<'_, str> {
    escape(text, is_unsafe, |out, character| out.extend(character.escape_default()))
}

/// Escapes `text` for a terminal, preserving line breaks and tabs.
pub fn escape_multiline(text: &str) -> Cow<'_, str> {
    escape(
        text,
        |character| is_unsafe(character) && character != '\n' && character != '\t',
        |out, character| out.extend(character.escape_default()),
    )
}

/// Quotes `word` as one shell argument of a suggested command.
pub fn quote_shell_word(word: &str) -> String {
    shlex::try_quote(&escape_line(word)).expect("`escape_line` escapes NUL").into_owned()
}

/// `--flag value`, or `--flag=value` if `value` would be parsed as a flag.
pub fn format_option(flag: &str, value: &str) -> String {
    format!("--{flag}{}{}", if value.starts_with('-') && value != "-" { '=' } else { ' ' }, quote_shell_word(value))
}

/// Escapes the characters in `json` that JSON allows but that are unsafe on a terminal.
pub fn escape_json(json: String) -> String {
    if json.is_ascii() && !json.contains('\u{7f}') {
        return json;
    }
    let write_escape = |out: &mut String, character| *out += &format!("\\u{:04x}", character as u32);
    escape(&json, |character| is_unsafe(character) && character != '\n', write_escape).into()
}

/// Formats a count with a pluralized noun: `1 Unit`, `2 Units`.
pub fn format_count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
