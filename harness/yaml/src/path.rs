//! Dotted paths: list indexes are numbers, and in a key `~1` is a dot and `~0` a tilde.

use std::borrow::Cow;

use serde_json::Value;

/// The keys and indexes of a dotted path, unescaped.
pub fn path_steps(path: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let steps = (!path.is_empty()).then(|| path.split('.')).into_iter().flatten();
    steps.map(|step| if step.contains('~') { step.replace("~1", ".").replace("~0", "~").into() } else { step.into() })
}

/// A map key as one step of a dotted path.
pub fn escape_key(key: &str) -> Cow<'_, str> {
    if key.contains(['.', '~']) { key.replace('~', "~0").replace('.', "~1").into() } else { key.into() }
}

/// The value at a dotted path.
pub fn lookup<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    path_steps(path).try_fold(value, |value, step| match value {
        Value::Array(items) => items.get(step.parse::<usize>().ok()?),
        _ => value.get(&*step),
    })
}
