//! Derives the deployed fleet from the kustomizations, Flux Kustomizations and Argo CD Applications of the work tree
//! and the baseline.

mod bindings;
mod deployer_gaps;
mod deployers;
mod gaps;
mod output;
mod targets;
mod units;
mod variables;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use cubfn_model::{ChangeSet, Fleet, InputScope, Renderer};

pub(crate) use self::deployers::find_deployers;
use self::output::{Output, Target, Targets, build_targets};
use self::targets::DeploymentGraph;
use self::units::Assembler;
use crate::baseline::Baseline;
use crate::file::{Content, File};
use crate::location::InputLocation;
use crate::tree::Tree;
use crate::write;

pub(crate) struct Deployment {
    location: Arc<InputLocation>,
    scope: InputScope,
    current: Tree,
    baseline: Option<Baseline>,
}

impl Deployment {
    /// Returns `None` if neither tree has a kustomization, a deployer or a symbolic link to a manifest.
    pub fn new(
        location: &Arc<InputLocation>,
        scope: &InputScope,
        current: Tree,
        baseline: Option<Baseline>,
    ) -> Option<Self> {
        let trees = || std::iter::once(&current).chain(baseline.as_ref().map(|baseline| &baseline.tree));
        let has_targets = |tree: &Tree| {
            tree.kustomizations.directories().next().is_some()
                || !tree.aliases.is_empty()
                || tree.list_resources().any(|(_, resource)| deployers::is_deployer(resource))
        };
        if location.read_stream().is_some() || !trees().any(has_targets) {
            return None;
        }
        let mut scope = scope.clone();
        scope.add_composites(trees().flat_map(Tree::list_resources).map(|(_, resource)| resource));
        Some(Self { location: Arc::clone(location), scope, current, baseline })
    }

    pub fn add_to(&self, fleet: &mut Fleet) {
        let unknown = self.baseline.as_ref().map(|baseline| baseline.unknown.clone()).unwrap_or_default();
        self.evaluate(&self.current, self.baseline.as_ref().map(|baseline| &baseline.tree), &unknown, true, fleet);
    }

    fn is_listed(&self, path: &str) -> bool {
        self.location.is_in_listed_directory(path) || self.location.single_path() == Some(path)
    }

    /// `unknown` contains the files that have no previous revision even though `baseline` is set.
    fn evaluate(
        &self,
        current: &Tree,
        baseline: Option<&Tree>,
        unknown: &HashSet<String>,
        reports_gaps: bool,
        fleet: &mut Fleet,
    ) {
        let previous_graph = baseline.map(|tree| DeploymentGraph::new(tree, None));
        let graph = DeploymentGraph::new(current, previous_graph.as_ref());
        let (targets, unmatched) = build_targets(&graph, previous_graph.as_ref(), &self.scope);
        let (previous_targets, previous_unmatched) =
            previous_graph.as_ref().map(|graph| build_targets(graph, None, &self.scope)).unwrap_or_default();
        if reports_gaps {
            self.report_targets(&targets, &previous_targets, fleet);
            self.report_unmatched_patches(&unmatched, &previous_unmatched, fleet);
            self.report_changed_bindings(&targets, &previous_targets, fleet);
            self.report_source_ignores(&targets, fleet);
            self.report_patched_deployers(&targets, fleet);
            self.report_external_patches(
                previous_graph.iter().chain([&graph]).flat_map(|graph| &graph.deployers),
                fleet,
            );
        }

        // A target that cannot be evaluated is omitted from both outputs, and its files are checked untransformed.
        let has_error = |target: &Target| target.build.error.is_some();
        let is_skipped = |id| targets.get(id).or(previous_targets.get(id)).is_some_and(has_error);
        let shared: HashSet<_> = [&targets, &previous_targets].into_iter().flat_map(list_shared_directories).collect();
        let [mut output, mut previous_output] = [&targets, &previous_targets].map(|targets| {
            Output::new(targets.iter().filter(|(id, _)| !is_skipped(id)).map(|(_, target)| target), &shared)
        });
        let mut unevaluated = HashSet::new();
        let mut unknown: HashSet<_> = unknown.iter().map(String::as_str).collect();
        for (id, target) in targets.iter().chain(&previous_targets).filter(|(_, target)| has_error(target)) {
            let files = target.build.included.iter().map(|(path, _)| *path);
            if is_skipped(id) { unevaluated.extend(files) } else { unknown.extend(files) }
        }
        for output in [&mut output, &mut previous_output] {
            output.listing_parents.retain(|path, _| !unevaluated.contains(path));
        }
        let non_pruning = list_non_pruning_files(&targets, &previous_targets);
        Assembler { deployment: self, current, baseline, output, previous_output, unevaluated, unknown, non_pruning }
            .assemble(fleet);
    }
}

/// Lists the kustomizations that are only included by a target, and the deployers that prune in neither tree.
fn list_non_pruning_files<'t>(current: &'t Targets, previous: &'t Targets) -> HashSet<&'t str> {
    let inputs = current.values().flat_map(|target| &target.build.inputs);
    let mut files: HashSet<_> = inputs.map(String::as_str).collect();
    let deployers = previous.values().filter(|target| target.deployer.is_some());
    for target in current.values().chain(deployers) {
        if target.deployer.is_none_or(|deployer| deployer.prunes_on_deletion || deployer.prunes_resources) {
            files.remove(target.path);
        }
    }
    files
}

/// The directories that more than one deployer applies.
fn list_shared_directories<'t>(targets: &Targets<'t>) -> impl Iterator<Item = &'t str> {
    let mut seen = HashSet::new();
    let directories = targets.values().filter_map(|target| Some(target.deployer?.directory.as_str()));
    directories.filter(move |directory| !seen.insert(*directory))
}

impl Renderer for Deployment {
    fn render(&self, before: &Fleet, changes: &ChangeSet, written: &[usize], after: &mut Fleet) -> Result<()> {
        let preview = write::preview(&self.location, before, changes)?;
        for (write_index, file) in preview.new_files {
            let unit = Arc::make_mut(&mut after.units[written[write_index]]);
            (unit.id, unit.file) = (Some(self.location.parse_display_path(&file)?), Some(file));
        }
        let mut tree = self.current.clone();
        for (path, unit) in after.units.iter().filter_map(|unit| Some((unit.id.as_ref()?, unit))) {
            let is_manifest = tree.files.get(path).is_some_and(|file| file.revision().is_some());
            if !unit.current.resources.is_empty() {
                tree.files.insert(path.clone(), File::new(Content::Manifest(Arc::clone(&unit.current))));
            } else if is_manifest && !unit.related_only {
                tree.files.remove(path);
            }
        }
        let auxiliary_files: HashMap<_, _> =
            preview.auxiliary_files.into_iter().map(|change| (change.file, change.after)).collect();
        for (path, file) in &mut tree.files {
            if let Content::Kustomization(text) = &mut file.content
                && let Some(after) = auxiliary_files.get(&self.location.display_path(path))
            {
                text.clone_from(after);
            }
        }
        tree.index_kustomizations(&self.location);

        // Without a baseline, the current files are used as the baseline.
        let written: HashSet<_> = written.iter().filter_map(|&index| after.units[index].id.as_ref()).collect();
        let unknown = self
            .baseline
            .iter()
            .flat_map(|baseline| &baseline.unknown)
            .filter(|path| !written.contains(path))
            .cloned()
            .collect();
        self.evaluate(
            &tree,
            Some(self.baseline.as_ref().map_or(&self.current, |baseline| &baseline.tree)),
            &unknown,
            false,
            after,
        );
        Ok(())
    }
}
