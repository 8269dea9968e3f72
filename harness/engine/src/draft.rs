//! In-memory changes to a fleet.

mod sops;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use cubfn_model::{ChangeSet, Fleet, PreviousRevision, Revision, RunError, Space, Unit, UnitWrite, WriteTarget};
use cubfn_yaml as yaml;
use rayon::prelude::*;

use crate::{Destination, Edit};

/// Pending changes. They are not graded or checked until passed to [`crate::Engine::review`].
#[derive(Clone)]
pub struct Draft<'f> {
    pub fleet: &'f Fleet,
    /// Keyed by index in `Fleet::units`.
    rewritten: BTreeMap<usize, Arc<Revision>>,
    created: Vec<UnitWrite>,
    spaces: Vec<Space>,
    promoted: Vec<usize>,
}

/// A new Unit whose documents are still being collected.
struct NewUnit {
    target: WriteTarget,
    documents: Vec<String>,
}

impl<'f> Draft<'f> {
    pub fn new(fleet: &'f Fleet) -> Self {
        Self { fleet, rewritten: BTreeMap::new(), created: Vec::new(), spaces: Vec::new(), promoted: Vec::new() }
    }

    /// Applies a mutation's edits to the original bytes.
    pub fn from_edits(fleet: &'f Fleet, edits: Vec<Edit>) -> Result<Self> {
        let mut draft = Self::new(fleet);
        let mut by_unit = BTreeMap::<usize, Vec<yaml::Edit>>::new();
        let mut new_units = BTreeMap::<(String, String), NewUnit>::new();
        for edit in edits {
            let (yaml, destination, copy_of) = match edit {
                Edit::Update(id, edit) => {
                    by_unit.entry(id.unit).or_default().push(edit.into_yaml_edit(id.position));
                    continue;
                }
                Edit::Remove(id) => {
                    by_unit.entry(id.unit).or_default().push(yaml::Edit::Remove { resource: id.position });
                    continue;
                }
                Edit::AddSpace(space) => {
                    draft.add_space(space);
                    continue;
                }
                Edit::Add(resource, destination) => (yaml::to_yaml(&resource), destination, None),
                Edit::Copy(id, edits, destination) => {
                    let unit = &fleet.units[id.unit];
                    let edits: Vec<_> = edits.into_iter().map(|edit| edit.into_yaml_edit(0)).collect();
                    let copy =
                        yaml::extract(&unit.current.text, id.position).and_then(|copy| yaml::edit(&copy, &edits));
                    (
                        copy.map_err(|error| {
                            anyhow!("cannot copy from {}: {}", fleet.display_path(unit), error.message)
                        })?,
                        destination,
                        Some(id.unit),
                    )
                }
            };
            let (name, next_to) = match destination {
                Destination::Unit(unit) => {
                    by_unit.entry(unit).or_default().push(yaml::Edit::Add { yaml });
                    continue;
                }
                Destination::NextTo { sibling, slug } => {
                    ((fleet.space_of(&fleet.units[sibling]).slug.clone(), slug), Some(sibling))
                }
                Destination::New { space, slug } => ((space, slug), None),
            };
            let empty = NewUnit { target: WriteTarget::New { next_to, copy_of }, documents: Vec::new() };
            new_units.entry(name).or_insert(empty).documents.push(yaml);
        }

        let rewrite = |(index, edits): (usize, Vec<yaml::Edit>)| {
            let unit = &fleet.units[index];
            let revision = Revision::from_edits(&unit.current.text, &edits);
            revision
                .map(|revision| (index, revision))
                .map_err(|error| RunError::from_yaml_error(fleet.display_path(unit), error))
        };
        for (unit, revision) in by_unit.into_par_iter().map(rewrite).collect::<Result<Vec<_>, _>>()? {
            draft.rewrite(unit, revision);
        }
        for ((space, unit), NewUnit { target, mut documents }) in new_units {
            let rest: Vec<_> = documents.drain(1..).map(|yaml| yaml::Edit::Add { yaml }).collect();
            let revision = Revision::from_edits(&documents[0], &rest);
            draft.create(UnitWrite {
                revision: revision.with_context(|| format!("{space}/{unit}"))?,
                space,
                unit,
                target,
            });
        }
        Ok(draft)
    }

