//! The diffs, findings and summary of a write.

use cubfn_commands::replace::ReplaceReport;
use cubfn_commands::text::format_count;
use cubfn_commands::write::WriteReport;
use cubfn_model::Finding;

pub fn list_diffs(report: &WriteReport) -> impl Iterator<Item = &str> {
    report.units.iter().map(|unit| &unit.change).chain(&report.other_files).map(|file| file.diff.as_str())
}

/// Returns each finding with its label: `note`, `allowed` or `refused`.
pub fn list_labelled_findings(report: &WriteReport) -> impl Iterator<Item = (&'static str, &Finding)> {
    let refusals =
        report.refusals.iter().map(|refusal| (if refusal.allowed { "allowed" } else { "refused" }, &refusal.finding));
    report.findings.iter().map(|finding| ("note", finding)).chain(refusals)
}

pub fn format_summary(report: &WriteReport) -> String {
    let written = report.count_written_units();
    let units = format_count(report.units.len(), "Unit");
    if report.refused {
        let mut checks: Vec<_> =
            report.refusals.iter().filter(|refusal| !refusal.allowed).map(|refusal| &*refusal.finding.check).collect();
        checks.sort_unstable();
        checks.dedup();
        match report.units.is_empty() {
            true => "Refused; nothing was written.".into(),
            false => format!("Refused; nothing was written. To override, add --allow {}.", checks.join(",")),
        }
    } else if report.committed {
        format!("Wrote {units}.")
    } else if written > 0 {
        format!("Wrote {written} of {units}. Fix the cause and run the same command again to write the rest.")
    } else if !report.errors.is_empty() {
        "Nothing was written, because of the errors.".into()
    } else if report.units.is_empty() && report.other_files.is_empty() {
        "Nothing to change.".into()
    } else {
        format!("Dry run: {units} would be written. Add --commit to write.")
    }
}

/// Returns the numbered follow-up steps, or none if the write was refused.
pub fn list_replacement_steps(report: &ReplaceReport) -> impl Iterator<Item = (usize, &str)> {
    let replacement = report.replacement.iter().filter(|_| !report.write.refused);
    (1..).zip(replacement.flat_map(|replacement| &replacement.steps).map(String::as_str))
}
