//! The reports of writes.

use std::fmt::Write;

use cubfn_commands::create::{CreateReport, CreationSummary};
use cubfn_commands::findings::FixReport;
use cubfn_commands::promote::PromoteReport;
use cubfn_commands::replace::ReplaceReport;
use cubfn_commands::text::{self, format_count};
use cubfn_commands::write::WriteReport;
use cubfn_model::Finding;

use super::layout::Table;
use super::plan::format_changes;
use super::policy::format_policy_changes;
use super::values::CellValue;
use crate::diff;
use crate::messages::promote::{HEADINGS, format_conflict_summary, format_rows};
use crate::messages::write::{format_summary, list_diffs, list_labelled_findings, list_replacement_steps};
use crate::style::{BOLD, ERROR, SUCCESS, WARNING, apply_style};

pub fn render(report: &WriteReport) -> String {
    let mut out: String = list_diffs(report).map(|diff| diff::colorize(diff) + "\n").collect();
    if !report.plan.units.is_empty() {
        out += &(format_changes(&report.plan) + "\n");
    }
    for (disposition, Finding { check, file, line, kind, name, message, advice, .. }) in list_labelled_findings(report)
    {
        let label =
            apply_style(if disposition == "refused" { ERROR } else { WARNING }, format!("{disposition}[{check}]"));
        let location = apply_style(BOLD, format!("{file}:{line}: {kind} {name}"));
        writeln!(out, "{label} {location}: {}\n  {}\n", text::escape_line(message), text::escape_line(advice)).ok();
    }
    out += &format_policy_changes(&report.policy_changes);
    if !report.committed && report.units.iter().any(|unit| unit.written) {
        for unit in &report.units {
            writeln!(
                out,
                "{}: {}",
                if unit.written { "written" } else { "not written" },
                text::escape_line(&unit.change.file)
            )
            .ok();
        }
    }
    out + &apply_style(
        if report.refused || !report.errors.is_empty() { ERROR } else { SUCCESS },
        format_summary(report),
    ) + "\n"
}

pub fn render_fixes(report: &FixReport) -> String {
    let (fixed, remaining) =
        (format_count(report.fixed.len(), "finding"), format_count(report.remaining.len(), "finding"));
    format!("{}The fixes clear {fixed} and leave {remaining}.\n", render(&report.write))
}

pub fn render_replacement(report: &ReplaceReport) -> String {
    let steps: String = list_replacement_steps(report)
        .map(|(number, step)| format!("  {number}. {}\n", text::escape_line(step)))
        .collect();
    match steps.is_empty() {
        true => render(&report.write),
        false => format!("{}\n{}\n{steps}", render(&report.write), apply_style(BOLD, "Once it is written:")),
    }
}

pub fn render_promotion(report: &PromoteReport, max_width: Option<usize>) -> String {
    if report.conflicts.is_empty() {
        return render(&report.write);
    }
    let mut table = Table::new(&HEADINGS);
    format_rows(report).for_each(|row| table.add_row(row));
    let has_no_writes =
        report.write.units.is_empty() && report.write.other_files.is_empty() && !report.skipped_variants.is_empty();
    let write = if has_no_writes { String::new() } else { render(&report.write) + "\n" };
    let verdict =
        apply_style(if report.skipped_variants.is_empty() { WARNING } else { ERROR }, format_conflict_summary(report));
    format!("{write}{}\n{verdict}\n", table.render(max_width))
}

pub fn render_creation(report: &CreateReport) -> String {
    let mut out = render(&report.write);
    let Some(summary) = &report.summary else { return out };
    if let Some(settings) = format_cluster_settings(summary) {
        writeln!(out, "{}", text::escape_line(&settings)).ok();
    }
    for warning in &summary.warnings {
        writeln!(out, "{}: {}", apply_style(WARNING, "warning"), text::escape_line(warning)).ok();
    }
    if !summary.to_fill.is_empty() {
        let count = format_count(summary.to_fill.len(), "value");
        let heading = format!("{count} to fill in before release; replace the upper-case words:");
        writeln!(out, "\n{}", apply_style(BOLD, heading)).ok();
    }
    for placeholder in &summary.to_fill {
        let [description, command] = [&*placeholder.description, &placeholder.command].map(text::escape_line);
        writeln!(out, "  {description}\n    {command}").ok();
    }
    out
}

fn format_cluster_settings(CreationSummary { cluster, space, settings, .. }: &CreationSummary) -> Option<String> {
    let settings = settings.as_ref()?;
    let properties = [
        ("region", settings.region.to_text()),
        ("version", settings.version.to_text()),
        ("Auto Mode", settings.auto_mode.to_text()),
        ("zones", settings.zones.to_text()),
        ("NAT", settings.nat.map(|nat| nat.to_string()).to_text()),
    ];
    let present = properties.iter().filter(|(_, value)| !value.is_empty());
    let properties: Vec<_> = present.map(|(heading, value)| format!("{heading} {value}")).collect();
    Some(format!("Cluster {cluster} in Space {space}: {}", properties.join(", ")))
}
