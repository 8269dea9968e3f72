//! Writes a set of changes. ConfigHub has no transaction across Units, so all preconditions are checked first.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use cubfn_model::{ChangeSet, CommitResult, Fleet, RunError, WriteTarget};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::upstream::{ClonePair, list_clone_pairs};
use super::write::{CONFLICT_MESSAGE, write_data};
use super::{create, unit_id};
use crate::entities::Unit;
use crate::{Client, compute_data_hash};

const MAX_CONCURRENT_REQUESTS: usize = 8;

struct Commit<'a> {
    client: &'a Client,
    fleet: &'a Fleet,
    changes: &'a ChangeSet,
    description: &'a str,
    /// The current stored state of the Units that are written or copied, by ID.
    stored: HashMap<String, Unit>,
    /// The clones that a promotion brings up to date, by ID.
    outdated_clones: HashMap<String, ClonePair>,
    result: CommitResult,
}

pub(super) fn commit(
    client: &Client,
    fleet: &Fleet,
    changes: &ChangeSet,
    description: Option<&str>,
) -> Result<CommitResult> {
    let description = description.filter(|text| !text.trim().is_empty());
    let description = description.context("a write to ConfigHub needs --change-desc TEXT")?;
    create::check_names(fleet, changes)?;
    let pool = ThreadPoolBuilder::new().num_threads(MAX_CONCURRENT_REQUESTS).build()?;
    let (stored, outdated_clones, result) = Default::default();
    let mut commit = Commit { client, fleet, changes, description, stored, outdated_clones, result };
    commit.check_unchanged()?;

    commit.create_entities();
    // An edit may remove what a new Unit replaces, so edits run only after all new Units are created.
    if commit.result.failed.is_empty() {
        pool.install(|| commit.update_units());
    }
    commit.refresh_selections();
    commit.result.written.sort_unstable();
    Ok(commit.result)
}

impl Commit<'_> {
    fn check_unchanged(&mut self) -> Result<()> {
        for &variant in &self.changes.promoted {
            let outdated_clones =
                list_clone_pairs(self.client, self.fleet, variant)?.into_iter().filter(ClonePair::is_behind);
            self.outdated_clones.extend(outdated_clones.map(|pair| (pair.clone.id.clone(), pair)));
        }
        let used = self.changes.writes.iter().filter_map(|write| match write.target {
            WriteTarget::Existing(unit) => Some(unit),
            WriteTarget::New { copy_of, .. } => copy_of,
        });
        let used: Vec<_> = used.map(|unit| unit_id(&self.fleet.units[unit])).collect();
        self.stored = self.client.fetch_units_by_id(&used)?;

        let merged = self.outdated_clones.values().flat_map(|pair| [&pair.clone, &pair.upstream]);
        let mut hashes: HashMap<_, _> = used.iter().map(|id| (*id, None)).collect();
        hashes.extend(self.stored.values().chain(merged).map(|unit| (unit.id.as_str(), Some(&unit.data_hash))));
        for unit in &self.fleet.units {
            let is_unchanged =
                hashes.remove(unit_id(unit)).is_none_or(|hash| hash == Some(&compute_data_hash(&unit.current.text)));
            ensure!(is_unchanged, "nothing was written. {}: {CONFLICT_MESSAGE}", self.fleet.unit_name(unit));
        }
        ensure!(hashes.is_empty(), "nothing was written: a Unit to promote is new or cannot be read");
        Ok(())
    }

    fn create_entities(&mut self) {
        let (fleet, changes) = (self.fleet, self.changes);
        let mut ids: HashMap<_, _> = fleet.spaces.iter().map(|space| (&space.slug, space.id.clone())).collect();
        for space in &changes.spaces {
            let upstream_id = space.upstream.as_ref().and_then(|slug| ids.get(slug)).map(String::as_str);
            match create::create_space(self.client, space, upstream_id) {
                Ok(id) => drop(ids.insert(&space.slug, id)),
                Err(error) => return self.result.failed.push(to_run_error(&space.slug, &error)),
            }
        }

        let spaces = fleet.spaces.iter().chain(&changes.spaces);
        let upstreams: HashMap<_, _> =
            spaces.filter_map(|space| Some((&space.slug, space.upstream.as_ref()?))).collect();
        for (write_index, write) in changes.writes.iter().enumerate() {
            let WriteTarget::New { copy_of, .. } = write.target else { continue };
            let original = copy_of.map(|unit| &*fleet.units[unit]);
            let upstream = original.filter(|unit| upstreams.get(&write.space) == Some(&&fleet.space_of(unit).slug));
            let upstream = upstream.map(|unit| &self.stored[unit_id(unit)]);
            if let Err(error) = create::create_unit(self.client, &ids[&write.space], write, upstream, self.description)
            {
                return self.result.failed.push(to_run_error(&format!("{}/{}", write.space, write.unit), &error));
            }
            self.result.written.push(write_index);
        }
    }

    fn update_units(&mut self) {
        let mut writes = HashMap::new();
        for (write_index, write) in self.changes.writes.iter().enumerate() {
            if let WriteTarget::Existing(unit) = write.target {
                writes.insert(unit, (write_index, &write.revision));
            }
        }
        let results = self.fleet.units.par_iter().enumerate().with_max_len(1).filter_map(|(index, unit)| {
            let write = writes.get(&index);
            let revision = write.map_or(&unit.current, |(_, revision)| revision);
            let result = match self.outdated_clones.get(unit_id(unit)) {
                Some(pair) => pair.promote(self.client, revision, self.description),
                None if write.is_some() => {
                    write_data(self.client, &self.stored[unit_id(unit)], &revision.text, self.description)
                }
                None => return None,
            };
            let write_index = write.map(|(write_index, _)| *write_index);
            Some(result.map(|()| write_index).map_err(|error| to_run_error(&self.fleet.unit_name(unit), &error)))
        });
        for result in results.collect::<Vec<_>>() {
            match result {
                Ok(write_index) => self.result.written.extend(write_index),
                Err(problem) => self.result.failed.push(problem),
            }
        }
    }

    fn refresh_selections(&mut self) {
        let written = self.result.written.iter().map(|&write_index| &self.changes.writes[write_index]);
        let created = written.filter(|write| matches!(write.target, WriteTarget::New { .. }));
        let spaces_with_new_units: HashSet<_> = created.map(|write| write.space.as_str()).collect();
        if !spaces_with_new_units.is_empty() {
            let problems = create::refresh_selections(self.client, &spaces_with_new_units).unwrap_or_else(|error| {
                let message = format!("Triggers were not refreshed; run `cubfn guardrails refresh`: {error:#}");
                vec![RunError { message, ..RunError::default() }]
            });
            self.result.failed.extend(problems);
        }
    }
}

fn to_run_error(entity_name: &str, error: &anyhow::Error) -> RunError {
    RunError::in_file(entity_name, format_args!("{error:#}"))
}
