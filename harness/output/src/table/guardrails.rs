//! The status of the guardrails, and changes to their installation.

use cubfn_commands::guardrails::{Action, StatusReport, StatusTotals, Steps};
use cubfn_commands::text;

use super::layout::{Cell, Table};
use crate::style::{ERROR, SUCCESS, WARNING};

pub fn render_status(report: &StatusReport, max_width: Option<usize>) -> String {
    let mut sections = Vec::new();
    if !report.units.is_empty() {
        let mut table = Table::new(&["SPACE", "UNIT", "GATES", "WARNINGS"]);
        for unit in &report.units {
            let gates = Cell::styled(ERROR, unit.gates.join(", "));
            let warnings = Cell::styled(WARNING, unit.warnings.join(", "));
            table.add_row([(&unit.space).into(), (&unit.unit).into(), gates, warnings]);
        }
        sections.push(table.render(max_width));
    }
    if !report.health_issues.is_empty() {
        let mut table = Table::new(&["TROUBLE", "WHERE", "WHAT", "FIX"]);
        report
            .health_issues
            .iter()
            .for_each(|issue| table.add_row([issue.check, &issue.subject, issue.message, issue.fix]));
        sections.push(table.render(max_width));
    }
    let StatusTotals { units, gated, warned } = report.totals;
    sections.push(format!("{}: {gated} gated, {warned} with warnings.\n", text::format_count(units, "Unit")));
    sections.join("\n")
}

pub fn render_steps(report: &Steps, max_width: Option<usize>) -> String {
    let mut table = Table::new(&["ACTION", "KIND", "NAME", "DETAIL"]);
    for step in &report.steps {
        let style = if step.action == Action::Skip { WARNING } else { SUCCESS };
        let action = Cell::styled(style, format!("{:?}", step.action).to_lowercase());
        table.add_row([action, step.kind.into(), (&step.name).into(), (&step.detail).into()]);
    }
    let changes = report.steps.iter().filter(|step| step.action != Action::Skip).count();
    let summary = match (changes, report.committed) {
        (0, _) if report.failed.is_empty() => "Nothing to change.".to_owned(),
        (_, true) => format!("Made {}.", text::format_count(changes, "change")),
        (_, false) => format!("Dry run: add --commit to make {}.", text::format_count(changes, "change")),
    };
    if report.steps.is_empty() { format!("{summary}\n") } else { format!("{}\n{summary}\n", table.render(max_width)) }
}
