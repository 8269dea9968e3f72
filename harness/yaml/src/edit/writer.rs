//! Collects splices of the original text, and locates the members of a map or list.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use serde_json::Value;

use crate::emit::Layout;
use crate::error::{Error, Result};
use crate::lines::Lines;
use crate::tree::{Finder, Kind, NodeId, Style, Tree};

pub(super) struct Writer<'a> {
    pub tree: &'a Tree<'a>,
    pub text: &'a str,
    pub layout: Layout<'a>,
    pub finder: Finder,
    /// Maps and lists whose entire value was replaced.
    pub replaced_collections: HashSet<NodeId>,
    /// The new value of each modified anchor; `None` if the anchor was removed.
    pub anchors: HashMap<NodeId, Option<Value>>,
    pub splices: Vec<(Range<usize>, String)>,
    /// The comments that must still be in the result, by offset.
    pub comments: BTreeMap<usize, &'a str>,
    /// While a list is rearranged: the trailing comment of each item that moves, by the item's value.
    pub moved_comments: HashMap<Value, &'a str>,
}

/// The syntactic position of a value.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub context: Context,
    /// The offset of its key or dash.
    pub start: usize,
    /// The offset after its colon or dash.
    pub indicator_end: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Key,
    Dash,
    Flow,
}

impl Slot {
    /// The slot of a document's root node.
    pub const ROOT: Self = Self { context: Context::Flow, start: 0, indicator_end: 0 };
}

/// A map entry or list item in the source text.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub slot: Slot,
    pub value: NodeId,
    pub end: usize,
}

/// What to do with one member of a map or list. Inserted list items have no key.
pub(super) enum MemberAction<'v> {
    Keep(Member),
    Remove(Member),
    Insert(Option<&'v str>, &'v Value),
}

impl MemberAction<'_> {
    pub fn existing_member(&self) -> Option<Member> {
        match self {
            Self::Keep(member) | Self::Remove(member) => Some(*member),
            Self::Insert(..) => None,
        }
    }

    pub fn is_kept(&self) -> bool {
        matches!(self, Self::Keep(_))
    }
}

impl<'a> Writer<'a> {
    pub fn new(tree: &'a Tree<'a>) -> Self {
        Self {
            tree,
            text: &tree.source,
            layout: Layout::default(),
            finder: Finder::default(),
            replaced_collections: HashSet::new(),
            anchors: HashMap::new(),
            splices: Vec::new(),
            comments: tree.find_comments(),
            moved_comments: HashMap::new(),
        }
    }

    pub fn start_resource(&mut self, resource: NodeId) {
        self.finder = Finder::default();
        self.layout = infer_layout(self.tree, self.tree.resolve_alias(resource));
    }

    pub fn splice(&mut self, range: Range<usize>, replacement: impl Into<String>) {
        self.splices.push((range, replacement.into()));
    }

    pub fn insert(&mut self, offset: usize, text: impl Into<String>) {
        self.splice(offset..offset, text);
    }

    /// Returns `output_range` of the text with all splices applied.
    pub fn finish(mut self, output_range: Range<usize>) -> Result<String> {
        self.apply_splices(0, output_range)
    }

    /// Like `finish`, but consumes only the splices from index `first_splice` on. Inserted lines use the line ending of
    /// the line that they are inserted into.
    pub fn apply_splices(&mut self, first_splice: usize, output_range: Range<usize>) -> Result<String> {
        let mut splices = self.splices.split_off(first_splice);
        splices.sort_by_key(|(range, _)| (range.start, range.end));
        let mut result = String::with_capacity(output_range.len());
        let mut copied_end = output_range.start;
        for (range, replacement) in splices {
            let Some(between) = self.text.get(copied_end..range.start).filter(|_| range.start <= range.end) else {
                return Err(Error::at_offset(self.text, range.start, super::IN_PLACE_EDIT_ERROR));
            };
            result += between;
            self.preserve_comments(range.clone(), &replacement, &mut result);
            result += &if replacement.contains('\n') {
                replacement.replace('\n', self.text.detect_line_break(range.start))
            } else {
                replacement
            };
            copied_end = range.end;
        }
        Ok(result + self.text.get(copied_end..output_range.end).unwrap_or_default())
    }

