//! Removes and inserts members of a block-style map or list.

use super::writer::{Member, MemberAction, Writer};
use crate::emit::format_newline;
use crate::lines::Lines;

impl Writer<'_> {
    /// `steps` must contain at least one existing member, and at least one that is kept or inserted.
    pub fn rearrange_block(&mut self, steps: &[MemberAction]) {
        let text = self.text;
        let Some(first) = steps.iter().find_map(MemberAction::existing_member) else { return };
        let column = text.column(first.slot.start);
        let Some(first_kept) = steps.iter().position(MemberAction::is_kept) else {
            return self.overwrite_block(steps, first, column);
        };
        let (leading, rest) = steps.split_at(first_kept);
        self.remove_leading_members(leading);

        let mut end = 0;
        for (index, step) in rest.iter().enumerate() {
            match step {
                MemberAction::Keep(member) => {
                    if index == 0 {
                        let rendered = self.render_new_block_members(leading, member.slot.start, column);
                        rendered
                            .into_iter()
                            .for_each(|rendered| self.insert(member.slot.start, rendered + &format_newline(column)));
                    }
                    end = member.end;
                }
                MemberAction::Remove(member) => {
                    // Members that replace a merge key follow its comment.
                    if self.comments.range(member.slot.start..text.line_end(member.end)).next().is_some() {
                        end = member.end;
                    }
                    self.remove_lines(member);
                }
                MemberAction::Insert(key, value) => {
                    let offset = self.skip_nested_comments(end, column);
                    let layout = self.choose_layout(offset, column);
                    self.insert(
                        offset,
                        format_newline(column)
                            + &layout.render_block_member(*key, value, column)
                            + self.get_moved_comment(value),
                    );
                }
            }
        }
    }

    /// Used when no member is kept: the new members replace `first`.
    fn overwrite_block(&mut self, steps: &[MemberAction], first: Member, column: usize) {
        let end = self.text.line_end(first.end);
        let rendered = self.render_new_block_members(steps, end, column);
        self.splice(first.slot.start..end, rendered.join(&format_newline(column)));
        steps.iter().filter_map(MemberAction::existing_member).skip(1).for_each(|member| self.remove_lines(&member));
    }

    fn render_new_block_members(&self, steps: &[MemberAction], offset: usize, column: usize) -> Vec<String> {
        let layout = self.choose_layout(offset, column);
        let render = |step: &MemberAction| match step {
            MemberAction::Insert(key, value) => {
                Some(layout.render_block_member(*key, value, column) + self.get_moved_comment(value))
            }
            _ => None,
        };
        steps.iter().filter_map(render).collect()
    }

    /// Removes the members before the first kept one. If a removed member shares its line with a dash, the next member
    /// moves up to that line.
    fn remove_leading_members(&mut self, steps: &[MemberAction]) {
        let text = self.text;
        let mut promoted_start = None;
        for Member { slot, end, .. } in steps.iter().filter_map(MemberAction::existing_member) {
            if text.indentation(slot.start).is_some() && promoted_start != Some(slot.start) {
                self.splice(text.line_start(slot.start)..text.next_line_start(end), "");
            } else {
                let next = text.skip_whitespace(text.line_end(end));
                self.splice(slot.start..next, "");
                promoted_start = Some(next);
            }
        }
    }

    /// Removes the lines of `member` with the preceding line break, because the following one may be missing at the end
    /// of the file.
    pub fn remove_lines(&mut self, member: &Member) {
        self.splice(self.text.previous_line_end(member.slot.start)..self.text.line_end(member.end), "");
    }

    /// The end of the line at `offset`, or of the last directly following comment that is indented beyond `column`.
    pub fn skip_nested_comments(&self, offset: usize, column: usize) -> usize {
        let text = self.text;
        let mut end = text.line_end(offset);
        loop {
            let next = text.skip_blanks(text.next_line_start(end));
            if text.byte_at(next) != Some(b'#') || text.column(next) <= column {
                return end;
            }
            end = text.line_end(next);
        }
    }
}
