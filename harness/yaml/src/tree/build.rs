//! Builds nodes from parser events, and enforces the input limits.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use base64::Engine;
use granit_parser::{Event, Marker, ScalarKind, ScalarStyle, Span, StructureStyle, Tag};

use super::{Document, Kind, Node, NodeId, Style, Tree};
use crate::error::Result;
use crate::lines::Lines;
use crate::{MAX_ALIAS_BYTES, MAX_DEPTH, MAX_NODES};

/// The size charged for each node in addition to its text, so that aliases of empty nodes count too.
const NODE_BYTES: usize = 8;

/// The size of a node with its aliases expanded.
#[derive(Clone, Copy)]
struct ExpandedSize {
    bytes: usize,
    depth: usize,
}

/// A map or list whose end event has not been seen yet.
struct OpenCollection {
    id: NodeId,
    anchor: usize,
    size: ExpandedSize,
}

#[derive(Default)]
pub(super) struct Builder<'a> {
    pub tree: Tree<'a>,
    source: &'a str,
    open_collections: Vec<OpenCollection>,
    /// Completed anchored nodes, by the parser's anchor id.
    anchors: HashMap<usize, (NodeId, ExpandedSize)>,
    alias_bytes: usize,
    node_count: usize,
    /// The end offset of the last consumed token.
    cursor: usize,
    /// The start of the current chunk: its byte offset, and the line and column counts before it.
    origin: (usize, usize, usize),
}

pub(super) fn format_depth_error() -> String {
    format!("maps and lists nest deeper than the limit of {MAX_DEPTH}")
}

impl<'a> Builder<'a> {
    pub fn new(source: &'a str) -> Self {
        let nodes = Vec::with_capacity((source.len() / 8).min(1024));
        Self { tree: Tree { source: source.into(), nodes, ..Tree::default() }, source, ..Self::default() }
    }

    pub fn start_chunk(&mut self, start: usize) {
        let (previous, lines, columns) = self.origin;
        let consumed = &self.source[previous..start];
        let breaks = consumed.count_line_breaks();
        self.origin = (start, lines + breaks, consumed.column(consumed.len()) + if breaks == 0 { columns } else { 0 });
    }

