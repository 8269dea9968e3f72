//! The data model that a store loads: Spaces, Units and resources.

mod base_spaces;
mod change_set;
mod deployed;
mod lookup;
mod unchecked;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

pub use cubfn_yaml::Resource;
use serde::Serialize;

pub use self::base_spaces::{PLACEHOLDER, find_base_spaces};
pub use self::change_set::{ChangeSet, UnitWrite, WriteTarget};
pub use self::deployed::{Appliers, Origin, Renderer};
pub use self::lookup::match_names;
pub use self::unchecked::{CoverageGap, EXCLUDE_HINT, UncheckedInput};

pub type Labels = BTreeMap<String, String>;

/// Cloning shares the Units.
#[derive(Clone, Default)]
pub struct Fleet {
    pub spaces: Vec<Space>,
    /// In a stable order, with each Space's Units together.
    pub units: Vec<Arc<Unit>>,
    /// Whether every input was read. If not, an unresolved reference is inconclusive.
    pub complete: bool,
    /// Kinds that unchecked inputs may define. An unresolved reference to one of them is inconclusive.
    pub external_kinds: BTreeSet<String>,
    /// The display name of the baseline, such as `HEAD (1a2b3c4)`.
    pub baseline: Option<String>,
    /// Inputs that could not be read. They are not in `units`, and are not treated as deleted.
    pub load_errors: Vec<RunError>,
    /// Every in-scope input that no function can check, including those in `load_errors`.
    pub unchecked: Vec<UncheckedInput>,
    /// Informational messages that do not affect the verdict.
    pub notes: Vec<String>,
    /// JSON that functions get as `request.context`.
    pub context: Option<String>,
    /// Set if the caller did not supply the user's CRDs, so schema findings may be false positives.
    pub lacks_crds: bool,
    /// `None` if every Unit is deployed as written. See [`Fleet::deployed`].
    pub deployed: Option<Arc<Fleet>>,
    pub renderer: Option<Arc<dyn Renderer>>,
}

#[derive(Clone, Debug, Default)]
pub struct Space {
    pub slug: String,
    /// The store's identifier: a UUID or a directory.
    pub id: String,
    pub labels: Labels,
    pub annotations: Labels,
    /// The slug of the Space that this is a variant of.
    pub upstream: Option<String>,
    /// Set for input such as a stream, which may target any Space. The strictest of all overrides applies.
    pub has_unknown_labels: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// An index into `Fleet::spaces`.
    pub space: usize,
    pub slug: String,
    /// The store's identifier: a UUID, or the path from the fleet's root.
    pub id: Option<String>,
    /// In a directory store, the display path, which resolves from the working directory.
    pub file: Option<String>,
    pub labels: Labels,
    /// Empty for a Unit that exists only in the baseline.
    pub current: Arc<Revision>,
    pub previous: PreviousRevision,
    /// Read only as context for other Units: never reported on or edited.
    pub related_only: bool,
    /// The labels that its Space had in the baseline, if they differ.
    pub baseline_space_labels: Option<Arc<Labels>>,
    /// Set in a deployed fleet, unless the Unit is deployed as written.
    pub origin: Option<Box<Origin>>,
    /// Set in a deployed fleet if the Unit changed and a kustomization or a deployer applies it.
    pub appliers: Option<Box<Appliers>>,
    /// The stored gates. `None` in a directory store, where they are computed.
    pub gates: Option<Gates>,
}

/// One version of a Unit's text, and its parsed resources.
#[derive(Clone, Debug, Default)]
pub struct Revision {
    pub text: String,
    /// Equals `cubfn_yaml::read(&text)`, unless [`crate::LoadOptions::kinds`] allowed metadata-only resources.
    pub resources: Vec<Resource>,
}

/// A Unit's state in the baseline. The engine tracks resources that moved between Units.
#[derive(Clone, Debug, Default)]
pub enum PreviousRevision {
    /// There is no baseline, or the Unit was never released.
    #[default]
    Unknown,
    /// The baseline has no such Unit.
    Absent,
    Unchanged,
    Changed(Arc<Revision>),
}

/// The names of the Triggers that a Unit fails.
#[derive(Clone, Debug, Default)]
pub struct Gates {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

/// An error that makes a run incomplete.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct RunError {
    /// A file, or `SPACE/UNIT`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    pub message: String,
}

