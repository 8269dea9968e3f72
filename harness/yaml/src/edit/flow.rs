//! Removes and inserts members of a flow-style map or list, which includes JSON.

use super::writer::{Member, MemberAction, Writer};
use crate::lines::Lines;

impl Writer<'_> {
    /// At least one member must be kept.
    pub fn rearrange_flow(&mut self, steps: &[MemberAction]) {
        let last_existing = steps.iter().rev().find_map(MemberAction::existing_member);
        let has_trailing_comma = last_existing.is_some_and(|last| self.skip_comma(&last).is_some());
        let first_kept = steps.iter().position(MemberAction::is_kept).unwrap_or(0);
        let last_kept = steps.iter().rposition(MemberAction::is_kept).unwrap_or(0);
        for (index, step) in steps.iter().enumerate() {
            match step {
                MemberAction::Keep(member) => {
                    if index == first_kept {
                        for rendered in self.render_new_flow_members(&steps[..index], member) {
                            self.insert(member.slot.start, format!("{rendered},{}", self.infer_separator(member)));
                        }
                    }
                    let following = steps[index + 1..].split(MemberAction::is_kept).next().unwrap_or_default();
                    let rendered = self.render_new_flow_members(following, member);
                    self.insert_after(member, &rendered, index < last_kept || has_trailing_comma);
                }
                MemberAction::Remove(member) => self.remove_flow_member(member, index < last_kept),
                MemberAction::Insert(..) => {}
            }
        }
    }

    fn skip_comma(&self, member: &Member) -> Option<usize> {
        self.text.skip_indicator(member.end, b',')
    }

    /// The whitespace between a comma and a new sibling of `member`: a line break if `member` starts its line.
    fn infer_separator(&self, member: &Member) -> String {
        let indentation = self.text.indentation(member.slot.start);
        indentation.map_or_else(|| self.layout.separator.to_owned(), |indentation| format!("\n{indentation}"))
    }

    fn render_new_flow_members(&self, steps: &[MemberAction], sibling: &Member) -> Vec<String> {
        let indentation = self.text.indentation(sibling.slot.start);
        let render = |step: &MemberAction| match step {
            MemberAction::Insert(key, value) => Some(self.layout.render_flow_member(*key, value, indentation)),
            _ => None,
        };
        steps.iter().filter_map(render).collect()
    }

    /// Inserts `rendered` after the kept `member`. A trailing comma is left if and only if `needs_comma` is set.
    fn insert_after(&mut self, member: &Member, rendered: &[String], needs_comma: bool) {
        let comma = self.skip_comma(member);
        if rendered.is_empty() {
            if let Some(after) = comma.filter(|_| !needs_comma) {
                self.splice(after - 1..after, "");
            }
            return;
        }
        if comma.is_none() {
            self.insert(member.end, ",");
        }
        let (separator, end) = (self.infer_separator(member), comma.unwrap_or(member.end));
        let offset =
            if separator.contains('\n') && self.text.is_at_line_end(end) { self.text.line_end(end) } else { end };
        self.insert(
            offset,
            format!("{separator}{}{}", rendered.join(&format!(",{separator}")), if needs_comma { "," } else { "" }),
        );
    }

    fn remove_flow_member(&mut self, member: &Member, is_before_kept: bool) {
        let text = self.text;
        let (start, end) = (member.slot.start, self.skip_comma(member).unwrap_or(member.end));
        if text.indentation(start).is_some() && text.is_at_line_end(end) {
            self.remove_lines(&Member { end, ..*member });
        } else if is_before_kept {
            self.splice(start..if text.is_at_line_end(end) { end } else { text.skip_blanks(end) }, "");
        } else {
            self.splice(
                if text.indentation(start).is_some() { start } else { text.skip_blanks_backward(start) }..end,
                "",
            );
        }
    }
}
