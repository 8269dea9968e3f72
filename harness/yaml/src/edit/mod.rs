//! Edits resources in place.
//!
//! Each resource's edits are first applied to its parsed value. The [`Writer`] then splices the text wherever it
//! differs from that value. The result is reparsed and verified before it is returned.

mod block;
mod change;
mod comments;
mod documents;
mod extract;
mod flow;
mod reconcile;
mod replace;
mod reshape;
mod writer;

use std::collections::{HashMap, HashSet};

use serde_json::Value;

pub use extract::extract;
use writer::{Member, MemberAction, Slot, Writer};

use crate::error::{Error, Result};
use crate::json::Json;
use crate::read::{Resource, Role, read, read_value};
use crate::tree::{Kind, NodeId, Tree};

const IN_PLACE_EDIT_ERROR: &str = "cannot make this edit in place; edit the file manually";

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Creates missing parents: a list where the next step is `0`, else a map.
    Set(Value),
    /// Removes a key or a list item.
    Unset,
    /// Appends an item to a list, creating the list if it is absent.
    Append(Value),
    /// Converts a scalar to a string that contains its source text.
    Quote,
}

/// `resource` is an index into the result of [`read`] for the original text; earlier removals do not shift it.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Field {
        resource: usize,
        path: String,
        change: Change,
    },
    Remove {
        resource: usize,
    },
    /// Adds documents at the end.
    Add {
        yaml: String,
    },
}

/// Applies edits in order, changing only the bytes that must change.
///
/// Fails unless the result parses to the original with exactly these edits applied.
pub fn edit(text: &str, edits: &[Edit]) -> Result<String> {
    edit_and_read(text, edits).map(|(text, _)| text)
}

/// Like [`edit`], but also returns the resources parsed from the result.
pub fn edit_and_read(text: &str, edits: &[Edit]) -> Result<(String, Vec<Resource>)> {
    let tree = Tree::parse(text)?;
    let mut editor = Editor::new(&tree, edits)?;
    let mut removed_documents = Vec::new();
    for (index, document) in tree.documents.iter().enumerate() {
        if !editor.visit(document.root, Slot::ROOT)? {
            removed_documents.push(index);
        }
    }
    let Editor { mut writer, mut expected, added, .. } = editor;
    writer.remove_documents(&removed_documents);
    let mut result = writer.finish(0..text.len())?;
    for yaml in added {
        expected.extend(read(yaml)?.into_iter().map(|resource| resource.json));
        documents::append(&mut result, yaml, &tree)?;
    }
    verify_resources(&result, &expected).map(|resources| (result, resources))
}

/// Like [`edit`], for a text that is a single map and need not be a resource.
pub fn edit_value(text: &str, changes: &[(&str, Change)]) -> Result<String> {
    let tree = Tree::parse(text)?;
    let root = tree.get_single_root()?.filter(|&root| tree[root].kind == Kind::Map);
    let root = root.ok_or_else(|| Error::without_position("expected a map"))?;
    let mut writer = Writer::new(&tree);
    let expected = writer.edit(root, Slot::ROOT, changes.iter().map(|(path, change)| (*path, change)))?;
    let result = writer.finish(0..text.len())?;
    if read_value(&result) == Ok(expected) { Ok(result) } else { Err(tree.error_at(root, IN_PLACE_EDIT_ERROR)) }
}

struct Editor<'a> {
    tree: &'a Tree<'a>,
    writer: Writer<'a>,
    changes: HashMap<usize, Vec<(&'a str, &'a Change)>>,
    removed: HashSet<usize>,
    added: Vec<&'a str>,
    visited_count: usize,
    /// The JSON of each resource that the result must contain.
    expected: Vec<String>,
}

impl<'a> Editor<'a> {
    fn new(tree: &'a Tree<'a>, edits: &'a [Edit]) -> Result<Self> {
        let count = tree.find_resources()?.len();
        let (mut changes, mut removed, mut added) = (HashMap::<_, Vec<_>>::new(), HashSet::new(), Vec::new());
        for edit in edits {
            match edit {
                Edit::Field { resource, .. } | Edit::Remove { resource } if *resource >= count => {
                    return Err(missing_resource_error(*resource));
                }
                Edit::Field { resource, path, change } => changes.entry(*resource).or_default().push((&**path, change)),
                Edit::Remove { resource } => _ = removed.insert(*resource),
                Edit::Add { yaml } => added.push(yaml.as_str()),
            }
        }
        Ok(Self { tree, writer: Writer::new(tree), changes, removed, added, visited_count: 0, expected: Vec::new() })
    }

