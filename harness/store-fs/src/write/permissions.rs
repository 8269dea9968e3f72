//! Finds the file that each write copies from, whose permissions the write must not widen.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use cubfn_model::{ChangeSet, Fleet, UnitWrite, WriteTarget};

use super::resolve_unit_path;
use crate::location::InputLocation;

/// One for each of `Changes::writes`: the original of a copy, or the base's file that is merged into a variant's.
pub(super) fn find_sources(
    location: &InputLocation,
    fleet: &Fleet,
    changes: &ChangeSet,
) -> Result<Vec<Option<PathBuf>>> {
    let promoted: HashSet<_> = changes.promoted.iter().collect();
    let bases: HashSet<_> =
        changes.promoted.iter().filter_map(|&index| fleet.spaces[index].upstream.as_ref()).collect();
    let units = fleet.units.iter().enumerate();
    let base_units: HashMap<_, _> = units
        .filter(|(_, unit)| !unit.current.text.is_empty() && bases.contains(&fleet.space_of(unit).slug))
        .map(|(index, unit)| ((&fleet.space_of(unit).slug, &unit.slug), index))
        .collect();
    let find_source = |write: &UnitWrite| match write.target {
        WriteTarget::New { copy_of, .. } => copy_of,
        WriteTarget::Existing(index) => {
            let unit = &fleet.units[index];
            let base = fleet.space_of(unit).upstream.as_ref().filter(|_| promoted.contains(&unit.space))?;
            base_units.get(&(base, &unit.slug)).copied()
        }
    };
    let to_path = |unit| Ok(location.root.join(resolve_unit_path(location, fleet, unit)?));
    changes.writes.iter().map(|write| find_source(write).map(to_path).transpose()).collect()
}
