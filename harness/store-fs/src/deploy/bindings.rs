//! Reports changes to a deployer's source, file selection and destination.

use std::collections::BTreeSet;

use cubfn_model::Fleet;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::Deployment;
use super::gaps::create_gap;
use super::output::Targets;
use crate::file_names::SOURCE_IGNORE_FILE;
use crate::paths;

const REVIEW_REMEDIATION: &str = "review what the deployer will create and prune";

impl Deployment {
    pub(super) fn report_changed_bindings(&self, current: &Targets, previous: &Targets, fleet: &mut Fleet) {
        let added: Vec<_> = current
            .iter()
            .filter(|(id, _)| !previous.contains_key(id))
            .filter_map(|(_, target)| target.deployer)
            .collect();
        for (id, target) in previous {
            let Some(before) = target.deployer else { continue };
            let find_successor = || {
                let candidates = added.iter().copied().filter(|deployer| deployer.directory == before.directory);
                candidates.min_by_key(|deployer| (deployer.name != before.name, deployer.binding != before.binding))
            };
            let Some(after) = current.get(id).and_then(|target| target.deployer).or_else(find_successor) else {
                continue;
            };
            let reason = if after.binding != before.binding {
                "its source, its selection of files or its destination changed"
            } else if before.prunes_on_deletion && (&after.name, &after.namespace) != (&before.name, &before.namespace)
            {
                "it replaces a deployer that prunes the same resources when it is deleted"
            } else {
                continue;
            };
            if self.is_listed(&after.path) || target.build.included.iter().any(|(path, _)| self.is_listed(path)) {
                fleet.add_unchecked(
                    self.location.display_path(&after.path),
                    create_gap(reason, REVIEW_REMEDIATION),
                    true,
                );
            }
        }
    }

    /// Flux excludes the files that a `.sourceignore` matches from its source.
    pub(super) fn report_source_ignores(&self, targets: &Targets, fleet: &mut Fleet) {
        let Some(baseline) = &self.baseline else { return };
        let all_paths = self.current.files.keys().chain(baseline.tree.files.keys());
        let is_changed = |path: &&String| {
            paths::file_name(path) == SOURCE_IGNORE_FILE && self.current.differs_at(&baseline.tree, path)
        };
        for path in all_paths.filter(is_changed).collect::<BTreeSet<_>>() {
            let previous = baseline
                .fetch_files(&self.location, std::slice::from_ref(path))
                .ok()
                .and_then(|mut contents| contents.pop()?);
            let matchers =
                [self.location.read_file(path), previous].map(|bytes| parse_patterns(&bytes.unwrap_or_default()));
            let is_affected = |file: &str| {
                paths::strip_directory(paths::parent_directory(path), file).is_some_and(|relative| {
                    let [after, before] = matchers
                        .each_ref()
                        .map(|matcher| matcher.matched_path_or_any_parents(relative, false).is_ignore());
                    after != before
                })
            };
            let deployed = targets.values().filter(|target| target.deployer.is_some());
            if deployed.flat_map(|target| &target.build.included).any(|(file, _)| is_affected(file)) {
                let gap = create_gap("it changes which in-scope files Flux applies", REVIEW_REMEDIATION);
                fleet.add_unchecked(self.location.display_path(path), gap, true);
            }
        }
    }
}

/// An invalid pattern matches nothing, as in git.
fn parse_patterns(bytes: &[u8]) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    String::from_utf8_lossy(bytes).lines().for_each(|line| _ = builder.add_line(None, line));
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