    /// Replaces the revision of the Unit at index `unit`.
    pub fn rewrite(&mut self, unit: usize, revision: Arc<Revision>) {
        if revision.text == self.fleet.units[unit].current.text {
            self.rewritten.remove(&unit);
        } else {
            self.rewritten.insert(unit, revision);
        }
    }

    /// Adds a new Unit. `write.target` must be `WriteTarget::New`.
    pub fn create(&mut self, write: UnitWrite) {
        self.created.push(write);
    }

    /// Has no effect if the Space exists.
    pub fn add_space(&mut self, space: Space) {
        if !self.fleet.spaces.iter().chain(&self.spaces).any(|existing| existing.slug == space.slug) {
            self.spaces.push(space);
        }
    }

    /// Marks a variant as merged with the current state of its base.
    pub fn promote(&mut self, variant: usize) {
        self.promoted.push(variant);
    }

    /// Existing Units first, in order, then new ones.
    pub fn changes(&self) -> ChangeSet {
        let rewritten = self.rewritten.iter().map(|(&index, revision)| {
            let unit = &self.fleet.units[index];
            let space = self.fleet.space_of(unit).slug.clone();
            UnitWrite {
                space,
                unit: unit.slug.clone(),
                target: WriteTarget::Existing(index),
                revision: revision.clone(),
            }
        });
        let writes = rewritten.chain(self.created.iter().cloned()).collect();
        ChangeSet { spaces: self.spaces.clone(), writes, promoted: self.promoted.clone() }
    }

    /// Returns the fleet with the draft applied, and the Unit index of each of `changes().writes`. Existing Units keep
    /// their indexes.
    ///
    /// A Unit with no baseline uses its revision before the edit as the baseline.
    pub(crate) fn apply(&self) -> Result<(Fleet, Vec<usize>)> {
        sops::check_writes(self.fleet, &self.changes().writes)?;
        let mut after = Fleet { deployed: None, ..self.fleet.clone() };
        let mut written = Vec::new();
        for (&index, revision) in &self.rewritten {
            let unit = Arc::make_mut(&mut after.units[index]);
            let before = std::mem::replace(&mut unit.current, revision.clone());
            unit.previous = match std::mem::take(&mut unit.previous) {
                PreviousRevision::Unknown | PreviousRevision::Unchanged => PreviousRevision::Changed(before),
                previous => previous,
            };
            written.push(index);
        }
        if self.created.is_empty() && self.spaces.is_empty() {
            return Ok((after, written));
        }

        after.spaces.extend(self.spaces.iter().cloned());
        let spaces: HashMap<_, _> =
            after.spaces.iter().enumerate().map(|(index, space)| (space.slug.clone(), index)).collect();
        let non_empty = self.fleet.units.iter().filter(|unit| !unit.current.text.is_empty());
        let existing_units: HashMap<_, _> = non_empty.map(|unit| ((unit.space, unit.slug.as_str()), unit)).collect();
        for write in &self.created {
            let space = *spaces.get(&write.space).with_context(|| format!("no Space is named {}", write.space))?;
            if let Some(unit) = existing_units.get(&(space, write.unit.as_str())) {
                bail!(cubfn_model::Failure {
                    function: self.fleet.display_path(unit),
                    message: "exists already, and a new Unit never overwrites one".into(),
                    refused: true,
                });
            }
            written.push(after.units.len());
            let (slug, current) = (write.unit.clone(), write.revision.clone());
            after.units.push(Arc::new(Unit {
                space,
                slug,
                current,
                previous: PreviousRevision::Absent,
                ..Unit::default()
            }));
        }
        Ok((after, written))
    }
}
