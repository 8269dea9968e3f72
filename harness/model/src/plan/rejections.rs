//! Marks planned changes as rejected when a check reports a rejection.

use std::collections::HashMap;

use super::{Outcome, Plan, PlannedChange, PlannedResource, PlannedUnit};
use crate::{Finding, Fleet};

impl Plan {
    /// Whether a rejected change reports the finding.
    pub fn has_rejection(&self, finding: &Finding) -> bool {
        self.rejected.contains(&(finding.resource, finding.check.clone(), finding.path.clone()))
    }

    /// Sets the outcome `rejected` on the changes that `findings` concern.
    pub fn reject<'a>(&mut self, fleet: &Fleet, findings: impl Iterator<Item = &'a Finding>) {
        let mut unit_indexes = HashMap::new();
        let mut resource_indexes = HashMap::new();
        for (unit_index, unit) in self.units.iter().enumerate() {
            for (resource_index, resource) in unit.resources.iter().enumerate() {
                unit_indexes.insert(resource.id.unit, unit_index);
                resource_indexes.insert(resource.id, resource_index);
            }
        }
        for finding in findings {
            let unit_index = *unit_indexes.entry(finding.resource.unit).or_insert(self.units.len());
            if unit_index == self.units.len() {
                self.units.push(PlannedUnit {
                    cluster: finding.cluster.clone(),
                    ..PlannedUnit::new(fleet, finding.resource.unit)
                });
            }
            let resources = &mut self.units[unit_index].resources;
            let resource_index = *resource_indexes.entry(finding.resource).or_insert(resources.len());
            if resource_index == resources.len() {
                resources.push(PlannedResource::new(fleet, finding.resource, None, Vec::new()));
            }
            if reject_change(&mut resources[resource_index].changes, finding) {
                self.rejected.insert((finding.resource, finding.check.clone(), finding.path.clone()));
            }
        }
        self.update_totals();
    }
}

/// Updates the changes at, above or below the finding's path, or adds one. Returns false if they already block.
fn reject_change(changes: &mut Vec<PlannedChange>, finding: &Finding) -> bool {
    let is_within = |outer: &str, inner: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let is_related = |change: &PlannedChange| {
        change.outcome != Outcome::Deleted
            && (is_within(&change.path, &finding.path) || is_within(&finding.path, &change.path))
    };
    if !changes.iter().any(is_related) {
        changes.push(PlannedChange { path: finding.path.clone(), ..PlannedChange::default() });
    }
    let is_updated = changes.iter().any(|change| !change.blocks && is_related(change));
    for change in changes.iter_mut().filter(|change| !change.blocks && is_related(change)) {
        change.outcome = Outcome::Rejected;
        change.blocks = true;
        change.approved = None;
        change.reason = format!("{} ({})", finding.message, finding.check);
        change.advice.clone_from(&finding.advice);
        change.check = Some(finding.check.clone());
    }
    is_updated
}
