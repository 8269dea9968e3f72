//! Preserves comments that a splice overwrites although the value that they describe remains.

use std::ops::Range;

use serde_json::Value;

use super::writer::{Context, Member, Writer};
use crate::lines::Lines;

impl<'a> Writer<'a> {
    /// Removes the comments in `range` from the set to preserve, and returns them.
    pub fn take_comments(&mut self, range: Range<usize>) -> Vec<&'a str> {
        self.comments.extract_if(range, |_, _| true).map(|(_, comment)| comment).collect()
    }

    /// Discards the comments of a removed `member`.
    pub fn discard_comments(&mut self, member: &Member) {
        let end = member.end.max(member.slot.start);
        let end =
            self.text.skip_indicator(end, b',').filter(|&comma| !self.text[end..comma].contains('#')).unwrap_or(end);
        let end = if self.text.is_at_line_end(end) { self.text.line_end(end) } else { end };
        self.take_comments(member.slot.start..end);
    }

    /// Records the trailing comment of a single-line block list item, to be emitted at the item's new index.
    pub fn move_comment(&mut self, member: &Member, value: Value) {
        let is_single_line =
            !value.is_object() && !value.is_array() && value.as_str().is_none_or(|text| !text.contains('\n'));
        if member.slot.context == Context::Dash && is_single_line && !self.moved_comments.contains_key(&value) {
            let range = member.end..self.text.line_end(member.end);
            if !self.take_comments(range.clone()).is_empty() {
                self.moved_comments.insert(value, &self.text[range]);
            }
        }
    }

    pub fn get_moved_comment(&self, value: &Value) -> &'a str {
        self.moved_comments.get(value).copied().unwrap_or_default()
    }

    /// Writes the comments that the splice of `range` would lose to `output`, which ends where that splice starts.
    pub fn preserve_comments(&mut self, range: Range<usize>, replacement: &str, output: &mut String) {
        let first_line = replacement.lines().next().unwrap_or_default();
        let mut comments = self.take_comments(range.clone());
        if let Some(index) = comments.iter().position(|comment| first_line.ends_with(comment)) {
            comments.remove(index);
        }
        if comments.is_empty() {
            return;
        }
        let (text, line_break) = (self.text, self.text.detect_line_break(range.start));
        let indentation_at = |offset: usize| &text[text.line_start(offset)..text.skip_blanks(text.line_start(offset))];
        if replacement.is_empty() && text.line_end(range.start) == range.start && text.line_end(range.end) == range.end
        {
            // Whole lines are removed, and their comments replace them.
            let indentation = indentation_at(text.next_line_start(range.start));
            output.extend(comments.into_iter().flat_map(|comment| [line_break, indentation, comment]));
        } else {
            let indentation = indentation_at(range.start);
            let lines: String = comments.into_iter().flat_map(|comment| [indentation, comment, line_break]).collect();
            output.insert_str(output.line_start(output.len()), &lines);
        }
    }
}
