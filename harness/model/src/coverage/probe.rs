//! Searches text that cannot be parsed, such as a template or a broken file, for in-scope types.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::InputScope;

fn compile_regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static API_VERSION: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(r#"(?i-u)api_?version\\?["']?[ \t]*[:=][ \t]*\\?["']?([a-z0-9][a-z0-9./-]*)"#));
static KIND: LazyLock<Regex> =
    LazyLock::new(|| compile_regex(r#"(?i-u)\bkind\\?["']?[ \t]*[:=][ \t]*\\?["']?([a-z0-9]+)"#));

/// The maximum number of distinct `apiVersion` and `kind` values that are paired in one document.
const MAX_DISTINCT_VALUES: usize = 256;

#[derive(Default)]
struct Document<'t> {
    api_versions: BTreeSet<&'t str>,
    kinds: BTreeSet<&'t str>,
    top_level_kind: Option<&'t str>,
    has_top_level_api_version: bool,
    has_top_level_spec: bool,
}

impl InputScope {
    /// The kinds in each YAML document of `text` that mentions an in-scope type. `None` if no document does.
    pub fn find_mentioned_kinds(&self, text: &[u8]) -> Option<BTreeSet<String>> {
        memchr::memmem::find(text, b"ersion").or_else(|| memchr::memmem::find(text, b"ind"))?;
        let mut documents = split_documents(text);
        documents.retain(|document| self.is_mentioned_in(document));
        (!documents.is_empty())
            .then(|| documents.iter().flat_map(|document| &document.kinds).map(|&kind| kind.into()).collect())
    }

    /// As `find_mentioned_kinds`, but also matches any resource if a rule or a component reads every kind.
    pub fn find_defined_kinds(&self, text: &[u8]) -> Option<BTreeSet<String>> {
        self.find_mentioned_kinds(text).or_else(|| {
            let documents = if self.includes_everything() { split_documents(text) } else { Vec::new() };
            let is_resource =
                |document: &Document| !document.api_versions.is_empty() || document.top_level_kind.is_some();
            documents.iter().any(is_resource).then(BTreeSet::new)
        })
    }

    /// Whether unparseable `text` declares its types, and none of them is in scope.
    pub fn is_unrelated(&self, text: &[u8]) -> bool {
        API_VERSION.is_match(text) && self.find_defined_kinds(text).is_none()
    }

    fn is_mentioned_in(&self, document: &Document) -> bool {
        let kinds = || document.kinds.iter().copied().take(MAX_DISTINCT_VALUES).chain([""]);
        let mut api_versions = document.api_versions.iter().take(MAX_DISTINCT_VALUES);
        // A template may compute its apiVersion. RBAC's Role has no spec, so it is not mistaken for IAM's.
        let is_untyped = !document.has_top_level_api_version && document.has_top_level_spec;
        api_versions.any(|api_version| kinds().any(|kind| self.resembles_type(api_version, kind)))
            || is_untyped && document.top_level_kind.is_some_and(|kind| self.declares_kind(kind))
    }
}

fn split_documents(text: &[u8]) -> Vec<Document<'_>> {
    fn find_values<'t>(pattern: &'static Regex, line: &'t [u8]) -> impl Iterator<Item = (bool, &'t str)> {
        pattern.captures_iter(line).filter_map(|captures| {
            Some((captures.get_match().start() == 0, str::from_utf8(captures.get(1)?.as_bytes()).ok()?))
        })
    }
    let (mut documents, mut document) = (Vec::new(), Document::default());
    for line in text.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii_start().starts_with(b"#")) {
        if line.starts_with(b"---") && !(document.api_versions.is_empty() && document.kinds.is_empty()) {
            documents.push(std::mem::take(&mut document));
        }
        document.has_top_level_spec |= line.starts_with(b"spec:");
        for (is_top_level, api_version) in find_values(&API_VERSION, line) {
            document.api_versions.insert(api_version);
            document.has_top_level_api_version |= is_top_level;
        }
        for (is_top_level, kind) in find_values(&KIND, line) {
            document.kinds.insert(kind);
            document.top_level_kind = document.top_level_kind.or(is_top_level.then_some(kind));
        }
    }
    documents.push(document);
    documents
}
