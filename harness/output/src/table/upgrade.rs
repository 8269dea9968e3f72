//! The stages of a cluster's upgrade.

use cubfn_commands::text;
use cubfn_commands::upgrade::UpgradeReport;

use super::layout::Table;
use super::write;
use crate::messages::upgrade::{HEADINGS, format_notes, format_rows, format_title, group_commands};
use crate::style::{BOLD, ERROR, apply_style};

pub fn render(report: &UpgradeReport, max_width: Option<usize>) -> String {
    let mut table = Table::new(&HEADINGS);
    format_rows(report).for_each(|row| table.add_row(row));
    let mut parts = vec![apply_style(BOLD, format_title(report)) + "\n"];
    parts.extend((!report.stages.is_empty()).then(|| table.render(max_width)));
    parts.push(format_notes(report).map(|note| format!("{}\n", text::escape_line(&note))).collect());
    parts.extend(report.write.as_ref().map(write::render));
    let blocked = |reason| apply_style(ERROR, format!("Blocked; nothing was written. {reason}")) + "\n";
    parts.extend(report.summary.reasons.iter().map(blocked));
    parts.extend(
        group_commands(report).map(|(heading, commands)| format!("{heading}\n  {}\n", commands.replace('\n', "\n  "))),
    );
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}
