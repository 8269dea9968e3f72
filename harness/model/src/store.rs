//! The storage interface for a fleet: a directory, or a ConfigHub organization.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use serde_json::json;

use crate::descriptor::Kind;
use crate::filter::Filter;
use crate::{ChangeSet, Exclusions, Fleet, InputScope, Revision, RunError};

pub trait Store: Sync {
    /// Reads every Unit. An unreadable Unit becomes a [`RunError`] in the fleet and does not fail the call.
    fn load(&self, options: &LoadOptions) -> Result<Fleet>;

    /// For each Unit of `fleet`, whether `--where` selects it.
    fn filter_units(&self, fleet: &Fleet, filter: &str) -> Result<Vec<bool>> {
        let filter: Filter = filter.parse()?;
        let to_entity = |unit: &crate::Unit| {
            let space = fleet.space_of(unit);
            json!({
                "Slug": unit.slug,
                "Labels": unit.labels,
                "ToolchainType": "Kubernetes/YAML",
                "Space": {"Slug": space.slug, "Labels": space.labels, "Annotations": space.annotations},
            })
        };
        Ok(fleet.units.iter().map(|unit| filter.matches(&to_entity(unit))).collect())
    }

    /// Computes the effects of `commit` other than Unit text, without writing. Fails if a new Unit or Space cannot be
    /// created.
    fn preview(&self, _fleet: &Fleet, _changes: &ChangeSet) -> Result<Preview> {
        Ok(Preview::default())
    }

    /// Writes `changes`, which were made to `fleet`. Never overwrites a Unit that changed since it was loaded, or one
    /// that `changes` treats as new. An error means that nothing was written.
    fn commit(&self, fleet: &Fleet, changes: &ChangeSet, description: Option<&str>) -> Result<CommitResult>;

    /// Loads the Units of a variant's base Space as of the last merge into the variant, keyed by slug.
    fn load_merge_base(&self, fleet: &Fleet, variant: usize) -> Result<BTreeMap<String, Arc<Revision>>>;
}

pub struct LoadOptions {
    /// Whether to load previous revisions. If false, every Unit has `PreviousRevision::Unknown`.
    pub baseline: bool,
    pub exclude: Exclusions,
    pub scope: Arc<InputScope>,
    /// For a run with no baseline and no writes, the only kinds to parse in full. A store may load any other resource
    /// as metadata only, with no JSON, and drop the text of a Unit that has only such resources.
    pub kinds: Option<Vec<Kind>>,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self { baseline: false, exclude: Exclusions::default(), scope: Arc::new(InputScope::everything()), kinds: None }
    }
}

#[derive(Default)]
pub struct Preview {
    /// The file of each new Unit, keyed by index in `ChangeSet::writes`.
    pub new_files: BTreeMap<usize, String>,
    /// Other files that change with the Units, such as `space.yaml` and `kustomization.yaml`.
    pub auxiliary_files: Vec<AuxiliaryFileChange>,
}

pub struct AuxiliaryFileChange {
    pub file: String,
    /// None if the file is new.
    pub before: Option<String>,
    pub after: String,
}

/// Writes that are in neither list were not attempted.
#[derive(Default)]
pub struct CommitResult {
    /// Indexes into `ChangeSet::writes`.
    pub written: Vec<usize>,
    pub failed: Vec<RunError>,
}
