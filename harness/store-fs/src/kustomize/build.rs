//! Builds a kustomization: collects its resources and applies its transformers in kustomize's order.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use cubfn_model::InputScope;
use serde_json::Value;

use super::patch::{self, Declarations, Patch, Stage};
use super::{Item, Kustomization, Kustomizations, PatchFiles, is_remote, list_entries, metadata, replacement};
use crate::file::{Content, File};
use crate::paths;

/// Overlays that include a base twice double the item count at each level.
const MAX_ITEMS: usize = 1_000_000;
const MAX_DEPTH: usize = 64;

/// The keys that are evaluated, or that cannot change a custom resource.
const SUPPORTED_KEYS: [&str; 27] = [
    "apiVersion",
    "bases",
    "buildMetadata",
    "commonAnnotations",
    "commonLabels",
    "components",
    "configMapGenerator",
    "generatorOptions",
    "generators",
    "helmCharts",
    "helmGlobals",
    "images",
    "kind",
    "labels",
    "metadata",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "replicas",
    "resources",
    "secretGenerator",
    "sortOptions",
    "transformers",
];

#[derive(Clone, Default)]
pub(crate) struct Build<'t> {
    pub items: Vec<Item<'t>>,
    /// Each included file that has a relevant resource, with the directory of the kustomization that lists it.
    pub included: Vec<(&'t str, &'t str)>,
    /// The kustomizations and patches that affect the relevant resources.
    pub inputs: BTreeSet<String>,
    /// Why the relevant resources cannot be evaluated.
    pub error: Option<String>,
    /// The remote resources, charts and generators that it has.
    pub external_inputs: BTreeSet<String>,
    /// The included paths that are missing from the repository.
    pub missing_inputs: BTreeSet<String>,
}

impl Build<'_> {
    fn record_error(&mut self, reason: String) {
        self.error.get_or_insert(reason);
    }
}

/// The parts of a tree that a build reads.
#[derive(Clone, Copy)]
pub(crate) struct BuildInputs<'t> {
    pub files: &'t BTreeMap<String, File>,
    pub kustomizations: &'t Kustomizations,
    pub patches: &'t PatchFiles,
    pub excluded: &'t HashSet<String>,
}

pub(crate) struct Builder<'t> {
    tree: BuildInputs<'t>,
    scope: &'t InputScope,
    builds: HashMap<&'t str, Rc<Build<'t>>>,
    relevance: HashMap<String, bool>,
    stack: Vec<&'t str>,
    /// The directory and the index of each patch that had a target.
    matched: HashSet<(&'t str, usize)>,
}

impl<'t> Builder<'t> {
    pub fn new(tree: BuildInputs<'t>, scope: &'t InputScope) -> Self {
        let (builds, relevance, matched) = Default::default();
        Self { tree, scope, builds, relevance, stack: Vec::new(), matched }
    }

    /// Whether a file, or anything that the kustomization in a directory includes, is relevant.
    pub fn is_relevant(&mut self, path: &str) -> bool {
        if let Some(&is_relevant) = self.relevance.get(path) {
            return is_relevant;
        }
        let tree = self.tree;
        if let Some(file) = tree.files.get(path) {
            return match &file.content {
                Content::Manifest(revision) => {
                    revision.resources.iter().any(|resource| self.scope.is_relevant(resource))
                }
                Content::Invalid(_) | Content::Opaque(_) => !file.is_listed,
                _ => false,
            };
        }
        // The provisional entry terminates cycles.
        self.relevance.insert(path.into(), false);
        let is_relevant = self.stack.len() >= MAX_DEPTH || {
            self.stack.push("");
            let is_relevant = tree.kustomizations.list_includes(path).any(|included| self.is_relevant(&included));
            self.stack.pop();
            is_relevant
        };
        self.relevance.insert(path.into(), is_relevant);
        is_relevant
    }

    /// The output of `kustomization`, whose paths are relative to `directory`.
    pub fn build(&mut self, directory: &'t str, kustomization: &Kustomization) -> Build<'t> {
        let mut build = Build::default();
        self.accumulate(directory, kustomization, &mut build);
        build.items.retain(|item| !metadata::is_local_config(item));
        build
    }

    /// The in-scope patches that had no target in any build, by the path of their kustomization.
    pub fn list_unmatched_patches(&self) -> Vec<(&'t str, Vec<String>)> {
        let kustomizations = self.tree.kustomizations;
        let find_unmatched = |directory: &'t str| {
            let kustomization = kustomizations.get(directory)?;
            let Declarations { patches, files, .. } = self.read_declared(directory, &kustomization.value);
            let is_unmatched = |(index, patch): (usize, &Patch)| {
                !self.matched.contains(&(directory, index)) && patch.is_in_scope(self.scope)
            };
            patches.iter().enumerate().any(is_unmatched).then_some((&*kustomization.path, files))
        };
        kustomizations.directories().filter_map(find_unmatched).collect()
    }

    fn read_declared(&self, directory: &str, kustomization: &Value) -> Declarations {
        patch::read_declarations(self.tree.kustomizations, self.tree.patches, directory, kustomization)
    }

