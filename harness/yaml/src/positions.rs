//! Maps paths to source locations.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::error::Result;
use crate::path::path_steps;
use crate::tree::{Finder, Kind, NodeId, Style, Tree};

/// The source location of every field of every resource in a text.
pub struct Positions {
    tree: Tree<'static>,
    resources: Vec<NodeId>,
    finder: Mutex<Finder>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// 1-based.
    pub line: usize,
    /// 1-based, in characters.
    pub column: usize,
    /// The byte range of the key, extended through the value if that is a scalar.
    pub span: Range<usize>,
}

impl Positions {
    pub fn new(text: &str) -> Result<Self> {
        let tree = Tree::parse(text)?.into_owned();
        Ok(Self { resources: tree.find_resources()?, tree, finder: Mutex::default() })
    }

    /// The location of the field at `path`, or of its nearest ancestor if it is absent. `resource` is an index into the
    /// result of [`crate::read`].
    pub fn locate(&self, resource: usize, path: &str) -> Location {
        let Some(&root) = self.resources.get(resource) else { return Location { line: 1, column: 1, span: 0..0 } };
        let tree = &self.tree;
        let mut finder = self.finder.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut key, mut value) = (root, root);
        for step in path_steps(path) {
            let Some(child) = finder.find_child(tree, value, &step) else { break };
            (key, value) = child;
        }
        // A resource or list item has no key, so its first entry or item is used.
        while key == value && tree.subtree(value).len() > 1 {
            key += 1;
            value = if tree[value].kind == Kind::Map { tree.subtree(key).end } else { key };
        }
        let is_inline_scalar = tree.subtree(value).len() == 1 && tree[value].style != Style::BlockScalar;
        let end = if is_inline_scalar { tree[value].end() } else { tree[key].end() };
        Location { line: tree[key].line as usize, column: tree[key].column as usize, span: tree[key].start()..end }
    }
}
