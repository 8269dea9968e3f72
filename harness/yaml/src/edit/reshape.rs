//! Converts between a map and a single-item list of that map, preserving the map's text.

use serde_json::Value;

use super::writer::{Context, Slot, Writer};
use crate::error::Result;
use crate::lines::Lines;
use crate::tree::{Kind, NodeId, Style};

impl Writer<'_> {
    /// Whether `map`, which is `outer` or its only item, shares a key with `expected` and can be moved without
    /// re-serializing.
    pub fn can_reshape(&self, outer: NodeId, map: NodeId, slot: Slot, expected: &Value) -> bool {
        let tree = self.tree;
        let is_bare = |id: NodeId| !tree[id].has_anchor && !tree[id].has_tag;
        let is_kept = |(key, _)| {
            tree[key].is_scalar() && tree.resolve_key_name(key).is_ok_and(|name| expected.get(&*name).is_some())
        };
        slot.context == Context::Key
            && tree[map].kind == Kind::Map
            && tree[map].style == tree[outer].style
            && is_bare(outer)
            && is_bare(map)
            && tree.pairs(map).any(is_kept)
    }

    pub fn wrap_in_list(&mut self, map: NodeId, slot: Slot, expected: &Value) -> Result<()> {
        let node = self.tree[map];
        if node.style == Style::Flow {
            self.insert(node.start(), "[");
            self.reconcile(map, slot, expected, true)?;
            self.insert(node.end(), "]");
            return Ok(());
        }
        let first_splice = self.splices.len();
        self.reconcile(map, slot, expected, true)?;
        let dash_column = self.text.column(slot.start) + self.layout.list_indent;
        self.move_block(first_splice, map, map, dash_column + 2, true)
    }

    pub fn unwrap_list(&mut self, list: NodeId, slot: Slot, expected: &Value) -> Result<()> {
        let (node, map) = (self.tree[list], self.tree[list + 1]);
        let (first_splice, item) = (self.splices.len(), self.locate_items(list)[0]);
        self.reconcile(item.value, item.slot, expected, true)?;
        if node.style == Style::Flow {
            self.splice(node.start()..map.start(), "");
            self.splice(map.end()..node.end(), "");
            return Ok(());
        }
        self.splice(item.slot.start..item.slot.indicator_end, " ");
        self.move_block(first_splice, list, item.value, self.text.column(slot.start) + self.layout.map_indent, false)
    }

    /// Applies the splices from index `first_splice` on, and reindents the lines of `outer` so that `map` starts at
    /// `column`.
    fn move_block(
        &mut self,
        first_splice: usize,
        outer: NodeId,
        map: NodeId,
        column: usize,
        mut needs_dash: bool,
    ) -> Result<()> {
        let (text, node) = (self.text, self.tree[outer]);
        let old_column = text.column(self.tree[map].start());
        let range = text.line_start(node.start())..self.skip_nested_comments(node.end(), old_column);
        let lines = self.apply_splices(first_splice, range.clone())?;
        // `lines` already contains these comments.
        self.take_comments(range.clone());
        let shift = |line: &str| {
            let content = line.trim_start_matches(' ');
            let indent_width =
                if line.is_empty() { 0 } else { (line.len() - content.len() + column).saturating_sub(old_column) };
            if needs_dash && !content.is_at_line_end(0) {
                needs_dash = false;
                return format!("{}- {content}", " ".repeat(column - 2));
            }
            " ".repeat(indent_width) + content
        };
        self.splice(range, lines.lines().map(shift).collect::<Vec<_>>().join("\n"));
        Ok(())
    }
}
