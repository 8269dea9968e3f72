//! Splits a selection into batches and builds the request for each.

use std::collections::{BTreeMap, HashMap};

use cubfn_model::descriptor::{Descriptor, Reach, Role};
use cubfn_model::{Labels, Resource, ResourceId};
use cubfn_runtime::wit;
use serde_json::json;

use crate::Selection;
use crate::history::BaselineState;
use crate::selection::{Entry, is_malformed};

/// Large enough to amortize instantiation, and small enough to parallelize and to fit in already-mapped memory.
const BATCH_BYTES: usize = 256 << 10;

const CRD: &str = "CustomResourceDefinition";

/// The resources of one call.
#[derive(Clone, Default)]
pub(crate) struct Batch<'f> {
    pub entries: Vec<Entry<'f>>,
    pub byte_count: usize,
}

impl<'f> Batch<'f> {
    /// Every batch has at least one resource under test, unless the function creates Units.
    pub fn split(selection: &Selection<'f>, descriptor: &Descriptor) -> Vec<Self> {
        let tested = selection.match_kinds(&descriptor.kinds);
        let related = selection.match_kinds(&descriptor.related_kinds);
        let reads_other_units = descriptor.reach != Reach::Unit;
        let visible = selection.entries.iter().filter_map(|entry| {
            let under_test = entry.under_test && tested[entry.kind];
            let is_requested = under_test || related[entry.kind] || (reads_other_units && tested[entry.kind]);
            let previous = if descriptor.reads_previous { entry.previous } else { BaselineState::Unknown };
            let is_included = (entry.current.is_some() || descriptor.reads_previous)
                && is_requested
                && !is_malformed(selection.fleet.resource(entry.id));
            is_included.then_some(Entry { under_test, previous, ..*entry })
        });

        let mut batches = match descriptor.reach {
            Reach::Unit => Self::split_by_unit(visible.collect(), selection, descriptor),
            Reach::Space if !descriptor.creates_units => Self::split_by_space(visible, selection),
            Reach::Space | Reach::Fleet => vec![visible.collect()],
        };
        batches.retain(|batch| descriptor.creates_units || batch.entries.iter().any(|entry| entry.under_test));
        batches
    }

    fn split_by_space(entries: impl Iterator<Item = Entry<'f>>, selection: &Selection) -> Vec<Self> {
        let mut batches = BTreeMap::<usize, Self>::new();
        entries.for_each(|entry| batches.entry(selection.fleet.units[entry.id.unit].space).or_default().push(entry));
        batches.into_values().collect()
    }

    /// Batches whole Units that have a resource under test. Each batch starts with the CRDs that the function requests.
    fn split_by_unit(mut entries: Vec<Entry<'f>>, selection: &Selection, descriptor: &Descriptor) -> Vec<Self> {
        let needs_crds = descriptor.related_kinds.iter().any(|pattern| pattern.kind == CRD);
        let is_crd =
            |entry: &mut Entry| needs_crds && !entry.under_test && selection.fleet.resource(entry.id).kind == CRD;
        let crds: Self = entries.extract_if(.., is_crd).collect();
        // Findings can be merged across calls; the output of a view or a mutation cannot.
        let max_bytes = match descriptor.role {
            Role::Guardrail | Role::Analyzer => BATCH_BYTES.max(5 * crds.byte_count),
            Role::Mutation | Role::View => usize::MAX,
        };
        let mut batches = vec![crds.clone()];
        for unit in
            entries.chunk_by(|a, b| a.id.unit == b.id.unit).filter(|unit| unit.iter().any(|entry| entry.under_test))
        {
            let batch = match batches.last_mut() {
                Some(last) if last.byte_count < max_bytes => last,
                _ => batches.push_mut(crds.clone()),
            };
            unit.iter().for_each(|&entry| batch.push(entry));
        }
        batches
    }

    fn push(&mut self, entry: Entry<'f>) {
        let previous = if let BaselineState::Changed(baseline) = entry.previous { baseline.json.len() } else { 0 };
        self.byte_count += entry.current.map_or(0, |current| current.json.len()) + previous;
        self.entries.push(entry);
    }

    /// Returns the id of the resource at `index` in the request, if that resource is under test.
    pub fn find_under_test(&self, index: u32) -> Option<ResourceId> {
        self.entries.get(index as usize).filter(|entry| entry.under_test).map(|entry| entry.id)
    }

    /// Whether a resource under test was created, changed or removed since the baseline.
    pub fn has_changes(&self) -> bool {
        let is_changed = |entry: &Entry| matches!(entry.previous, BaselineState::Absent | BaselineState::Changed(_));
        self.entries.iter().any(|entry| entry.under_test && is_changed(entry))
    }

    pub fn build_request(&self, selection: &Selection, arguments: String, today: String) -> wit::Request {
        let fleet = selection.fleet;
        let (mut spaces, mut units) = (Vec::new(), Vec::new());
        let mut space_indexes = HashMap::new();
        let mut resources = Vec::with_capacity(self.entries.len());
        for entries in self.entries.chunk_by(|a, b| a.id.unit == b.id.unit) {
            let unit = &fleet.units[entries[0].id.unit];
            let space = *space_indexes.entry(unit.space).or_insert_with(|| {
                let space = fleet.space_of(unit);
                let is_base = selection.bases.contains(space.slug.as_str());
                spaces.push(wit::Space { slug: space.slug.clone(), labels: to_label_pairs(&space.labels), is_base });
                spaces.len() as u32 - 1
            });
            resources.extend(entries.iter().map(|entry| to_wit_resource(entry, units.len() as u32)));
            let labels = (!unit.labels.is_empty()).then(|| to_label_pairs(&unit.labels));
            units.push(wit::Unit { space, slug: unit.slug.clone(), labels });
        }
        let complete = fleet.complete && fleet.external_kinds.is_empty();
        let external_kinds = (fleet.complete && !complete).then(|| json!({"completeExcept": fleet.external_kinds}));
        let context = fleet.context.clone().or(external_kinds.map(|kinds| kinds.to_string()));
        wit::Request { arguments, today, spaces, units, resources, complete, context }
    }
}

impl<'f> FromIterator<Entry<'f>> for Batch<'f> {
    fn from_iter<Entries: IntoIterator<Item = Entry<'f>>>(entries: Entries) -> Self {
        let mut batch = Self::default();
        entries.into_iter().for_each(|entry| batch.push(entry));
        batch
    }
}

fn to_wit_resource(entry: &Entry, unit: u32) -> wit::Resource {
    let previous = match entry.previous {
        BaselineState::Unknown => wit::Previous::Unknown,
        BaselineState::Absent => wit::Previous::Absent,
        BaselineState::Unchanged => wit::Previous::Unchanged,
        BaselineState::Changed(baseline) => wit::Previous::Changed(to_wit_document(baseline)),
    };
    wit::Resource { unit, current: entry.current.map(to_wit_document), previous, under_test: entry.under_test }
}

fn to_wit_document(resource: &Resource) -> wit::Document {
    let spellings = (!resource.spellings.is_empty()).then(|| resource.spellings.clone());
    wit::Document { json: resource.json.clone(), spellings }
}

fn to_label_pairs(labels: &Labels) -> Vec<(String, String)> {
    labels.iter().map(|(key, value)| (key.clone(), value.clone())).collect()
}
