//! The summary that a plan's JSON includes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cubfn_model::{Disruption, Outcome, Plan};

use crate::text::format_count;

/// Summarizes `plan` in a few sentences.
pub fn format_summary(plan: &Plan) -> String {
    let mut by_grade = BTreeMap::<_, usize>::new();
    for unit in &plan.units {
        let has_unknown = unit
            .resources
            .iter()
            .flat_map(|resource| &resource.changes)
            .any(|change| change.outcome == Outcome::Unknown && change.disruption == unit.max_disruption);
        let (rank, label) = match unit.max_disruption {
            _ if unit.blocks && unit.has_deletion() => (4, "deleted and blocked".into()),
            _ if unit.blocks => (3, "blocked".into()),
            _ if unit.has_deletion() => (2, "deleted".into()),
            _ if has_unknown => (1, "unknown".into()),
            Disruption::None => (0, "with no disruption".into()),
            disruption => (0, disruption.to_string()),
        };
        *by_grade.entry(Reverse((rank, (rank == 0).then_some(unit.max_disruption), label))).or_default() += 1;
    }
    let format_part = |(Reverse((.., label)), units): (Reverse<(u8, _, String)>, usize)| format!("{units} {label}");
    let parts: Vec<_> = by_grade.into_iter().map(format_part).collect();
    let mut sentences = Vec::new();
    if !parts.is_empty() {
        sentences.push(format!("{} changed: {}.", format_count(plan.units.len(), "Unit"), parts.join(", ")));
    }
    if plan.totals.unknown > 0 {
        sentences.push(format!("The outcome of {} is unknown.", format_count(plan.totals.unknown, "change")));
    }
    if plan.totals.ungraded > 0 {
        sentences.push(format!(
            "Not graded, because there is no baseline: {}.",
            format_count(plan.totals.ungraded, "resource")
        ));
    }
    if sentences.is_empty() { "No changes.".into() } else { sentences.join(" ") }
}
