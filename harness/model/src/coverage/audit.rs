//! Finds content in a store's Units that no function can check.

use std::collections::BTreeSet;

use serde_json::Value;

use super::InputScope;
use super::embedded::is_composition;
use crate::{CoverageGap, PreviousRevision, Resource, Revision, Unit, group_of, has_nested_types};

impl InputScope {
    /// Adds the composite and claim kinds whose Compositions among `resources` produce in-scope resources.
    pub fn add_composites<'r>(&mut self, resources: impl Iterator<Item = &'r Resource>) {
        let is_definition = |resource: &Resource| resource.kind == "CompositeResourceDefinition";
        let resources =
            resources.filter(|resource| is_composition(group_of(resource), &resource.kind) || is_definition(resource));
        let parse = |resource: &'r Resource| Some((resource, serde_json::from_str::<Value>(&resource.json).ok()?));
        let mut pending: Vec<_> = resources.filter_map(parse).collect();
        // A Composition may compose other composites, so this repeats until no kind is added.
        loop {
            let is_in_scope = |(resource, document): &mut (&Resource, Value)| match is_definition(resource) {
                true => {
                    document["spec"]["names"]["kind"].as_str().is_some_and(|kind| self.composite_kinds.contains(kind))
                }
                false => self.embeds_resources(resource) || self.composes_composites(resource),
            };
            let found: Vec<_> = pending.extract_if(.., is_in_scope).collect();
            if found.is_empty() {
                return;
            }
            for (_, document) in found {
                let kinds = ["compositeTypeRef", "claimNames", "schema"].map(|key| &document["spec"][key]["kind"]);
                self.composite_kinds.extend(kinds.into_iter().filter_map(Value::as_str).map(String::from));
            }
        }
    }

    fn composes_composites(&self, resource: &Resource) -> bool {
        is_composition(group_of(resource), &resource.kind)
            && resource
                .json
                .split(|character: char| !character.is_ascii_alphanumeric())
                .any(|word| self.composite_kinds.contains(word))
    }

    pub fn is_composite(&self, resource: &Resource) -> bool {
        is_custom(resource) && self.composite_kinds.contains(&resource.kind)
    }

    /// Whether a resource is in scope or produces resources that are.
    pub fn is_relevant(&self, resource: &Resource) -> bool {
        self.contains(resource) || self.is_composite(resource) || self.embeds_resources(resource)
    }

    fn inspect_resource(&self, resource: &Resource) -> Option<CoverageGap> {
        let Resource { api_version, kind, .. } = resource;
        let gap = if kind.starts_with("ENC[") || api_version.starts_with("ENC[") {
            // Most encrypted files are Secrets, which have no spec.
            if !serde_json::from_str::<Value>(&resource.json).is_ok_and(|document| document.get("spec").is_some()) {
                return None;
            }
            CoverageGap::new(
                "SOPS has encrypted its apiVersion and kind",
                "check the decrypted text with `cubfn --dir - findings`",
            )
        } else if self.is_unsupported(resource) {
            let gap =
                CoverageGap::new(format!("no check reads {kind} of {api_version}"), "add a component that checks it");
            CoverageGap { kinds: Some(BTreeSet::new()), ..gap }
        } else if self.is_composite(resource) || self.composes_composites(resource) && !self.embeds_resources(resource)
        {
            let remediation = "check the resources that it produces with `cubfn --dir - findings`";
            let gap = CoverageGap::new(
                format!("this {kind} is expanded into managed resources by a controller"),
                remediation,
            );
            CoverageGap { kinds: Some(BTreeSet::new()), ..gap }
        } else {
            return None;
        };
        Some(CoverageGap { line: Some(resource.line), ..gap })
    }

    fn inspect_revision(&self, revision: &Revision) -> Option<CoverageGap> {
        let typed_count = revision.resources.iter().filter(|resource| !resource.api_version.is_empty()).count();
        let embedded = has_nested_types(&revision.text, typed_count).then(|| self.find_embedded(&revision.text));
        let has_only_non_resources = || {
            revision.resources.is_empty()
                && cubfn_yaml::read_values(&revision.text)
                    .is_ok_and(|documents| documents.iter().any(|document| !document.is_null()))
        };
        embedded
            .flatten()
            .or_else(|| revision.resources.iter().find_map(|resource| self.inspect_resource(resource)))
            .or_else(|| {
                has_only_non_resources()
                    .then(|| CoverageGap::new("it contains no Kubernetes resource", "add `apiVersion` and `kind`"))
            })
    }

    /// Returns the coverage gap in a Unit or its previous revision, and whether the Unit's content changed.
    pub fn inspect_unit(&self, unit: &Unit) -> Option<(CoverageGap, bool)> {
        let gap = self.inspect_revision(&unit.current);
        let PreviousRevision::Changed(previous) = &unit.previous else {
            return gap.map(|gap| (gap, !matches!(unit.previous, PreviousRevision::Unchanged)));
        };
        let gap = gap.or_else(|| {
            let gap = self.inspect_revision(previous)?;
            Some(CoverageGap { reason: format!("in the baseline, {}", gap.reason), line: None, ..gap })
        })?;
        let is_same = previous.resources.iter().map(|resource| &resource.json).eq(unit
            .current
            .resources
            .iter()
            .map(|resource| &resource.json))
            && cubfn_yaml::read_values(&previous.text) == cubfn_yaml::read_values(&unit.current.text);
        Some((gap, !is_same))
    }
}

fn is_custom(resource: &Resource) -> bool {
    let group = group_of(resource);
    group.contains('.') && !group.ends_with(".k8s.io")
}

/// Whether a resource looks like a Crossplane composite or claim.
pub fn resembles_composite(resource: &Resource) -> bool {
    let has_prefix = matches!(resource.kind.as_bytes(), [b'X', second, ..] if second.is_ascii_uppercase());
    let selects_composition =
        || ["\"compositionRef\":", "\"compositionSelector\":"].iter().any(|key| resource.json.contains(key));
    is_custom(resource) && !group_of(resource).ends_with("k8s.io") && (has_prefix || selects_composition())
}
