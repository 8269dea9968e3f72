//! Template functions: ConfigHub's, and the Go built-ins that are useful in an argument.

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

pub const NAMES: [&str; 18] = [
    "toUpper",
    "toLower",
    "trimSpace",
    "trimPrefix",
    "trimSuffix",
    "normalizeName",
    "index",
    "len",
    "printf",
    "and",
    "or",
    "not",
    "eq",
    "ne",
    "lt",
    "le",
    "gt",
    "ge",
];

/// Calls any function except `and` and `or`, which short-circuit.
pub fn call(name: &str, arguments: &[Value]) -> Result<Value> {
    use Value::String as Text;
    Ok(match (name, arguments) {
        ("toUpper", [Text(text)]) => text.to_uppercase().into(),
        ("toLower", [Text(text)]) => text.to_lowercase().into(),
        ("trimSpace", [Text(text)]) => text.trim().into(),
        ("trimPrefix", [Text(text), Text(prefix)]) => text.strip_prefix(prefix).unwrap_or(text).into(),
        ("trimSuffix", [Text(text), Text(suffix)]) => text.strip_suffix(suffix).unwrap_or(text).into(),
        ("normalizeName", [Text(text)]) => normalize_name(text)?.into(),
        ("index", [collection, keys @ ..]) => {
            keys.iter().try_fold(collection.clone(), |collection, key| get_element(&collection, key))?
        }
        ("len", [Text(text)]) => text.len().into(),
        ("len", [Value::Array(items)]) => items.len().into(),
        ("len", [Value::Object(entries)]) => entries.len().into(),
        ("printf", [Text(format), values @ ..]) => printf(format, values)?.into(),
        ("not", [value]) => (!is_truthy(value)).into(),
        ("eq", [first, rest @ ..]) if !rest.is_empty() => {
            rest.iter().try_fold(false, |found, other| anyhow::Ok(found || are_equal(first, other)?))?.into()
        }
        ("ne", [left, right]) => (!are_equal(left, right)?).into(),
        ("lt" | "le" | "gt" | "ge", [left, right]) => {
            let order = match (left, right) {
                (Text(left), Text(right)) => left.cmp(right),
                (Value::Number(left), Value::Number(right)) => {
                    left.as_f64().partial_cmp(&right.as_f64()).context(name.to_owned())?
                }
                _ => bail!("{name} compares two strings or two numbers"),
            };
            ((order.is_lt() && name.starts_with('l'))
                || (order.is_gt() && name.starts_with('g'))
                || (order.is_eq() && name.ends_with('e')))
            .into()
        }
        _ => bail!("{name} has the wrong number or types of arguments"),
    })
}

pub fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => !entries.is_empty(),
    }
}

/// Rejects non-scalars, which Go would print as `map[..]` or `<no value>`; neither is a useful argument value.
pub fn format_scalar(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
        _ => bail!("only a string, a number or a bool can be printed"),
    }
}

fn are_equal(left: &Value, right: &Value) -> Result<bool> {
    let comparable =
        std::mem::discriminant(left) == std::mem::discriminant(right) && !left.is_object() && !left.is_array();
    ensure!(comparable, "only two strings, two numbers or two bools can be compared");
    Ok(left == right)
}

/// A missing key returns the empty string, whereas field access fails.
fn get_element(collection: &Value, key: &Value) -> Result<Value> {
    let item = |items: &[Value]| items.get(usize::try_from(key.as_u64()?).ok()?).cloned();
    match (collection, key) {
        (Value::Object(entries), Value::String(key)) => Ok(entries.get(key).cloned().unwrap_or_else(|| "".into())),
        (Value::Array(items), _) => item(items).context("index is out of range"),
        _ => bail!("index takes a map and a string, or a list and a number"),
    }
}

fn printf(format: &str, values: &[Value]) -> Result<String> {
    let (mut output, mut characters, mut values) = (String::new(), format.chars(), values.iter());
    while let Some(character) = characters.next() {
        let verb = if character == '%' { characters.next().context("printf's format ends in %")? } else { '%' };
        if verb == '%' {
            output.push(character);
            continue;
        }
        let value = values.next().context("printf has too few arguments")?;
        let is_supported = verb == 'v' || (verb == 's' && value.is_string()) || (verb == 'd' && value.is_i64());
        ensure!(is_supported, "printf supports %s for a string, %d for an integer, %v and %%");
        output += &format_scalar(value)?;
    }
    ensure!(values.next().is_none(), "printf has too many arguments");
    Ok(output)
}

/// Keeps lower-case letters and digits, and replaces each run of other characters with one dash.
fn normalize_name(name: &str) -> Result<String> {
    // ConfigHub transliterates non-ASCII text with its own table; a different table would produce a different name.
    ensure!(name.is_ascii(), "normalizeName takes only ASCII");
    let expanded = name.to_lowercase().replace('&', "and").replace('@', "at").replace(['"', '\''], "");
    let words = expanded.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Ok(words.collect::<Vec<_>>().join("-"))
}