    /// Adds the resources of a kustomization or Component to `build`, then transforms all of those in `build`.
    fn accumulate(&mut self, directory: &'t str, kustomization: &Kustomization, build: &mut Build<'t>) {
        let Kustomization { path, value, error } = kustomization;
        if self.stack.len() >= MAX_DEPTH || self.stack.iter().filter(|entry| **entry == directory).count() > 1 {
            return build
                .record_error(format!("{path} includes itself, or is nested more than {MAX_DEPTH} levels deep"));
        }
        self.stack.push(directory);
        let mut listed = HashSet::new();
        let mut entries = list_entries(value, "resources").iter().filter_map(Value::as_str);
        if let Some(entry) = entries.find(|entry| !listed.insert(entry.trim_start_matches("./"))) {
            build.record_error(format!("{path} lists {entry} twice"));
        }
        for key in super::INCLUDE_KEYS {
            for entry in list_entries(value, key).iter().filter_map(Value::as_str) {
                match is_remote(entry) {
                    true if key == "components" => build.record_error(format!("{path} has a remote component")),
                    true => _ = build.external_inputs.insert(entry.into()),
                    false => self.include(
                        directory,
                        &self.tree.kustomizations.resolve(directory, entry),
                        key == "components",
                        build,
                    ),
                }
            }
        }
        self.stack.pop();

        let declared = self.read_declared(directory, value);
        build.inputs.extend(declared.files.iter().chain([path]).cloned());
        build
            .external_inputs
            .extend(["helmCharts", "generators"].iter().flat_map(|key| list_entries(value, key)).map(Value::to_string));
        let unsupported = error.as_ref().map(|error| format!("cannot be parsed ({error})"));
        if let Some(reason) = unsupported.or_else(|| find_unsupported(value, &build.items)).or(declared.error.clone()) {
            build.record_error(format!("{path} {reason}"));
        }
        self.apply_patches(directory, path, &declared, Stage::BeforeMetadata, build);
        metadata::apply_transformers(value, &mut build.items);
        self.apply_patches(directory, path, &declared, Stage::AfterMetadata, build);
        for replacement in &declared.replacements {
            if let Err(reason) = replacement::apply_replacement(replacement, &mut build.items) {
                build.record_error(format!("{path} has a replacement {reason}"));
            }
        }
        self.apply_patches(directory, path, &declared, Stage::Transformer, build);
        for item in
            build.items.iter_mut().filter(|item| !paths::contains(directory, item.path) && value["kind"] != "Component")
        {
            item.overlay = Some(directory);
        }
    }

    fn include(&mut self, directory: &'t str, path: &str, is_component: bool, build: &mut Build<'t>) {
        let tree = self.tree;
        if build.items.len() > MAX_ITEMS {
            return build.record_error(format!("it has more than {MAX_ITEMS} resources"));
        }
        if let Some((path, file)) = tree.files.get_key_value(path) {
            let Some(revision) = file.revision() else {
                // A listed file is reported under its own name.
                if self.is_relevant(path) {
                    build.inputs.insert(path.clone());
                    build.record_error(format!("{path} cannot be read"));
                }
                return;
            };
            let first_index = build.items.len();
            let create_item = |(index, resource)| Item::new(path, revision, index, self.scope.is_relevant(resource));
            build.items.extend(revision.resources.iter().enumerate().map(create_item));
            build
                .included
                .extend(build.items[first_index..].iter().any(|item| item.is_relevant).then_some((&**path, directory)));
            return;
        }
        let Some(kustomization) = tree.kustomizations.get(path) else {
            if path.starts_with("..") {
                build.external_inputs.insert(path.into());
            } else if !super::list_file_paths(path)
                .chain([path.into()])
                .any(|candidate| tree.excluded.contains(&candidate))
            {
                build.missing_inputs.insert(path.into());
            }
            return;
        };
        let included_directory = paths::parent_directory(&kustomization.path);
        if is_component {
            return self.accumulate(included_directory, kustomization, build);
        }
        if !self.builds.contains_key(included_directory) {
            let mut included = Build::default();
            self.accumulate(included_directory, kustomization, &mut included);
            self.builds.insert(included_directory, Rc::new(included));
        }
        let included = Rc::clone(&self.builds[included_directory]);
        build.items.extend_from_slice(&included.items);
        build.missing_inputs.extend(included.missing_inputs.iter().cloned());
        if self.is_relevant(included_directory) {
            build.included.extend_from_slice(&included.included);
            build.inputs.extend(included.inputs.iter().cloned());
            build.external_inputs.extend(included.external_inputs.iter().cloned());
            included.error.iter().for_each(|error| build.record_error(error.clone()));
        }
    }

    fn apply_patches(
        &mut self,
        directory: &'t str,
        path: &str,
        declared: &Declarations,
        stage: Stage,
        build: &mut Build<'t>,
    ) {
        for (index, patch) in declared.patches.iter().enumerate().filter(|(_, patch)| patch.stage == stage) {
            match patch.apply(&mut build.items) {
                Ok(true) => _ = self.matched.insert((directory, index)),
                Ok(false) => {}
                Err(reason) => {
                    self.matched.insert((directory, index));
                    build.record_error(format!("{path} has a patch that {reason}"));
                }
            }
        }
    }
}

fn find_unsupported(kustomization: &Value, items: &[Item]) -> Option<String> {
    let is_set = |value: &Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
    // `images` and `replicas` change workloads, which are in scope only if a rule reads them.
    let has_workload = || items.iter().any(|item| item.is_relevant && item.source().json.contains("\"containers\":"));
    let is_supported =
        |key: &str| SUPPORTED_KEYS.contains(&key) && !(matches!(key, "images" | "replicas") && has_workload());
    let key = kustomization.as_object()?.iter().find(|(key, value)| is_set(value) && !is_supported(key));
    let has_label_fields = list_entries(kustomization, "labels").iter().any(|labels| is_set(&labels["fields"]));
    let key = key.map(|(key, _)| key.as_str()).or(has_label_fields.then_some("labels.fields"))?;
    Some(format!("uses `{key}`, which cubfn does not evaluate"))
}
