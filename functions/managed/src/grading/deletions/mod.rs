//! What a change deletes in AWS, and what remains.

mod referrers;
mod stateful;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use cubfn_sdk::Previous;
pub(super) use stateful::is_stateful;

use super::{ChangeSet, Pair};
use crate::{Managed, has_placeholder};

/// The host sets this label on a Unit that its directory's kustomization does not list, so it may not be deployed.
const UNLISTED_LABEL: &str = "cubfn/unlisted";

/// The deletions of one change. The index of referrers is built on first use.
pub struct Deletions<'a> {
    change_set: &'a ChangeSet,
    deleted: Vec<Managed>,
    deleted_indexes: HashSet<u32>,
    /// The current revision of each removed object that differs only in its namespace, by the removed one's index.
    successors: HashMap<u32, Managed>,
    /// One remaining referrer of each deleted resource, by the deleted one's index.
    referrers: OnceCell<HashMap<u32, Managed>>,
}

impl<'a> Deletions<'a> {
    pub(super) fn new(change_set: &'a ChangeSet, same_objects: &[Pair<Managed>]) -> Self {
        let successors: HashMap<_, _> =
            same_objects.iter().map(|pair| (pair.before.resource.index, pair.after)).collect();
        let is_deleted = |object: &Managed| {
            object.is_deleted_with_object()
                && !successors.contains_key(&object.resource.index)
                && !has_placeholder(object.resource.get("metadata.name").json())
        };
        let deleted: Vec<_> = change_set.list_removed().filter(is_deleted).collect();
        let deleted_indexes = deleted.iter().map(|object| object.resource.index).collect();
        Self { change_set, deleted, deleted_indexes, successors, referrers: OnceCell::new() }
    }

    /// The baseline revisions of the removed objects whose AWS resource is deleted too.
    pub fn deleted(&self) -> &[Managed] {
        &self.deleted
    }

    /// Whether the AWS resource of a baseline revision is deleted.
    pub fn is_deleted(&self, resource: Managed) -> bool {
        self.deleted_indexes.contains(&resource.resource.index)
    }

    pub(super) fn find_referrer(&self, resource: Managed) -> Option<Managed> {
        let referrers = self.referrers.get_or_init(|| {
            let current = self.change_set.input.resources.iter().filter_map(|resource| self.change_set.read(resource));
            let orphaned =
                self.list_undeleted_removals().filter(|object| !self.successors.contains_key(&object.resource.index));
            let remaining: Vec<_> = current.chain(orphaned).filter(|object| !object.is_in_base()).collect();
            referrers::find_referrers(self.change_set, &self.deleted, &remaining)
        });
        referrers.get(&resource.resource.index).copied()
    }

    /// Returns the resources that exist in AWS both before and after the change.
    pub fn list_retained_resources(&self) -> impl Iterator<Item = Pair<Managed>> {
        let current = self.change_set.input.resources.iter().filter_map(|&after| {
            let before = match after.previous() {
                Previous::Present(before) => before,
                // The bot has no baseline for related resources. One under test with no baseline was never released.
                Previous::Unknown if !after.under_test => after,
                Previous::Unknown | Previous::Absent => return None,
            };
            Some(Pair { before: self.change_set.read(before)?, after: self.change_set.read(after)? })
        });
        let removed = self.list_undeleted_removals().map(|before| Pair {
            before,
            after: self.successors.get(&before.resource.index).copied().unwrap_or(before),
        });
        let is_listed = |pair: &Pair<Managed>| pair.after.resource.unit.labels.get(UNLISTED_LABEL).is_none();
        current.filter(is_listed).chain(removed).filter(|pair| !pair.before.is_in_base())
    }

    fn list_undeleted_removals(&self) -> impl Iterator<Item = Managed> {
        let removed = self.change_set.list_removed();
        removed
            .filter(|object| !self.is_deleted(*object) && !has_placeholder(object.resource.get("metadata.name").json()))
    }
}
