//! A directory of manifests as a store, with git as its history.
//!
//! Each file is a Unit. This crate identifies it by its `/`-separated path relative to the fleet root.

mod assertions;
mod baseline;
mod chart_changes;
mod deploy;
mod file;
mod file_names;
mod fleet;
mod git;
mod helm;
mod inputs;
mod kustomize;
mod links;
mod listing;
mod load;
mod location;
mod paths;
mod policy_files;
mod spaces;
mod tree;
mod upstream;
mod walk;
mod write;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use cubfn_model::{ChangeSet, CommitResult, Fleet, LoadOptions, Preview, Revision, Store};

pub use baseline::BaselineFiles;
use baseline::revision::ResolvedRevision;
use location::InputLocation;

pub struct DirectoryStore {
    location: Arc<InputLocation>,
    against: Option<String>,
    revision: OnceLock<Option<ResolvedRevision>>,
    /// Whether an unused policy file is an error.
    pub checks_policy_files: bool,
}

impl DirectoryStore {
    /// `path` is a directory, a file, or `-` for standard input. `against` is a git revision, a directory or a file.
    pub fn open(path: &Path, against: Option<&str>) -> Result<Self> {
        let (location, against) = (Arc::new(InputLocation::resolve(path)?), against.map(str::to_owned));
        Ok(Self { location, against, revision: OnceLock::new(), checks_policy_files: false })
    }

    pub fn is_directory(&self) -> bool {
        self.location.single_path().is_none()
    }

    pub fn is_in_repository(&self) -> bool {
        self.location.repository.is_some()
    }

    /// The directory that contains `cubfn.yaml`, if any. Space slugs are relative to it.
    pub fn root(&self) -> &Path {
        &self.location.root
    }
}

impl Store for DirectoryStore {
    fn load(&self, options: &LoadOptions) -> Result<Fleet> {
        load::load_fleet(self, options)
    }

    fn preview(&self, fleet: &Fleet, changes: &ChangeSet) -> Result<Preview> {
        write::preview(&self.location, fleet, changes)
    }

    fn commit(&self, fleet: &Fleet, changes: &ChangeSet, _description: Option<&str>) -> Result<CommitResult> {
        write::commit(&self.location, fleet, changes)
    }

    fn load_merge_base(&self, fleet: &Fleet, variant: usize) -> Result<BTreeMap<String, Arc<Revision>>> {
        upstream::read_last_merged(&self.location, fleet, variant)
    }
}
