//! Findings as SARIF 2.1.0, for code scanning.

use cubfn_commands::Coverage;
use cubfn_commands::findings::FindingsReport;
use cubfn_model::descriptor::Check;
use cubfn_model::{Finding, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::json::format_pretty;
use crate::messages::describe_policy_change;
use crate::messages::findings::format_stale_exception;

const PATH_ENCODE_SET: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn render(report: &FindingsReport, coverage: &Coverage) -> String {
    let excepted = report.excepted.iter().map(|excepted| {
        let mut result = build_result(&excepted.finding, report.fail_on);
        result["suppressions"] = json!([{"kind": "external", "justification": excepted.reason}]);
        result
    });
    let results: Vec<_> =
        report.findings.iter().map(|finding| build_result(finding, report.fail_on)).chain(excepted).collect();
    let notification = |level, text: String| json!({"level": level, "message": build_message(&text)});
    let errors = coverage.errors.iter().map(|error| notification("error", error.to_string()));
    let stale = report.stale_exceptions.iter().map(|stale| notification("warning", format_stale_exception(stale)));
    let policy_changes =
        report.policy_changes.iter().map(|change| notification("warning", describe_policy_change(change)));
    let notes = coverage.notes.iter().map(|note| notification("note", note.clone()));
    format_pretty(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "cubfn",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": report.checks.iter().map(build_rule).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": coverage.errors.is_empty(),
                "toolExecutionNotifications": errors.chain(policy_changes).chain(stale).chain(notes).collect::<Vec<_>>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    }))
}

fn build_rule(check: &Check) -> Value {
    json!({
        "id": check.id,
        "shortDescription": {"text": check.finds},
        "fullDescription": {"text": check.why},
        "help": {"text": format!("{}\n\nSource: {}", check.why, check.source)},
    })
}

fn build_result(finding: &Finding, fail_on: Severity) -> Value {
    let level = match finding.severity {
        _ if finding.fails(fail_on) => "error",
        Severity::Low => "note",
        _ => "warning",
    };
    json!({
        "ruleId": finding.check,
        "level": level,
        "message": build_message(&format!("{}\n{}", finding.message, finding.advice)),
        "locations": [{
            "physicalLocation": {
                "artifactLocation": {"uri": utf8_percent_encode(&finding.file, PATH_ENCODE_SET).to_string()},
                "region": {"startLine": finding.line, "startColumn": finding.column},
            },
            "logicalLocations": [{"kind": "resource", "name": finding.name, "fullyQualifiedName": format!("{}/{}", finding.kind, finding.name)}],
        }],
        "properties": {"severity": finding.severity, "cluster": finding.cluster, "path": finding.path},
    })
}

/// Escapes square brackets, which SARIF interprets as links.
fn build_message(text: &str) -> Value {
    json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
}
