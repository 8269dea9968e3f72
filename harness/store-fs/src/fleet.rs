//! Builds the parts of a `Fleet` that both source files and rendered files contribute.

use std::collections::BTreeMap;
use std::sync::Arc;

use cubfn_model::{Fleet, PreviousRevision, Revision, Unit};

/// The maximum number of reported notes of one kind.
const MAX_NOTES: usize = 5;

pub(crate) fn add_notes(fleet: &mut Fleet, mut notes: Vec<String>) {
    let omitted_count = notes.len().saturating_sub(MAX_NOTES);
    notes.truncate(MAX_NOTES);
    fleet.notes.extend(notes);
    fleet.notes.extend((omitted_count > 0).then(|| format!("and {omitted_count} more similar notes")));
}

/// `Unit::default` would allocate an empty revision each time.
pub(crate) fn create_unit(current: Arc<Revision>, previous: PreviousRevision) -> Unit {
    Unit {
        space: 0,
        slug: String::new(),
        id: None,
        file: None,
        labels: BTreeMap::new(),
        current,
        previous,
        related_only: false,
        baseline_space_labels: None,
        origin: None,
        appliers: None,
        gates: None,
    }
}
