//! Edits the text of a node so that it parses to an expected value, changing only what differs.
//!
//! Nodes are visited in source order, so an anchor's new value is known before its aliases are reached. An alias that
//! would no longer resolve to the expected value is expanded, and a merged key gets an override.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::writer::{Member, MemberAction, Slot, Writer};
use crate::diff::{Replacement, diff_slices};
use crate::error::Result;
use crate::json::Json;
use crate::lines::Lines;
use crate::tree::{Kind, NodeId, Style};

impl Writer<'_> {
    /// `match_by_value` means that an ancestor was replaced as a whole, so list items cannot be matched by index.
    pub fn reconcile(&mut self, id: NodeId, slot: Slot, expected: &Value, match_by_value: bool) -> Result<()> {
        let node = self.tree[id];
        let match_by_value = match_by_value || self.replaced_collections.contains(&id);
        if node.has_anchor && self.tree.to_value(id)? != *expected {
            self.anchors.insert(id, Some(expected.clone()));
        }
        // In `[key: value]` the map has no braces, so it cannot take more entries.
        let is_bare_pair = node.style == Style::Flow && self.text.byte_at(node.end() - 1) != Some(b'}');
        match (node.kind, expected) {
            (Kind::Map, Value::Object(map)) if !is_bare_pair => self.reconcile_map(id, slot, map, match_by_value)?,
            (Kind::List, Value::Array(items)) => self.reconcile_list(id, slot, items, match_by_value)?,
            (Kind::Map, Value::Array(items)) if items.len() == 1 && self.can_reshape(id, id, slot, &items[0]) => {
                self.wrap_in_list(id, slot, &items[0])?;
            }
            (Kind::List, _) if self.tree.children(id).count() == 1 && self.can_reshape(id, id + 1, slot, expected) => {
                self.unwrap_list(id, slot, expected)?;
            }
            _ if self.resolve_unedited_value(id)?.as_ref() == Some(expected) => {}
            _ => self.replace(id, slot, expected),
        }
        Ok(())
    }

    /// The value that node `id` parses to if its text is unchanged; `None` if it depends on a removed anchor.
    fn resolve_unedited_value(&self, id: NodeId) -> Result<Option<Value>> {
        match self.anchors.get(&self.tree.resolve_alias(id)) {
            Some(value) if self.tree[id].kind == Kind::Alias => Ok(value.clone()),
            _ if self.tree.subtree(id).len() > 1 && self.has_stale_alias(id) => Ok(None),
            _ => self.tree.to_value(id).map(Some),
        }
    }

    fn reconcile_map(
        &mut self,
        map: NodeId,
        slot: Slot,
        expected: &Map<String, Value>,
        match_by_value: bool,
    ) -> Result<()> {
        let tree = self.tree;
        let (mut steps, mut own_keys, mut merged) = (Vec::new(), HashSet::new(), Map::new());
        for (key, value) in tree.pairs(map) {
            let member = self.locate_entry(map, (key, value));
            let is_kept = if tree.is_merge_key(key) {
                let entries = self.resolve_merged_entries(value)?.filter(|entries| {
                    let conflicts = |name: &str, value: &Value| {
                        (own_keys.contains(name) || merged.contains_key(name)) && expected[name] != *value
                    };
                    entries.iter().all(|(name, value)| expected.contains_key(name) && !conflicts(name, value))
                });
                entries.map(|entries| merged.extend(entries)).is_some()
            } else {
                let name = tree.resolve_key_name(key)?;
                if !expected.contains_key(&*name) {
                    self.discard_comments(&member);
                }
                let field =
                    expected.get(&*name).filter(|_| tree[key].kind != Kind::Alias || !self.has_stale_alias(key));
                if let Some(field) = field {
                    self.reconcile(value, member.slot, field, match_by_value)?;
                    own_keys.insert(name);
                }
                field.is_some()
            };
            if !is_kept {
                self.invalidate_anchors(key);
            }
            steps.push(if is_kept { MemberAction::Keep(member) } else { self.remove_member(member) });
        }
        let missing =
            expected.iter().filter(|&(name, value)| !own_keys.contains(&**name) && merged.get(name) != Some(value));
        steps.extend(missing.map(|(name, value)| MemberAction::Insert(Some(name), value)));
        self.rearrange(map, slot, &steps);
        Ok(())
    }

    /// The entries that a merge key will contribute; `None` if the merge key cannot be kept.
    fn resolve_merged_entries(&self, value: NodeId) -> Result<Option<Map<String, Value>>> {
        let mut entries = Map::new();
        for source in self.tree.list_merge_sources(value) {
            let Some(Value::Object(source)) = self.resolve_unedited_value(source)? else { return Ok(None) };
            for (name, value) in source {
                entries.entry(name).or_insert(value);
            }
        }
        Ok(Some(entries))
    }

    fn reconcile_list(&mut self, list: NodeId, slot: Slot, expected: &[Value], match_by_value: bool) -> Result<()> {
        let members = self.locate_items(list);
        let new_indexes = if match_by_value {
            self.match_items_by_value(&members, expected)?
        } else {
            self.match_items_by_position(list, &members)
        };
        let (mut steps, mut moved, mut next_index) = (Vec::new(), Vec::new(), 0);
        let inserted = if match_by_value { find_inserted(&new_indexes, expected) } else { HashSet::new() };
        for (member, new_index) in members.into_iter().zip(new_indexes) {
            let Some(index) = new_index.filter(|&index| index < expected.len()) else {
                let value = (!inserted.is_empty()).then(|| self.tree.to_value(member.value)).transpose()?;
                match value.filter(|value| inserted.contains(value)) {
                    Some(value) => moved.push((member, value)),
                    None => self.discard_comments(&member),
                }
                steps.push(self.remove_member(member));
                continue;
            };
            steps.extend(expected[next_index..index].iter().map(|item| MemberAction::Insert(None, item)));
            self.reconcile(member.value, member.slot, &expected[index], match_by_value)?;
            steps.push(MemberAction::Keep(member));
            next_index = index + 1;
        }
        steps.extend(expected[next_index..].iter().map(|item| MemberAction::Insert(None, item)));
        moved.into_iter().for_each(|(member, value)| self.move_comment(&member, value));
        self.rearrange(list, slot, &steps);
        self.moved_comments.clear();
        Ok(())
    }

    /// The new index of each existing item; `None` for an item that was unset.
    fn match_items_by_position(&mut self, list: NodeId, members: &[Member]) -> Vec<Option<usize>> {
        let remaining = self.finder.items_mut(self.tree, list);
        members.iter().map(|member| remaining.binary_search(&member.value).ok()).collect()
    }

    /// The new index of each existing item, from the longest common subsequence with `expected`.
    fn match_items_by_value(&self, members: &[Member], expected: &[Value]) -> Result<Vec<Option<usize>>> {
        let old = members
            .iter()
            .map(|member| Ok(Json::from_node(self.tree, member.value)?.text))
            .collect::<Result<Vec<_>>>()?;
        let new: Vec<_> = expected.iter().map(Value::to_string).collect();
        let mut new_indexes = vec![None; old.len()];
        let [old, new] = [&old, &new].map(|items| items.iter().map(String::as_str).collect::<Vec<_>>());
        let end = Replacement { old: old.len()..old.len(), new: new.len()..new.len() };
        let mut position = (0, 0);
        // The unchanged items before a replacement are paired, and then as many of the replaced items as possible.
        for replacement in diff_slices(&old, &new).into_iter().chain([end]) {
            for (old, new) in (position.0..replacement.old.end).zip(position.1..replacement.new.end) {
                new_indexes[old] = Some(new);
            }
            position = (replacement.old.end, replacement.new.end);
        }
        Ok(new_indexes)
    }

    fn remove_member<'v>(&mut self, member: Member) -> MemberAction<'v> {
        self.invalidate_anchors(member.value);
        MemberAction::Remove(member)
    }
}

/// The items of `expected` that match no existing item.
fn find_inserted<'v>(new_indexes: &[Option<usize>], expected: &'v [Value]) -> HashSet<&'v Value> {
    let matched: HashSet<_> = new_indexes.iter().flatten().collect();
    expected.iter().enumerate().filter(|(index, _)| !matched.contains(index)).map(|(_, item)| item).collect()
}
