//! Maps every file that was read to a Unit, an out-of-scope file or an unchecked input.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use cubfn_model::{CoverageGap, Fleet, InputScope, PreviousRevision, RunError, Unit};

use crate::assertions::find_assertions;
use crate::baseline::Baseline;
use crate::chart_changes::ChangedFiles;
use crate::file::{Content, File};
use crate::fleet::{add_notes, create_unit};
use crate::listing::Listing;
use crate::location::InputLocation;
use crate::tree::Tree;
use crate::{file_names, paths};

/// The Units by path, which have no Space, slug or file yet, and the text of each `space.yaml` by directory.
#[derive(Default)]
pub(crate) struct Inputs {
    pub units: Vec<(String, Unit)>,
    pub spaces: BTreeMap<String, String>,
}

pub(crate) fn collect_inputs(
    location: &InputLocation,
    scope: &InputScope,
    current: &Tree,
    baseline: Option<&Baseline>,
    fleet: &mut Fleet,
) -> Result<Inputs> {
    let previous_tree = baseline.map(|baseline| &baseline.tree);
    let (partial, previous_partial) =
        (find_partial_files(current), previous_tree.map(find_partial_files).unwrap_or_default());
    let chart_changes = LazyCell::new(|| {
        let fetch_current = |paths: &[String]| Ok(paths.iter().map(|path| location.read_file(path)).collect());
        baseline.map(|baseline| {
            ChangedFiles::read(
                [current, &baseline.tree],
                [&fetch_current, &|paths| baseline.fetch_files(location, paths)],
            )
        })
    });
    let removed =
        previous_tree.into_iter().flat_map(|tree| tree.files.keys()).filter(|path| !current.files.contains_key(*path));
    let mut inputs = Inputs { units: Vec::with_capacity(current.files.len()), ..Inputs::default() };
    let (mut unparsed, mut unknown, mut terraform) = (Vec::new(), Vec::new(), Vec::new());

    for (path, file) in
        current.files.iter().map(|(path, file)| (path, Some(file))).chain(removed.map(|path| (path, None)))
    {
        if let Some(Content::Space(text)) = file.map(|file| &file.content) {
            inputs.spaces.insert(paths::parent_directory(path).into(), text.clone());
        }
        let file = file.filter(|file| file.is_listed && !partial.contains(path));
        let previous = previous_tree.and_then(|tree| tree.files.get(path));
        let previous = previous.filter(|file| file.is_listed && !previous_partial.contains(path));
        let has_baseline = baseline.is_some_and(|baseline| !baseline.unknown.contains(path));
        let changed = !has_baseline || !file.zip(previous).is_some_and(|(file, previous)| file.equals(previous));
        let previous_revision = previous.and_then(File::revision);
        let was_relevant = || {
            previous_revision
                .is_some_and(|revision| revision.resources.iter().any(|resource| scope.is_relevant(resource)))
        };

        // If the file is now out of scope, use its baseline version, so that a deletion is not missed.
        let is_removed = file.is_none_or(|file| match &file.content {
            Content::OutOfScope(error) => error.is_none() || !was_relevant(),
            Content::ChartTemplate(_) => file.kinds.is_none(),
            Content::Space(_) | Content::Kustomization(_) => true,
            _ => false,
        });
        if let Some(Content::OutOfScope(Some(error))) = file.map(|file| &file.content).filter(|_| is_removed) {
            let (line, message) = (error.line, &error.message);
            unparsed.push(format!(
                "{}:{line} is not valid YAML ({message}); it is out of scope",
                location.display_path(path)
            ));
            continue;
        }
        let Some(file) = (if is_removed { previous } else { file }) else { continue };
        let mut add_gap = |gap: CoverageGap, changed| {
            let reason = if is_removed { format!("it was removed, and {}", gap.reason) } else { gap.reason.clone() };
            fleet.add_unchecked(
                location.display_path(path),
                CoverageGap { reason, kinds: file.kinds.clone().or(gap.kinds), ..gap },
                changed,
            );
        };
        match &file.content {
            Content::Manifest(revision) if is_removed => {
                let display_path = baseline.and_then(|baseline| baseline.display_path(location, path));
                let related_only = baseline.is_some_and(|baseline| baseline.is_related_only(location, path));
                let unit = create_unit(Arc::default(), PreviousRevision::Changed(revision.clone()));
                inputs.units.push((path.clone(), Unit { file: display_path, related_only, ..unit }));
            }
            Content::Manifest(revision) => {
                if let Some(reason) = baseline.and_then(|baseline| baseline.unreadable.get(path)) {
                    unknown.push(format!(
                        "the baseline version of {} cannot be read, so its changes are not graded: {reason}",
                        location.display_path(path)
                    ));
                }
                let previous = match previous_revision {
                    _ if !has_baseline => PreviousRevision::Unknown,
                    None => PreviousRevision::Absent,
                    Some(previous) if changed => PreviousRevision::Changed(previous.clone()),
                    Some(_) => PreviousRevision::Unchanged,
                };
                inputs.units.push((path.clone(), create_unit(revision.clone(), previous)));
            }
            Content::Space(_) | Content::Kustomization(_) => {}
            Content::OutOfScope(error) if error.is_none() || is_removed => {}
            Content::OutOfScope(None) => {}
            Content::Invalid(_) | Content::Inaccessible(_) if is_removed => {
                add_gap(CoverageGap::new("its baseline version cannot be read", "fix it in an earlier change"), true);
            }
            Content::Invalid(error) | Content::OutOfScope(Some(error)) => {
                fleet.add_unreadable(
                    RunError::from_yaml_error(location.display_path(path), error.clone()),
                    file.kinds.clone(),
                    changed,
                );
            }
            Content::Inaccessible(reason) => {
                fleet.add_unreadable(RunError::in_file(location.display_path(path), reason), None, true)
            }
            Content::Opaque(gap) => add_gap((**gap).clone(), changed),
            Content::ChartTemplate(_) if file.kinds.is_none() => {}
            Content::ChartTemplate(template) => {
                let changes = chart_changes
                    .as_ref()
                    .map(|result| result.as_ref().map_err(|error| anyhow!("{error:#}")))
                    .transpose()?;
                let changed = changed || changes.is_some_and(|changes| changes.affects_template(path, template));
                let remediation = "check the output of `helm template` with `cubfn --dir - findings`";
                add_gap(CoverageGap::new("it is a template of a Helm chart", remediation), changed);
            }
            // Terraform has its own plan, so report a gap only for a change that cubfn would otherwise approve.
            Content::Terraform if changed && has_baseline => {
                add_gap(
                    CoverageGap::new("it contains manifests that Terraform applies", "review `terraform plan`"),
                    true,
                );
            }
            Content::Terraform => {
                fleet.add_external_kinds(file.kinds.clone());
                terraform.push(format!(
                    "{} contains manifests that Terraform applies, which are not checked",
                    location.display_path(path)
                ));
            }
        }
    }
    [unparsed, unknown, terraform].into_iter().for_each(|notes| add_notes(fleet, notes));
    Ok(inputs)
}