    pub fn add_event(&mut self, event: Event<'a>, span: &Span) -> Result<()> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                self.add_scalar(value, style, anchor_id, tag.as_deref(), span)?;
            }
            Event::MappingStart { style, anchor_id, .. } => self.open_collection(Kind::Map, style, anchor_id, span)?,
            Event::SequenceStart { style, anchor_id, .. } => {
                self.open_collection(Kind::List, style, anchor_id, span)?
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => self.close_collection(span),
            Event::Alias { anchor_id, .. } => self.add_alias(anchor_id, span)?,
            Event::Anchor { .. } => self.add_anchor(span),
            Event::DocumentStart { explicit, .. } => {
                let start = self.offset(&span.start);
                self.tree.documents.push(Document { root: self.tree.nodes.len(), marker: explicit.then_some(start) });
                self.cursor = if explicit { self.offset(&span.end) } else { start };
                self.anchors.clear();
            }
            _ => {}
        }
        Ok(())
    }

    fn offset(&self, marker: &Marker) -> usize {
        self.origin.0 + marker.byte_offset().unwrap_or(0)
    }

    fn range(&self, span: &Span) -> Range<usize> {
        self.offset(&span.start)..self.offset(&span.end)
    }

    fn push_node(&mut self, kind: Kind, style: Style, range: Range<usize>, span: &Span) -> Result<NodeId> {
        let id = self.tree.nodes.len();
        let (_, lines, columns) = self.origin;
        let column = span.start.col() + 1 + if span.start.line() == 1 { columns } else { 0 };
        self.cursor = range.end;
        let mut node = Node::new(id, kind, style, range, (lines + span.start.line(), column));
        if let Some(tag) = span.tag_start {
            (node.has_tag, node.outer_start) = (true, self.offset(&tag) as u32);
        }
        self.tree.nodes.push(node);
        self.node_count += 1;
        if self.node_count <= MAX_NODES {
            return Ok(id);
        }
        let message = format!("more than the limit of {MAX_NODES} keys and values in one Unit");
        Err(self.tree.error_at(id, message))
    }

    fn finish_node(&mut self, id: NodeId, anchor: usize, size: ExpandedSize) {
        if anchor != 0 {
            self.anchors.insert(anchor, (id, size));
        }
        if let Some(parent) = self.open_collections.last_mut() {
            parent.size.bytes += size.bytes;
            parent.size.depth = parent.size.depth.max(size.depth + 1);
        }
    }

    fn parent_kind(&self) -> Option<Kind> {
        self.open_collections.last().map(|parent| self.tree[parent.id].kind)
    }

    /// The offset of the next token that starts with one of `bytes`, skipping indicators, anchors and tags.
    fn seek(&self, bytes: &[u8]) -> usize {
        let mut offset = self.source.find_next_token(self.cursor);
        while self.source.byte_at(offset).is_some_and(|byte| !bytes.contains(&byte)) {
            offset = self.source.find_next_token(self.source.skip_word(offset));
        }
        offset
    }

    fn open_collection(&mut self, kind: Kind, style: StructureStyle, anchor: usize, span: &Span) -> Result<()> {
        let (style, range) = match style {
            StructureStyle::Flow => (Style::Flow, self.range(span)),
            _ => {
                // The parser puts the start of an unindented list after its first dash.
                let under_key = kind == Kind::List && self.parent_kind() == Some(Kind::Map);
                let start = if under_key { self.seek(b"-") } else { self.offset(&span.start) };
                (Style::Block, start..start)
            }
        };
        let id = self.push_node(kind, style, range, span)?;
        self.open_collections.push(OpenCollection { id, anchor, size: ExpandedSize { bytes: NODE_BYTES, depth: 1 } });
        if self.open_collections.len() > MAX_DEPTH { Err(self.tree.error_at(id, format_depth_error())) } else { Ok(()) }
    }

    fn close_collection(&mut self, span: &Span) {
        let Some(OpenCollection { id, anchor, size }) = self.open_collections.pop() else { return };
        let closing_bracket = if self.tree[id].kind == Kind::Map { b'}' } else { b']' };
        let offset = self.offset(&span.start);
        if self.tree[id].style == Style::Flow && self.source.byte_at(offset) == Some(closing_bracket) {
            self.cursor = offset + 1;
        }
        self.tree.close(id, self.cursor);
        self.finish_node(id, anchor, size);
    }

    fn add_anchor(&mut self, span: &Span) {
        let range = self.range(span);
        let Some(node) = self.tree.nodes.last_mut() else { return };
        node.has_anchor = true;
        node.outer_start = node.outer_start.min(range.start as u32);
        if node.style == Style::Omitted {
            self.cursor = self.cursor.max(range.end);
            (node.start, node.end) = (self.cursor as u32, self.cursor as u32);
            node.outer_start = if node.has_tag { node.outer_start } else { range.start as u32 };
        }
    }

    fn add_alias(&mut self, anchor: usize, span: &Span) -> Result<()> {
        let id = self.push_node(Kind::Alias, Style::Plain, self.range(span), span)?;
        let Some(&(target, size)) = self.anchors.get(&anchor) else {
            return Err(self.tree.error_at(id, "recursive alias: it is inside the value of its own anchor"));
        };
        self.tree.nodes[id].content.0 = target as u32;
        self.alias_bytes += size.bytes;
        if self.alias_bytes > MAX_ALIAS_BYTES {
            let message = format!("aliases expand to more than the limit of {} MiB", MAX_ALIAS_BYTES >> 20);
            return Err(self.tree.error_at(id, message));
        }
        if self.open_collections.len() + size.depth > MAX_DEPTH {
            return Err(self.tree.error_at(id, format_depth_error()));
        }
        self.finish_node(id, 0, size);
        Ok(())
    }

    fn add_scalar(
        &mut self,
        text: Cow<str>,
        style: ScalarStyle,
        anchor: usize,
        tag: Option<&Tag>,
        span: &Span,
    ) -> Result<()> {
        let (style, range) = match style.kind() {
            _ if style.is_omitted() => (Style::Omitted, self.find_omitted_range(span)),
            ScalarKind::Plain => (Style::Plain, self.range(span)),
            ScalarKind::SingleQuoted => (Style::SingleQuoted, self.range(span)),
            ScalarKind::DoubleQuoted => (Style::DoubleQuoted, self.range(span)),
            _ => (Style::BlockScalar, self.find_block_scalar_range(span)),
        };
        let tag_name = tag.and_then(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:"));
        let is_untyped = match tag {
            Some(_) => matches!(tag_name.as_deref(), Some("null" | "bool" | "int" | "float" | "merge")),
            None => matches!(style, Style::Plain | Style::Omitted),
        };
        let id = self.push_node(if is_untyped { Kind::Untyped } else { Kind::Text }, style, range, span)?;
        if style == Style::BlockScalar {
            // The parser reports a block scalar at its first content line.
            let (text_start, node) = (self.offset(&span.start), &mut self.tree.nodes[id]);
            node.line -= self.source.get(node.start()..text_start).map_or(0, str::count_line_breaks) as u32;
            node.column = self.source.column(node.start()) as u32 + 1;
        }
        let text = match tag_name.as_deref() {
            Some("binary") => {
                decode_binary(&text).ok_or_else(|| self.tree.error_at(id, "a !!binary value is not base64"))?.into()
            }
            _ if style == Style::Omitted => "".into(),
            _ => text,
        };
        self.tree.nodes[id].content = self.store_text(&text);
        self.finish_node(id, anchor, ExpandedSize { bytes: NODE_BYTES + text.len(), depth: 0 });
        Ok(())
    }

    /// Returns the content range for `text`: in the source if it is borrowed from there, or else in `unescaped`.
    fn store_text(&mut self, text: &str) -> (u32, u32) {
        let mut start = text.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr());
        if start >= self.source.len() {
            start = self.source.len() + self.tree.unescaped.len();
            self.tree.unescaped.push_str(text);
        }
        (start as u32, (start + text.len()) as u32)
    }

    /// An omitted value is located after its tag, or else directly after its colon or dash.
    fn find_omitted_range(&self, span: &Span) -> Range<usize> {
        let indicator = if self.parent_kind() == Some(Kind::List) { b'-' } else { b':' };
        let after_tag = span.tag_span().map(|tag| self.offset(&tag.end));
        let offset = after_tag.or_else(|| self.source.skip_indicator(self.cursor, indicator)).unwrap_or(self.cursor);
        offset..offset
    }

    /// From the `|` or `>` to the end of the last line that is part of the value.
    fn find_block_scalar_range(&self, span: &Span) -> Range<usize> {
        let start = self.seek(b"|>");
        let body = &self.source[start..self.offset(&span.end).max(start)];
        let last = self.source.line_end(start + body.trim_ascii_end().len());
        let keeps_blank_lines = self.source[start..self.source.skip_word(start)].contains('+');
        let blank_lines_end = || self.source.previous_line_end(start + body.len());
        start..if keeps_blank_lines { last.max(blank_lines_end()) } else { last }
    }
}

fn decode_binary(text: &str) -> Option<String> {
    let bytes = base64::engine::general_purpose::STANDARD.decode(text.split_whitespace().collect::<String>()).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
