//! The Space labels under which the policy is evaluated for a resource.

use std::collections::HashMap;

use cubfn_model::{Fleet, Labels, Policy};

/// The strictest result among the label sets applies.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct LabelContext<'f> {
    /// The labels of the resource's Space, then those of other Spaces that deploy it or contained it in the baseline.
    pub label_sets: Vec<&'f Labels>,
    /// The number of leading `label_sets` that apply after the change.
    pub current_count: usize,
    has_unknown_labels: bool,
}

impl LabelContext<'_> {
    pub fn label_sets_in<'a>(&'a self, policy: &'a Policy) -> impl Iterator<Item = &'a Labels> {
        let overrides = policy.file.overrides.iter().filter(|_| self.has_unknown_labels);
        self.label_sets.iter().copied().chain(overrides.map(|policy_override| &policy_override.space_labels))
    }
}

/// The first contexts are those of the fleet's Spaces, by index.
pub(crate) struct LabelContexts<'f> {
    fleet: &'f Fleet,
    contexts: Vec<LabelContext<'f>>,
    indexes: HashMap<LabelContext<'f>, usize>,
}

impl<'f> LabelContexts<'f> {
    pub fn new(fleet: &'f Fleet) -> Self {
        let contexts = fleet.spaces.iter().map(|space| LabelContext {
            label_sets: vec![&space.labels],
            current_count: 1,
            has_unknown_labels: space.has_unknown_labels,
        });
        Self { fleet, contexts: contexts.collect(), indexes: HashMap::new() }
    }

    /// Returns the context index for a resource in the Unit at `unit_index`, moved from the Unit at `previous_index`.
    pub fn intern(&mut self, unit_index: usize, previous_index: Option<usize>) -> usize {
        let fleet = self.fleet;
        let unit = &fleet.units[unit_index];
        if unit.origin.is_none() && unit.baseline_space_labels.is_none() && previous_index.is_none() {
            return unit.space;
        }
        let mut context = self.contexts[unit.space].clone();
        context.label_sets.extend(unit.origin.iter().flat_map(|origin| &origin.space_labels));
        context.current_count = context.label_sets.len();
        context.label_sets.extend(unit.baseline_space_labels.as_deref());
        if let Some(previous) = previous_index.map(|index| &fleet.units[index]) {
            context
                .label_sets
                .push(previous.baseline_space_labels.as_deref().unwrap_or(&fleet.space_of(previous).labels));
            context.label_sets.extend(previous.origin.iter().flat_map(|origin| &origin.space_labels));
        }
        *self.indexes.entry(context).or_insert_with_key(|context| {
            self.contexts.push(context.clone());
            self.contexts.len() - 1
        })
    }

    pub fn into_vec(self) -> Vec<LabelContext<'f>> {
        self.contexts
    }
}
