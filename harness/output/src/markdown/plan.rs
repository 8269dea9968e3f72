//! A plan and its verdict.

use cubfn_commands::Coverage;
use cubfn_commands::plan::PlanReport;
use cubfn_commands::text::format_count;
use cubfn_model::{Disruption, Finding, Outcome, Plan, PlannedChange, Verdict};

use super::coverage::{format_coverage, format_policy_changes};
use super::escape::{escape_markdown, escape_markdown_prose, format_code_span};
use crate::messages::plan::{ChangeGroup, group_changes, list_findings};
use crate::messages::values::abbreviate_values;

/// The maximum number of findings in a Markdown report. JSON output is not limited.
const MAX_MARKDOWN_FINDINGS: usize = 30;
/// Keeps a report within GitHub's comment limit of 65,536 characters.
const MAX_MARKDOWN_BYTES: usize = 48_000;

pub fn render(report: &PlanReport, coverage: &Coverage) -> String {
    let heading = match report.verdict {
        Verdict::Safe => "✅ This change can be applied",
        Verdict::NeedsReview => "⚠️ This change needs review",
        Verdict::Blocked => "⛔ This change is blocked",
        Verdict::Incomplete => "❓ This change could not be checked in full",
    };
    let format_finding = |(finding, blocks): (&Finding, bool)| {
        let (check, location) =
            (format_code_span(&finding.check), format_code_span(&format!("{}:{}", finding.file, finding.line)));
        let label = if blocks { "⛔" } else { "⚠️ allowed:" };
        format!(
            "\n- {label} {check} at {location}: {}. {}\n",
            escape_markdown(&finding.message),
            escape_markdown_prose(&finding.advice)
        )
    };
    let findings: String = list_findings(report).take(MAX_MARKDOWN_FINDINGS).map(format_finding).collect();
    let (summary, changes) = (escape_markdown(&report.summary), format_changes(&report.plan));
    let policy_changes = format_policy_changes(&report.policy_changes);
    format!("### {heading}\n\n{summary}\n{findings}{policy_changes}\n{changes}{}", format_coverage(coverage))
}

/// Lists the changes that need review, then the others in a collapsed section.
pub fn format_changes(plan: &Plan) -> String {
    let (needing_review, non_disruptive): (Vec<_>, Vec<_>) =
        group_changes(plan).into_iter().partition(ChangeGroup::needs_review);
    let review_table = format_table(&needing_review, MAX_MARKDOWN_BYTES);
    let other_table = format_table(&non_disruptive, MAX_MARKDOWN_BYTES.saturating_sub(review_table.len()));
    if needing_review.is_empty() || non_disruptive.is_empty() {
        return review_table + &other_table;
    }
    let changes = format_count(non_disruptive.iter().map(|group| group.resources.len()).sum(), "more change");
    format!("{review_table}\n<details><summary>{changes}, with no disruption</summary>\n\n{other_table}\n</details>\n")
}

fn format_table(groups: &[ChangeGroup], max_bytes: usize) -> String {
    let mut out = String::new();
    for (index, group) in groups.iter().enumerate() {
        if out.len() >= max_bytes {
            return format!(
                "{out}\n{} not shown; `cubfn plan` lists all.\n",
                format_count(groups.len() - index, "more row")
            );
        }
        if index == 0 {
            out += "| Grade | Where | Change | Why, and what to do |\n|---|---|---|---|\n";
        }
        out += &format_row(group);
    }
    out
}

fn format_row(group: &ChangeGroup) -> String {
    let PlannedChange { path, from, to, reason, advice, blocks, disruption, outcome, .. } = group.change;
    let icon = match disruption {
        _ if *blocks => "⛔",
        _ if *outcome == Outcome::Unknown => "❓",
        Disruption::Replace | Disruption::ReplaceCluster => "🔥",
        Disruption::Rolling => "🔄",
        Disruption::InPlaceDisruptive => "⚠️",
        Disruption::InPlace | Disruption::None => "✅",
    };
    let format_location =
        |(unit, resource): (String, String)| format!("{} {}", format_code_span(&unit), escape_markdown(&resource));
    let locations: Vec<_> =
        group.list_resource_names().map(format_location).chain(group.format_omitted_count()).collect();
    let change = match path.is_empty() {
        true => "the whole resource".into(),
        false => format!(
            "{}<br>{}",
            format_code_span(path),
            abbreviate_values([from, to]).map(|value| format_code_span(&value)).join(" → ")
        ),
    };
    let explanation: Vec<_> =
        [reason, advice].into_iter().filter(|text| !text.is_empty()).map(|text| escape_markdown_prose(text)).collect();
    format!(
        "| {icon} **{}** | {} | {change} | {} |\n",
        escape_markdown(&group.format_grade()),
        locations.join("<br>"),
        explanation.join("<br>")
    )
}
