//! Finds in-scope resources that are defined inside other documents, where no function would see them.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::InputScope;
use crate::{CoverageGap, Fleet, Origin, PreviousRevision, Resource, Revision, group_of, parse_group};

/// API groups whose resources embed manifests without deploying them, or whose patches the store evaluates.
const IGNORED_GROUPS: [&str; 7] = [
    "apiextensions.k8s.io",
    "chainsaw.kyverno.io",
    "cli.kyverno.io",
    "kuttl.dev",
    "kustomize.config.k8s.io",
    "kustomize.toolkit.fluxcd.io",
    "templates.gatekeeper.sh",
];

const OBJECT_GROUPS: [&str; 2] = ["kubernetes.crossplane.io", "kubernetes.m.crossplane.io"];
const OBJECT_MANIFEST: &str = "spec.forProvider.manifest";

pub(super) fn is_composition(group: &str, kind: &str) -> bool {
    matches!((group, kind), ("apiextensions.crossplane.io", "Composition") | ("kro.run", "ResourceGraphDefinition"))
}

impl InputScope {
    /// Returns the gap for the first document of `text` that embeds an in-scope resource without being one.
    pub fn find_embedded(&self, text: &str) -> Option<CoverageGap> {
        self.find_mentioned_kinds(text.as_bytes())?;
        let mut documents = cubfn_yaml::read_values(text).ok()?;
        documents.reverse();
        let (mut first_gap, mut kinds) = (None, BTreeSet::new());
        while let Some(mut document) = documents.pop() {
            let is_list = document["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
            if let Some(items) = document.get_mut("items").and_then(Value::as_array_mut).filter(|_| is_list) {
                documents.extend(items.drain(..).rev());
            } else if let Some(gap) = self.inspect_document(&document) {
                kinds.extend(gap.kinds.iter().flatten().cloned());
                first_gap.get_or_insert(gap);
            }
        }
        first_gap.map(|gap| CoverageGap { kinds: Some(kinds), ..gap })
    }

    /// Whether `resource` embeds an in-scope resource, so that changes to it are relevant.
    pub(super) fn embeds_resources(&self, resource: &Resource) -> bool {
        crate::has_nested_types(&resource.json, 1)
            && (self.unwrap_object(resource).is_some()
                || serde_json::from_str(&resource.json)
                    .is_ok_and(|document| self.inspect_document(&document).is_some()))
    }

    fn inspect_document(&self, document: &Value) -> Option<CoverageGap> {
        let [api_version, kind] = ["apiVersion", "kind"].map(|key| document[key].as_str().unwrap_or_default());
        let group = parse_group(api_version);
        // The reader returns a document with a spec and only one of the two keys as a resource.
        let is_resource = match (api_version, kind) {
            ("", "") => false,
            ("", _) | (_, "") => document["spec"].is_object(),
            _ => true,
        };
        if is_resource && (self.resembles_type(api_version, kind) || api_version.is_empty() || kind.is_empty())
            || IGNORED_GROUPS.contains(&group)
            || self.find_wrapped_manifest(document).is_some()
        {
            return None;
        }
        let mut kinds = BTreeSet::new();
        self.collect_definitions(document, is_composition(group, kind), &mut kinds);
        if kinds.is_empty() {
            return None;
        }
        let gap = match kind {
            "Composition" => CoverageGap::new(
                "it contains a Composition of managed resources",
                "check the output of `crossplane render` with `cubfn --dir - findings`",
            ),
            _ if is_resource => CoverageGap::new(
                format!("a resource is defined inside a {kind}"),
                "check the resources that it produces with `cubfn --dir - findings`",
            ),
            _ => CoverageGap::new(
                "a resource is nested in a document that is not a manifest",
                "make it a document of its own with `apiVersion` and `kind`, check the rendered output",
            ),
        };
        Some(CoverageGap { kinds: Some(kinds), ..gap })
    }

    /// A map without a spec is a reference to a resource, except in a Composition, where patches may add the spec.
    fn collect_definitions(&self, value: &Value, is_composed: bool, kinds: &mut BTreeSet<String>) {
        match value {
            Value::Object(entries) => {
                let find =
                    |key: &str| entries.iter().find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|entry| entry.1);
                let [api_version, kind] = ["apiVersion", "kind"].map(|key| find(key).and_then(Value::as_str));
                let kind = kind.unwrap_or_default();
                if api_version.is_some_and(|api_version| self.resembles_type(api_version, kind))
                    && (is_composed || find("spec").is_some())
                {
                    kinds.insert(kind.into());
                }
                entries.values().for_each(|entry| self.collect_definitions(entry, is_composed, kinds));
            }
            Value::Array(items) => items.iter().for_each(|item| self.collect_definitions(item, is_composed, kinds)),
            Value::String(text) if is_composed || text.contains("spec") => {
                if let Some(mentioned) = self.find_mentioned_kinds(text.as_bytes()) {
                    kinds.extend(mentioned.is_empty().then(String::new).into_iter().chain(mentioned));
                }
            }
            _ => {}
        }
    }

