//! Reports the targets whose in-scope resources cannot be evaluated.

use std::collections::BTreeSet;

use cubfn_model::{CoverageGap, Fleet};

use super::Deployment;
use super::output::{Target, Targets, UnmatchedPatch};
use crate::fleet::add_notes;
use crate::kustomize::Build;
use crate::paths;

/// Creates a gap with an empty `kinds` set, so that it does not affect reference checks.
pub(super) fn create_gap(reason: &str, remediation: &str) -> CoverageGap {
    CoverageGap { kinds: Some(BTreeSet::new()), ..CoverageGap::new(reason, remediation) }
}

impl Deployment {
    pub(super) fn report_targets(&self, current: &Targets, previous: &Targets, fleet: &mut Fleet) {
        let mut notes = Vec::new();
        for (id, target) in current.iter().chain(previous.iter().filter(|(id, _)| !current.contains_key(id))) {
            if !self.location.is_in_listed_directory(target.path)
                && !target.build.included.iter().any(|(path, _)| self.is_listed(path))
            {
                continue;
            }
            let (file, versions) = (self.location.display_path(target.path), [current.get(id), previous.get(id)]);
            let builds = || versions.iter().flatten().map(|target| &target.build);
            if let Some(error) = &target.build.error {
                let files: BTreeSet<_> = builds().flat_map(|build| &build.included).map(|(path, _)| *path).collect();
                let inputs = builds().flat_map(|build| &build.inputs).map(String::as_str).chain(files.iter().copied());
                let changed = versions.iter().any(Option::is_none) || self.has_changed(inputs);
                fleet.add_unchecked(file, create_gap(error, &self.suggest_render(target)), changed).inputs =
                    files.iter().map(|path| self.location.display_path(path)).collect();
            } else if let Some(path) = self.find_new_missing_input(versions) {
                let reason =
                    format!("it includes {}, which is not in the repository", self.location.display_path(path));
                fleet.add_unchecked(file, create_gap(&reason, "add the file, or correct the entry"), true);
            } else if builds().any(|build| build.external_inputs != target.build.external_inputs) {
                let reason = "what it includes from outside the fleet changed";
                fleet.add_unchecked(file, CoverageGap::new(reason, self.suggest_render(target)), true);
            } else if !target.build.external_inputs.is_empty() {
                fleet.complete = false;
                notes.push(format!("{file} includes resources from outside the fleet, which are not checked"));
            }
            self.report_opaque_variables(target, previous.get(id), fleet);
        }
        add_notes(fleet, notes);
    }

    /// A deleted in-scope file that is still listed is graded as a deletion instead.
    fn find_new_missing_input<'t>(&self, [current, previous]: [Option<&'t Target>; 2]) -> Option<&'t String> {
        let mut missing = current.filter(|_| self.baseline.is_some())?.build.missing_inputs.iter();
        let is_accounted_for = |path: &str, build: &Build| {
            build.missing_inputs.contains(path) || build.included.iter().any(|(included, _)| *included == path)
        };
        missing.find(|path| previous.is_none_or(|target| !is_accounted_for(path, &target.build)))
    }

    /// An unmatched patch may target a remote resource, so its removal is also reported.
    pub(super) fn report_unmatched_patches(
        &self,
        current: &[UnmatchedPatch],
        previous: &[UnmatchedPatch],
        fleet: &mut Fleet,
    ) {
        let is_removed = |(path, _): &&UnmatchedPatch| {
            !current.iter().any(|(other, _)| other == path) && self.had_remote_resources(path)
        };
        for (path, files) in current
            .iter()
            .chain(previous.iter().filter(is_removed))
            .filter(|(path, _)| self.location.is_in_listed_directory(path))
        {
            let reason = "it has a patch for an in-scope kind that matches no resource in the repository";
            let gap = create_gap(reason, "correct the patch's target, check the output of `kustomize build`");
            let changed = self.has_changed(files.iter().map(String::as_str).chain([*path]));
            fleet.add_unchecked(self.location.display_path(path), gap, changed);
        }
    }

    fn had_remote_resources(&self, path: &str) -> bool {
        self.baseline
            .as_ref()
            .is_some_and(|baseline| baseline.tree.kustomizations.has_remote_includes(paths::parent_directory(path)))
    }

    pub(super) fn suggest_render(&self, target: &Target) -> String {
        if target.deployer.is_some() {
            return "check its rendered output with `cubfn --dir - findings`".into();
        }
        let directory = paths::quote_for_shell(&self.location.display_path(paths::parent_directory(target.path)));
        format!("check it with `kustomize build {directory} | cubfn --dir - findings`")
    }

    pub(super) fn has_changed<'p>(&self, mut paths: impl Iterator<Item = &'p str>) -> bool {
        self.baseline.as_ref().is_none_or(|baseline| {
            paths.any(|path| baseline.unknown.contains(path) || self.current.differs_at(&baseline.tree, path))
        })
    }
}
