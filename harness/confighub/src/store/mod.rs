//! A ConfigHub organisation as a [`Store`].

mod commit;
mod create;
mod load;
mod upstream;
mod write;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use cubfn_model::{ChangeSet, CommitResult, Fleet, LoadOptions, Preview, Revision, Store};

pub use self::create::check_slug;
use crate::{Client, UnitSelection};

/// Stateless between calls: the loaded fleet determines which data a write may replace.
pub struct ConfigHubStore {
    client: Client,
}

impl ConfigHubStore {
    /// Uses the credentials of [`Client::from_environment`].
    pub fn connect() -> Result<Self> {
        Ok(Self { client: Client::from_environment()? })
    }

    pub fn client(&self) -> &Client {
        &self.client
    }
}

impl Store for ConfigHubStore {
    fn load(&self, options: &LoadOptions) -> Result<Fleet> {
        load::load_fleet(&self.client, options)
    }

    fn filter_units(&self, fleet: &Fleet, filter: &str) -> Result<Vec<bool>> {
        let matching = self.client.list_units(UnitSelection { filter, ..UnitSelection::default() })?;
        let matching: HashSet<_> = matching.iter().map(|unit| unit.id.as_str()).collect();
        Ok(fleet.units.iter().map(|unit| matching.contains(unit_id(unit))).collect())
    }

    fn preview(&self, fleet: &Fleet, changes: &ChangeSet) -> Result<Preview> {
        create::check_names(fleet, changes).map(|()| Preview::default())
    }

    fn commit(&self, fleet: &Fleet, changes: &ChangeSet, description: Option<&str>) -> Result<CommitResult> {
        commit::commit(&self.client, fleet, changes, description)
    }

    fn load_merge_base(&self, fleet: &Fleet, variant: usize) -> Result<BTreeMap<String, Arc<Revision>>> {
        upstream::read_last_merged(&self.client, fleet, variant)
    }
}

/// Empty for a Unit that is not stored in ConfigHub.
pub fn unit_id(unit: &cubfn_model::Unit) -> &str {
    unit.id.as_deref().unwrap_or_default()
}
