//! Asks the inventory functions which clusters each resource belongs to.

use anyhow::{Context, Result};
use cubfn_model::descriptor::Capability;
use cubfn_model::{Arguments, ResourceId};
use cubfn_runtime::{Component, wit};

use crate::batch::Batch;
use crate::{Engine, Selection};

pub(crate) struct Membership {
    pub resource: ResourceId,
    pub clusters: Vec<String>,
    /// Empty if unknown.
    pub region: String,
    /// Empty if unknown.
    pub environment: String,
}

impl Engine {
    pub(crate) fn list_memberships(&self, selection: &Selection) -> Result<Vec<Membership>> {
        let mut memberships = Vec::new();
        for inventory in self.catalogue.with_capability(Capability::Inventory) {
            let arguments = Arguments::bind(inventory.descriptor(), &[])?;
            let batches = Batch::split(selection, inventory.descriptor());
            let validate = |rows: Vec<_>, batch: &Batch| {
                rows.into_iter().map(|row| convert_membership(row, batch)).collect::<Result<Vec<_>>>()
            };
            let rows =
                self.call_batches(inventory, Component::list_memberships, &arguments, selection, &batches, validate)?;
            memberships.extend(rows.into_iter().flatten());
        }
        Ok(memberships)
    }
}

fn convert_membership(membership: wit::Membership, batch: &Batch) -> Result<Membership> {
    let wit::Membership { resource: index, clusters, region, environment } = membership;
    let resource = batch
        .find_under_test(index)
        .with_context(|| format!("a membership for resource {index}, which is not under test"))?;
    Ok(Membership {
        resource,
        clusters,
        region: region.unwrap_or_default(),
        environment: environment.unwrap_or_default(),
    })
}
