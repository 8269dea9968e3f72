//! Converts findings to ConfigHub's `ValidationResult`.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use cubfn_engine::CheckResult;
use cubfn_model::{Finding, Fleet, Severity};
use serde_json::{Value, json};

use super::outputs::Output;
use super::wire::build_resource_info;

/// `findings` must be sorted by descending severity. Findings below `threshold` are listed but do not fail the result.
pub fn from_findings(fleet: &Fleet, findings: &[Finding], threshold: Severity) -> Output {
    let Some(most_severe) = findings.first() else { return Output::Verdict(json!({"Passed": true})) };
    let mut documents = HashMap::new();
    let build_attribute = |finding: &Finding| {
        let resource = fleet.resource(finding.resource);
        let document = documents.entry(finding.resource).or_insert_with(|| match resource.kind.as_str() {
            // Results are stored and displayed in places that must not contain Secret data.
            "Secret" => Value::Null,
            _ => serde_json::from_str(&resource.json).unwrap_or_default(),
        });
        let is_secret = || {
            (resource.json.contains("Secret") || resource.json.contains("stringData"))
                && cubfn_yaml::find_secret_paths(&resource.json, [finding.path.as_str()])[0]
        };
        let (data_type, value) = match cubfn_yaml::lookup(document, &finding.path).filter(|_| !is_secret()) {
            Some(text @ Value::String(_)) => ("string", text.clone()),
            Some(flag @ Value::Bool(_)) => ("bool", flag.clone()),
            Some(number @ Value::Number(_)) if number.is_i64() => ("int", number.clone()),
            _ => ("", Value::Null),
        };
        let mut attribute = build_resource_info(resource);
        attribute["Path"] = finding.path.as_str().into();
        attribute["DataType"] = data_type.into();
        attribute["Value"] = value;
        attribute["Score"] = severity_to_score(finding.severity).into();
        attribute["Issues"] = json!([{"Identifier": finding.check, "Message": format_message(finding)}]);
        attribute
    };
    let attributes: Value = findings.iter().map(build_attribute).collect();
    Output::Verdict(
        json!({"Passed": most_severe.severity < threshold, "MaxScore": severity_to_score(most_severe.severity), "FailedAttributes": attributes}),
    )
}

/// Returns the `vet-cel` result unchanged, or a pass if all of its failures are excepted.
pub fn from_cel_result(result: &str, check_result: &CheckResult) -> Result<Output> {
    let result: Value = serde_json::from_str(result)?;
    ensure!(result["Passed"].is_boolean(), "vet-cel returned no verdict");
    let is_excepted = !check_result.excepted.is_empty()
        && check_result.findings.iter().all(|finding| finding.severity < Severity::High);
    Ok(Output::Verdict(if is_excepted { json!({"Passed": true}) } else { result }))
}

/// Returns a failing result for a validator that could not run.
pub fn from_error(error: &anyhow::Error) -> Output {
    Output::Verdict(
        json!({"Passed": false, "Issues": [{"Identifier": "not-checked", "Message": format!("{error:#}")}]}),
    )
}

pub fn format_message(finding: &Finding) -> String {
    if finding.advice.is_empty() {
        return finding.message.clone();
    }
    format!("{}. Fix: {}", finding.message.trim_end_matches('.'), finding.advice)
}

fn severity_to_score(severity: Severity) -> &'static str {
    match severity {
        Severity::Low => "Low",
        Severity::Medium => "Medium",
        Severity::High => "High",
        Severity::Critical => "Critical",
    }
}
