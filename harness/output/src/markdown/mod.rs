//! Markdown, for a pull request's comment or a job summary.

mod coverage;
mod escape;
mod findings;
mod function;
mod plan;
mod upgrade;
mod write;

use cubfn_commands::{AnyReport, Coverage};

pub use self::function::format_page as format_function_page;

/// Returns `None` for a report that has no Markdown form.
pub fn render(report: &AnyReport, coverage: &Coverage) -> Option<String> {
    Some(match report {
        AnyReport::Findings(report) => findings::render(report, coverage),
        AnyReport::Plan(report) => plan::render(report, coverage),
        AnyReport::Write(report) => write::render(report, coverage),
        AnyReport::Fix(report) => write::render(&report.write, coverage),
        AnyReport::Create(report) => write::render_creation(report, coverage),
        AnyReport::Replace(report) => write::render_replacement(report, coverage),
        AnyReport::Promote(report) => write::render_promotion(report, coverage),
        AnyReport::Upgrade(report) => upgrade::render(report, coverage),
        AnyReport::Function(function) => function::render(function),
        _ => return None,
    })
}
