//! Reports Flux and Argo CD transformations of in-scope resources that cannot be evaluated from the repository.

use std::collections::BTreeSet;

use cubfn_model::{Fleet, Resource};
use serde_json::{Value, json};

use super::Deployment;
use super::deployers::{Deployer, is_deployer};
use super::gaps::create_gap;
use super::output::{Target, Targets};
use crate::file;
use crate::kustomize::list_entries;
use crate::tree::Tree;

const RENDER_REMEDIATION: &str = "check the rendered output with `cubfn --dir - findings`";

/// Substrings that identify a patch that changes what a deployer applies.
const DEPLOYER_FIELDS: [&str; 5] = ["postBuild", "/spec/path", "\"spec\":{\"path\"", "patches", "/spec/source"];

impl Deployment {
    /// A variable with an unknown value leaves a field unresolved, so a change to its source cannot be graded.
    pub(super) fn report_opaque_variables(&self, target: &Target, previous: Option<&Target>, fleet: &mut Fleet) {
        let (Some(baseline), Some(previous)) = (&self.baseline, previous) else { return };
        let [variables, previous_variables] =
            [target, previous].map(|target| target.deployer.and_then(|deployer| deployer.variables.as_ref()));
        let Some(variables) = variables.filter(|_| !target.unresolved_files.is_empty()) else { return };
        let sources =
            [&self.current, &baseline.tree].map(|tree| find_variable_sources(tree, &variables.opaque_sources));
        let has_other_sources =
            previous_variables.map(|previous| &previous.opaque_sources) != Some(&variables.opaque_sources);
        // A generator's `.env` file is in neither tree.
        let paths = sources.concat();
        let digest = |bytes: Option<Vec<u8>>| bytes.map(|bytes| file::digest_lines(&bytes));
        let previous_digests =
            baseline.fetch_files(&self.location, &paths).map(|contents| contents.into_iter().map(digest));
        let is_same = previous_digests
            .is_ok_and(|digests| digests.eq(paths.iter().map(|path| digest(self.location.read_file(path)))));
        if has_other_sources || !is_same {
            let reason = "the source of its variables changed, and cubfn cannot read their values";
            fleet.add_unchecked(
                self.location.display_path(target.path),
                create_gap(reason, &self.suggest_render(target)),
                true,
            );
        }
    }

    /// Deployers are read unpatched, so a patch that changes what one deploys is not evaluated.
    pub(super) fn report_patched_deployers(&self, targets: &Targets, fleet: &mut Fleet) {
        let names: BTreeSet<_> = targets.values().filter_map(|target| Some(target.deployer?.name.as_str())).collect();
        let is_affected = |target: &Value, body: &Value| {
            let name = target["name"].as_str().filter(|name| !name.contains(['*', '|', '(']));
            (target["kind"] == "Kustomization" || target["kind"] == "Application")
                && name.is_none_or(|name| names.contains(name))
                && DEPLOYER_FIELDS.iter().any(|field| body.to_string().contains(field))
        };
        let mut reported = BTreeSet::new();
        for tree in self.list_trees().filter(|_| !names.is_empty()) {
            for directory in tree.kustomizations.directories() {
                let Some(kustomization) = tree.kustomizations.get(directory) else { continue };
                let Some(files) = tree.kustomizations.find_patch(&tree.patches, directory, is_affected) else {
                    continue;
                };
                let reason =
                    "it patches a Flux Kustomization or an Argo CD Application that deploys in-scope resources";
                let changed = self.has_changed(files.iter().chain([&kustomization.path]).map(String::as_str));
                if reported.insert(&kustomization.path) {
                    fleet.add_unchecked(
                        self.location.display_path(&kustomization.path),
                        create_gap(reason, RENDER_REMEDIATION),
                        changed,
                    );
                }
            }
        }
    }

    /// A Flux Kustomization may patch in-scope resources of another repository.
    pub(super) fn report_external_patches<'d>(&self, local: impl Iterator<Item = &'d Deployer>, fleet: &mut Fleet) {
        let local: BTreeSet<_> = local.map(|deployer| (deployer.path.as_str(), deployer.name.as_str())).collect();
        let mut paths = BTreeSet::new();
        for tree in self.list_trees() {
            let has_patch = |resource: &Resource| {
                let value: Value = serde_json::from_str(&resource.json).unwrap_or_default();
                tree.kustomizations.has_in_scope_patch(&json!({"patches": value["spec"]["patches"]}), &self.scope)
            };
            let external = tree
                .list_resources()
                .filter(|(path, resource)| is_deployer(resource) && !local.contains(&(path, &resource.name)));
            paths.extend(
                external.filter(|(path, resource)| self.is_listed(path) && has_patch(resource)).map(|(path, _)| path),
            );
        }
        for path in paths {
            let gap = create_gap("it patches in-scope resources that are not in this repository", RENDER_REMEDIATION);
            fleet.add_unchecked(self.location.display_path(path), gap, self.has_changed([path].into_iter()));
        }
    }

    fn list_trees(&self) -> impl Iterator<Item = &Tree> {
        std::iter::once(&self.current).chain(self.baseline.as_ref().map(|baseline| &baseline.tree))
    }
}

/// The files that define or generate a Secret or ConfigMap with one of `names`.
fn find_variable_sources(tree: &Tree, names: &[String]) -> Vec<String> {
    let defined =
        tree.list_resources().filter(|(_, resource)| names.contains(&resource.name) && !is_deployer(resource));
    let mut paths: Vec<_> = defined.map(|(path, _)| path.to_owned()).collect();
    for kustomization in tree.kustomizations.directories().filter_map(|directory| tree.kustomizations.get(directory)) {
        let generators =
            ["configMapGenerator", "secretGenerator"].iter().flat_map(|key| list_entries(&kustomization.value, key));
        if generators.into_iter().any(|generator| names.iter().any(|name| generator["name"] == **name)) {
            paths.push(kustomization.path.clone());
            paths.extend(tree.kustomizations.list_generator_files(kustomization));
        }
    }
    paths
}
