//! The graded changes of a fleet, merged from all planners.

mod grade;
mod rejections;
mod totals;

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde_json::Value;

pub use self::grade::{Disruption, Outcome};
pub use self::totals::PlanTotals;
use crate::{Fleet, ResourceId};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Plan {
    pub units: Vec<PlannedUnit>,
    pub totals: PlanTotals,
    /// The resource, check and path of each finding that a rejected change reports.
    #[serde(skip)]
    rejected: HashSet<(ResourceId, String, String)>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlannedUnit {
    pub cluster: String,
    pub space: String,
    pub unit: String,
    pub max_disruption: Disruption,
    pub blocks: bool,
    pub resources: Vec<PlannedResource>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlannedResource {
    #[serde(skip)]
    pub id: ResourceId,
    #[serde(skip)]
    pub cluster: Option<String>,
    pub resource_type: String,
    pub resource_name: String,
    pub kind: String,
    pub name: String,
    pub max_disruption: Disruption,
    pub blocks: bool,
    pub changes: Vec<PlannedChange>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct PlannedChange {
    pub path: String,
    pub from: Value,
    pub to: Value,
    pub disruption: Disruption,
    pub outcome: Outcome,
    pub blocks: bool,
    pub reason: String,
    pub advice: String,
    /// The reason of the exception, or `--allow`, if the change would block without it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approved: Option<String>,
    /// The id of the check that reports the change as rejected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
}

pub type PlanEntry<'p> = (&'p PlannedUnit, &'p PlannedResource, &'p PlannedChange);

impl PlannedChange {
    /// Whether the change prevents a `safe` verdict.
    pub fn needs_review(&self) -> bool {
        self.blocks
            || self.approved.is_some()
            || self.disruption > Disruption::InPlace
            || matches!(self.outcome, Outcome::Deleted | Outcome::Unknown)
    }
}

impl PlannedResource {
    /// [`Plan::update_totals`] computes `max_disruption` and `blocks`.
    pub fn new(fleet: &Fleet, id: ResourceId, cluster: Option<String>, changes: Vec<PlannedChange>) -> Self {
        let resource = fleet.resource(id);
        Self {
            id,
            cluster,
            resource_type: format!("{}/{}", resource.api_version, resource.kind),
            resource_name: format!("{}/{}", resource.namespace.as_deref().unwrap_or_default(), resource.name),
            kind: resource.kind.clone(),
            name: resource.name.clone(),
            max_disruption: Disruption::None,
            blocks: false,
            changes,
        }
    }
}

impl PlannedUnit {
    fn new(fleet: &Fleet, index: usize) -> Self {
        let unit = &fleet.units[index];
        Self {
            cluster: String::new(),
            space: fleet.space_of(unit).slug.clone(),
            unit: unit.slug.clone(),
            max_disruption: Disruption::None,
            blocks: false,
            resources: Vec::new(),
        }
    }

    /// Merges the changes into the last resource if that has the same id.
    fn add_resource(&mut self, resource: PlannedResource) {
        if self.cluster.is_empty() {
            self.cluster = resource.cluster.clone().unwrap_or_default();
        }
        match self.resources.last_mut().filter(|last| last.id == resource.id) {
            Some(last) => last.changes.extend(resource.changes),
            None => self.resources.push(resource),
        }
    }

    pub fn has_deletion(&self) -> bool {
        self.resources.iter().flat_map(|resource| &resource.changes).any(|change| change.outcome == Outcome::Deleted)
    }
}

impl Plan {
    /// Groups `resources` by Unit. Several planners may grade one resource. `ungraded` are those with no baseline.
    pub fn new(fleet: &Fleet, mut resources: Vec<PlannedResource>, ungraded: &HashSet<ResourceId>) -> Self {
        resources.sort_by_key(|resource| resource.id);
        let mut units = BTreeMap::new();
        for resource in resources.into_iter().filter(|resource| !resource.changes.is_empty()) {
            units
                .entry(resource.id.unit)
                .or_insert_with_key(|&index| PlannedUnit::new(fleet, index))
                .add_resource(resource);
        }
        let never_applied = ungraded.iter().map(|id| id.unit).collect::<HashSet<_>>().len();
        let totals = PlanTotals { ungraded: ungraded.len(), never_applied, ..PlanTotals::default() };
        let mut plan = Self { units: units.into_values().collect(), totals, rejected: HashSet::new() };
        plan.update_totals();
        plan
    }

    pub(crate) fn needs_review(&self) -> bool {
        self.totals.ungraded > 0 || self.changes().any(|(_, _, change)| change.needs_review())
    }

    pub fn blocks(&self) -> bool {
        self.units.iter().any(|unit| unit.blocks)
    }

    pub fn changes(&self) -> impl Iterator<Item = PlanEntry<'_>> {
        let resources = self.units.iter().flat_map(|unit| unit.resources.iter().map(move |resource| (unit, resource)));
        resources.flat_map(|(unit, resource)| resource.changes.iter().map(move |change| (unit, resource, change)))
    }

    /// The changes that are not in `previous`.
    pub fn find_new_changes<'p>(&'p self, previous: &'p Plan) -> impl Iterator<Item = PlanEntry<'p>> {
        fn build_key<'p>((unit, resource, change): PlanEntry<'p>) -> ([&'p String; 5], &'p Value, bool) {
            (
                [&unit.space, &unit.unit, &resource.kind, &resource.resource_name, &change.path],
                &change.to,
                change.blocks,
            )
        }
        let existing: HashSet<_> = previous.changes().map(build_key).collect();
        self.changes().filter(move |&entry| !existing.contains(&build_key(entry)))
    }
}
