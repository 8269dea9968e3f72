//! The fleet as its deployers apply it, which is what checks and plans read.

use std::sync::Arc;

use anyhow::Result;

use crate::{ChangeSet, Fleet, Labels, Resource, ResourceId, Revision};

/// The source of a Unit in a deployed fleet.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The index of the source Unit. `None` if its file is outside the directory that was read.
    pub source: Option<usize>,
    /// The source file, before rendering.
    pub revision: Arc<Revision>,
    /// For each deployed resource: the index in `revision` of the containing resource, and the path within it.
    pub locations: Vec<(usize, &'static str)>,
    /// The kustomization or deployer that renders it, for messages.
    pub target: Option<String>,
    /// The labels of the other Spaces whose policy applies to it.
    pub space_labels: Vec<Labels>,
}

/// The files of the kustomizations and deployers that apply a Unit.
#[derive(Clone, Debug, Default)]
pub struct Appliers {
    pub current: Vec<String>,
    /// The baseline's appliers that still exist. A resource that moves out of their output is deleted.
    pub previous: Vec<String>,
}

impl Origin {
    pub fn unchanged(source: usize, revision: &Arc<Revision>) -> Self {
        let locations = (0..revision.resources.len()).map(|index| (index, "")).collect();
        Self { source: Some(source), revision: revision.clone(), locations, target: None, space_labels: Vec::new() }
    }
}

/// Recomputes a deployed fleet for edits that are still in memory.
pub trait Renderer: Send + Sync {
    /// `after` is `before` with `changes` applied, and `written` has the index in `after` of each write.
    fn render(&self, before: &Fleet, changes: &ChangeSet, written: &[usize], after: &mut Fleet) -> Result<()>;
}

impl Fleet {
    /// The Units of `self` keep their indexes in the deployed fleet. A Unit that is deployed only through overlays is
    /// empty there, and its rendered copies follow the last Unit.
    pub fn deployed(&self) -> &Self {
        self.deployed.as_deref().unwrap_or(self)
    }

    /// Copies the coverage state (unchecked inputs and load errors) to the deployed fleet.
    pub fn sync_coverage(&mut self) {
        if let Some(deployed) = self.deployed.as_mut().map(Arc::make_mut) {
            deployed.complete = self.complete;
            deployed.external_kinds.clone_from(&self.external_kinds);
            deployed.load_errors.clone_from(&self.load_errors);
            deployed.unchecked.clone_from(&self.unchecked);
            deployed.baseline.clone_from(&self.baseline);
        }
    }

    /// The index of the source Unit of the Unit at `index`.
    pub fn source_unit(&self, index: usize) -> Option<usize> {
        self.units[index].origin.as_ref().map_or(Some(index), |origin| origin.source)
    }

    /// The id of a resource in the source fleet. `None` if no edit can address it there.
    pub fn source_id(&self, id: ResourceId) -> Option<ResourceId> {
        let Some(origin) = &self.units[id.unit].origin else { return Some(id) };
        let &(position, "") = origin.locations.get(id.position).filter(|_| !id.removed)? else { return None };
        Some(ResourceId { unit: origin.source?, removed: false, position })
    }

    /// The source of a rendered resource. `None` if the resource is not rendered.
    pub fn source_resource(&self, id: ResourceId) -> Option<&Resource> {
        let origin = self.units[id.unit].origin.as_ref().filter(|_| !id.removed)?;
        let &(position, "") = origin.locations.get(id.position)? else { return None };
        origin.revision.resources.get(position)
    }
}
