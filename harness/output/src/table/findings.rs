//! Findings, one per row.

use cubfn_commands::findings::FindingsReport;
use cubfn_commands::text;

use super::layout::{Cell, Table};
use super::policy::format_policy_changes;
use crate::messages::findings::{format_stale_exception, format_summary};
use crate::style::{WARNING, apply_style, get_severity_style};

pub fn render(report: &FindingsReport, max_width: Option<usize>) -> String {
    if report.findings.is_empty() {
        return format_footer(report);
    }
    let mut table = Table::new(&["SEVERITY", "CHECK", "WHERE", "MESSAGE"]);
    for finding in &report.findings {
        let severity = Cell::styled(get_severity_style(finding.severity), finding.severity.to_string());
        let location = format!("{}:{}", finding.file, finding.line);
        table.add_row([severity, (&finding.check).into(), location.into(), (&finding.message).into()]);
    }
    format!(
        "{}\n{}Add -o source to see each with its line and what to do.\n",
        table.render(max_width),
        format_footer(report)
    )
}

/// Policy changes, stale exceptions and the summary, for the end of terminal output.
pub fn format_footer(report: &FindingsReport) -> String {
    let stale = report.stale_exceptions.iter().map(|exception| {
        format!("{}: {}\n", apply_style(WARNING, "stale"), text::escape_line(&format_stale_exception(exception)))
    });
    format_policy_changes(&report.policy_changes) + &stale.collect::<String>() + &format_summary(report) + "\n"
}
