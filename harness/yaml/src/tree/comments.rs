//! Finds the comments between the tokens of a tree.

use std::collections::BTreeMap;

use super::{Kind, Style, Tree};
use crate::lines::Lines;

impl Tree<'_> {
    /// Every comment, by offset.
    pub fn find_comments(&self) -> BTreeMap<usize, &str> {
        let text = &*self.source;
        let mut comments = BTreeMap::new();
        let nodes = self.documents.iter().flat_map(|document| self.subtree(document.root)).map(|id| &self[id]);
        let tokens = nodes.filter(|node| !matches!(node.kind, Kind::Map | Kind::List) && node.style != Style::Omitted);
        // The header line of a block scalar may end in a comment.
        let tokens = tokens.map(|node| match node.style {
            Style::BlockScalar => text.line_end(node.start())..node.end(),
            _ => node.start()..node.end(),
        });
        let mut offset = 0;
        for token in tokens.chain(std::iter::once(text.len()..text.len())) {
            while let Some(index) = text.get(offset..token.start).and_then(|gap| gap.find('#')) {
                let start = offset + index;
                offset = start + 1;
                if start == 0 || text[..start].ends_with(char::is_whitespace) {
                    offset = text.line_end(start);
                    comments.insert(start, &text[start..offset]);
                }
            }
            offset = offset.max(token.end);
        }
        comments
    }
}
