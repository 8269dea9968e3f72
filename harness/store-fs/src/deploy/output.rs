//! The combined output of all targets of one tree, by file.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use cubfn_model::{InputScope, Revision};
use serde_json::json;

use super::deployers::Deployer;
use super::targets::{DeploymentGraph, TargetId};
use crate::kustomize::{Build, Builder, Item, Kustomization};
use crate::paths;

pub(super) struct Target<'t> {
    /// The file of the kustomization or deployer.
    pub path: &'t str,
    pub deployer: Option<&'t Deployer>,
    pub build: Build<'t>,
    /// The files that contain a variable whose value is defined outside the repository.
    pub unresolved_files: HashSet<&'t str>,
}

pub(super) type Targets<'t> = BTreeMap<TargetId, Target<'t>>;

/// The path of a kustomization with an in-scope patch that matches no resource, and its patch files.
pub(super) type UnmatchedPatch<'t> = (&'t str, Vec<String>);

/// Builds the targets that have relevant resources. Also returns the in-scope patches that match no resource.
pub(super) fn build_targets<'t>(
    side: &'t DeploymentGraph<'t>,
    baseline: Option<&DeploymentGraph>,
    scope: &'t InputScope,
) -> (Targets<'t>, Vec<UnmatchedPatch<'t>>) {
    let (tree, mut builder, mut targets) =
        (side.tree, Builder::new(side.tree.as_build_inputs(), scope), Targets::new());
    for deployer in &side.deployers {
        if !deployer.list_includes(tree).iter().any(|path| builder.is_relevant(path)) {
            continue;
        }
        let mut build = builder.build(&deployer.directory, &deployer.to_kustomization(tree));
        let mut unresolved_files = HashSet::new();
        if let Some(variables) = &deployer.variables {
            for item in build.items.iter_mut().filter(|item| item.is_relevant) {
                unresolved_files.extend(variables.substitute(item).then_some(item.path));
            }
        }
        targets
            .insert(deployer.id(), Target { path: &deployer.path, deployer: Some(deployer), build, unresolved_files });
    }
    for directory in side.list_roots(baseline) {
        if let Some(kustomization) = tree.kustomizations.get(directory).filter(|_| builder.is_relevant(directory)) {
            let build = builder.build(directory, kustomization);
            let target = Target { path: &kustomization.path, deployer: None, build, unresolved_files: HashSet::new() };
            targets.insert(TargetId::Kustomization(directory.into()), target);
        }
    }
    for alias in tree.aliases.iter().filter(|alias| side.is_deployed_alias(alias)) {
        let (directory, value) = (paths::parent_directory(alias), json!({"resources": [paths::file_name(alias)]}));
        let build = builder.build(directory, &Kustomization { path: alias.clone(), value, error: None });
        let target = Target { path: alias, deployer: None, build, unresolved_files: HashSet::new() };
        targets.insert(TargetId::Alias(alias.clone()), target);
    }
    // An unapplied kustomization, such as a base whose overlay was removed, still counts for matching its patches.
    if !builder.list_unmatched_patches().is_empty() {
        for directory in side.list_roots(None) {
            tree.kustomizations
                .get(directory)
                .into_iter()
                .for_each(|kustomization| drop(builder.build(directory, kustomization)));
        }
    }
    (targets, builder.list_unmatched_patches())
}

/// One file as rendered by one target.
pub(super) struct Rendering<'t> {
    pub source: &'t Arc<Revision>,
    pub revision: Arc<Revision>,
    /// For each resource, its index in `source`.
    pub indexes: Vec<usize>,
    /// The files of the targets that deploy it.
    pub target_paths: BTreeSet<&'t str>,
    pub has_external_variables: bool,
}

/// A file path, and the directory of the Space that it is deployed in (`None` for the file's own Space).
pub(super) type RenderingKey<'t> = (&'t str, Option<String>);

/// The kustomization or deployer directory that lists a file below it.
#[derive(Clone, Copy)]
pub(super) struct ListingParent<'t> {
    pub directory: &'t str,
    /// Whether a deployer that prunes applies the file.
    pub is_pruned: bool,
}

#[derive(Default)]
pub(super) struct Output<'t> {
    pub renderings: BTreeMap<RenderingKey<'t>, Rendering<'t>>,
    /// The files that are deployed only through a target.
    pub listing_parents: HashMap<&'t str, ListingParent<'t>>,
}

impl<'t> Output<'t> {
    /// `shared_directories` are transformed by several deployers, so each deployer needs a separate Space.
    pub fn new<'a>(targets: impl Iterator<Item = &'a Target<'t>>, shared_directories: &HashSet<&str>) -> Self
    where
        't: 'a,
    {
        let mut output = Self::default();
        for target in targets {
            for &(path, directory) in
                target.build.included.iter().filter(|(path, directory)| paths::contains(directory, path))
            {
                let parent =
                    output.listing_parents.entry(path).or_insert(ListingParent { directory, is_pruned: false });
                parent.is_pruned |= target.deployer.is_some_and(|deployer| deployer.prunes_on_deletion);
            }
            let deployer = target
                .deployer
                .filter(|deployer| deployer.has_transformers() && shared_directories.contains(&*deployer.directory));
            let deployer_space =
                deployer.map(|deployer| paths::join(paths::parent_directory(&deployer.path), &deployer.name));
            let relevant: HashSet<_> = target.build.included.iter().map(|(path, _)| *path).collect();
            let is_same_file = |a: &Item, b: &Item| a.path == b.path && a.overlay == b.overlay && a.index < b.index;
            for items in target.build.items.chunk_by(is_same_file).filter(|items| relevant.contains(items[0].path)) {
                let space = deployer_space.clone().or(items[0].overlay.map(String::from));
                output.add((items[0].path, space), render_file(items, target));
            }
        }
        output
    }

    fn add(&mut self, key: RenderingKey<'t>, rendering: Rendering<'t>) {
        let Some(existing) = self.renderings.get_mut(&key) else {
            return drop(self.renderings.insert(key, rendering));
        };
        existing.target_paths.extend(&rendering.target_paths);
        let is_untransformed = |rendering: &Rendering| Arc::ptr_eq(rendering.source, &rendering.revision);
        if is_untransformed(existing) && !is_untransformed(&rendering) {
            // A deployer that transforms a directory takes precedence over one that only contains it.
            *existing = Rendering { target_paths: std::mem::take(&mut existing.target_paths), ..rendering };
        } else if !is_untransformed(&rendering) && existing.revision.resources != rendering.revision.resources {
            Arc::make_mut(&mut existing.revision).resources.extend_from_slice(&rendering.revision.resources);
            existing.indexes.extend(rendering.indexes);
        }
    }
}

fn render_file<'t>(items: &[Item<'t>], target: &Target<'t>) -> Rendering<'t> {
    let source = items[0].revision;
    let rendered: Vec<_> = items.iter().map(Item::render).collect();
    let revision = if items.len() == source.resources.len() && rendered.iter().all(Option::is_none) {
        Arc::clone(source)
    } else {
        let resources =
            items.iter().zip(rendered).map(|(item, resource)| resource.unwrap_or_else(|| item.source().clone()));
        Arc::new(Revision { text: source.text.clone(), resources: resources.collect() })
    };
    Rendering {
        source,
        revision,
        indexes: items.iter().map(|item| item.index).collect(),
        target_paths: BTreeSet::from([target.path]),
        has_external_variables: target.unresolved_files.contains(items[0].path),
    }
}
