//! Renders findings as compiler-style diagnostics.

use std::collections::HashMap;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use cubfn_commands::findings::FindingsReport;
use cubfn_commands::text;
use cubfn_model::{Finding, Severity};
use cubfn_yaml::SecretLines;

use crate::table::format_findings_footer;

/// Longer lines are assumed to be generated and are not displayed.
const MAX_LINE_BYTES: usize = 2000;

pub fn render(report: &FindingsReport) -> String {
    let mut secrets = HashMap::new();
    let render_finding = |finding: &Finding| {
        let revision = &report.sources[&finding.resource.unit];
        let secret = secrets.entry(finding.resource.unit).or_insert_with(|| SecretLines::find(&revision.text));
        let span = finding.span.clone().filter(|_| !secret.contains(finding.line));
        render_diagnostic(finding, span.and_then(|span| extract_source_line(&revision.text, span))) + "\n\n"
    };
    report.findings.iter().map(render_finding).collect::<String>() + &format_findings_footer(report)
}

/// Returns the escaped line on which `span` starts, and the span relative to that line.
fn extract_source_line(source: &str, span: Range<usize>) -> Option<(String, Range<usize>)> {
    let bytes = source.as_bytes();
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let before = bytes.get(..span.start)?.iter().rev().take(MAX_LINE_BYTES).take_while(|byte| !is_break(byte)).count();
    let after = bytes[span.start..].iter().take(MAX_LINE_BYTES).take_while(|byte| !is_break(byte)).count();
    if before.max(after) == MAX_LINE_BYTES {
        return None;
    }
    let (start, end) = (span.start - before, span.start + after);
    let parts = [start..span.start, span.start..span.end.min(end), span.end.min(end)..end];
    let [before, marked, after] = parts.map(|part| text::escape_multiline(source.get(part).unwrap_or_default()));
    Some((format!("{before}{marked}{after}"), before.len()..before.len() + marked.len()))
}

fn render_diagnostic(finding: &Finding, line: Option<(String, Range<usize>)>) -> String {
    let level = match finding.severity {
        Severity::Critical | Severity::High => Level::ERROR,
        Severity::Medium => Level::WARNING,
        Severity::Low => Level::INFO,
    };
    let title = level
        .with_name(finding.severity.to_string())
        .primary_title(text::escape_line(&finding.message))
        .id(&finding.check);
    let file = text::escape_line(&finding.file);
    let resource_label = text::escape_line(&format!("{} {}", finding.kind, finding.name)).into_owned();
    let group = match line {
        Some((line, span)) => {
            let annotation = AnnotationKind::Primary.span(span).label(resource_label);
            title.element(Snippet::source(line).line_start(finding.line).path(file).annotation(annotation))
        }
        None => title.element(Origin::path(file).line(finding.line)).element(Level::NOTE.message(resource_label)),
    };
    let fixable = (!finding.edits.is_empty()).then(|| Level::NOTE.message("`cubfn findings --fix` applies this fix"));
    Renderer::styled()
        .render(&[group.element(Level::HELP.message(text::escape_line(&finding.advice))).elements(fixable)])
}