/// The location of a resource in its fleet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId {
    pub unit: usize,
    /// If true, the resource was removed and `position` indexes the Unit's previous revision.
    pub removed: bool,
    pub position: usize,
}

impl Fleet {
    pub fn resource(&self, id: ResourceId) -> &Resource {
        let unit = &self.units[id.unit];
        match &unit.previous {
            PreviousRevision::Changed(previous) if id.removed => &previous.resources[id.position],
            _ => &unit.current.resources[id.position],
        }
    }

    /// Assigns `labels` to each unlabeled Space. If `labels` is empty, such a Space gets the strictest policy.
    pub fn apply_default_labels(&mut self, labels: &Labels) {
        let deployed = self.deployed.as_mut().map(|deployed| &mut Arc::make_mut(deployed).spaces);
        for space in
            self.spaces.iter_mut().chain(deployed.into_iter().flatten()).filter(|space| space.labels.is_empty())
        {
            space.labels.clone_from(labels);
            space.has_unknown_labels = labels.is_empty();
        }
    }

    pub fn space_of(&self, unit: &Unit) -> &Space {
        &self.spaces[unit.space]
    }

    /// `SPACE/UNIT`.
    pub fn unit_name(&self, unit: &Unit) -> String {
        format!("{}/{}", self.space_of(unit).slug, unit.slug)
    }

    /// The Unit's file path, or `SPACE/UNIT` if it has no file.
    pub fn display_path(&self, unit: &Unit) -> String {
        unit.file.clone().unwrap_or_else(|| self.unit_name(unit))
    }
}

impl Unit {
    /// The current revision, and the previous one if that differs.
    pub fn revisions(&self) -> impl Iterator<Item = &Arc<Revision>> {
        let previous = if let PreviousRevision::Changed(previous) = &self.previous { Some(previous) } else { None };
        std::iter::once(&self.current).chain(previous)
    }
}

/// Whether `labels` has every entry of `required`.
pub fn has_labels(labels: &Labels, required: &Labels) -> bool {
    required.iter().all(|(key, value)| labels.get(key) == Some(value))
}

impl Revision {
    pub fn parse(text: String) -> Result<Arc<Self>, cubfn_yaml::Error> {
        Ok(Arc::new(Self { resources: cubfn_yaml::read(&text)?, text }))
    }

    /// For resources that may be metadata-only. Keeps `text` only if a later step reads it.
    pub fn from_partial(text: String, resources: Vec<Resource>) -> Arc<Self> {
        let is_read = resources.iter().any(|resource| !resource.json.is_empty())
            || text.contains(PLACEHOLDER)
            || has_nested_types(&text, resources.len());
        Arc::new(Self { text: if is_read { text } else { String::new() }, resources })
    }

    pub fn from_edits(text: &str, edits: &[cubfn_yaml::Edit]) -> Result<Arc<Self>, cubfn_yaml::Error> {
        cubfn_yaml::edit_and_read(text, edits).map(|(text, resources)| Arc::new(Self { text, resources }))
    }
}

/// Returns the API group, which is empty for the core group.
pub fn group_of(resource: &Resource) -> &str {
    parse_group(&resource.api_version)
}

pub fn parse_group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _version)| group)
}

/// Whether `text` mentions `apiVersion` more often than its `resource_count` resources account for.
pub fn has_nested_types(text: &str, resource_count: usize) -> bool {
    // The suffix covers `apiVersion`, `ApiVersion` and `apiversion` without the start-up cost of a regex.
    let count = |suffix: &[u8]| memchr::memmem::find_iter(text.as_bytes(), suffix).count();
    count(b"piVersion") + count(b"piversion") > resource_count
}

impl RunError {
    pub fn in_file(file: impl Into<String>, message: impl fmt::Display) -> Self {
        Self { file: Some(file.into()), message: message.to_string(), ..Self::default() }
    }

    pub fn from_yaml_error(file: impl Into<String>, error: cubfn_yaml::Error) -> Self {
        Self { line: Some(error.line), ..Self::in_file(file, error.message) }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(formatter, "{file}:{line}: ")?,
            (Some(file), None) => write!(formatter, "{file}: ")?,
            (None, _) => {}
        }
        if let Some(function) = &self.function {
            write!(formatter, "{function}: ")?;
        }
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for RunError {}
