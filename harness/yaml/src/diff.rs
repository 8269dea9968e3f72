//! Line diffs, computed by `gix-imara-diff` and grouped into the hunks of a unified diff.

use std::fmt::Write;
use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, InternedInput};

const CONTEXT_LINE_COUNT: usize = 3;

/// Replaces the items at `old` with the items at `new`. One of the ranges may be empty.
pub struct Replacement {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub struct DiffHunk<'a> {
    /// `@@ -1,4 +1,5 @@`.
    pub header: String,
    pub lines: Vec<DiffLine<'a>>,
}

/// A context line has both indexes, a removed line only `old_index`, and an added line only `new_index`.
pub struct DiffLine<'a> {
    /// `' '`, `'-'` or `'+'`.
    pub sign: char,
    pub old_index: Option<usize>,
    pub new_index: Option<usize>,
    /// Includes the line terminator.
    pub text: &'a str,
}

/// Returns the replacements that turn `old` into `new`, in order.
pub fn diff_slices(old: &[&str], new: &[&str]) -> Vec<Replacement> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Replacement { old: widen(hunk.before), new: widen(hunk.after) }).collect()
}

pub fn diff_lines<'a>(old: &'a str, new: &'a str) -> Vec<DiffHunk<'a>> {
    let (old, new) = (split_lines(old), split_lines(new));
    let create_hunk = |replacements: &[Replacement]| {
        let (first, last) = (&replacements[0], &replacements[replacements.len() - 1]);
        let leading = first.old.start.min(CONTEXT_LINE_COUNT);
        let trailing = (old.len() - last.old.end).min(CONTEXT_LINE_COUNT);
        let (old_range, new_range) =
            (first.old.start - leading..last.old.end + trailing, first.new.start - leading..last.new.end + trailing);
        let end = Replacement { old: old_range.end..old_range.end, new: new_range.end..new_range.end };
        let (mut lines, mut position) = (Vec::new(), (old_range.start, new_range.start));
        for replacement in replacements.iter().chain([&end]) {
            let create_line = |sign, old_index, new_index, text| DiffLine { sign, old_index, new_index, text };
            let context = (position.0..replacement.old.start).zip(position.1..);
            lines.extend(context.map(|(index, new_index)| create_line(' ', Some(index), Some(new_index), old[index])));
            lines.extend(replacement.old.clone().map(|index| create_line('-', Some(index), None, old[index])));
            lines.extend(replacement.new.clone().map(|index| create_line('+', None, Some(index), new[index])));
            position = (replacement.old.end, replacement.new.end);
        }
        DiffHunk { header: format!("@@ -{} +{} @@", format_range(old_range), format_range(new_range)), lines }
    };
    let shares_context =
        |left: &Replacement, right: &Replacement| right.old.start - left.old.end <= 2 * CONTEXT_LINE_COUNT;
    diff_slices(&old, &new).chunk_by(shares_context).map(create_hunk).collect()
}

/// Formats the hunks of a unified diff, without the file header. It does not redact Secrets.
pub fn format_diff(old: &str, new: &str) -> String {
    let mut output = String::new();
    for hunk in diff_lines(old, new) {
        writeln!(output, "{}", hunk.header).ok();
        for DiffLine { sign, text, .. } in hunk.lines {
            let marker = if text.ends_with(['\r', '\n']) { "" } else { "\n\\ No newline at end of file\n" };
            write!(output, "{sign}{text}{marker}").ok();
        }
    }
    output
}

/// As in YAML, a carriage return alone also ends a line.
fn split_lines(text: &str) -> Vec<&str> {
    let (mut lines, mut start) = (Vec::new(), 0);
    for (offset, terminator) in text.match_indices(['\r', '\n']) {
        if terminator == "\n" || !text[offset..].starts_with("\r\n") {
            lines.push(&text[start..=offset]);
            start = offset + 1;
        }
    }
    lines.extend((start < text.len()).then(|| &text[start..]));
    lines
}

fn format_range(range: Range<usize>) -> String {
    match range.len() {
        0 => format!("{},0", range.start),
        1 => range.end.to_string(),
        line_count => format!("{},{line_count}", range.start + 1),
    }
}