/// Reports the paths that git tracks and the work tree lacks.
pub(crate) fn report_missing_files(
    location: &InputLocation,
    listing: &Listing,
    baseline: Option<&Baseline>,
    fleet: &mut Fleet,
) {
    for (path, commit) in &listing.missing_submodules {
        let changed = baseline.is_none_or(|baseline| baseline.submodules.get(path) != Some(commit));
        let gap = CoverageGap::new("it is a submodule that is not checked out", "run `git submodule update --init`");
        fleet.add_unchecked(location.display_path(path), gap, changed);
    }
    for path in baseline.iter().flat_map(|baseline| &baseline.removed_submodules) {
        let gap = CoverageGap::new("it was a submodule, whose baseline files cannot be read", "review its removal");
        fleet.add_unchecked(location.display_path(path), gap, true);
    }
    for path in baseline.iter().flat_map(|baseline| &baseline.changed_sparse) {
        let gap = CoverageGap::new("it changed outside the sparse checkout", "add it with `git sparse-checkout add`");
        fleet.add_unchecked(location.display_path(path), gap, true);
    }
    let sparse_count =
        listing.sparse.iter().filter(|path| file_names::is_yaml_candidate(paths::file_name(path))).count();
    if sparse_count > 0 {
        fleet.complete = false;
        fleet
            .notes
            .push(format!("the checkout is sparse, and YAML or JSON files outside it were not read: {sparse_count}"));
    }
}

/// Finds patches and test assertions, which are not complete resources.
fn find_partial_files(tree: &Tree) -> HashSet<String> {
    let mut paths = tree.kustomizations.list_patch_files(&tree.patches);
    if !paths.is_empty() {
        let includes =
            tree.kustomizations.directories().flat_map(|directory| tree.kustomizations.list_includes(directory));
        includes.for_each(|path| _ = paths.remove(&path));
    }
    paths.extend(find_assertions(tree));
    paths
}
