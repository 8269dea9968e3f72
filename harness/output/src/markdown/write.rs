//! The reports of writes.

use cubfn_commands::Coverage;
use cubfn_commands::create::CreateReport;
use cubfn_commands::promote::PromoteReport;
use cubfn_commands::replace::ReplaceReport;
use cubfn_commands::write::WriteReport;
use cubfn_model::Finding;

use super::coverage::{format_coverage, format_policy_changes};
use super::escape::{escape_markdown, escape_markdown_prose, format_code_block, format_code_span};
use super::plan::format_changes;
use crate::messages::promote::{HEADINGS, format_conflict_summary, format_rows};
use crate::messages::write::{format_summary, list_diffs, list_labelled_findings, list_replacement_steps};

pub fn render(report: &WriteReport, coverage: &Coverage) -> String {
    let format_finding = |(disposition, finding): (&str, &Finding)| {
        let (check, location) = (format_code_span(&finding.check), format_code_span(&finding.file));
        format!(
            "- **{disposition}** {check} in {location}: {} {}\n",
            escape_markdown(&finding.message),
            escape_markdown(&finding.advice)
        )
    };
    let findings = list_labelled_findings(report).map(format_finding).collect::<String>()
        + &format_policy_changes(&report.policy_changes);
    let (summary, changes) = (format_summary(report), format_changes(&report.plan));
    let diffs = format_code_block("diff", &list_diffs(report).collect::<String>());
    format!("{summary}\n\n{findings}\n{changes}\n{diffs}{}", format_coverage(coverage))
}

pub fn render_creation(report: &CreateReport, coverage: &Coverage) -> String {
    let mut out = render(&report.write, coverage);
    if let Some(summary) = &report.summary {
        out.extend(summary.warnings.iter().map(|warning| format!("\n**Warning:** {}\n", escape_markdown(warning))));
        out.extend(summary.to_fill.iter().map(|placeholder| {
            let command = format_code_block("sh", &placeholder.command);
            format!("\nFill in {}:\n\n{command}", escape_markdown(&placeholder.description))
        }));
    }
    out
}

pub fn render_replacement(report: &ReplaceReport, coverage: &Coverage) -> String {
    let format_step = |(number, step)| format!("{number}. {}\n", escape_markdown_prose(step));
    format!(
        "{}\n{}",
        render(&report.write, coverage),
        list_replacement_steps(report).map(format_step).collect::<String>()
    )
}

pub fn render_promotion(report: &PromoteReport, coverage: &Coverage) -> String {
    let write = render(&report.write, coverage);
    if report.conflicts.is_empty() {
        return write;
    }
    let format_row = |row: [String; 6]| format!("| {} |\n", row.map(|cell| format_code_span(&cell)).join(" | "));
    let rows: String = format_rows(report).map(format_row).collect();
    let header = format!("| {} |\n{}|", HEADINGS.join(" | "), "|---".repeat(HEADINGS.len()));
    format!("**{}**\n\n{header}\n{rows}\n{write}", escape_markdown(&format_conflict_summary(report)))
}
