//! Resolves plain (unquoted) scalars as Kubernetes does, by the rules of YAML 1.1.

use serde_json::{Number, Value};

/// The resolved type of a plain scalar.
#[derive(Debug, PartialEq)]
pub(crate) enum PlainScalar {
    Text,
    /// Null, a boolean or a number.
    Literal(Value),
    /// Infinity or NaN, which JSON cannot represent.
    NotFinite,
}

pub(crate) fn resolve(text: &str) -> PlainScalar {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => PlainScalar::Literal(Value::Null),
        "true" | "True" | "TRUE" | "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => {
            PlainScalar::Literal(true.into())
        }
        "false" | "False" | "FALSE" | "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => {
            PlainScalar::Literal(false.into())
        }
        _ if !matches!(text.as_bytes()[0], b'0'..=b'9' | b'+' | b'-' | b'.') => PlainScalar::Text,
        ".nan" | ".NaN" | ".NAN" => PlainScalar::NotFinite,
        _ if matches!(strip_sign(text), ".inf" | ".Inf" | ".INF") => PlainScalar::NotFinite,
        _ if text.contains('_') && !text.starts_with("._") => resolve_number(&text.replace('_', "")),
        _ => resolve_number(text),
    }
}

fn strip_sign(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn resolve_number(text: &str) -> PlainScalar {
    let parse_float = || text.parse().ok().and_then(normalize_float);
    parse_integer(text).or_else(parse_float).map_or(PlainScalar::Text, |number| PlainScalar::Literal(number.into()))
}

fn parse_integer(text: &str) -> Option<Number> {
    let (radix, prefix) = match strip_sign(text).as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', b'o' | b'O', ..] => (8, 2),
        [b'0', b'b' | b'B', ..] => (2, 2),
        [b'0', ..] => (8, 0),
        _ => (10, 0),
    };
    let digits = Some(&strip_sign(text)[prefix..]).filter(|digits| !digits.starts_with('+'))?;
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Number::from_i128(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Kubernetes serializes `3.0` as `3`.
pub(crate) fn normalize_float(number: f64) -> Option<Number> {
    let is_integer = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
    if is_integer { Some((number as i64).into()) } else { Number::from_f64(number) }
}

/// Whether every YAML parser reads `text`, unquoted, as the same string.
pub(crate) fn can_be_plain(text: &str, in_flow: bool) -> bool {
    resolve(text) == PlainScalar::Text
        && !is_typed_by_other_parsers(text)
        && !text.starts_with(|first| " ?:,[]{}#&*!|>'\"%@`".contains(first))
        && !text.ends_with([' ', ':'])
        && !["- ", "---", "..."].iter().any(|marker| text.starts_with(marker))
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(needs_escape)
        && !(in_flow && text.contains([',', '[', ']', '{', '}', '?']))
}

/// Dates, base 60, numbers too large for Kubernetes, and the keys that YAML 1.1 reserves.
fn is_typed_by_other_parsers(text: &str) -> bool {
    let digits = strip_sign(text);
    let is_date = matches!(text.as_bytes(), [a, b, c, d, b'-', month, ..] if [a, b, c, d, month].iter().all(|digit| digit.is_ascii_digit()))
        && text.bytes().all(|byte| b"0123456789-+:.TtZ ".contains(&byte));
    let is_base_60 = text.contains(':') && digits.bytes().all(|byte| b"0123456789:._".contains(&byte));
    let is_hexadecimal =
        digits.strip_prefix("0x").is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let is_decimal = digits.starts_with(|first: char| first.is_ascii_digit()) && text.parse::<f64>().is_ok();
    is_date || is_base_60 || is_hexadecimal || is_decimal || matches!(text, "-" | "=" | "<<")
}

/// Whether a character can only be written as an escape between double quotes.
pub(crate) fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
