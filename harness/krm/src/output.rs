//! Converts findings and proposals to the `results` and `items` of a `ResourceList`.

use anyhow::Result;
use cubfn_commands::{ExitStatus, text};
use cubfn_engine::{CheckResult, Proposal};
use cubfn_model::{Finding, Fleet, Resource, RunError, Severity, WriteTarget};
use cubfn_yaml::Change;
use serde_json::{Value, json};

/// The annotations in which kpt and kustomize store an item's source file.
const PATH_ANNOTATIONS: [&str; 2] = ["internal.config.kubernetes.io/path", "config.kubernetes.io/path"];

/// The edits and results that a run applies to the `ResourceList`.
#[derive(Default)]
pub struct KrmOutput {
    pub edits: Vec<(String, Change)>,
    pub results: Vec<Value>,
    pub messages: String,
    pub status: ExitStatus,
}

impl KrmOutput {
    /// `fleet` is the fleet as written. `fail_on` is the lowest severity that fails the run.
    pub fn from_check_result(fleet: &Fleet, result: &CheckResult, fail_on: Severity) -> Self {
        let mut output = Self::default();
        result
            .findings
            .iter()
            .for_each(|finding| output.add_finding(fleet.deployed(), finding, finding.fails(fail_on)));
        output.add_errors(&result.errors);
        output.add_errors(&fleet.find_errors(false));
        output
    }

    pub fn from_view(output: &Value) -> Self {
        Self { results: vec![json!({"severity": "info", "message": output.to_string()})], ..Self::default() }
    }

    pub fn with_proposal(mut self, fleet: &Fleet, proposal: Proposal) -> Result<Self> {
        let findings = proposal
            .refusals
            .iter()
            .map(|refusal| (&refusal.finding, !refusal.allowed))
            .chain(proposal.warnings.iter().map(|finding| (finding, false)));
        findings.for_each(|(finding, fails)| self.add_finding(proposal.after.deployed(), finding, fails));
        self.add_errors(&proposal.errors);
        for write in proposal.changes.writes.iter().filter(|_| proposal.can_commit()) {
            match write.target {
                WriteTarget::Existing(unit) => {
                    self.update_items(&fleet.units[unit].current.resources, &write.revision.resources)?
                }
                WriteTarget::New { .. } => {
                    for resource in &write.revision.resources {
                        let mut item: Value = serde_json::from_str(&resource.json)?;
                        let annotations = &mut item["metadata"]["annotations"];
                        // A copy must not keep the original's index and ID annotations.
                        annotations
                            .as_object_mut()
                            .into_iter()
                            .for_each(|entries| entries.retain(|key, _| !is_internal_annotation(key)));
                        let directory = if write.space == fleet.spaces[0].slug {
                            String::new()
                        } else {
                            format!("{}/", write.space)
                        };
                        PATH_ANNOTATIONS
                            .iter()
                            .for_each(|&key| annotations[key] = format!("{directory}{}.yaml", write.unit).into());
                        self.edits.push(("items".into(), Change::Append(item)));
                    }
                }
            }
        }
        Ok(self)
    }

    /// Records the edits that turn `before` into `after`. `Change::Set` rewrites only the bytes that differ, so
    /// comments are preserved.
    fn update_items(&mut self, before: &[Resource], after: &[Resource]) -> Result<()> {
        let mut after = after.iter().peekable();
        let mut removed = Vec::new();
        let removal_count = before.len().saturating_sub(after.len());
        for (index, old) in before.iter().enumerate() {
            let must_be_kept = removed.len() == removal_count;
            match after.next_if(|new| must_be_kept || (&new.kind, &new.name) == (&old.kind, &old.name)) {
                Some(new) if new.json == old.json => {}
                Some(new) => self.edits.push((format!("items.{index}"), Change::Set(serde_json::from_str(&new.json)?))),
                None => removed.push(index),
            }
        }
        self.edits.extend(removed.iter().rev().map(|index| (format!("items.{index}"), Change::Unset)));
        for new in after {
            self.edits.push(("items".into(), Change::Append(serde_json::from_str(&new.json)?)));
        }
        Ok(())
    }

    fn add_finding(&mut self, fleet: &Fleet, finding: &Finding, fails: bool) {
        let Finding { check, severity, kind, name, message, advice, path, .. } = finding;
        let resource = fleet.resource(finding.resource);
        let level = if fails {
            "error"
        } else if *severity == Severity::Low {
            "info"
        } else {
            "warning"
        };
        let mut result = json!({
            "severity": level,
            "message": format!("{message} {advice}"),
            "resourceRef": {"apiVersion": resource.api_version, "kind": kind, "name": name},
            "field": {"path": path},
            "tags": {"check": check, "severity": severity, "analyzer": finding.analyzer},
        });
        if let Some(namespace) = &resource.namespace {
            result["resourceRef"]["namespace"] = namespace.as_str().into();
        }
        let item: Value = serde_json::from_str(&resource.json).unwrap_or_default();
        if let Some(file) = PATH_ANNOTATIONS.iter().find_map(|key| item["metadata"]["annotations"].get(key)) {
            result["file"] = json!({"path": file});
        }
        self.results.push(result);
        // kustomize displays standard error but not `results`.
        if fails {
            self.messages +=
                &format!("{}\n", text::escape_line(&format!("{severity}[{check}] {kind} {name}: {message} {advice}")));
            self.status = self.status.max(ExitStatus::CheckFailed);
        }
    }

    fn add_errors(&mut self, errors: &[RunError]) {
        for error in errors.iter().map(RunError::to_string) {
            self.messages += &format!("error: {}\n", text::escape_line(&error));
            self.results.push(json!({"severity": "error", "message": error}));
            self.status = ExitStatus::Incomplete;
        }
    }
}

fn is_internal_annotation(annotation: &str) -> bool {
    annotation.starts_with("internal.config.kubernetes.io/")
        || ["config.kubernetes.io/index", "config.k8s.io/id", "kustomize.config.k8s.io/id"].contains(&annotation)
}
