//! The conflicts of a promotion.

use cubfn_commands::promote::{CONFLICT, PromoteReport};
use cubfn_commands::text::format_count;
use cubfn_engine::merge::Conflict;

use super::values::abbreviate_values;

pub const HEADINGS: [&str; 6] = ["UNIT", "RESOURCE", "PATH", "BASE WAS", "BASE IS", "VARIANT HAS"];

pub fn format_rows(report: &PromoteReport) -> impl Iterator<Item = [String; 6]> {
    report.conflicts.iter().map(|Conflict { space, unit, kind, name, path, base_was, base_is, variant_has }| {
        let path = if path.is_empty() { "(the whole resource)".into() } else { path.clone() };
        let [base_previous, base_current, variant_value] = abbreviate_values([base_was, base_is, variant_has]);
        [format!("{space}/{unit}"), format!("{kind} {name}"), path, base_previous, base_current, variant_value]
    })
}

pub fn format_conflict_summary(report: &PromoteReport) -> String {
    let conflicts = format_count(report.conflicts.len(), CONFLICT);
    match report.skipped_variants.is_empty() {
        true => format!("{conflicts}, resolved by keeping the variant's values."),
        false => format!(
            "{conflicts}, so nothing is merged into {}. Give the variant the base's value, or keep its own with \
                 --allow {CONFLICT}.",
            report.skipped_variants.join(", ")
        ),
    }
}
