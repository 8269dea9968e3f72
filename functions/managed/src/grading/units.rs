//! Compares durations and quantities by value, in the fields that a controller parses as such.

use cubfn_sdk::{Value, escape_key};
use jiff::SignedDuration;

use super::merged_field::sort_lists;

/// The fields that have a unit. Paths are from the resource's root, without list indexes.
pub struct Units {
    pub duration_paths: &'static [&'static str],
    /// Each path also covers the fields below it.
    pub quantity_paths: &'static [&'static str],
}

impl Units {
    /// Whether `from` and `to` are equal once parsed. `path` is from the resource's root; `is_set` ignores list
    /// order.
    pub fn are_equivalent(&self, path: &str, from: &Value, to: &Value, is_set: bool) -> bool {
        let is_key = |step: &&str| step.parse::<usize>().is_err();
        let path = path.split('.').filter(is_key).collect::<Vec<_>>().join(".");
        let to_canonical = |value: &Value| {
            let mut value = value.clone();
            self.canonicalize(&path, &mut value);
            if is_set {
                sort_lists(&mut value);
            }
            value
        };
        from == to || to_canonical(from) == to_canonical(to)
    }

    fn canonicalize(&self, path: &str, value: &mut Value) {
        let is_below =
            |parent: &&str| path.strip_prefix(*parent).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let nanos = match value {
            Value::Array(items) => return items.iter_mut().for_each(|item| self.canonicalize(path, item)),
            Value::Object(map) => {
                return map
                    .iter_mut()
                    .for_each(|(key, child)| self.canonicalize(&format!("{path}.{}", escape_key(key)), child));
            }
            Value::String(text) if self.duration_paths.contains(&path) => parse_duration(text),
            Value::String(text) if self.quantity_paths.iter().any(is_below) => parse_quantity(text),
            Value::Number(number) if self.quantity_paths.iter().any(is_below) => parse_quantity(&number.to_string()),
            _ => None,
        };
        if let Some(nanos) = nanos {
            *value = format!("{nanos}n").into();
        }
    }
}

/// Parses a Go duration such as `1h30m` into nanoseconds.
fn parse_duration(text: &str) -> Option<i128> {
    // jiff also accepts syntax that Go does not, such as `2 hours`.
    let is_go_syntax = text.chars().all(|character| character.is_ascii_digit() || ".hmsun".contains(character));
    text.parse::<SignedDuration>().ok().filter(|_| is_go_syntax).map(|duration| duration.as_nanos())
}

/// Parses a non-negative Kubernetes quantity such as `1.5Gi` or `500m` into billionths.
fn parse_quantity(text: &str) -> Option<i128> {
    let suffix = text.trim_start_matches(|character: char| character.is_ascii_digit() || character == '.');
    let number = &text[..text.len() - suffix.len()];
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let find_suffix =
        |suffixes: &[&str]| (0i32..).zip(suffixes).find(|(_, candidate)| **candidate == suffix).map(|(index, _)| index);
    let (binary_exponent, decimal_exponent) = match find_suffix(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        Some(index) => (10 * (index + 1), 0),
        None => match find_suffix(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
            Some(index) => (0, 3 * (index - 3)),
            None => (0, suffix.strip_prefix(['e', 'E'])?.parse::<i8>().ok()?.into()),
        },
    };
    let scale = u32::try_from(decimal_exponent + 9 - i32::try_from(fraction.len()).ok()?).ok()?;
    let digits: i128 = [whole, fraction].concat().parse().ok()?;
    digits.checked_mul(1 << binary_exponent)?.checked_mul(10i128.checked_pow(scale)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use cubfn_sdk::json;

    const UNITS: Units = Units { duration_paths: &["spec.windows.length"], quantity_paths: &["spec.limits"] };

    #[test]
    fn values_are_compared_by_unit_only_at_the_listed_paths() {
        for (path, from, to, expected) in [
            ("spec.windows.0.length", json!("90m"), json!("1h30m"), true),
            ("spec.windows", json!([{"length": "1h"}]), json!([{"length": "3600s"}]), true),
            ("spec.windows.0.length", json!("2h"), json!("2 hours"), false),
            ("spec.limits.memory", json!("1.5Gi"), json!("1536Mi"), true),
            ("spec.limits.memory", json!("1Gi"), json!("1G"), false),
            ("spec.limits", json!({"cpu": 1}), json!({"cpu": "1000m"}), true),
            ("spec.limits.cpu", json!("2e3"), json!("2k"), true),
            ("spec.limitsByZone", json!("1Gi"), json!("1024Mi"), false),
        ] {
            assert_eq!(UNITS.are_equivalent(path, &from, &to, false), expected, "{path}: {from} and {to}");
        }
    }

    #[test]
    fn quantity_is_equal_in_the_next_smaller_unit() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (suffixes, factor) in [(&["", "Ki", "Mi", "Gi", "Ti"], 1024), (&["u", "m", "", "k", "M"], 1000)] {
            for _ in 0..200 {
                let (quarters, index) = (rng.u64(1..100_000), rng.usize(1..5));
                let large = parse_quantity(&format!("{}.{:02}{}", quarters / 4, quarters % 4 * 25, suffixes[index]));
                let small = parse_quantity(&format!("{}{}", quarters * factor / 4, suffixes[index - 1]));
                assert_eq!(large.unwrap(), small.unwrap());
            }
        }
    }
}
