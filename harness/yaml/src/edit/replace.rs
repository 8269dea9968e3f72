//! Replaces a node with a new value.

use serde_json::Value;

use super::writer::{Context, Slot, Writer};
use crate::emit::{Layout, is_nonempty_collection, render_block_scalar, render_double_quoted, render_single_quoted};
use crate::lines::Lines;
use crate::tree::{Kind, NodeId, Style};

impl<'a> Writer<'a> {
    pub fn replace(&mut self, id: NodeId, slot: Slot, value: &Value) {
        let node = self.tree[id];
        let is_block = matches!(node.style, Style::Block | Style::BlockScalar);
        let rendered = self.render(id, slot, value);
        let in_place = !is_block && (slot.context == Context::Flow || !rendered.contains('\n'));
        // A value replaced in place keeps its anchor. It never keeps its tag, which may be invalid for the new value.
        let keeps_anchor =
            in_place && node.has_anchor && !node.has_tag && node.style != Style::Omitted && !rendered.ends_with(':');
        if keeps_anchor
            && (slot.context == Context::Flow || node.style == Style::Flow || !is_nonempty_collection(value))
        {
            self.tree.children(id).for_each(|child| self.invalidate_anchors(child));
            return self.splice(node.start()..node.end(), rendered.trim_start());
        }
        self.invalidate_anchors(id);
        if in_place && node.outer_start() < node.end() {
            return self.splice(node.outer_start()..node.end(), rendered.trim_start());
        }
        if in_place {
            let colon = if slot.context != Context::Dash && !self.text[..node.end()].ends_with(':') { ":" } else { "" };
            return self.insert(node.end(), format!("{colon} {}", rendered.trim_start()));
        }
        // The comment on the first line stays there; the rest of the new value goes below it.
        let (first_line, rest) = rendered.split_at(rendered.find('\n').unwrap_or(rendered.len()));
        let comment = self.find_first_line_comment(id, slot);
        self.splice(slot.indicator_end..self.text.line_end(node.end()), [first_line, comment, rest].concat());
    }

    /// The comment that follows a node's colon or dash, or its block scalar header, or the node if it is inline.
    fn find_first_line_comment(&self, id: NodeId, slot: Slot) -> &'a str {
        let node = &self.tree[id];
        let offset = match node.style {
            Style::Block if node.has_anchor || node.has_tag => self.text.skip_word(node.outer_start()),
            Style::Block => slot.indicator_end,
            Style::BlockScalar => self.text.skip_word(node.start()),
            _ => node.end(),
        };
        let has_comment = self.text.byte_at(self.text.skip_blanks(offset)) == Some(b'#');
        if has_comment { &self.text[offset..self.text.line_end(offset)] } else { "" }
    }

    /// The text that follows the colon or dash, in the style of the node that it replaces.
    fn render(&self, id: NodeId, slot: Slot, value: &Value) -> String {
        let target = self.tree.resolve_alias(id);
        let node = &self.tree[target];
        let in_flow = slot.context == Context::Flow;
        let styled = match (node.style, value) {
            (Style::DoubleQuoted, Value::String(text)) => Some(render_double_quoted(text)),
            (Style::SingleQuoted, Value::String(text)) => render_single_quoted(text),
            (Style::BlockScalar, Value::String(text)) if self.tree[id].kind != Kind::Alias => {
                self.render_matching_block_scalar(id, text)
            }
            // An expanded alias keeps the source text of its target.
            (Style::Plain, Value::Number(_) | Value::Bool(_)) if self.tree.to_value(target).as_ref() == Ok(value) => {
                Some(self.tree.text(target).to_owned())
            }
            (Style::Flow, _) if !in_flow => Some(self.layout.render_inline(value, false)),
            _ => None,
        };
        if let Some(styled) = styled {
            return format!(" {styled}");
        }
        if in_flow {
            return self.layout.render_flow(value, self.text.indentation(slot.start));
        }
        let column = self.text.column(slot.start);
        let layout = self.choose_layout(self.text.line_end(self.tree[id].end()), column);
        if slot.context == Context::Key {
            layout.render_after_colon(value, column)
        } else {
            layout.render_after_dash(value, column)
        }
    }

    fn render_matching_block_scalar(&self, id: NodeId, text: &str) -> Option<String> {
        let node = &self.tree[id];
        let content = self.text.skip_whitespace(self.text.line_end(node.start()));
        let indicator = char::from(self.text.byte_at(node.start())?);
        let is_indented_by_spaces =
            self.text.indentation(content).is_some_and(|indentation| !indentation.contains('\t'));
        render_block_scalar(text, indicator, self.text.column(content))
            .filter(|_| content < node.end() && is_indented_by_spaces)
    }

    /// The layout for new text that ends at `line_end`. Block scalars are disabled if a comment indented beyond
    /// `column` follows, because it would become part of the scalar.
    pub fn choose_layout(&self, line_end: usize, column: usize) -> Layout<'a> {
        let following = &self.text[line_end..self.text.find_next_token(line_end)];
        let is_shallow = |line: &str| line.len() - line.trim_ascii_start().len() <= column;
        Layout { allows_block_scalars: following.lines().all(is_shallow), ..self.layout }
    }
}
