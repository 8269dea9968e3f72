//! Pairs the current and previous renderings into the Units of the deployed fleet.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use cubfn_model::{Appliers, Fleet, Labels, Origin, PreviousRevision, Revision, Space, Unit};

use super::Deployment;
use super::output::{Output, Rendering, RenderingKey};
use crate::baseline::SpaceLabels;
use crate::file::{Content, File};
use crate::fleet::create_unit;
use crate::tree::Tree;
use crate::{file_names, paths};

/// Tells functions that a deployer substitutes the variables that remain in a Unit.
const VARIABLES_LABEL: &str = "cubfn/variables";

/// Tells functions that the kustomization in a Unit's directory does not list its file.
const UNLISTED_LABEL: &str = "cubfn/unlisted";

/// Identify the source Unit that a suggested command must edit to change a rendered Unit.
const SOURCE_SPACE_LABEL: &str = "cubfn/source-space";
const SOURCE_UNIT_LABEL: &str = "cubfn/source-unit";

pub(super) struct Assembler<'t> {
    pub deployment: &'t Deployment,
    pub current: &'t Tree,
    pub baseline: Option<&'t Tree>,
    pub output: Output<'t>,
    pub previous_output: Output<'t>,
    /// The files of targets that cannot be evaluated.
    pub unevaluated: HashSet<&'t str>,
    /// The files whose previous rendering is unknown.
    pub unknown: HashSet<&'t str>,
    /// The kustomizations and deployers that do not delete a resource that moves out of their output.
    pub non_pruning: HashSet<&'t str>,
}

