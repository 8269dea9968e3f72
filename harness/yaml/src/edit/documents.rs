//! Removes and adds whole documents.

use std::ops::Range;

use serde_json::Value;

use super::writer::{Writer, find_first_json_entry, infer_layout};
use crate::error::Result;
use crate::lines::{BOM, Lines};
use crate::tree::Tree;

/// The byte range of document `index`, including its `---` and comments, up to the next document.
pub(super) fn find_range(tree: &Tree, index: usize) -> Range<usize> {
    let text = &*tree.source;
    let start = |index: usize| match tree.documents.get(index) {
        None => text.len(),
        Some(document) => document.marker.unwrap_or_else(|| match index {
            0 => text.len() - text.trim_start_matches(BOM).len(),
            _ => text.skip_blanks_backward(tree[document.root].outer_start()),
        }),
    };
    start(index)..start(index + 1)
}

/// Skips a `---` at `offset`, and the rest of its line if that is blank.
pub(super) fn skip_marker(text: &str, offset: usize) -> usize {
    if !text[offset..].starts_with("---") {
        return offset;
    }
    let end = text.skip_blanks(offset + 3);
    if end == text.line_end(end) { text.next_line_start(end) } else { end }
}

impl Writer<'_> {
    /// `indexes` must be sorted.
    pub fn remove_documents(&mut self, indexes: &[usize]) {
        let (tree, text) = (self.tree, self.text);
        for run in indexes.chunk_by(|before, after| before + 1 == *after) {
            let (first, last) = (run[0], run[run.len() - 1]);
            let mut removed_range = find_range(tree, first).start..find_range(tree, last).end;
            if first == 0 && tree.documents[0].marker.is_none() {
                // The file had no leading `---`, so the result has none. Comments above a blank line are the file
                // header and are kept.
                let comments = &text[..tree[tree.documents[0].root].outer_start()];
                let header_end =
                    ["\n\n", "\n\r\n"].iter().filter_map(|gap| Some(comments.rfind(gap)? + gap.len())).max();
                removed_range = header_end.unwrap_or(removed_range.start)..skip_marker(text, removed_range.end);
            }
            self.take_comments(removed_range.clone());
            self.splice(removed_range, "");
        }
    }
}

pub(super) fn is_json(tree: &Tree) -> bool {
    let starts_with_brace = tree.source.trim_start_matches(BOM).trim_ascii_start().starts_with('{');
    let mut documents = tree.documents.iter();
    starts_with_brace
        && documents.all(|document| document.marker.is_none() && find_first_json_entry(tree, document.root).is_some())
}

pub(super) fn parse_resource_values(yaml: &str) -> Result<Vec<Value>> {
    let tree = Tree::parse(yaml)?;
    tree.find_resources()?.into_iter().map(|resource| tree.to_value(resource)).collect()
}

/// Appends the documents in `yaml` to `text`, using the format and line endings of `original`.
pub(super) fn append(text: &mut String, yaml: &str, original: &Tree) -> Result<()> {
    let yaml = yaml.trim_start_matches(BOM);
    let is_blank = text.trim_start_matches(BOM).trim_ascii().is_empty();
    let mut appended = String::from(if is_blank || text.ends_with(['\n', '\r']) { "" } else { "\n" });
    if is_json(original) {
        let root = original.documents[0].root;
        let indentation = (original[root].line != original[root + 1].line).then_some("");
        for value in parse_resource_values(yaml)? {
            appended += &(infer_layout(original, root).render_flow(&value, indentation) + "\n");
        }
    } else {
        let last_line = &text[text.line_start(text.trim_ascii_end().len())..];
        if !is_blank && last_line.trim_ascii_end() != "---" {
            appended += "---\n";
        }
        appended.extend(yaml[skip_marker(yaml, 0)..].lines().flat_map(|line| [line, "\n"]));
    }
    *text += &appended.replace('\n', original.source.detect_line_break(original.source.len()));
    Ok(())
}
