//! A YAML syntax tree that records the source position of each node.

mod build;
mod comments;
mod entries;
mod finder;
mod parse;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

pub(crate) use finder::Finder;

use crate::error::{Error, Result};
use crate::scalar::{self, PlainScalar};

/// The keys of a Secret that identify it and hold no data.
pub(crate) const IDENTITY_KEYS: [&str; 4] = ["apiVersion", "kind", "metadata", "type"];

/// An index into [`Tree::nodes`].
pub(crate) type NodeId = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Map,
    List,
    Alias,
    /// A scalar that is always a string.
    Text,
    /// A scalar whose type is resolved from its text.
    Untyped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Style {
    /// An indentation-based map or list.
    Block,
    /// A map or list in brackets.
    Flow,
    Plain,
    /// An omitted value, as in `key:`.
    Omitted,
    SingleQuoted,
    DoubleQuoted,
    /// A `|` or `>` scalar.
    BlockScalar,
}

/// Offsets are 32 bits wide, which the limit on a Unit's size allows, to keep large trees small.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub style: Style,
    pub has_anchor: bool,
    pub has_tag: bool,
    pub line: u32,
    pub column: u32,
    outer_start: u32,
    start: u32,
    end: u32,
    /// The id of the first node after this one's subtree.
    subtree_end: u32,
    /// A scalar's range in the source; offsets beyond the source refer to [`Tree::unescaped`]. For an alias, the first
    /// element is the id of its target.
    content: (u32, u32),
}

impl Node {
    /// `position` is the line and column.
    fn new(id: NodeId, kind: Kind, style: Style, range: Range<usize>, position: (usize, usize)) -> Self {
        Self {
            kind,
            style,
            has_anchor: false,
            has_tag: false,
            line: position.0 as u32,
            column: position.1 as u32,
            outer_start: range.start as u32,
            start: range.start as u32,
            end: range.end as u32,
            subtree_end: id as u32 + 1,
            content: (0, 0),
        }
    }

    /// The start offset, including the anchor and tag.
    pub fn outer_start(&self) -> usize {
        self.outer_start as usize
    }

    pub fn start(&self) -> usize {
        self.start as usize
    }

    pub fn end(&self) -> usize {
        self.end as usize
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.kind, Kind::Text | Kind::Untyped)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Document {
    pub root: NodeId,
    /// The offset of its `---`.
    pub marker: Option<usize>,
}

/// Nodes are kept in source order, each map or list before its children.
#[derive(Default)]
pub(crate) struct Tree<'a> {
    pub source: Cow<'a, str>,
    pub documents: Vec<Document>,
    nodes: Vec<Node>,
    /// The text of scalars that differ from their source.
    unescaped: String,
}

impl std::ops::Index<NodeId> for Tree<'_> {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }
}

impl Tree<'_> {
    pub fn into_owned(self) -> Tree<'static> {
        let Self { source, documents, nodes, unescaped } = self;
        Tree { source: source.into_owned().into(), documents, nodes, unescaped }
    }

    /// Sets the `end` offset of node `id`, and ends its subtree after the last node added.
    fn close(&mut self, id: NodeId, end: usize) {
        (self.nodes[id].end, self.nodes[id].subtree_end) = (end as u32, self.nodes.len() as u32);
    }

    /// The ids of a node and its descendants.
    pub fn subtree(&self, id: NodeId) -> Range<NodeId> {
        id..self[id].subtree_end as NodeId
    }

    /// A list's items, or a map's keys and values in turn.
    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let filter_descendant = move |child: NodeId| self.subtree(id).contains(&child).then_some(child);
        std::iter::successors(filter_descendant(id + 1), move |&child| filter_descendant(self.subtree(child).end))
    }

    /// A map's keys and values as written, merge keys included.
    pub fn pairs(&self, map: NodeId) -> impl Iterator<Item = (NodeId, NodeId)> {
        let mut children = self.children(map);
        std::iter::from_fn(move || children.next().zip(children.next()))
    }

    /// The target of an alias, or `id` itself for any other node.
    pub fn resolve_alias(&self, id: NodeId) -> NodeId {
        if self[id].kind == Kind::Alias { self[id].content.0 as NodeId } else { id }
    }

    /// A scalar's text, without quotes or escapes.
    pub fn text(&self, scalar: NodeId) -> &str {
        let (start, end) = (self[scalar].content.0 as usize, self[scalar].content.1 as usize);
        match start.checked_sub(self.source.len()) {
            Some(start) => &self.unescaped[start..end - self.source.len()],
            None => &self.source[start..end],
        }
    }

    /// The null, boolean or numeric value of `scalar`; `None` if it is a string.
    pub fn parse_literal(&self, scalar: NodeId) -> Result<Option<Value>> {
        if self[scalar].kind != Kind::Untyped {
            return Ok(None);
        }
        match scalar::resolve(self.text(scalar)) {
            PlainScalar::Text => Ok(None),
            PlainScalar::Literal(value) => Ok(Some(value)),
            PlainScalar::NotFinite => {
                Err(self
                    .error_at(scalar, "Kubernetes does not accept infinity or NaN; quote the value if it is a string"))
            }
        }
    }

    pub fn to_value(&self, id: NodeId) -> Result<Value> {
        let id = self.resolve_alias(id);
        match self[id].kind {
            Kind::List => self.children(id).map(|item| self.to_value(item)).collect(),
            Kind::Map => {
                let entries = self.resolve_entries(id)?.into_iter();
                entries.map(|entry| Ok((entry.name.into_owned(), self.to_value(entry.value)?))).collect()
            }
            _ => Ok(self.parse_literal(id)?.unwrap_or_else(|| self.text(id).into())),
        }
    }

    pub fn error_at(&self, id: NodeId, message: impl Into<String>) -> Error {
        Error { line: self[id].line as usize, column: self[id].column as usize, message: message.into() }
    }
}
