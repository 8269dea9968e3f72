//! Findings as reported to users.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use cubfn_yaml::{Change, Positions};
use rayon::prelude::*;
use serde::Serialize;

use crate::descriptor::Descriptor;
use crate::{Fleet, Resource, ResourceId, Severity};

/// A finding as returned by a function, before its location and policy level are resolved.
#[derive(Clone, Debug)]
pub struct RawFinding {
    pub check: String,
    pub severity: Severity,
    pub resource: ResourceId,
    pub path: String,
    pub message: String,
    pub advice: String,
    pub fix: Vec<FieldEdit>,
    pub cluster: Option<String>,
}

#[derive(Clone, Debug)]
pub struct FieldEdit {
    pub path: String,
    pub change: Change,
}

impl FieldEdit {
    pub fn into_yaml_edit(self, resource: usize) -> cubfn_yaml::Edit {
        cubfn_yaml::Edit::Field { resource, path: self.path, change: self.change }
    }
}

/// The names of the function or rule that reports a finding.
#[derive(Clone, Copy)]
pub struct Reporter<'a> {
    pub full_name: &'a str,
    pub short_name: &'a str,
}

impl<'a> From<&'a Descriptor> for Reporter<'a> {
    fn from(descriptor: &'a Descriptor) -> Self {
        Self { full_name: &descriptor.name, short_name: descriptor.short_name() }
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub severity: Severity,
    /// The short name of the function, or the name of the rule.
    pub analyzer: String,
    /// The full name of the function, or the name of the rule.
    #[serde(skip)]
    pub function: String,
    pub check: String,
    pub cluster: String,
    pub space: String,
    pub unit_slug: String,
    pub kind: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    pub path: String,
    /// The file path, or `SPACE/UNIT` if the Unit has no file.
    pub file: String,
    /// 1 for a resource that was removed.
    pub line: usize,
    pub column: usize,
    pub message: String,
    #[serde(rename = "fix")]
    pub advice: String,
    /// Whether it comes from a function that is mandatory in its Space.
    pub mandatory: bool,
    /// Safe edits that fix the finding. Empty if there is no automatic fix.
    #[serde(rename = "fixable", serialize_with = "serialize_non_empty")]
    pub edits: Vec<FieldEdit>,
    /// In the fleet that was checked, which is usually [`Fleet::deployed`].
    #[serde(skip)]
    pub resource: ResourceId,
    /// The byte range in the Unit's text. `None` for a removed resource.
    #[serde(skip)]
    pub span: Option<Range<usize>>,
}

fn serialize_non_empty<S: serde::Serializer>(edits: &[FieldEdit], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(!edits.is_empty())
}

impl Finding {
    pub fn new(fleet: &Fleet, reporter: Reporter, mandatory: bool, raw_finding: RawFinding) -> Self {
        let unit = &fleet.units[raw_finding.resource.unit];
        let (space, resource) = (fleet.space_of(unit), fleet.resource(raw_finding.resource));
        // A fix edits the file, so it has no effect on a value that an overlay sets.
        let is_fixable = fleet.source_id(raw_finding.resource).is_some()
            && raw_finding.fix.iter().all(|edit| !is_set_by_overlay(fleet, raw_finding.resource, &edit.path));
        Self {
            severity: raw_finding.severity,
            analyzer: reporter.short_name.into(),
            function: reporter.full_name.into(),
            check: raw_finding.check,
            cluster: raw_finding.cluster.or_else(|| space.labels.get("Cluster").cloned()).unwrap_or_default(),
            space: space.slug.clone(),
            unit_slug: unit.slug.clone(),
            kind: resource.kind.clone(),
            name: resource.name.clone(),
            namespace: resource.namespace.clone(),
            path: raw_finding.path,
            file: fleet.display_path(unit),
            line: if raw_finding.resource.removed { 1 } else { resource.line },
            column: 1,
            message: raw_finding.message,
            advice: raw_finding.advice,
            mandatory,
            edits: if is_fixable { raw_finding.fix } else { Vec::new() },
            resource: raw_finding.resource,
            span: None,
        }
    }

