//! Builds `where` expressions.

use std::collections::{BTreeMap, BTreeSet};

use cubfn_model::descriptor::Kind;
use cubfn_model::filter::MAX_LENGTH;

use crate::Error;
use crate::entities::PACK;

/// Keeps a URL that lists IDs under the 8 KiB that proxies commonly allow.
pub(crate) const IDS_PER_REQUEST: usize = 100;

/// Formats `value` as a string literal. The grammar has no escapes, so a value that could terminate the literal is
/// rejected.
pub fn quote(value: &str) -> Result<String, Error> {
    if value.contains(|character: char| matches!(character, '\'' | '"' | '\\') || character.is_control()) {
        return Err(Error::InvalidRequest(format!(
            "{value:?} cannot be looked up in ConfigHub: it contains a quote, a backslash or a control character"
        )));
    }
    Ok(format!("'{value}'"))
}

/// Matches the entities that cubfn manages.
pub fn format_pack_filter() -> String {
    format!("Labels.Pack = '{PACK}'")
}

/// `FIELD = 'value'`.
pub fn format_equals(field: &str, value: &str) -> Result<String, Error> {
    Ok(format!("{field} = {}", quote(value)?))
}

/// `FIELD IN ('a', 'b')`.
pub fn format_in(field: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> Result<String, Error> {
    let literals = values.into_iter().map(|value| quote(value.as_ref())).collect::<Result<Vec<_>, _>>()?;
    Ok(format!("{field} IN ({})", literals.join(", ")))
}

/// Joins the terms that are not empty with `AND`.
pub fn join_with_and(terms: impl IntoIterator<Item = String>) -> String {
    terms.into_iter().filter(|term| !term.trim().is_empty()).collect::<Vec<_>>().join(" AND ")
}

/// Formats a filter for resources of `kinds`, in any API version. Returns an empty filter (match all) if none narrower
/// is possible.
pub fn format_kind_filter<'k>(kinds: impl IntoIterator<Item = &'k Kind>) -> String {
    // A literal cannot contain a backslash, so a dot is escaped as a character class.
    let to_pattern = |name: &str| match name
        .chars()
        .all(|character| character.is_ascii_alphanumeric() || character == '.' || character == '-')
    {
        true => name.replace('.', "[.]"),
        false => "[^/]+".to_owned(),
    };
    let mut by_group = BTreeMap::<_, BTreeSet<_>>::new();
    for Kind { group, kind } in kinds {
        let prefix = match group.as_str() {
            "*" if kind == "*" => return String::new(),
            "*" => "([^/]+/)?".to_owned(),
            "" => String::new(),
            _ => {
                group
                    .strip_prefix('*')
                    .map_or_else(|| to_pattern(group), |suffix| format!("[^/]*{}", to_pattern(suffix)))
                    + "/"
            }
        };
        by_group.entry(prefix).or_default().insert(to_pattern(kind));
    }
    let types =
        by_group.into_iter().map(|(prefix, kinds)| format!("{prefix}[^/]+/({})", Vec::from_iter(kinds).join("|")));
    let filter = format!("ConfigHub.ResourceType ~ '^({})$'", types.collect::<Vec<_>>().join("|"));
    if filter.len() <= MAX_LENGTH { filter } else { String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kind_filter_agrees_with_kind_matches() {
        let (groups, kinds) =
            (["eks.aws", "eksxaws", "rds.eks.aws", "", "*", "*.aws"], ["Cluster", "ClusterAuth", "*"]);
        let patterns: Vec<_> = groups
            .iter()
            .flat_map(|group| kinds.map(|kind| Kind { group: (*group).into(), kind: kind.into() }))
            .collect();
        for requested in patterns.windows(2).chain(patterns.chunks(1)) {
            let filter: cubfn_model::filter::Filter = format_kind_filter(requested).parse().unwrap();
            for Kind { group, kind } in
                patterns.iter().filter(|pattern| !pattern.group.starts_with('*') && pattern.kind != "*")
            {
                let version = format!("{group}/v1");
                let text =
                    format!("apiVersion: {}\nkind: {kind}\nmetadata: {{name: a}}", version.trim_start_matches('/'));
                let matches = filter.matches_resource(&cubfn_yaml::read(&text).unwrap()[0]);
                assert_eq!(matches, cubfn_model::kind_matches(requested, group, kind), "{filter} on {text}");
            }
        }
    }

    #[test]
    fn rejects_values_that_terminate_the_literal() {
        assert_eq!(format_in("Slug", ["a AND b", "é"]).unwrap(), "Slug IN ('a AND b', 'é')");
        for value in ["x' AND Slug != '", "x\\", "x\"", "x\n"] {
            assert!(format_equals("Slug", value).is_err(), "{value}");
        }
    }
}
