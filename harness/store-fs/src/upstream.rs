//! Reads the revision of a base that a variant last merged.
//!
//! `upstreamRevision` is the id of a git tree of the base's files. Unlike a commit id, a tree id can be computed before
//! committing and is stable across a rebase or a squash.

mod revision;
mod unloaded;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use cubfn_model::{Fleet, Revision, Space};

use self::revision::Blobs;
use crate::file::{self, Content};
use crate::git::Git;
use crate::kustomize::{Kustomizations, PatchFiles};
use crate::location::InputLocation;
use crate::spaces::{self, SpaceFile};
use crate::{file_names, paths, walk};

pub(crate) fn find_base_space<'f>(fleet: &'f Fleet, variant: &Space) -> Result<&'f Space> {
    let name = variant.upstream.as_deref().with_context(|| format!("{} has no upstream", variant.slug))?;
    // `fleet` also contains Spaces that exist only in the baseline.
    let exists = |&index: &usize| {
        let mut units = fleet.units.iter().filter(|unit| unit.space == index).peekable();
        units.peek().is_none() || units.any(|unit| !unit.current.resources.is_empty())
    };
    let base =
        fleet.spaces.iter().position(|space| space.slug == name).filter(exists).map(|index| &fleet.spaces[index]);
    base.with_context(|| format!("{} names {name} as its upstream, and there is no such Space here", variant.slug))
}

/// Computes the current tree id of `directory`, or `None` outside git. Writes the objects to the repository only if
/// `store`.
pub(crate) fn compute_tree_id(location: &InputLocation, directory: &str, store: bool) -> Result<Option<String>> {
    let Some(git) = location.repository.as_deref().map(Git) else { return Ok(None) };
    revision::compute_revision(git, &location.to_repository_path(directory), store).map(Some)
}

pub(crate) fn read_last_merged(
    location: &InputLocation,
    fleet: &Fleet,
    variant: usize,
) -> Result<BTreeMap<String, Arc<Revision>>> {
    let variant = &fleet.spaces[variant];
    let base = find_base_space(fleet, variant)?;
    let git = Git(location.repository.as_deref().context(
        "promote needs git, which stores the last merged revision of the base; commit the fleet before you change the base",
    )?);
    let path = paths::join(&variant.id, file_names::SPACE_FILE);
    let display_path = location.display_path(&path);
    let recorded = SpaceFile::parse(&display_path, &file::read_text(&location.root.join(&path))?)?.upstream_revision;
    let revision = match recorded {
        Some(revision) => revision,
        None => find_branch_point(git, &location.to_repository_path(&path))?,
    };

    let blobs =
        revision::resolve_revision(git, &location.to_repository_path(&base.id), &revision)?.with_context(|| {
            let advice = git.suggest_unshallow().unwrap_or("; set upstreamRevision to a commit that has it");
            format!("{display_path}: git does not have the last merged revision of {} ({revision}){advice}", base.slug)
        })?;
    let manifests =
        unloaded::remove_unloaded(location, git, fleet, base, read_units(location, git, &blobs, &base.id)?)?;
    let units = spaces::compute_slugs(&base.id, manifests.keys().map(String::as_str)).zip(manifests.values());
    Ok(units.filter_map(|(slug, revision)| Some((slug, revision.clone()?))).collect())
}

/// For a variant without `upstreamRevision`, finds the commit that added its `space.yaml`.
fn find_branch_point(git: Git, space_file: &str) -> Result<String> {
    let head =
        git.resolve_commit("HEAD")?.context("promote needs a commit to merge from, and the repository has none")?;
    let added = git.run_for_path(&["log", "-1", "--follow", "--diff-filter=A", "--format=%H %P"], space_file)?;
    let Some((commit, parents)) = added.split_once(' ') else { return Ok(head) };
    // The oldest commit of a shallow clone appears to add every file.
    if let Some(advice) = git.suggest_unshallow().filter(|_| parents.is_empty()) {
        bail!("{space_file} records no upstreamRevision, and its history is missing{advice}");
    }
    Ok(commit.to_owned())
}

/// Reads the Units of the Space at `directory` from `blobs`, by path.
fn read_units(
    location: &InputLocation,
    git: Git,
    blobs: &Blobs,
    directory: &str,
) -> Result<BTreeMap<String, Arc<Revision>>> {
    let is_read = |path: &str| walk::is_parsed_as_yaml(path, |other| blobs.contains_key(other));
    let (relative_paths, ids): (Vec<_>, Vec<_>) = blobs.iter().filter(|(path, _)| is_read(path)).unzip();

    let (mut manifests, mut declared, mut kustomizations) =
        (BTreeMap::new(), HashSet::new(), Kustomizations::default());
    for (relative_path, object) in relative_paths.into_iter().zip(git.read_objects(&ids)?) {
        let path = paths::join(directory, relative_path);
        let describe_read_error =
            || format!("cannot read the last merged revision of {}", location.display_path(&path));
        match Content::from_bytes(&path, object.with_context(describe_read_error)?.bytes) {
            Content::Manifest(revision) => _ = manifests.insert(path, revision),
            Content::Space(_) => _ = declared.insert(paths::parent_directory(&path).to_owned()),
            Content::Kustomization(text) => kustomizations.add(&path, &text).with_context(describe_read_error)?,
            // Nothing was merged from a file that could not be parsed.
            _ => {}
        }
    }
    let patches = kustomizations.list_patch_files(&PatchFiles::new());
    manifests.retain(|path, _| {
        !patches.contains(path)
            && spaces::find_space_directory(path, |ancestor| declared.contains(ancestor)) == directory
    });
    Ok(manifests)
}