    /// Whether the finding fails a run at severity `threshold`.
    pub fn fails(&self, threshold: Severity) -> bool {
        self.mandatory || self.severity >= threshold
    }

    /// Whether `allow` lists the finding's check or function.
    pub fn is_listed_in(&self, allow: &[String]) -> bool {
        allow.iter().any(|name| [&self.check, &self.analyzer, &self.function].contains(&name))
    }

    /// A key that is stable across edits, which may move resources within a Unit and items within a list.
    pub fn key(&self) -> FindingKey {
        let is_index = |step: &&str| step.bytes().all(|byte| byte.is_ascii_digit());
        let path = self.path.split('.').filter(|step| !is_index(step)).collect::<Vec<_>>().join(".");
        [&self.space, &self.unit_slug, &self.kind, &self.name, &self.check, &path].map(String::clone)
    }
}

pub type FindingKey = [String; 6];

fn is_set_by_overlay(fleet: &Fleet, id: ResourceId, path: &str) -> bool {
    let read = |resource: &Resource| cubfn_yaml::lookup(&serde_json::from_str(&resource.json).ok()?, path).cloned();
    let rendered = fleet.resource(id);
    fleet.source_resource(id).is_some_and(|source| source.json != rendered.json && read(source) != read(rendered))
}

/// Names the overlay if it sets the reported value, and deduplicates findings that several overlays share.
pub fn merge_overlay_findings(fleet: &Fleet, findings: &mut Vec<Finding>) {
    for finding in findings.iter_mut() {
        let target = fleet.units[finding.resource.unit].origin.as_ref().and_then(|origin| origin.target.as_ref());
        if let Some(target) =
            target.filter(|_| finding.resource.removed || is_set_by_overlay(fleet, finding.resource, &finding.path))
        {
            finding.message = format!("{} (as rendered by {target})", finding.message);
        }
    }
    if fleet.units.iter().all(|unit| unit.origin.is_none()) {
        return;
    }
    let get_key = |finding: &Finding| {
        (
            finding.file.clone(),
            finding.line,
            [&finding.kind, &finding.check, &finding.path, &finding.message].map(String::clone),
        )
    };
    let mandatory: HashSet<_> = findings.iter().filter(|finding| finding.mandatory).map(get_key).collect();
    let mut seen = HashSet::new();
    findings.retain(|finding| {
        let key = get_key(finding);
        finding.resource.removed || (finding.mandatory || !mandatory.contains(&key)) && seen.insert(key)
    });
}

/// Resolves each finding's path to a line, column and span.
pub fn locate<'a>(fleet: &Fleet, findings: impl IntoIterator<Item = &'a mut Finding>) {
    let mut by_unit = HashMap::<usize, Vec<&mut Finding>>::new();
    for finding in findings.into_iter().filter(|finding| !finding.resource.removed) {
        by_unit.entry(finding.resource.unit).or_default().push(finding);
    }
    by_unit.into_par_iter().for_each(|(unit, findings)| {
        let unit = &fleet.units[unit];
        let Ok(positions) = Positions::new(&unit.current.text) else { return };
        for finding in findings {
            let index = finding.resource.position;
            let location = match unit.origin.as_ref().map_or((index, ""), |origin| origin.locations[index]) {
                (index, "") => positions.locate(index, &finding.path),
                (index, prefix) => positions.locate(index, &format!("{prefix}.{}", finding.path)),
            };
            (finding.line, finding.column, finding.span) = (location.line, location.column, Some(location.span));
        }
    });
}

/// Locates the findings, then sorts them by severity and location.
pub fn locate_and_sort(fleet: &Fleet, findings: &mut [Finding]) {
    locate(fleet, &mut *findings);
    findings.sort_by(|a, b| {
        let get_location = |finding: &Finding| (finding.resource.unit, finding.line, finding.resource);
        b.severity.cmp(&a.severity).then(get_location(a).cmp(&get_location(b))).then(a.check.cmp(&b.check))
    });
}
