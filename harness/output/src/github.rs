//! Findings as GitHub Actions workflow commands, which annotate a pull request's lines.

use cubfn_commands::findings::FindingsReport;
use cubfn_commands::{Coverage, text};
use cubfn_model::Severity;

use crate::messages::findings::{format_stale_exception, format_summary};

pub fn render(report: &FindingsReport, coverage: &Coverage) -> String {
    let findings = report.findings.iter().map(|finding| {
        let level = match finding.severity {
            _ if finding.fails(report.fail_on) => "error",
            Severity::Low => "notice",
            _ => "warning",
        };
        let (title, message) =
            (format!("{} ({})", finding.check, finding.severity), [&*finding.message, &finding.advice].join("\n"));
        format_workflow_command(level, Some(&finding.file), Some(finding.line), &title, &message)
    });
    let errors = coverage
        .errors
        .iter()
        .map(|error| format_workflow_command("error", error.file.as_deref(), error.line, "cubfn", &error.to_string()));
    let stale = report.stale_exceptions.iter().map(|exception| {
        format_workflow_command(
            "warning",
            Some(&exception.file),
            None,
            "stale exception",
            &format_stale_exception(exception),
        )
    });
    let notes = coverage.notes.iter().map(|note| format_workflow_command("notice", None, None, "cubfn", note));
    let policy_changes = report
        .policy_changes
        .iter()
        .map(|change| format_workflow_command("warning", Some(&change.file), None, "policy change", &change.message));
    findings.chain(errors).chain(policy_changes).chain(stale).chain(notes).collect::<String>()
        + &format_summary(report)
        + "\n"
}

fn format_workflow_command(level: &str, file: Option<&str>, line: Option<usize>, title: &str, message: &str) -> String {
    let escape_data = |text: &str| text::escape_multiline(text).replace('%', "%25").replace('\n', "%0A");
    let escape_property = |text: &str| escape_data(text).replace(':', "%3A").replace(',', "%2C");
    let file = file.map(|file| format!("file={},", escape_property(file))).unwrap_or_default();
    let line = line.map(|line| format!("line={line},")).unwrap_or_default();
    format!("::{level} {file}{line}title={}::{}\n", escape_property(title), escape_data(message))
}
