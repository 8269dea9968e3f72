//! Converts the result of an expression to a verdict and findings.

use cel::ExecutionError;
use cubfn_sdk::{Output, Resource, Severity, Value};
use serde::Serialize;

use super::values::format_value;
use super::{CEL, CEL_ERROR};

const SCORES: [&str; 4] = ["Low", "Medium", "High", "Critical"];

/// ConfigHub's `ValidationResult`.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Verdict {
    passed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_score: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    details: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    issues: Vec<Issue>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failed_attributes: Vec<Attribute>,
    #[serde(skip)]
    result_type: ResultType,
}

/// The type of the expression's result.
#[derive(Clone, Copy, PartialEq)]
enum ResultType {
    Bool,
    Map,
    /// An error, or a value of another type.
    Error,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Issue {
    identifier: String,
    message: String,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Attribute {
    resource_type: String,
    resource_name: String,
    path: String,
    value: Value,
    #[serde(skip_serializing_if = "String::is_empty")]
    attribute_name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    data_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    score: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    issues: Vec<Issue>,
}

impl Default for Verdict {
    fn default() -> Self {
        let (details, issues, failed_attributes) = Default::default();
        Self { passed: true, max_score: None, details, issues, failed_attributes, result_type: ResultType::Bool }
    }
}

impl Verdict {
    pub fn failed(detail: String) -> Self {
        Self { passed: false, details: vec![detail], result_type: ResultType::Error, ..Self::default() }
    }

    pub fn from_result(value: Result<Value, ExecutionError>, resource: &Resource) -> Self {
        let name = || format!("{}/{}", resource.namespace.unwrap_or_default(), resource.name);
        match value {
            Ok(Value::Bool(true)) => Self::default(),
            Ok(Value::Bool(false)) => {
                Self { result_type: ResultType::Bool, ..Self::failed(format!("resource {} failed validation", name())) }
            }
            Ok(map @ Value::Object(_)) if map.get("passed").is_none_or(Value::is_boolean) => Self::from_map(&map),
            Ok(_) => Self::failed("CEL expression must return a bool, or a map whose `passed` is a bool".to_owned()),
            Err(error) => {
                // Evaluation errors quote the offending values, which may be secret.
                let reason =
                    if may_contain_secret(resource) { "redacted for a Secret".into() } else { error.to_string() };
                Self::failed(format!("CEL evaluation error on resource {}: {reason}", name()))
            }
        }
    }

    fn from_map(map: &Value) -> Self {
        let parse_attribute = |item: &Value| Attribute {
            resource_type: get_string(item, "ResourceType"),
            resource_name: get_string(item, "ResourceName"),
            path: get_string(item, "Path"),
            value: item["Value"].clone(),
            attribute_name: get_string(item, "AttributeName"),
            data_type: get_string(item, "DataType"),
            score: SCORES.into_iter().find(|score| score.eq_ignore_ascii_case(&get_string(item, "Score"))),
            issues: parse_issues(&item["Issues"]),
        };
        let failed_attributes: Vec<_> =
            iter_items(&map["failed_attributes"]).filter(|item| item.is_object()).map(parse_attribute).collect();
        Self {
            passed: map["passed"].as_bool().unwrap_or(true),
            max_score: find_max_score(failed_attributes.iter().map(|attribute| attribute.score)),
            details: iter_items(&map["details"]).map(format_value).collect(),
            issues: parse_issues(&map["issues"]),
            failed_attributes,
            result_type: ResultType::Map,
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.passed &= other.passed;
        self.max_score = find_max_score([self.max_score, other.max_score].into_iter());
        self.details.extend(other.details);
        self.issues.extend(other.issues);
        self.failed_attributes.extend(other.failed_attributes);
    }

    /// Reports a failure as high or critical and a pass as at most medium, so the exit status matches the verdict.
    pub fn report(&self, resource: &'static Resource, expression: &str, output: &mut Output) {
        if self.result_type == ResultType::Error {
            let advice = "Set the field that the rule reads, or guard the access with has().";
            output.report(&CEL_ERROR, &resource.root(), self.details.concat(), advice);
            return;
        }
        let mut report = |path: &str, score: Option<&str>, message: String| {
            let severity = match (self.passed, score) {
                (false, Some("Critical")) => Severity::Critical,
                (false, _) => Severity::High,
                (true, None | Some("Low")) => Severity::Low,
                (true, _) => Severity::Medium,
            };
            let message = if message.is_empty() {
                format!("the rule is violated: {}", truncate_expression(expression))
            } else {
                message
            };
            output
                .report(&CEL, &resource.get(path), message, "Change the resource to satisfy the rule.")
                .severity(severity);
        };
        let format_summary = || {
            let details = self.details.iter().filter(|_| self.result_type == ResultType::Map).map(String::as_str);
            details.chain(self.issues.iter().map(Issue::text)).collect::<Vec<_>>().join("; ")
        };
        for attribute in &self.failed_attributes {
            let messages: Vec<_> = attribute.issues.iter().map(Issue::text).collect();
            report(
                &attribute.path,
                attribute.score,
                if messages.is_empty() { format_summary() } else { messages.join("; ") },
            );
        }
        if self.failed_attributes.is_empty() && !(self.passed && self.issues.is_empty()) {
            report("", None, format_summary());
        }
    }
}

impl Issue {
    fn text(&self) -> &str {
        if self.message.is_empty() { &self.identifier } else { &self.message }
    }
}

fn truncate_expression(expression: &str) -> String {
    const MAX_LENGTH: usize = 200;
    let line = expression.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() <= MAX_LENGTH { line } else { format!("{}...", &line[..line.floor_char_boundary(MAX_LENGTH)]) }
}

fn find_max_score(scores: impl Iterator<Item = Option<&'static str>>) -> Option<&'static str> {
    scores.flatten().max_by_key(|score| SCORES.iter().position(|known| known == score))
}

fn iter_items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn get_string(map: &Value, key: &str) -> String {
    map.get(key).map(format_value).unwrap_or_default()
}

fn parse_issues(list: &Value) -> Vec<Issue> {
    let parse_issue = |item| Issue { identifier: get_string(item, "Identifier"), message: get_string(item, "Message") };
    iter_items(list).map(parse_issue).filter(|issue| !issue.text().is_empty()).collect()
}

/// A Secret may be nested in another resource, as an object or in a string.
fn may_contain_secret(resource: &Resource) -> bool {
    let json = serde_json::to_string(resource.json).unwrap_or_default().replace(['\\', '"', '\'', ' '], "");
    ["kind:Secret", "stringData:", "secretGenerator:"].iter().any(|marker| json.contains(marker))
}
