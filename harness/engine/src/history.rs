//! Matches each resource with its baseline version, including across Units.

use std::collections::HashMap;

use cubfn_model::{Fleet, PreviousRevision, Resource, ResourceId, group_of};

/// A resource's state in the baseline.
#[derive(Clone, Copy)]
pub(crate) enum BaselineState<'f> {
    Unknown,
    Absent,
    Unchanged,
    Changed(&'f Resource),
}

/// Group, kind, namespace and name. The API version is not part of a resource's identity.
type Identity<'f> = (&'f str, &'f str, Option<&'f str>, &'f str);

fn get_identity(resource: &Resource) -> Identity<'_> {
    (group_of(resource), &resource.kind, resource.namespace.as_deref(), &resource.name)
}

/// Whether an applier of the Unit at `from` in the baseline still applies the Unit at `to`.
fn is_still_applied(fleet: &Fleet, from: usize, to: usize) -> bool {
    let previous = fleet.units[from].appliers.as_ref().map_or(&[][..], |appliers| &appliers.previous);
    let current = fleet.units[to].appliers.as_ref().map_or(&[][..], |appliers| &appliers.current);
    from == to || previous.is_empty() || previous.iter().any(|path| current.contains(path))
}

/// Maps current resources to baseline resources, for the Units that differ from the baseline.
pub(crate) struct History {
    previous: HashMap<ResourceId, ResourceId>,
    /// Sorted.
    pub removed: Vec<ResourceId>,
}

impl History {
    pub fn from_fleet(fleet: &Fleet) -> Self {
        let ids = |unit, removed, count| (0..count).map(move |position| ResourceId { unit, removed, position });
        let (mut current, mut removed) = (Vec::new(), Vec::new());
        for (index, unit) in fleet.units.iter().enumerate() {
            if let PreviousRevision::Changed(revision) = &unit.previous {
                removed.extend(ids(index, true, revision.resources.len()));
            }
            if let PreviousRevision::Changed(_) | PreviousRevision::Absent = unit.previous {
                current.extend(ids(index, false, unit.current.resources.len()));
            }
        }

        // Names repeat across Spaces, so match within the Unit first, then the Space, then the fleet.
        let search_scopes: [&dyn Fn(usize) -> usize; 3] = [&|unit| unit, &|unit| fleet.units[unit].space, &|_| 0];
        let mut previous = HashMap::new();
        for search_scope in search_scopes {
            let key = |id: ResourceId| (search_scope(id.unit), get_identity(fleet.resource(id)));
            let mut unpaired: HashMap<_, Vec<ResourceId>> = HashMap::new();
            for &id in removed.iter().rev() {
                unpaired.entry(key(id)).or_default().push(id);
            }
            current.retain(|&id| {
                let matched = unpaired.get_mut(&key(id)).and_then(|candidates| {
                    let index =
                        candidates.iter().rposition(|candidate| is_still_applied(fleet, candidate.unit, id.unit))?;
                    Some(candidates.remove(index))
                });
                previous.extend(matched.map(|previous_id| (id, previous_id)));
                matched.is_none()
            });
            removed = unpaired.into_values().flatten().collect();
            removed.sort_unstable();
        }
        Self { previous, removed }
    }

    /// The index of the Unit that held the resource in the baseline, if the resource moved.
    pub fn find_previous_unit(&self, id: ResourceId) -> Option<usize> {
        self.previous.get(&id).map(|previous| previous.unit).filter(|&unit| unit != id.unit)
    }

    pub fn find_baseline_state<'f>(&self, fleet: &'f Fleet, id: ResourceId) -> BaselineState<'f> {
        match fleet.units[id.unit].previous {
            PreviousRevision::Unknown => BaselineState::Unknown,
            PreviousRevision::Unchanged => BaselineState::Unchanged,
            PreviousRevision::Absent | PreviousRevision::Changed(_) => {
                match (self.previous.get(&id).map(|&previous_id| fleet.resource(previous_id)), fleet.resource(id)) {
                    (None, _) => BaselineState::Absent,
                    (Some(previous), current)
                        if previous.json == current.json && previous.spellings == current.spellings =>
                    {
                        BaselineState::Unchanged
                    }
                    (Some(previous), _) => BaselineState::Changed(previous),
                }
            }
        }
    }
}
