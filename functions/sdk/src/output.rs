//! The output of a function call: findings, edits and JSON.

use serde::Serialize;

use crate::bindings::wit;
use crate::{Check, Edit, Field, Resource, Result, Severity, invalid};

/// Collects a function's results. Findings on resources that are not under test are dropped.
#[derive(Default)]
pub struct Output {
    findings: Vec<Finding>,
    edits: Vec<wit::Edit>,
    json: Option<String>,
}

impl Output {
    /// Reports a finding at a field, present or not. Following `advice` must clear it.
    pub fn report(
        &mut self,
        check: &Check,
        field: &Field,
        message: impl Into<String>,
        advice: impl Into<String>,
    ) -> &mut Finding {
        self.findings.push_mut(Finding {
            resource: field.resource(),
            inner: wit::Finding {
                check: check.id.into(),
                severity: check.severity,
                resource: field.resource().index,
                path: field.path().into(),
                message: message.into(),
                advice: advice.into(),
                fix: Vec::new(),
                cluster: None,
            },
        })
    }

    /// Sets the cluster name of each reported finding to `get_cluster_name` of its resource.
    pub fn name_clusters(&mut self, get_cluster_name: impl Fn(&'static Resource) -> Option<String>) {
        for finding in self.findings.iter_mut().filter(|finding| finding.resource.under_test) {
            finding.inner.cluster = get_cluster_name(finding.resource);
        }
    }

    /// Keeps only the reported findings for which `keep` returns true.
    pub fn retain_findings(&mut self, keep: impl FnMut(&mut Finding) -> bool) {
        self.findings.retain_mut(keep);
    }

    pub fn edit(&mut self, edit: Edit) {
        self.edits.push(wit::Edit::Update((edit.resource, edit.inner)));
    }

    /// Adds a resource. Its keys are written in the order in which they serialize.
    pub fn add(&mut self, resource: &impl Serialize, to: Destination) -> Result {
        self.edits.push(wit::Edit::Add(wit::NewResource { json: to_json(resource)?, to: to.into() }));
        Ok(())
    }

    /// Copies a resource with its comments and layout, and applies `edits` to the copy.
    pub fn copy(&mut self, original: &Resource, edits: impl IntoIterator<Item = Edit>, to: Destination) {
        let edits = edits.into_iter().map(|edit| edit.inner).collect();
        self.edits.push(wit::Edit::Copy(wit::CopiedResource { original: original.index, edits, to: to.into() }));
    }

    pub fn remove(&mut self, resource: &Resource) {
        self.edits.push(wit::Edit::Remove(resource.index));
    }

    /// Creates a Space for new Units, unless it exists.
    pub fn add_space(&mut self, slug: String, labels: Vec<(String, String)>, upstream: Option<String>) {
        self.edits.push(wit::Edit::AddSpace(wit::NewSpace { slug, labels, upstream }));
    }

    /// Sets the function's JSON output.
    pub fn show(&mut self, output: &impl Serialize) -> Result {
        self.json = Some(to_json(output)?);
        Ok(())
    }

    pub(crate) fn into_response(self) -> wit::Response {
        let findings = self.findings.into_iter().filter(|finding| finding.resource.under_test);
        wit::Response {
            findings: findings.map(|finding| finding.inner).collect(),
            edits: self.edits,
            output: self.json,
        }
    }
}

fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| invalid(format!("output is not JSON: {error}")))
}

pub struct Finding {
    resource: &'static Resource,
    inner: wit::Finding,
}

impl Finding {
    /// Overrides the check's own severity.
    pub fn severity(&mut self, severity: Severity) -> &mut Self {
        self.inner.severity = severity;
        self
    }

    /// Lowers its severity to `maximum` if it is higher.
    pub fn limit_severity(&mut self, maximum: Severity) -> &mut Self {
        self.severity(self.inner.severity.min(maximum))
    }

    /// The field that it is reported at.
    pub fn field(&self) -> Field {
        self.resource.get(&self.inner.path)
    }

    /// Adds an edit of the same resource that is always safe to make.
    pub fn fix(&mut self, edit: Edit) -> &mut Self {
        assert_eq!(edit.resource, self.inner.resource, "a fix must edit the resource of its finding");
        self.inner.fix.push(edit.inner);
        self
    }
}

/// The destination of a new resource. A new Unit never overwrites an existing one.
pub enum Destination {
    /// The end of the Unit that holds this resource.
    UnitOf(&'static Resource),
    /// A new Unit next to the one that holds `neighbour`.
    Beside {
        neighbour: &'static Resource,
        unit: String,
    },
    NewUnit {
        space: String,
        unit: String,
    },
}

impl From<Destination> for wit::Destination {
    fn from(destination: Destination) -> Self {
        match destination {
            Destination::UnitOf(resource) => Self::UnitOf(resource.index),
            Destination::Beside { neighbour, unit } => Self::Beside((neighbour.index, unit)),
            Destination::NewUnit { space, unit } => Self::NewUnit((space, unit)),
        }
    }
}