impl Assembler<'_> {
    pub fn assemble(&self, fleet: &mut Fleet) {
        let indexes: HashMap<_, _> =
            fleet.units.iter().enumerate().filter_map(|(index, unit)| Some((unit.id.as_deref()?, index))).collect();
        let labels = [Some(self.current), self.baseline].map(|tree| tree.map(SpaceLabels::read));
        let mut deployed = Fleet { spaces: fleet.spaces.clone(), units: fleet.units.clone(), ..Fleet::default() };
        let mut space_indexes: HashMap<_, _> =
            fleet.spaces.iter().enumerate().map(|(index, space)| (space.id.clone(), index)).collect();
        let mut differs = false;

        let outputs = [&self.output, &self.previous_output];
        let mut keys: BTreeSet<RenderingKey> =
            outputs.iter().flat_map(|output| output.renderings.keys().cloned()).collect();
        keys.extend(outputs.iter().flat_map(|output| output.listing_parents.keys()).map(|path| (*path, None)));
        for key in keys {
            let (path, source) = (key.0, indexes.get(key.0).copied());
            let is_unreadable = |file: &File| !matches!(file.content, Content::Manifest(_) | Content::OutOfScope(None));
            if self.current.files.get(path).is_some_and(is_unreadable) {
                continue;
            }
            let [rendering, previous] = outputs.map(|output| output.renderings.get(&key));
            // A file that is reached through a symbolic link has no source Unit.
            let linked_directory = source.is_none().then(|| paths::parent_directory(path).to_owned());
            let Some(directory) = key.1.as_ref().or(linked_directory.as_ref()) else {
                let Some(index) = source else { continue };
                let mut unit = self.create_own_unit(path, &fleet.units[index], index, [rendering, previous], &labels);
                if let Some(appliers) =
                    self.find_appliers(unit.as_ref().unwrap_or(&fleet.units[index]), [rendering, previous])
                {
                    unit.get_or_insert_with(|| Unit::clone(&fleet.units[index])).appliers = Some(appliers);
                }
                differs |= unit.is_some();
                deployed.units[index] = unit.map_or_else(|| Arc::clone(&fleet.units[index]), Arc::new);
                continue;
            };
            if source.is_none() && !self.deployment.location.is_in_listed_directory(directory)
                || rendering.or(previous).is_none()
            {
                continue;
            }
            let space_file = paths::join(directory, file_names::SPACE_FILE);
            let find_labels = |labels: &Option<SpaceLabels>| labels.as_ref().map(|labels| labels.find(&space_file));
            let (space_labels, baseline_labels) =
                (find_labels(&labels[0]).unwrap_or_default(), find_labels(&labels[1]));
            let space = *space_indexes.entry(directory.clone()).or_insert_with(|| {
                let slug = if directory.is_empty() { self.deployment.location.root_name() } else { directory.clone() };
                deployed.spaces.push(Space {
                    slug,
                    id: directory.clone(),
                    labels: (*space_labels).clone(),
                    ..Space::default()
                });
                deployed.spaces.len() - 1
            });
            let current_revision = rendering.map(|rendering| Arc::clone(&rendering.revision)).unwrap_or_default();
            let history = self.compare_revisions(
                path,
                rendering.map(|rendering| &rendering.revision),
                previous.map(|rendering| &rendering.revision),
            );
            let mut unit = Unit {
                space,
                slug: paths::strip_extension(path).unwrap_or(path).trim_start_matches("../").into(),
                file: Some(self.deployment.location.display_path(path)),
                baseline_space_labels: baseline_labels
                    .filter(|labels| *labels != space_labels && (previous.is_some() || !labels.is_empty())),
                ..create_unit(current_revision, history)
            };
            if let Some(source) = source.map(|index| &fleet.units[index]) {
                unit.labels.insert(SOURCE_SPACE_LABEL.into(), fleet.space_of(source).slug.clone());
                unit.labels.insert(SOURCE_UNIT_LABEL.into(), source.slug.clone());
            }
            unit.appliers = self.find_appliers(&unit, [rendering, previous]);
            let target = self.deployment.location.display_path(directory);
            self.set_origin(&mut unit, path, source, [rendering, previous], Some(target), &labels);
            deployed.units.push(Arc::new(unit));
            differs = true;
        }
        for (_, &index) in indexes.iter().filter(|(path, _)| self.is_unlisted(path)) {
            Arc::make_mut(&mut deployed.units[index]).labels.insert(UNLISTED_LABEL.into(), "true".into());
            differs = true;
        }
        if differs {
            fleet.deployed = Some(Arc::new(deployed));
            fleet.sync_coverage();
        }
    }

    fn find_appliers(&self, unit: &Unit, renderings: [Option<&Rendering>; 2]) -> Option<Box<Appliers>> {
        if !matches!(unit.previous, PreviousRevision::Changed(_) | PreviousRevision::Absent) {
            return None;
        }
        let [current, previous] = renderings
            .map(|rendering| rendering.into_iter().flat_map(|rendering| rendering.target_paths.iter().copied()));
        let is_kept = |path: &&str| self.current.files.contains_key(*path) && !self.non_pruning.contains(path);
        let (current, previous) =
            (current.map(String::from).collect(), previous.filter(is_kept).map(String::from).collect());
        renderings.iter().any(Option::is_some).then(|| Box::new(Appliers { current, previous }))
    }

    /// Whether `path` is in a kustomization's directory and no target includes it.
    fn is_unlisted(&self, path: &str) -> bool {
        let directory = paths::parent_directory(path);
        self.current.kustomizations.get(directory).is_some()
            && !self.output.listing_parents.contains_key(path)
            && !self.unevaluated.contains(path)
            && self.output.renderings.range((path, None)..).next().is_none_or(|(key, _)| key.0 != path)
            && self.has_relevant_resource(path)
            && !self.current.kustomizations.list_includes(directory).any(|included| included == path)
    }

    fn has_relevant_resource(&self, path: &str) -> bool {
        let revision = self.current.files.get(path).and_then(File::revision);
        revision.is_some_and(|revision| {
            revision.resources.iter().any(|resource| self.deployment.scope.is_relevant(resource))
        })
    }

    /// Creates the deployed Unit of a file in its own Space. Returns `None` if it would equal `source`.
    fn create_own_unit(
        &self,
        path: &str,
        source: &Unit,
        index: usize,
        renderings: [Option<&Rendering>; 2],
        labels: &[Option<SpaceLabels>; 2],
    ) -> Option<Unit> {
        let [rendering, previous] = renderings;
        let (is_direct, was_direct) = self.is_deployed_directly(path, renderings);
        let source_revision = Some(&source.current).filter(|revision| !revision.resources.is_empty());
        let previous_source_revision = match &source.previous {
            PreviousRevision::Changed(previous) => Some(previous),
            PreviousRevision::Absent => None,
            PreviousRevision::Unchanged | PreviousRevision::Unknown => source_revision,
        };
        let current_revision = rendering.map(|rendering| &rendering.revision).or(source_revision.filter(|_| is_direct));
        let previous_revision =
            previous.map(|rendering| &rendering.revision).or(previous_source_revision.filter(|_| was_direct));
        let is_same = |left: Option<&Arc<Revision>>, right: Option<&Arc<Revision>>| {
            left.map(|revision| &revision.resources) == right.map(|revision| &revision.resources)
        };
        let is_unmodified = is_same(current_revision, source_revision)
            && (self.baseline.is_none() || is_same(previous_revision, previous_source_revision));
        let mut unit = create_unit(Arc::clone(&source.current), source.previous.clone());
        if !is_unmodified {
            (unit.current, unit.previous) = (
                current_revision.cloned().unwrap_or_default(),
                self.compare_revisions(path, current_revision, previous_revision),
            );
        }
        let target = rendering
            .or(previous)
            .and_then(|rendering| rendering.target_paths.first())
            .map(|path| self.deployment.location.display_path(path));
        self.set_origin(&mut unit, "", Some(index), renderings, target, labels);
        let mut origin = unit.origin.take()?;
        origin
            .space_labels
            .retain(|space_labels| labels[0].as_ref().is_none_or(|labels| *space_labels != *labels.find(path)));
        if is_unmodified && origin.space_labels.is_empty() && unit.labels.is_empty() {
            return None;
        }
        if rendering.is_none() {
            origin.revision = Arc::clone(&unit.current);
            origin.locations = (0..unit.current.resources.len()).map(|index| (index, "")).collect();
        }
        Some(Unit {
            current: unit.current,
            previous: unit.previous,
            labels: unit.labels,
            origin: Some(origin),
            ..source.clone()
        })
    }

    /// Whether `path` is deployed untransformed in its own Space, as `(work tree, baseline)`.
    fn is_deployed_directly(&self, path: &str, [rendering, previous]: [Option<&Rendering>; 2]) -> (bool, bool) {
        let has_kustomization = |tree: &Tree, directory| tree.kustomizations.get(directory).is_some();
        match (self.output.listing_parents.get(path), self.previous_output.listing_parents.get(path)) {
            _ if self.unevaluated.contains(path) => (true, true),
            (None, None) => (true, true),
            (Some(_), Some(_)) => (false, false),
            // No longer listed. A base whose last overlay was removed is still checked untransformed.
            (None, Some(_)) if previous.is_none() => (true, self.current.files.contains_key(path)),
            (None, Some(parent)) => (!parent.is_pruned && !has_kustomization(self.current, parent.directory), false),
            // Newly listed.
            (Some(_), None) if rendering.is_none() => (false, true),
            (Some(parent), None) => (
                false,
                !self.baseline.is_some_and(|baseline| {
                    has_kustomization(baseline, parent.directory) && !self.was_detached(baseline, path)
                }),
            ),
        }
    }

    /// Whether a kustomization in `baseline` lists `path` although no target included it.
    fn was_detached(&self, baseline: &Tree, path: &str) -> bool {
        paths::ancestors(path)
            .any(|directory| baseline.kustomizations.list_includes(directory).any(|included| included == path))
    }

    fn compare_revisions(
        &self,
        path: &str,
        current_revision: Option<&Arc<Revision>>,
        previous: Option<&Arc<Revision>>,
    ) -> PreviousRevision {
        let list_contents = |revision: &Revision| {
            revision
                .resources
                .iter()
                .map(|resource| (resource.json.clone(), resource.spellings.clone()))
                .collect::<Vec<_>>()
        };
        match (current_revision, previous) {
            _ if self.baseline.is_none() => PreviousRevision::Unknown,
            (Some(_), _) if self.unknown.contains(path) => PreviousRevision::Unknown,
            (_, None) => PreviousRevision::Absent,
            (Some(current_revision), Some(previous))
                if Arc::ptr_eq(current_revision, previous)
                    || list_contents(current_revision) == list_contents(previous) =>
            {
                PreviousRevision::Unchanged
            }
            (_, Some(previous)) => PreviousRevision::Changed(Arc::clone(previous)),
        }
    }

    /// Also records the Space labels of `path` and of the targets, in both trees, because their policy applies too.
    fn set_origin(
        &self,
        unit: &mut Unit,
        path: &str,
        source: Option<usize>,
        renderings: [Option<&Rendering>; 2],
        target: Option<String>,
        labels: &[Option<SpaceLabels>; 2],
    ) {
        let targets = renderings.iter().flatten().flat_map(|rendering| rendering.target_paths.iter().copied());
        let paths = targets.chain(Some(path).filter(|path| !path.is_empty()));
        let all_labels = paths.flat_map(|path| labels.iter().flatten().map(move |labels| labels.find(path)));
        let space_labels: BTreeSet<Labels> =
            all_labels.filter(|labels| !labels.is_empty()).map(|labels| (*labels).clone()).collect();
        let rendering = renderings[0];
        if rendering.is_some_and(|rendering| rendering.has_external_variables) {
            unit.labels.insert(VARIABLES_LABEL.into(), "external".into());
        }
        unit.origin = Some(Box::new(Origin {
            source,
            revision: Arc::clone(rendering.map_or(&unit.current, |rendering| rendering.source)),
            locations: rendering.iter().flat_map(|rendering| &rendering.indexes).map(|&index| (index, "")).collect(),
            target,
            space_labels: space_labels.into_iter().collect(),
        }));
    }
}
