//! The errors, notes and policy changes of a run.

use cubfn_commands::Coverage;
use cubfn_engine::PolicyChange;
use cubfn_model::RunError;

use super::escape::escape_markdown;
use crate::messages::describe_policy_change;

/// Keeps a Markdown report within the size limit of a pull request's comment.
const MAX_MARKDOWN_LINES: usize = 40;

/// Formats the footer of a Markdown report, whose reader does not see standard error.
pub fn format_coverage(coverage: &Coverage) -> String {
    let errors = format_markdown_lines("Error", coverage.errors.iter().map(RunError::to_string));
    let notes = format_markdown_lines("Note", coverage.notes.iter().cloned());
    let baseline = coverage.baseline.iter().map(|baseline| format!("\nBaseline: {}\n", escape_markdown(baseline)));
    [errors, notes].into_iter().chain(baseline).collect()
}

pub fn format_policy_changes(changes: &[PolicyChange]) -> String {
    format_markdown_lines("Policy change", changes.iter().map(describe_policy_change))
}

fn format_markdown_lines(label: &str, lines: impl ExactSizeIterator<Item = String>) -> String {
    let omitted_count = lines.len().saturating_sub(MAX_MARKDOWN_LINES);
    let formatted = lines.take(MAX_MARKDOWN_LINES).map(|line| format!("\n**{label}:** {}\n", escape_markdown(&line)));
    formatted.chain((omitted_count > 0).then(|| format!("\n{omitted_count} more; `-o json` lists all.\n"))).collect()
}
