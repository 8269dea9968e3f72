//! Findings as a Markdown table.

use std::fmt::Write;

use cubfn_commands::Coverage;
use cubfn_commands::findings::FindingsReport;

use super::coverage::{format_coverage, format_policy_changes};
use super::escape::{escape_markdown, format_code_span};
use crate::messages::findings::{format_stale_exception, format_summary};

pub fn render(report: &FindingsReport, coverage: &Coverage) -> String {
    let mut out = format!("## cubfn findings\n\n{}\n", format_summary(report));
    if !report.findings.is_empty() {
        out += "\n| Severity | Check | Where | Finding | What to do |\n|---|---|---|---|---|\n";
    }
    for finding in &report.findings {
        let emphasis = if finding.fails(report.fail_on) { "**" } else { "" };
        let cells = [
            format!("{emphasis}{}{emphasis}", finding.severity),
            format_code_span(&finding.check),
            format_code_span(&format!("{}:{}", finding.file, finding.line)),
            escape_markdown(&finding.message),
            escape_markdown(&finding.advice),
        ];
        writeln!(out, "| {} |", cells.join(" | ")).ok();
    }
    for stale in &report.stale_exceptions {
        writeln!(out, "\n**Stale:** {}", escape_markdown(&format_stale_exception(stale))).ok();
    }
    out + &format_policy_changes(&report.policy_changes) + &format_coverage(coverage)
}