    /// Edits the resources at or under node `id`. Returns whether the node is kept.
    fn visit(&mut self, id: NodeId, slot: Slot) -> Result<bool> {
        match self.tree.classify_node(id) {
            Role::Resource => self.visit_resource(id, slot),
            Role::List(items) => self.visit_list(id, items).map(|()| true),
            Role::Other => Ok(true),
        }
    }

    fn visit_resource(&mut self, id: NodeId, slot: Slot) -> Result<bool> {
        let index = self.visited_count;
        self.visited_count += 1;
        if self.removed.contains(&index) {
            self.writer.invalidate_anchors(id);
            return Ok(false);
        }
        let changes = self.changes.remove(&index).unwrap_or_default();
        if changes.is_empty() && !self.writer.has_stale_alias(id) {
            self.expected.push(Json::from_node(self.tree, id)?.text);
            return Ok(true);
        }
        self.expected.push(self.writer.edit(id, slot, changes)?.to_string());
        Ok(true)
    }

    fn visit_list(&mut self, list: NodeId, items: NodeId) -> Result<()> {
        let tree = self.tree;
        let Some(key) = tree.pairs(list).find(|&(_, value)| value == items && tree[items].kind == Kind::List) else {
            return self.skip_aliased_list(list);
        };
        let mut steps = Vec::new();
        for member in self.writer.locate_items(items) {
            let is_kept = self.visit(member.value, member.slot)?;
            if !is_kept {
                self.writer.discard_comments(&member);
            }
            steps.push(if is_kept { MemberAction::Keep(member) } else { MemberAction::Remove(member) });
        }
        if !steps.iter().any(MemberAction::is_kept) {
            self.writer.take_comments(tree[items].start()..tree[items].end());
        }
        self.writer.start_resource(list);
        let new = self.take_added_items(list)?;
        steps.extend(new.iter().map(|value| MemberAction::Insert(None, value)));
        let Member { slot, .. } = self.writer.locate_entry(list, key);
        self.writer.rearrange(items, slot, &steps);
        Ok(())
    }

    /// New resources join the `List` that ends a JSON file, since a second object would not be JSON.
    fn take_added_items(&mut self, list: NodeId) -> Result<Vec<Value>> {
        let ends_file = self.tree.documents.last().is_some_and(|last| last.root == list);
        if !ends_file || !documents::is_json(self.tree) {
            return Ok(Vec::new());
        }
        let values = self.added.drain(..).map(documents::parse_resource_values).collect::<Result<Vec<_>>>()?.concat();
        self.expected.extend(values.iter().map(Value::to_string));
        Ok(values)
    }

    fn skip_aliased_list(&mut self, list: NodeId) -> Result<()> {
        let mut resources = Vec::new();
        self.tree.collect_resources(list, &mut resources)?;
        for id in resources {
            if self.changes.contains_key(&self.visited_count) || self.removed.contains(&self.visited_count) {
                return Err(self.tree.error_at(list, "cannot edit a List whose `items` is an alias"));
            }
            self.visited_count += 1;
            self.expected.push(Json::from_node(self.tree, id)?.text);
        }
        Ok(())
    }
}

fn missing_resource_error(index: usize) -> Error {
    Error::without_position(format!("resource index {index} is out of range"))
}

/// Fails unless `text` contains exactly the `expected` resources.
fn verify_resources(text: &str, expected: &[String]) -> Result<Vec<Resource>> {
    let actual =
        read(text).map_err(|error| Error { message: format!("{IN_PLACE_EDIT_ERROR} ({})", error.message), ..error })?;
    if actual.len() != expected.len() {
        return Err(Error::without_position("the edit would leave a resource without its apiVersion or kind"));
    }
    let parse = |json: &str| serde_json::from_str::<Value>(json).ok();
    // Key order can differ where a merge key was expanded.
    let is_equal =
        |left: &str, right: &str| left == right || parse(left).is_some_and(|left| Some(left) == parse(right));
    match actual.iter().zip(expected).find(|(actual, expected)| !is_equal(&actual.json, expected)) {
        Some((resource, _)) => Err(Error {
            line: resource.line,
            column: 1,
            message: format!("{IN_PLACE_EDIT_ERROR} (other values would change)"),
        }),
        None => Ok(actual),
    }
}