    pub fn locate_entry(&self, map: NodeId, (key, value): (NodeId, NodeId)) -> Member {
        let context = if self.tree[map].style == Style::Flow { Context::Flow } else { Context::Key };
        let key = &self.tree[key];
        let after = self.text.skip_indicator(key.end(), b':').unwrap_or(key.end());
        // A key may be introduced by `? `.
        let before = self.text[..self.text.skip_blanks_backward(key.outer_start())].strip_suffix('?');
        let slot = Slot { context, start: before.map_or(key.outer_start(), str::len), indicator_end: after };
        Member { slot, value, end: self.tree[value].end() }
    }

    pub fn locate_items(&self, list: NodeId) -> Vec<Member> {
        let mut cursor = self.tree[list].start();
        let member = |value: NodeId| {
            let (node, dash) = (&self.tree[value], self.text.find_next_token(cursor));
            cursor = node.end();
            let slot = match self.tree[list].style {
                Style::Flow => {
                    Slot { context: Context::Flow, start: node.outer_start(), indicator_end: node.outer_start() }
                }
                _ => {
                    Slot { context: Context::Dash, start: dash, indicator_end: self.text.ceil_char_boundary(dash + 1) }
                }
            };
            Member { slot, value, end: node.end() }
        };
        self.tree.children(list).map(member).collect()
    }

    /// Removes and inserts members of a map or list, leaving the others unchanged.
    pub fn rearrange(&mut self, collection: NodeId, slot: Slot, steps: &[MemberAction]) {
        if steps.iter().all(MemberAction::is_kept) {
            return;
        }
        let is_flow = self.tree[collection].style == Style::Flow;
        let is_emptied = steps.iter().all(|step| matches!(step, MemberAction::Remove(_)));
        if is_emptied || is_flow && !steps.iter().any(MemberAction::is_kept) {
            let inserted = steps.iter().filter_map(|step| {
                if let MemberAction::Insert(key, value) = step { Some((*key, *value)) } else { None }
            });
            let value = match self.tree[collection].kind {
                Kind::Map => inserted.map(|(key, value)| (key.unwrap_or_default(), value.clone())).collect(),
                _ => inserted.map(|(_, value)| value.clone()).collect(),
            };
            self.replace(collection, slot, &value);
        } else if is_flow {
            self.rearrange_flow(steps);
        } else {
            self.rearrange_block(steps);
        }
    }

    /// Marks the anchors in the subtree of `id` as removed.
    pub fn invalidate_anchors(&mut self, id: NodeId) {
        let tree = self.tree;
        self.anchors.extend(tree.subtree(id).filter(|&inner| tree[inner].has_anchor).map(|inner| (inner, None)));
    }

    /// Whether the subtree of `id` contains an alias whose anchor was modified or removed.
    pub fn has_stale_alias(&self, id: NodeId) -> bool {
        !self.anchors.is_empty()
            && self.tree.subtree(id).any(|inner| self.anchors.contains_key(&self.tree.resolve_alias(inner)))
    }
}

/// Infers the layout from the first nested map and list of `resource`.
pub(super) fn infer_layout<'a>(tree: &'a Tree, resource: NodeId) -> Layout<'a> {
    let (text, default) = (&*tree.source, Layout::default());
    if let Some((key, value)) = find_first_json_entry(tree, resource) {
        let key_indentation = text.indentation(tree[key].start());
        let outer = text.indentation(tree[resource].start()).unwrap_or_default();
        let json_indent = key_indentation
            .and_then(|key_indentation| key_indentation.strip_prefix(outer))
            .unwrap_or(default.json_indent);
        let separator = if tree[value].start() == tree[key].end() + 1 { "" } else { default.separator };
        return Layout { is_json: true, json_indent, separator, ..default };
    }
    let indent = |kind| {
        let maps = tree.subtree(resource).filter(|&id| tree[id].kind == Kind::Map);
        let (key, value) = maps
            .flat_map(|map| tree.pairs(map))
            .find(|&(_, id)| tree[id].kind == kind && tree[id].style == Style::Block)?;
        text.column(tree[value].start()).checked_sub(text.column(tree[key].outer_start()))
    };
    let map_indent = indent(Kind::Map).filter(|&indent| indent > 0).unwrap_or(default.map_indent);
    Layout { map_indent, list_indent: indent(Kind::List).unwrap_or(map_indent), ..default }
}

/// The first entry of `map`, if the map is in JSON syntax.
pub(super) fn find_first_json_entry(tree: &Tree, map: NodeId) -> Option<(NodeId, NodeId)> {
    let is_braced = tree[map].kind == Kind::Map && tree[map].style == Style::Flow;
    tree.pairs(map).next().filter(|&(key, _)| is_braced && tree[key].style == Style::DoubleQuoted)
}
