//! Recognizes the files of a Helm chart, and the values that a template reads.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::{file_names, paths};

pub(crate) fn compile_regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

pub(crate) fn find_captures(pattern: &Regex, text: &[u8]) -> BTreeSet<String> {
    pattern.captures_iter(text).map(|captures| String::from_utf8_lossy(&captures[1]).into()).collect()
}

#[derive(Clone)]
pub(crate) struct Template {
    /// The top-level keys of the values that it reads.
    pub value_keys: BTreeSet<String>,
    /// Whether other templates may include it.
    pub is_partial: bool,
}

impl Template {
    pub fn read(path: &str, text: &[u8]) -> Self {
        static VALUE: LazyLock<Regex> = LazyLock::new(|| compile_regex(r#"(?-u)\.Values(?:\.|\s+")([\w-]+)"#));
        static DEFINE: LazyLock<Regex> = LazyLock::new(|| compile_regex(r"(?-u)\{\{-?\s*define\s"));
        let is_partial = paths::file_name(path).starts_with('_') || DEFINE.is_match(text);
        Self { value_keys: find_captures(&VALUE, text), is_partial }
    }
}

pub(crate) fn is_template(path: &str, is_chart: impl Fn(&str) -> bool) -> bool {
    paths::ancestors(path)
        .any(|directory| paths::file_name(directory) == "templates" && is_chart(paths::parent_directory(directory)))
}

/// Whether a file is read. A template may include any file of its chart.
pub(crate) fn is_input(path: &str, charts: &HashSet<String>) -> bool {
    file_names::is_input(paths::file_name(path))
        || !charts.is_empty()
            && !path.ends_with(".md")
            && paths::ancestors(path).any(|directory| {
                ["templates", "files"].contains(&paths::file_name(directory))
                    && charts.contains(paths::parent_directory(directory))
            })
}
