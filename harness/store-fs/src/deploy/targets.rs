//! Determines which kustomizations and deployers are applied, in the work tree and in the baseline.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::deployers::{Deployer, find_deployers};
use crate::paths;
use crate::tree::Tree;

/// The same target has the same id in the baseline and in the work tree.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum TargetId {
    /// The deployer's file and name, and the directory that it applies.
    Deployer(String, String, String),
    Kustomization(String),
    Alias(String),
}

pub(super) struct DeploymentGraph<'t> {
    pub tree: &'t Tree,
    pub deployers: Vec<Deployer>,
    /// The kustomizations and deployers that include each directory.
    includers: HashMap<String, Vec<Includer>>,
}

enum Includer {
    Kustomization(String),
    Deployer { prunes: bool },
}

impl<'t> DeploymentGraph<'t> {
    /// `baseline` is set for the work tree. A deployer that the change no longer applies is then omitted.
    pub fn new(tree: &'t Tree, baseline: Option<&DeploymentGraph>) -> Self {
        let mut graph = Self::with_deployers(tree, find_deployers(tree));
        let Some(baseline) = baseline.filter(|_| !graph.deployers.is_empty()) else { return graph };
        let previously_applied = baseline.list_applied(None);
        // Removing one deployer may remove those that it applies.
        loop {
            let (applied, count) = (graph.list_applied(Some(baseline)), graph.deployers.len());
            let is_dropped = |path: &str| {
                let has_kustomization =
                    |tree: &Tree| paths::ancestors(path).any(|directory| tree.kustomizations.get(directory).is_some());
                previously_applied.contains(path)
                    && !applied.contains(path)
                    && (has_kustomization(tree) || !has_kustomization(baseline.tree))
            };
            graph.deployers.retain(|deployer| !is_dropped(&deployer.path));
            if graph.deployers.len() == count {
                return graph;
            }
            graph = Self::with_deployers(tree, graph.deployers);
        }
    }

    /// Every file and directory that a root or a deployer includes, at any depth.
    fn list_applied(&self, baseline: Option<&DeploymentGraph>) -> HashSet<String> {
        let deployed = self.deployers.iter().flat_map(|deployer| deployer.list_includes(self.tree));
        let mut pending: Vec<_> = self.list_roots(baseline).into_iter().map(String::from).chain(deployed).collect();
        let mut applied = HashSet::new();
        while let Some(path) = pending.pop() {
            if applied.insert(path.clone()) {
                pending.extend(self.tree.kustomizations.list_includes(&path));
            }
        }
        applied
    }

    /// A link in the same directory as its target is a duplicate. A link in a kustomization's directory is deployed
    /// only if that lists it.
    pub fn is_deployed_alias(&self, alias: &str) -> bool {
        let Some(link) = self.tree.files.get(alias) else { return false };
        let directory = paths::parent_directory(alias);
        let mut siblings =
            self.tree.list_descendants(directory).filter(|(path, _)| paths::parent_directory(path) == directory);
        self.tree.kustomizations.get(directory).is_none() && !siblings.any(|(_, file)| file.equals(link))
    }

    fn with_deployers(tree: &'t Tree, deployers: Vec<Deployer>) -> Self {
        let kustomizations = &tree.kustomizations;
        let mut includers = HashMap::<_, Vec<_>>::new();
        let mut add = |path: String, includer| {
            if kustomizations.get(&path).is_some() {
                includers.entry(path).or_default().push(includer);
            }
        };
        for directory in kustomizations.directories() {
            let included = kustomizations.list_includes(directory).filter(|path| path != directory);
            included.for_each(|path| add(path, Includer::Kustomization(directory.into())));
        }
        for deployer in &deployers {
            deployer
                .list_includes(tree)
                .into_iter()
                .for_each(|path| add(path, Includer::Deployer { prunes: deployer.prunes_on_deletion }));
        }
        Self { tree, deployers, includers }
    }

    fn list_includers(&self, directory: &str) -> &[Includer] {
        self.includers.get(directory).map_or(&[], Vec::as_slice)
    }

    /// The directories of the kustomizations that are applied directly. `baseline` is set for the work tree.
    pub fn list_roots(&self, baseline: Option<&DeploymentGraph>) -> BTreeSet<&'t str> {
        let kustomizations = &self.tree.kustomizations;
        let is_root = |directory: &&str| {
            let includers = self.list_includers(directory);
            let Some(baseline) = baseline.filter(|baseline| baseline.tree.kustomizations.get(directory).is_some())
            else {
                return includers.is_empty();
            };
            let is_overlay = |includer: &Includer| matches!(includer, Includer::Kustomization(parent) if !paths::contains(parent, directory));
            // Deleting a kustomization that only aggregates its subdirectories leaves them to be applied directly.
            let is_removed_aggregator = |includer: &Includer| match includer {
                Includer::Kustomization(parent) => !is_overlay(includer) && kustomizations.get(parent).is_none(),
                Includer::Deployer { prunes } => !prunes,
            };
            match baseline.list_includers(directory) {
                // A directly applied kustomization remains a root when a new overlay includes it.
                [] => includers.iter().all(is_overlay),
                // A base that is removed from its last overlay does not become a root.
                previous => includers.is_empty() && previous.iter().any(is_removed_aggregator),
            }
        };
        let is_component = |directory: &&str| {
            kustomizations.get(directory).is_some_and(|kustomization| kustomization.value["kind"] == "Component")
        };
        kustomizations.directories().filter(|directory| !is_component(directory) && is_root(directory)).collect()
    }
}

impl Deployer {
    pub(super) fn id(&self) -> TargetId {
        TargetId::Deployer(self.path.clone(), self.name.clone(), self.directory.clone())
    }
}
