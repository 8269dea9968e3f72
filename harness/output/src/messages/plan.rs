//! Groups the identical changes of a plan, most severe first.

use std::cmp::Reverse;
use std::collections::HashMap;

use cubfn_commands::plan::PlanReport;
use cubfn_model::{Disruption, Finding, Outcome, Plan, PlannedChange, PlannedResource, PlannedUnit};

/// The maximum number of resources listed for one change. JSON output is not limited.
const MAX_LISTED_RESOURCES: usize = 8;

/// One change and the resources that it applies to.
pub struct ChangeGroup<'p> {
    pub change: &'p PlannedChange,
    pub resources: Vec<(&'p PlannedUnit, &'p PlannedResource)>,
}

pub fn group_changes(plan: &Plan) -> Vec<ChangeGroup<'_>> {
    let mut group_indexes = HashMap::new();
    let mut groups = Vec::new();
    for (unit, resource, change) in plan.changes() {
        let values = (!change.path.is_empty()).then_some((&change.from, &change.to));
        let key = (
            &change.path,
            values,
            &change.outcome,
            &change.reason,
            &change.advice,
            (change.disruption as u8, change.blocks, &change.approved),
        );
        let index = *group_indexes.entry(key).or_insert_with(|| {
            groups.push(ChangeGroup { change, resources: Vec::new() });
            groups.len() - 1
        });
        groups[index].resources.push((unit, resource));
    }
    groups.sort_by_key(|group| Reverse((group.change.blocks, group.change.disruption)));
    groups
}

impl ChangeGroup<'_> {
    pub fn needs_review(&self) -> bool {
        self.change.needs_review()
    }

    pub fn format_grade(&self) -> String {
        let grade = match (self.change.disruption, self.change.outcome) {
            (_, Outcome::Deleted) => "deleted".into(),
            (disruption, Outcome::Applies) => disruption.to_string(),
            (Disruption::None, outcome) => outcome.to_string(),
            (disruption, Outcome::Unknown) => format!("unknown, up to {disruption}"),
            (disruption, outcome) => format!("{disruption}, {outcome}"),
        };
        self.change.approved.as_ref().map_or_else(|| grade.clone(), |reason| format!("{grade} (approved: {reason})"))
    }

    pub fn list_resource_names(&self) -> impl Iterator<Item = (String, String)> {
        let name = |(unit, resource): &(&PlannedUnit, &PlannedResource)| {
            (format!("{}/{}", unit.space, unit.unit), format!("{} {}", resource.kind, resource.name))
        };
        self.resources.iter().take(MAX_LISTED_RESOURCES).map(name)
    }

    pub fn format_omitted_count(&self) -> Option<String> {
        (self.resources.len() > MAX_LISTED_RESOURCES)
            .then(|| format!("and {} more", self.resources.len() - MAX_LISTED_RESOURCES))
    }
}

/// Returns each finding that the plan has no row for, and whether it blocks.
pub fn list_findings(report: &PlanReport) -> impl Iterator<Item = (&Finding, bool)> {
    let allowed = report.excepted.iter().map(|excepted| (&excepted.finding, false));
    report.findings_without_row.iter().map(|finding| (finding, true)).chain(allowed)
}
