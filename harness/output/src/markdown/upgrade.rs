//! The stages of a cluster's upgrade.

use std::fmt::Write;

use cubfn_commands::Coverage;
use cubfn_commands::upgrade::UpgradeReport;

use super::coverage::format_coverage;
use super::escape::{escape_markdown, escape_markdown_prose, format_code_block};
use super::write;
use crate::messages::upgrade::{HEADINGS, format_notes, format_rows, format_title, group_commands};

pub fn render(report: &UpgradeReport, coverage: &Coverage) -> String {
    let mut out = format!("### {}\n\n", escape_markdown(&format_title(report)));
    for reason in &report.summary.reasons {
        writeln!(out, "⛔ **Blocked.** {}\n", escape_markdown_prose(reason)).ok();
    }
    if !report.stages.is_empty() {
        writeln!(out, "| {} |\n{}|", HEADINGS.join(" | "), "|---".repeat(HEADINGS.len())).ok();
    }
    for row in format_rows(report) {
        writeln!(out, "| {} |", row.map(|cell| escape_markdown(&cell)).join(" | ")).ok();
    }
    out.extend(format_notes(report).map(|note| format!("\n- {}", escape_markdown_prose(&note))));
    for (heading, commands) in group_commands(report) {
        write!(out, "\n\n{heading}\n\n{}", format_code_block("sh", &commands)).ok();
    }
    let write = report.write.as_ref().map(|write| write::render(write, coverage));
    format!("{out}\n\n{}", write.unwrap_or_else(|| format_coverage(coverage)))
}