    /// The in-scope manifest of a provider-kubernetes Object, unless the Object patches it or only observes it.
    fn find_wrapped_manifest<'v>(&self, object: &'v Value) -> Option<&'v Value> {
        let is_object =
            object["kind"] == "Object" && OBJECT_GROUPS.contains(&parse_group(object["apiVersion"].as_str()?));
        let manifest = cubfn_yaml::lookup(object, OBJECT_MANIFEST).filter(|_| is_object)?;
        let mut references = object["spec"]["references"].as_array().into_iter().flatten();
        (self.resembles_type(manifest["apiVersion"].as_str()?, manifest["kind"].as_str()?)
            && manifest["spec"].is_object()
            && references.all(|reference| reference["patchesFrom"].is_null()))
        .then_some(manifest)
    }

    fn unwrap_object(&self, resource: &Resource) -> Option<Resource> {
        if resource.kind != "Object" || !OBJECT_GROUPS.contains(&group_of(resource)) {
            return None;
        }
        let mut manifest = self.find_wrapped_manifest(&serde_json::from_str(&resource.json).ok()?)?.clone();
        // provider-kubernetes names an unnamed manifest after its Object.
        if manifest["metadata"].is_null() || manifest["metadata"].is_object() && manifest["metadata"]["name"].is_null()
        {
            manifest["metadata"]["name"] = resource.name.as_str().into();
        }
        let inner = cubfn_yaml::read(&manifest.to_string()).ok()?.pop()?;
        let spellings = resource.spellings.iter().filter_map(|(path, spelling)| {
            Some((path.strip_prefix(OBJECT_MANIFEST)?.strip_prefix('.')?.to_owned(), spelling.clone()))
        });
        Some(Resource { spellings: spellings.collect(), line: resource.line, ..inner })
    }

    /// `revision` with its Objects' manifests appended, and the index of each such Object.
    fn unwrap_revision(&self, revision: &Revision) -> Option<(Arc<Revision>, Vec<usize>)> {
        let unwrap = |(index, resource)| Some((index, self.unwrap_object(resource)?));
        let (indexes, inner): (Vec<_>, Vec<_>) = revision.resources.iter().enumerate().filter_map(unwrap).unzip();
        (!inner.is_empty()).then(|| {
            let resources = revision.resources.iter().cloned().chain(inner).collect();
            (Arc::new(Revision { text: revision.text.clone(), resources }), indexes)
        })
    }
}

/// Adds the manifest of each provider-kubernetes Object to the deployed fleet.
pub fn unwrap_objects(fleet: &mut Fleet, scope: &InputScope) {
    let mut unwrapped = Vec::new();
    for (index, unit) in fleet.deployed().units.iter().enumerate() {
        let current = scope.unwrap_revision(&unit.current);
        let previous = if let PreviousRevision::Changed(previous) = &unit.previous {
            scope.unwrap_revision(previous)
        } else {
            None
        };
        if current.is_none() && previous.is_none() {
            continue;
        }
        let mut unit = (**unit).clone();
        let mut origin = unit.origin.take().map_or_else(|| Origin::unchanged(index, &unit.current), |origin| *origin);
        if let Some((revision, objects)) = current {
            let locations: Vec<_> =
                objects.iter().map(|&object| (origin.locations[object].0, OBJECT_MANIFEST)).collect();
            origin.locations.extend(locations);
            unit.current = revision;
        }
        if let Some((revision, _)) = previous {
            unit.previous = PreviousRevision::Changed(revision);
        }
        unit.origin = Some(Box::new(origin));
        unwrapped.push((index, Arc::new(unit)));
    }
    if !unwrapped.is_empty() {
        let mut deployed = fleet.deployed().clone();
        unwrapped.into_iter().for_each(|(index, unit)| deployed.units[index] = unit);
        fleet.deployed = Some(Arc::new(deployed));
    }
}
