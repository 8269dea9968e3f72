//! The validated result of a function invocation. Everything that a guest returns is untrusted.

use anyhow::{Context, Result, bail, ensure};
use cubfn_model::descriptor::{Descriptor, Role};
use cubfn_model::{FieldEdit, RawFinding, ResourceId, Severity, Space};
use cubfn_runtime::wit;
use cubfn_yaml::Change;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::batch::Batch;

#[derive(Default)]
pub struct InvocationResult {
    pub findings: Vec<RawFinding>,
    pub edits: Vec<Edit>,
    /// One per call that returned output. Only validators and Space-reach functions are called more than once.
    pub outputs: Vec<FunctionOutput>,
    /// The number of resources under test.
    pub tested_count: usize,
}

pub struct FunctionOutput {
    pub json: String,
    /// Maps the resource indexes in `json` to resource ids.
    pub resources: Vec<ResourceId>,
}

#[derive(Clone, Debug)]
pub enum Edit {
    Update(ResourceId, FieldEdit),
    Add(Value, Destination),
    Copy(ResourceId, Vec<FieldEdit>, Destination),
    Remove(ResourceId),
    AddSpace(Space),
}

/// Units are identified by their index in `Fleet::units`.
#[derive(Clone, Debug)]
pub enum Destination {
    Unit(usize),
    NextTo { sibling: usize, slug: String },
    New { space: String, slug: String },
}

impl InvocationResult {
    pub(crate) fn validate(response: wit::Response, descriptor: &Descriptor, batch: &Batch) -> Result<Self> {
        let validator = ResponseValidator { descriptor, batch };
        ensure!(response.edits.is_empty() || descriptor.role == Role::Mutation, "edits, but it is not a mutation");
        let validate_output = |json: String| {
            serde_json::from_str::<IgnoredAny>(&json).context("output that is not JSON")?;
            Ok(FunctionOutput { json, resources: batch.entries.iter().map(|entry| entry.id).collect() })
        };
        Ok(Self {
            findings: response
                .findings
                .into_iter()
                .map(|finding| validator.validate_finding(finding))
                .collect::<Result<_>>()?,
            edits: response.edits.into_iter().map(|edit| validator.validate_edit(edit)).collect::<Result<_>>()?,
            outputs: response.output.into_iter().map(validate_output).collect::<Result<_>>()?,
            tested_count: batch.entries.iter().filter(|entry| entry.under_test).count(),
        })
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.edits.extend(other.edits);
        self.outputs.extend(other.outputs);
        self.tested_count += other.tested_count;
    }

    /// Returns the single output, an array if there are several, or null if there is none.
    pub fn parse_output(&self) -> Result<Value> {
        let parsed = self.outputs.iter().map(|output| serde_json::from_str(&output.json));
        let mut outputs = parsed.collect::<Result<Vec<Value>, _>>()?;
        Ok(if outputs.len() > 1 { outputs.into() } else { outputs.pop().unwrap_or_default() })
    }
}

struct ResponseValidator<'a> {
    descriptor: &'a Descriptor,
    batch: &'a Batch<'a>,
}

impl ResponseValidator<'_> {
    fn validate_finding(&self, finding: wit::Finding) -> Result<RawFinding> {
        let wit::Finding { check, severity, resource, path, message, advice, fix, cluster } = finding;
        ensure!(
            self.descriptor.checks.iter().any(|declared| declared.id == check),
            "a finding of undeclared check {check:?}"
        );
        let resource =
            if fix.is_empty() { self.resolve_under_test(resource)? } else { self.resolve_editable(resource)? };
        Ok(RawFinding {
            check,
            severity: convert_severity(severity),
            resource,
            path,
            message,
            advice,
            fix: validate_field_edits(fix)?,
            cluster,
        })
    }

    fn validate_edit(&self, edit: wit::Edit) -> Result<Edit> {
        Ok(match edit {
            wit::Edit::Update((resource, edit)) => {
                Edit::Update(self.resolve_editable(resource)?, validate_field_edit(edit)?)
            }
            wit::Edit::Remove(resource) => Edit::Remove(self.resolve_editable(resource)?),
            wit::Edit::Add(new) => {
                let resource = parse_json(&new.json)?;
                let is_resource = resource["apiVersion"].is_string() && resource["kind"].is_string();
                ensure!(is_resource, "a new resource without apiVersion and kind");
                Edit::Add(resource, self.validate_destination(new.to)?)
            }
            wit::Edit::Copy(copy) => Edit::Copy(
                self.resolve_existing(copy.original)?,
                validate_field_edits(copy.edits)?,
                self.validate_destination(copy.to)?,
            ),
            wit::Edit::AddSpace(wit::NewSpace { slug, labels, upstream }) => {
                ensure!(self.descriptor.creates_units, "a new Space, but does not declare that it creates Units");
                Edit::AddSpace(Space { slug, labels: labels.into_iter().collect(), upstream, ..Space::default() })
            }
        })
    }

    fn validate_destination(&self, destination: wit::Destination) -> Result<Destination> {
        Ok(match destination {
            wit::Destination::UnitOf(resource) => Destination::Unit(self.resolve_editable(resource)?.unit),
            _ if !self.descriptor.creates_units => bail!("a new Unit, but does not declare that it creates Units"),
            wit::Destination::Beside((resource, slug)) => {
                Destination::NextTo { sibling: self.resolve_existing(resource)?.unit, slug }
            }
            wit::Destination::NewUnit((space, slug)) => Destination::New { space, slug },
        })
    }

    fn resolve_under_test(&self, index: u32) -> Result<ResourceId> {
        self.batch
            .find_under_test(index)
            .with_context(|| format!("a result for resource {index}, which is not under test"))
    }

    fn resolve_existing(&self, index: u32) -> Result<ResourceId> {
        let entry = self.batch.entries.get(index as usize).filter(|entry| entry.current.is_some());
        Ok(entry.with_context(|| format!("an edit of resource {index}, which does not exist"))?.id)
    }

    fn resolve_editable(&self, index: u32) -> Result<ResourceId> {
        self.resolve_under_test(index).and(self.resolve_existing(index))
    }
}

fn validate_field_edits(edits: Vec<wit::FieldEdit>) -> Result<Vec<FieldEdit>> {
    edits.into_iter().map(validate_field_edit).collect()
}

fn validate_field_edit(edit: wit::FieldEdit) -> Result<FieldEdit> {
    ensure!(!edit.path.is_empty(), "an edit with an empty path");
    let change = match edit.change {
        wit::Change::Set(json) => Change::Set(parse_json(&json)?),
        wit::Change::Append(json) => Change::Append(parse_json(&json)?),
        wit::Change::Unset => Change::Unset,
        wit::Change::Quote => Change::Quote,
    };
    Ok(FieldEdit { path: edit.path, change })
}

pub(crate) fn parse_json(json: &str) -> Result<Value> {
    serde_json::from_str(json).context("a value that is not JSON")
}

pub(crate) fn convert_severity(severity: wit::Severity) -> Severity {
    match severity {
        wit::Severity::Low => Severity::Low,
        wit::Severity::Medium => Severity::Medium,
        wit::Severity::High => Severity::High,
        wit::Severity::Critical => Severity::Critical,
    }
}
