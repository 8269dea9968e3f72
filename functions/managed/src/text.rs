//! Formatting helpers for messages and advice.

use std::borrow::Cow;
use std::fmt::Display;

use cubfn_sdk::Resource;

/// Quotes `word` as one literal shell argument.
pub fn quote_for_shell(word: &str) -> Cow<'_, str> {
    // A shell argument cannot contain NUL, and no name in a store does.
    shlex::try_quote(word).unwrap_or(Cow::Borrowed("''"))
}

/// Formats `SPACE/UNIT` as an argument of a suggested command.
pub fn format_unit_argument(resource: &Resource) -> String {
    let (space, unit) = get_editable_unit(resource);
    let name = format!("{space}/{unit}");
    // A positional argument that starts with `-` is parsed as a flag.
    let pattern = name.strip_prefix('-').map(|rest| format!("[-]{}", escape_glob(rest)));
    quote_for_shell(&pattern.unwrap_or(name)).into_owned()
}

/// The Space and slug of the Unit that holds the resource's text. For an overlay's resource, that is its base's.
pub fn get_editable_unit(resource: &Resource) -> (&'static str, &'static str) {
    let (unit, labels) = (resource.unit, &resource.unit.labels);
    labels.get("cubfn/source-space").zip(labels.get("cubfn/source-unit")).unwrap_or((&unit.space.slug, &unit.slug))
}

/// `--flag value`, or `--flag=value` if `value` would be parsed as a flag.
pub fn format_option(flag: &str, value: &str) -> String {
    format!("--{flag}{}{}", if value.starts_with('-') { '=' } else { ' ' }, quote_for_shell(value))
}

/// The `--space` and `--unit` options that select one Unit.
pub fn format_unit_options(space: &str, unit: &str) -> String {
    // A bare Unit slug is matched as a glob, while `SPACE/UNIT` is compared literally first.
    let name = if escape_glob(unit) == unit { unit.to_owned() } else { format!("{space}/{unit}") };
    format!("{} {}", format_scope_option("space", space), format_scope_option("unit", &name))
}

/// Scope options are split at commas, so a `name` that contains one is written as a glob.
fn format_scope_option(flag: &str, name: &str) -> String {
    if name.contains(',') { format_option(flag, &escape_glob(name)) } else { format_option(flag, name) }
}

/// A glob that matches `name` and contains no comma.
fn escape_glob(name: &str) -> String {
    let escape = |character| match character {
        // Excludes every printable ASCII character except the comma.
        ',' => "[! -+.-~-]".to_owned(),
        '*' | '?' | '[' | ']' | '{' | '}' | '\\' => format!("[{character}]"),
        _ => character.to_string(),
    };
    name.chars().map(escape).collect()
}

/// The `--space` option that distinguishes `resource` from resources with the same name in other Spaces.
pub fn format_space_option(resource: &Resource) -> String {
    format_scope_option("space", &resource.unit.space.slug)
}

/// `a`, `a and b`, `a, b and c`.
pub fn format_list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// `1 minor`, `2 minors`.
pub fn format_count(number: impl Into<i64>, noun: &str) -> String {
    let number = number.into();
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Returns the name at the end of an ARN such as `arn:aws:iam::111122223333:role/team/nodes`, and any other text
/// unchanged.
pub fn get_arn_name(text: &str) -> &str {
    text.rsplit_once('/').filter(|_| text.starts_with("arn:")).map_or(text, |(_, name)| name)
}
