//! A response as plain values that a test can compare.

use cubfn_yaml::Change;

use crate::bindings::wit;
use crate::{Severity, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct TestOutput {
    pub findings: Vec<TestFinding>,
    pub edits: Vec<TestEdit>,
    /// `Null` if the function showed nothing.
    pub json: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TestFinding {
    pub check: String,
    pub severity: Severity,
    /// The resource's `metadata.name`.
    pub name: String,
    pub path: String,
    pub message: String,
    pub advice: String,
    /// Each edited path and its change.
    pub fix: Vec<(String, Change)>,
    pub cluster: Option<String>,
}

/// `name` is the `metadata.name` of an existing resource.
#[derive(Clone, Debug, PartialEq)]
pub enum TestEdit {
    Update { name: String, path: String, change: Change },
    Add { resource: Value },
    Copy { name: String, edits: Vec<(String, Change)> },
    Remove { name: String },
    AddSpace { slug: String },
}

impl TestOutput {
    /// Returns `SEVERITY CHECK NAME PATH` for each finding, in the order reported.
    pub fn summarize_findings(&self) -> Vec<String> {
        let summarize = |TestFinding { severity, check, name, path, .. }: &TestFinding| {
            let severity = match severity {
                Severity::Low => "low",
                Severity::Medium => "medium",
                Severity::High => "high",
                Severity::Critical => "critical",
            };
            format!("{severity} {check} {name} {path}")
        };
        self.findings.iter().map(summarize).collect()
    }

    pub(super) fn new(request: &wit::Request, response: wit::Response) -> Self {
        let get_name = |index: u32| {
            let resource = &request.resources[index as usize];
            let ((Some(document), _) | (None, wit::Previous::Changed(document))) =
                (&resource.current, &resource.previous)
            else {
                unreachable!("a removed resource has a previous revision")
            };
            parse_json(&document.json)["metadata"]["name"].as_str().unwrap_or_default().to_owned()
        };
        let convert_finding = |finding: wit::Finding| TestFinding {
            check: finding.check,
            severity: finding.severity,
            name: get_name(finding.resource),
            path: finding.path,
            message: finding.message,
            advice: finding.advice,
            fix: finding.fix.into_iter().map(convert_field_edit).collect(),
            cluster: finding.cluster,
        };
        let convert_edit = |edit| match edit {
            wit::Edit::Update((index, edit)) => {
                let (path, change) = convert_field_edit(edit);
                TestEdit::Update { name: get_name(index), path, change }
            }
            wit::Edit::Add(new) => TestEdit::Add { resource: parse_json(&new.json) },
            wit::Edit::Copy(copy) => TestEdit::Copy {
                name: get_name(copy.original),
                edits: copy.edits.into_iter().map(convert_field_edit).collect(),
            },
            wit::Edit::Remove(index) => TestEdit::Remove { name: get_name(index) },
            wit::Edit::AddSpace(space) => TestEdit::AddSpace { slug: space.slug },
        };
        Self {
            findings: response.findings.into_iter().map(convert_finding).collect(),
            edits: response.edits.into_iter().map(convert_edit).collect(),
            json: response.output.as_deref().map(parse_json).unwrap_or_default(),
        }
    }
}

fn convert_field_edit(edit: wit::FieldEdit) -> (String, Change) {
    let change = match edit.change {
        wit::Change::Set(json) => Change::Set(parse_json(&json)),
        wit::Change::Unset => Change::Unset,
        wit::Change::Append(json) => Change::Append(parse_json(&json)),
        wit::Change::Quote => Change::Quote,
    };
    (edit.path, change)
}

fn parse_json(text: &str) -> Value {
    serde_json::from_str(text).expect("the SDK should write valid JSON")
}
