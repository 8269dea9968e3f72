//! A plan and its verdict.

use std::fmt::Write;

use cubfn_commands::plan::PlanReport;
use cubfn_commands::text;
use cubfn_model::{Disruption, Finding, Plan, PlannedChange, Verdict};

use super::policy::format_policy_changes;
use crate::messages::plan::{ChangeGroup, group_changes, list_findings};
use crate::messages::values::abbreviate_values;
use crate::style::{BOLD, DIM, ERROR, SUCCESS, WARNING, apply_style};

pub fn render(report: &PlanReport, baseline: Option<&str>) -> String {
    let changes = if report.plan.units.is_empty() { String::new() } else { format_changes(&report.plan) + "\n" };
    let format_finding = |(finding, blocks): (&Finding, bool)| {
        let Finding { severity, check, file, line, message, advice, .. } = finding;
        let (style, label) = if blocks { (ERROR, "BLOCKS") } else { (WARNING, "allowed") };
        let (label, location) =
            (apply_style(style, format!("{label}: {severity}[{check}]")), apply_style(BOLD, format!("{file}:{line}")));
        format!("{label}  {location}\n  {}\n  {}\n\n", text::escape_line(message), text::escape_line(advice))
    };
    let findings: String = list_findings(report).map(format_finding).collect();
    let style = match report.verdict {
        Verdict::Safe => SUCCESS,
        Verdict::NeedsReview => WARNING,
        Verdict::Blocked | Verdict::Incomplete => ERROR,
    };
    let baseline = baseline.map(|baseline| apply_style(DIM, format!(" Baseline: {baseline}."))).unwrap_or_default();
    let (policy_changes, verdict) =
        (format_policy_changes(&report.policy_changes), apply_style(style, format!("Verdict: {}.", report.verdict)));
    format!("{changes}{findings}{policy_changes}{verdict} {}{baseline}\n", text::escape_line(&report.summary))
}

pub fn format_changes(plan: &Plan) -> String {
    let format_entry = |group: &ChangeGroup| {
        let PlannedChange { path, from, to, reason, advice, blocks, disruption, .. } = group.change;
        let style = match disruption {
            _ if *blocks => ERROR,
            _ if group.needs_review() => WARNING,
            Disruption::None => DIM,
            Disruption::InPlace => SUCCESS,
            _ => WARNING,
        };
        let mut out = apply_style(style, format!("{}{}", if *blocks { "BLOCKS: " } else { "" }, group.format_grade()));
        if !path.is_empty() {
            write!(out, "  {}", apply_style(BOLD, format!("{path}: {}", abbreviate_values([from, to]).join(" -> "))))
                .ok();
        }
        for (unit, resource) in group.list_resource_names() {
            write!(out, "\n  {}  {}", text::escape_line(&unit), apply_style(DIM, resource)).ok();
        }
        for line in group.format_omitted_count().iter().chain([reason, advice]).filter(|line| !line.is_empty()) {
            write!(out, "\n  {}", text::escape_line(line)).ok();
        }
        out + "\n"
    };
    group_changes(plan).iter().map(format_entry).collect::<Vec<_>>().join("\n")
}
