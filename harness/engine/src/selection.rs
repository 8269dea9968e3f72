//! A fleet's resources as passed to functions: each is under test or related, and has its baseline state.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use cubfn_model::descriptor::Kind;
use cubfn_model::{Fleet, InputScope, Resource, ResourceId, find_base_spaces, group_of, kind_matches};

use crate::history::{BaselineState, History};
use crate::label_context::{LabelContext, LabelContexts};

#[derive(Clone)]
pub struct Selection<'f> {
    pub fleet: &'f Fleet,
    /// Ordered by Unit, with each Unit's removed resources last.
    pub(crate) entries: Vec<Entry<'f>>,
    /// Every group and kind in the fleet.
    kinds: Vec<(&'f str, &'f str)>,
    /// The slugs of the base Spaces.
    pub(crate) bases: HashSet<&'f str>,
    pub(crate) contexts: Arc<Vec<LabelContext<'f>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Entry<'f> {
    pub id: ResourceId,
    /// None if it was removed.
    pub current: Option<&'f Resource>,
    pub previous: BaselineState<'f>,
    pub under_test: bool,
    /// An index into `Selection::kinds`.
    pub kind: usize,
    /// An index in `Selection::contexts`.
    pub context: usize,
}

impl<'f> Selection<'f> {
    /// Puts every resource under test, except those in related-only Units.
    pub fn all(fleet: &'f Fleet) -> Self {
        let history = History::from_fleet(fleet);
        let mut removed = history.removed.iter().copied().peekable();
        let mut kind_ids = HashMap::new();
        let mut kinds = Vec::new();
        let mut contexts = LabelContexts::new(fleet);
        let mut entries = Vec::with_capacity(fleet.units.len());
        for (index, unit) in fleet.units.iter().enumerate() {
            let present =
                (0..unit.current.resources.len()).map(|position| ResourceId { unit: index, removed: false, position });
            for id in present.chain(std::iter::from_fn(|| removed.next_if(|id| id.unit == index))) {
                let resource = fleet.resource(id);
                let kind = *kind_ids.entry((group_of(resource), resource.kind.as_str())).or_insert_with_key(|&kind| {
                    kinds.push(kind);
                    kinds.len() - 1
                });
                let (current, previous) = if id.removed {
                    (None, BaselineState::Changed(resource))
                } else {
                    (Some(resource), history.find_baseline_state(fleet, id))
                };
                let context = contexts.intern(index, history.find_previous_unit(id));
                entries.push(Entry { id, current, previous, under_test: !unit.related_only, kind, context });
            }
        }
        let bases = find_base_spaces(fleet, fleet.spaces.iter().filter_map(|space| space.upstream.as_deref()));
        Self { fleet, entries, kinds, bases, contexts: Arc::new(contexts.into_vec()) }
    }

    /// Keeps under test only what `keep` accepts. The rest stay as related resources.
    #[must_use]
    pub fn narrow(mut self, mut keep: impl FnMut(ResourceId) -> bool) -> Self {
        for entry in &mut self.entries {
            entry.under_test = entry.under_test && keep(entry.id);
        }
        self
    }

    /// Puts exactly the resources that `predicate` accepts under test, including those in related-only Units.
    pub(crate) fn retarget(&self, predicate: impl Fn(ResourceId) -> bool) -> Self {
        self.filter_map_entries(|entry| Some(Entry { under_test: predicate(entry.id), ..entry }))
    }

    pub fn under_test(&self) -> impl Iterator<Item = ResourceId> {
        self.entries.iter().filter(|entry| entry.under_test).map(|entry| entry.id)
    }

    /// The Units with a resource under test, as indexes into `Fleet::units`.
    pub fn list_units(&self) -> Vec<usize> {
        let mut units: Vec<_> = self.under_test().map(|id| id.unit).collect();
        units.dedup();
        units
    }

    /// The resources under test that are in scope and that a check reads.
    pub fn checked_resources(&self, scope: &InputScope) -> impl Iterator<Item = ResourceId> {
        let mut is_checked = vec![None; self.kinds.len()];
        let entries = self.entries.iter().filter(move |entry| {
            let Some(resource) = entry.current.filter(|_| entry.under_test) else { return false };
            let classify = || scope.contains(resource) && !scope.is_unsupported(resource);
            if is_malformed(resource) { classify() } else { *is_checked[entry.kind].get_or_insert_with(classify) }
        });
        entries.map(|entry| entry.id)
    }

    /// Counts the resources under test that match `kinds`.
    pub(crate) fn count_under_test(&self, kinds: &[Kind]) -> usize {
        let matches = self.match_kinds(kinds);
        self.entries.iter().filter(|entry| entry.under_test && matches[entry.kind]).count()
    }

    pub(crate) fn find_entry(&self, id: ResourceId) -> Option<&Entry<'f>> {
        self.entries.binary_search_by_key(&id, |entry| entry.id).ok().map(|index| &self.entries[index])
    }

    pub(crate) fn context_of(&self, id: ResourceId) -> &LabelContext<'f> {
        &self.contexts[self.find_entry(id).map_or(self.fleet.units[id.unit].space, |entry| entry.context)]
    }

    /// Keeps under test only the entries that `keep` accepts.
    pub(crate) fn filter_entries(&self, keep: impl Fn(&Entry) -> bool) -> Self {
        self.filter_map_entries(|entry| Some(Entry { under_test: entry.under_test && keep(&entry), ..entry }))
    }

    /// The baseline version of each resource, under its current id. A resource with no baseline is not under test.
    pub(crate) fn to_baseline(&self) -> Self {
        self.filter_map_entries(|entry| match entry.previous {
            BaselineState::Absent => None,
            BaselineState::Unknown => Some(Entry { under_test: false, ..entry }),
            BaselineState::Unchanged => Some(entry),
            BaselineState::Changed(previous) => {
                Some(Entry { current: Some(previous), previous: BaselineState::Unchanged, ..entry })
            }
        })
    }

    fn filter_map_entries(&self, transform: impl Fn(Entry<'f>) -> Option<Entry<'f>>) -> Self {
        let entries = self.entries.iter().copied().filter_map(transform).collect();
        Self {
            fleet: self.fleet,
            entries,
            kinds: self.kinds.clone(),
            bases: self.bases.clone(),
            contexts: self.contexts.clone(),
        }
    }

    /// For each entry of `kinds`, whether one of `patterns` matches it.
    pub(crate) fn match_kinds(&self, patterns: &[Kind]) -> Vec<bool> {
        self.kinds.iter().map(|&(group, kind)| kind_matches(patterns, group, kind)).collect()
    }
}

/// Whether it lacks `apiVersion` or `kind`. No function receives such a resource.
pub(crate) fn is_malformed(resource: &Resource) -> bool {
    resource.api_version.is_empty() || resource.kind.is_empty()
}
