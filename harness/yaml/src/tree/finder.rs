//! Resolves paths in a tree, indexing each map and list on first access.

use std::collections::HashMap;

use super::{Kind, NodeId, Tree};

#[derive(Default)]
pub(crate) struct Finder {
    maps: HashMap<NodeId, HashMap<String, (NodeId, NodeId)>>,
    lists: HashMap<NodeId, Vec<NodeId>>,
}

impl Finder {
    /// The key and the value one step below `parent`. A list item is its own key.
    pub fn find_child(&mut self, tree: &Tree, parent: NodeId, step: &str) -> Option<(NodeId, NodeId)> {
        let parent = tree.resolve_alias(parent);
        match tree[parent].kind {
            Kind::List => self.items_mut(tree, parent).get(step.parse::<usize>().ok()?).map(|&item| (item, item)),
            Kind::Map => {
                let index = self.maps.entry(parent).or_insert_with(|| {
                    let entries = tree.resolve_entries(parent).into_iter().flatten();
                    entries.map(|entry| (entry.name.into_owned(), (entry.key, entry.value))).collect()
                });
                index.get(step).copied()
            }
            _ => None,
        }
    }

    /// The items that list indexes refer to. Removing one shifts the indexes of those after it.
    pub fn items_mut(&mut self, tree: &Tree, list: NodeId) -> &mut Vec<NodeId> {
        self.lists.entry(list).or_insert_with(|| tree.children(list).collect())
    }
}
