//! Unified diffs with Secret data redacted.

use std::fmt::Write;

use cubfn_model::Revision;
use cubfn_yaml::{DiffLine, SecretLines, diff_lines};

use crate::text;

/// `before` is None for a new file.
pub fn format_unified(name: &str, before: Option<&Revision>, after: &Revision) -> String {
    let old_text = before.map_or("", |before| &before.text);
    let [old_secrets, new_secrets] = SecretLines::find_in_revisions([old_text, &after.text]);
    let name = text::escape_line(name);
    let mut out = format!("--- {}\n+++ {name}\n", if before.is_some() { &name } else { "/dev/null" });
    for hunk in diff_lines(old_text, &after.text) {
        writeln!(out, "{}", hunk.header).ok();
        for DiffLine { sign, old_index, new_index, text } in hunk.lines {
            let was_secret = old_index.is_some_and(|index| old_secrets.contains(index + 1));
            let is_secret = was_secret || new_index.is_some_and(|index| new_secrets.contains(index + 1));
            let line = if is_secret { "(a line of a Secret)" } else { text.trim_end_matches(['\r', '\n']) };
            writeln!(out, "{sign}{line}").ok();
        }
    }
    out
}
