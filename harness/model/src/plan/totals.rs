//! The summaries that are derived from a plan's changes.

use serde::Serialize;

use super::{Disruption, Outcome, Plan};

/// Counts of Units, except for `ungraded` and `unknown`.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanTotals {
    pub units_with_changes: usize,
    pub blocking: usize,
    /// Units with a deletion, blocking or not. They are not counted in the next three fields.
    pub deleting: usize,
    pub replacing: usize,
    pub rolling: usize,
    pub in_place: usize,
    /// Units with a resource that has no baseline.
    pub never_applied: usize,
    /// Changes with the outcome `unknown`.
    pub unknown: usize,
    /// Resources with no baseline.
    pub ungraded: usize,
}

impl Plan {
    /// Recomputes `totals`, and `blocks` and `max_disruption` of every Unit and resource, from the changes.
    pub fn update_totals(&mut self) {
        let PlanTotals { ungraded, never_applied, .. } = self.totals;
        let mut totals =
            PlanTotals { ungraded, never_applied, units_with_changes: self.units.len(), ..PlanTotals::default() };
        for unit in &mut self.units {
            for resource in &mut unit.resources {
                resource.blocks = resource.changes.iter().any(|change| change.blocks);
                resource.max_disruption =
                    resource.changes.iter().map(|change| change.disruption).max().unwrap_or_default();
                totals.unknown += resource.changes.iter().filter(|change| change.outcome == Outcome::Unknown).count();
            }
            unit.blocks = unit.resources.iter().any(|resource| resource.blocks);
            unit.max_disruption =
                unit.resources.iter().map(|resource| resource.max_disruption).max().unwrap_or_default();
            let has_deletion = unit.has_deletion();
            totals.deleting += usize::from(has_deletion);
            match unit.max_disruption {
                _ if unit.blocks => totals.blocking += 1,
                _ if has_deletion => {}
                Disruption::Replace | Disruption::ReplaceCluster => totals.replacing += 1,
                Disruption::Rolling => totals.rolling += 1,
                Disruption::InPlace | Disruption::InPlaceDisruptive => totals.in_place += 1,
                Disruption::None => {}
            }
        }
        self.totals = totals;
    }
}
