//! Locates Secret data in a text, so that reports can redact it.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use crate::lines::Lines;
use crate::path::path_steps;
use crate::tree::{Finder, IDENTITY_KEYS, Kind, NodeId, Tree};

/// The lines of a text that must not be printed.
#[derive(Default)]
pub struct SecretLines(Vec<RangeInclusive<usize>>);

impl SecretLines {
    pub fn find(text: &str) -> Self {
        let [lines] = Self::find_in_revisions([text]);
        lines
    }

    /// Like [`Self::find`], for revisions of one file. An edit may expand an alias, so a value that a Secret shares
    /// through an anchor in one revision is redacted in all of them.
    pub fn find_in_revisions<const N: usize>(texts: [&str; N]) -> [Self; N] {
        if !texts.iter().any(|text| may_contain_secret(text)) {
            return texts.map(|_| Self::default());
        }
        let trees = texts.map(|text| Tree::parse(text).ok());
        let marks = trees.each_ref().map(|tree| tree.as_ref().map(Tree::mark_secrets).unwrap_or_default());
        let shared: HashSet<_> = marks.iter().flat_map(|marks| marks.anchored_values.iter().copied()).collect();
        std::array::from_fn(|index| match &trees[index] {
            Some(tree) => Self::from_marks(tree, &marks[index].is_secret, &shared),
            None => Self(std::iter::once(1..=usize::MAX).collect()),
        })
    }

    fn from_marks(tree: &Tree, is_secret: &[bool], shared_values: &HashSet<&str>) -> Self {
        let text = &*tree.source;
        let document_start = |index: usize| match tree.documents.get(index) {
            _ if index == 0 => 0,
            Some(document) => document.marker.unwrap_or(tree[document.root].outer_start()),
            None => text.len(),
        };
        let mut ranges = Vec::new();
        for (index, document) in tree.documents.iter().enumerate() {
            if is_secret[document.root] {
                // Comments in the document may hold old values.
                ranges.push(document_start(index)..text[..document_start(index + 1)].trim_ascii_end().len());
                continue;
            }
            let mut id = document.root;
            while id < tree.subtree(document.root).end {
                if is_secret[id] || tree[id].is_scalar() && shared_values.contains(tree.text(id)) {
                    let end = text[..text.find_next_token(tree[id].end())].trim_ascii_end().len();
                    ranges.push(tree[id].outer_start()..end);
                    id = tree.subtree(id).end;
                } else {
                    id += 1;
                }
            }
        }
        let (mut offset, mut line) = (0, 1);
        let mut advance_to = |next: usize| {
            line += text.get(offset..next).map_or(0, str::count_line_breaks);
            offset = offset.max(next);
            line
        };
        Self(ranges.into_iter().map(|range| advance_to(range.start)..=advance_to(range.end)).collect())
    }

    /// `line` is 1-based.
    pub fn contains(&self, line: usize) -> bool {
        self.0.get(self.0.partition_point(|lines| *lines.end() < line)).is_some_and(|lines| lines.contains(&line))
    }
}

/// For each dotted path in the document `json`, whether the value there is, contains or is inside Secret data.
pub fn find_secret_paths<'p>(json: &str, paths: impl IntoIterator<Item = &'p str>) -> Vec<bool> {
    let tree = Tree::parse(json).ok().filter(|tree| !tree.documents.is_empty());
    let is_secret = tree.as_ref().map(|tree| tree.mark_secrets().is_secret).unwrap_or_default();
    let mut finder = Finder::default();
    let is_secret_path = |path: &str| {
        let Some(tree) = &tree else { return true };
        let root = tree.documents[0].root;
        let node = path_steps(path).try_fold(root, |parent, step| Some(finder.find_child(tree, parent, &step)?.1));
        node.is_some_and(|node| is_secret[tree.subtree(node)].contains(&true))
    };
    paths.into_iter().map(is_secret_path).collect()
}

#[derive(Default)]
pub(crate) struct SecretMarks<'t> {
    /// By node id.
    pub is_secret: Vec<bool>,
    /// The data values that are under an anchor, and so may also be used outside the Secret.
    anchored_values: Vec<&'t str>,
}

