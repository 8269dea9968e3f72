//! The reports of the `function` commands.

use cubfn_commands::function::{
    CaseResult, ExportReport, FunctionInfo, FunctionListing, RegistryReport, ScaffoldReport, TestReport,
};
use cubfn_commands::text;

use super::layout::Table;
use crate::markdown::format_function_page;
use crate::style::{ERROR, SUCCESS, apply_style};

pub fn render_listing(report: &FunctionListing, max_width: Option<usize>) -> String {
    let mut table = Table::new(&["NAME", "ROLE", "DESCRIPTION"]);
    report.functions.iter().for_each(|function| table.add_row([&function.name, function.role, &function.description]));
    table.render(max_width)
}

/// A terminal shows the Markdown page without Markdown escapes.
pub fn render_page(function: &FunctionInfo) -> String {
    text::escape_multiline(&format_function_page(function, str::to_owned)).into()
}

pub fn render_export(report: &ExportReport) -> String {
    report.files.iter().map(|file| format!("{}\n", text::escape_line(&file.to_string_lossy()))).collect()
}

pub fn render_scaffold(report: &ScaffoldReport) -> String {
    let directory = report.directory.display();
    format!("Created {directory}/. Edit {directory}/src/lib.rs, then:\n\n  {}\n", report.next_commands.join("\n  "))
}

pub fn render_tests(report: &TestReport) -> String {
    let case = |case: &CaseResult| {
        let verdict = match case {
            CaseResult { accepted: true, .. } => apply_style(SUCCESS, "accepted"),
            CaseResult { passed: true, .. } => apply_style(SUCCESS, "ok"),
            _ => apply_style(ERROR, "FAILED"),
        };
        format!(
            "{verdict} {}\n{}",
            text::escape_line(&case.fixture.to_string_lossy()),
            text::escape_multiline(&case.detail)
        )
    };
    let failed = report.cases.iter().filter(|case| !case.passed).count();
    let hint = if failed > 0 { "If the new results are correct, run again with --accept.\n" } else { "" };
    format!(
        "{}{hint}{} passed, {failed} failed\n",
        report.cases.iter().map(case).collect::<String>(),
        report.cases.len() - failed
    )
}

/// Never wrapped, so that a reference can be copied.
pub fn render_references(report: &RegistryReport) -> String {
    let mut table = Table::new(&["FUNCTION", "PINNED REFERENCE"]);
    report.functions.iter().for_each(|function| table.add_row([&function.name, &function.reference]));
    table.render(None)
}
