//! The summary of a findings report.

use cubfn_commands::findings::FindingsReport;
use cubfn_commands::text::format_count;
use cubfn_engine::StaleException;

/// One sentence, such as `3 findings in 40 resources: 1 high, 2 low; 1 fixable with --fix.`
pub fn format_summary(report: &FindingsReport) -> String {
    let totals = &report.totals;
    let format_counts = |parts: &[(usize, &str)], prefix: &str| {
        let parts: Vec<_> =
            parts.iter().filter(|(number, _)| *number > 0).map(|(number, label)| format!("{number} {label}")).collect();
        if parts.is_empty() { String::new() } else { format!("{prefix}{}", parts.join(", ")) }
    };
    let severities =
        [(totals.critical, "critical"), (totals.high, "high"), (totals.medium, "medium"), (totals.low, "low")];
    let others = [
        (totals.fixable, "fixable with --fix"),
        (totals.excepted, "more excepted"),
        (totals.already_in_baseline, "more already in the baseline"),
    ];
    let findings = if totals.findings == 0 { "No findings".into() } else { format_count(totals.findings, "finding") };
    let unchecked =
        (totals.unchecked > 0).then(|| format!(" Not checked: {}.", format_count(totals.unchecked, "input")));
    let (resources, unchecked) = (format_count(totals.resources, "resource"), unchecked.unwrap_or_default());
    format!("{findings} in {resources}{}{}.{unchecked}", format_counts(&severities, ": "), format_counts(&others, "; "))
}

pub fn format_stale_exception(StaleException { check, kind, name, file, why }: &StaleException) -> String {
    format!("the exception for {check} on {kind} {name} in {file}: {why}")
}