impl Tree<'_> {
    /// Does not call [`Tree::resolve_entries`], whose error messages depend on the result.
    pub(crate) fn mark_secrets(&self) -> SecretMarks<'_> {
        let node_count = self.documents.last().map_or(0, |last| self.subtree(last.root).end.max(last.root + 1));
        let mut marks = SecretMarks { is_secret: vec![false; node_count], anchored_values: Vec::new() };
        let mut pending = Vec::new();
        for id in 0..node_count {
            if marks.is_secret[id] {
                continue;
            }
            for root in self.find_secret_roots(id) {
                marks.is_secret[self.subtree(root)].fill(true);
                pending.push((root, false));
            }
        }
        // Each node is visited at most twice: outside and inside an anchor.
        let mut visited = HashSet::new();
        while let Some((id, is_anchored)) = pending.pop() {
            let (id, is_anchored) = (self.resolve_alias(id), is_anchored || self[self.resolve_alias(id)].has_anchor);
            if !visited.insert((id, is_anchored)) {
                continue;
            }
            if self[id].has_anchor {
                marks.is_secret[self.subtree(id)].fill(true);
            }
            match self[id].kind {
                Kind::Map => {
                    let is_resource = self.get(id, "kind").is_some();
                    let values =
                        self.pairs(id).filter(|&(key, _)| !(is_resource && IDENTITY_KEYS.contains(&self.as_str(key))));
                    pending.extend(values.map(|(_, value)| (value, is_anchored)));
                }
                Kind::List => pending.extend(self.children(id).map(|item| (item, is_anchored))),
                _ if is_anchored && !self.text(id).is_empty() => marks.anchored_values.push(self.text(id)),
                _ => {}
            }
        }
        marks
    }

    /// The nodes that contain Secret data, as determined from `id`: the node itself, or some of its values.
    fn find_secret_roots(&self, id: NodeId) -> Vec<NodeId> {
        match self[id].kind {
            Kind::Map if self.is_secret_resource(id) || self.is_secret_patch(id) => vec![id],
            Kind::Map => {
                let entries =
                    self.pairs(id).filter(|&(key, _)| matches!(self.as_str(key), "stringData" | "secretGenerator"));
                entries.map(|(_, value)| value).collect()
            }
            Kind::Text | Kind::Untyped if embeds_secret(self.text(id)) => vec![id],
            _ => Vec::new(),
        }
    }

    fn is_secret_resource(&self, map: NodeId) -> bool {
        // Misspelt and duplicate keys count, because invalid manifests are reported too.
        let own_entries = self.pairs(map).filter(|&(key, _)| self.as_str(key).eq_ignore_ascii_case("kind"));
        let has_any = |keys: &[&str]| keys.iter().any(|key| self.get(map, key).is_some());
        own_entries.map(|(_, value)| value).chain(self.get(map, "kind")).any(|kind| {
            match self.as_str(kind).trim().to_ascii_lowercase().as_str() {
                // A reference to a Secret has a `name` and no data.
                "secret" => !has_any(&["name"]) || has_any(&["metadata", "data", "stringData"]),
                "secretlist" | "secretgenerator" => true,
                // A kubeconfig, which `secretGenerator` reads from a file.
                "config" => has_any(&["users"]),
                _ => false,
            }
        })
    }

    /// A kustomize patch whose target may be a Secret, or a JSON Patch operation on a Secret's fields.
    fn is_secret_patch(&self, map: NodeId) -> bool {
        let get_str = |map, key| self.get(map, key).map(|value| self.as_str(value));
        if let Some((target, patch)) = self.get(map, "target").zip(get_str(map, "patch").or(get_str(map, "jsonOp"))) {
            return match get_str(target, "kind") {
                Some(kind) if kind.chars().all(char::is_alphanumeric) && !kind.is_empty() => kind == "Secret",
                // The selector is absent or a regular expression.
                _ => patch.replace("metadata", "").contains("data") || patch.contains("stringData"),
            };
        }
        let field = get_str(map, "op").and(get_str(map, "path")).and_then(|path| path.split('/').nth(1));
        matches!(field, Some("data" | "stringData"))
    }

    /// Empty unless the node is a scalar or an alias of one.
    fn as_str(&self, id: NodeId) -> &str {
        let id = self.resolve_alias(id);
        if self[id].is_scalar() { self.text(id) } else { "" }
    }
}

/// Whether a string is YAML, JSON or a template that defines a Secret.
fn embeds_secret(text: &str) -> bool {
    let list_values = |key: &'static str| {
        let suffixes = text.match_indices(key).map(move |(offset, _)| &text[offset + key.len()..]);
        suffixes.filter_map(|suffix| suffix.trim_start_matches(['"', '\'', '\\', ' ']).strip_prefix(':'))
    };
    let is_secret_kind = |value: &str| {
        let suffix = value.trim_start_matches(['"', '\'', '\\', ' ', '\t', '\n']).strip_prefix("Secret");
        suffix.is_some_and(|suffix| !suffix.starts_with(char::is_alphanumeric) || suffix.starts_with("Generator"))
    };
    text.contains(':')
        && (list_values("kind").any(is_secret_kind)
            || list_values("stringData").chain(list_values("secretGenerator")).next().is_some())
}

/// A cheap test that lets most texts skip parsing. A backslash may escape any character of a keyword.
fn may_contain_secret(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["secret", "stringdata", "/data", "patch", "jsonop", "users", "\\"].iter().any(|keyword| text.contains(keyword))
}
