//! Finds resources that are still in a base's directory but were not loaded, so that none is merged as a deletion.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use cubfn_model::{Fleet, Resource, Revision, Space};
use cubfn_yaml::Edit;
use serde_json::Value;

use super::revision;
use crate::git::Git;
use crate::location::InputLocation;
use crate::{file, file_names, kustomize, paths};

/// Removes the unloaded resources from `last_merged`, which is keyed by path, so that the merge leaves the variant's
/// copies unchanged. A file with no remaining resource maps to `None`.
pub(super) fn remove_unloaded(
    location: &InputLocation,
    git: Git,
    fleet: &Fleet,
    base: &Space,
    last_merged: BTreeMap<String, Arc<Revision>>,
) -> Result<BTreeMap<String, Option<Arc<Revision>>>> {
    let units = fleet.units.iter().filter(|unit| fleet.space_of(unit).id == base.id && !unit.current.text.is_empty());
    let loaded: HashMap<_, _> = units
        .filter_map(|unit| Some((location.parse_display_path(unit.file.as_deref()?).ok()?, &*unit.current)))
        .collect();
    let loaded_ids: HashSet<_> = loaded.values().flat_map(|revision| &revision.resources).map(resource_key).collect();
    let is_missing = |resource: &Resource| !loaded_ids.contains(&resource_key(resource));
    if !last_merged.values().flat_map(|revision| &revision.resources).any(is_missing) {
        return Ok(last_merged.into_iter().map(|(path, revision)| (path, Some(revision))).collect());
    }

    let index = revision::list_index(git, &location.to_repository_path(&base.id))?;
    let sparse: HashSet<_> =
        index.iter().filter(|entry| entry.is_sparse).map(|entry| paths::join(&base.id, &entry.path)).collect();
    let documents = find_unloaded_documents(location, &base.id, &loaded);
    let filter_file = |(path, revision): (String, Arc<Revision>)| {
        let is_skipped =
            sparse.contains(&path) || !loaded.contains_key(&path) && has_content(&location.root.join(&path));
        let is_unloaded = |resource: &Resource| {
            let has_document = |kind: &str| documents.contains(&(kind.to_owned(), resource.name.clone()));
            is_missing(resource) && (is_skipped || has_document(&resource.kind) || has_document(""))
        };
        let unloaded = revision.resources.iter().enumerate().filter(|(_, resource)| is_unloaded(resource));
        let removals: Vec<_> = unloaded.map(|(resource, _)| Edit::Remove { resource }).collect();
        let remaining = match removals.len() {
            0 => Some(revision),
            count if count == revision.resources.len() => None,
            _ => Some(cubfn_yaml::edit(&revision.text, &removals).and_then(Revision::parse)?),
        };
        Ok((path, remaining))
    };
    last_merged.into_iter().map(filter_file).collect()
}

fn resource_key(resource: &Resource) -> (&str, &str) {
    (&resource.kind, &resource.name)
}

/// False only if `path` does not exist, or is a regular file with no document in it.
fn has_content(path: &Path) -> bool {
    match path.symlink_metadata() {
        Err(error) => error.kind() != ErrorKind::NotFound,
        Ok(metadata) => !metadata.is_file() || read_documents(path).is_none_or(|documents| !documents.is_empty()),
    }
}

fn read_documents(path: &Path) -> Option<Vec<Value>> {
    cubfn_yaml::read_values(&file::read_text(path).ok()?).ok()
}

/// The kind and name of each document below `directory` that is not a loaded resource. A missing kind is empty.
///
/// Ignore files and exclusions do not apply, and symbolic links are followed. Nested Spaces are skipped.
fn find_unloaded_documents(
    location: &InputLocation,
    directory: &str,
    loaded: &HashMap<String, &Revision>,
) -> HashSet<(String, String)> {
    let (mut unloaded, mut visited, mut pending) = (HashSet::new(), HashSet::new(), vec![directory.to_owned()]);
    while let Some(directory) = pending.pop() {
        let absolute = location.root.join(&directory);
        if !absolute.canonicalize().is_ok_and(|canonical| visited.insert(canonical)) {
            continue;
        }
        for entry in fs::read_dir(absolute).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let (path, absolute) = (paths::join(&directory, &name), entry.path());
            if absolute.is_dir() {
                pending.extend((name != ".git" && !file::is_space_directory(&absolute)).then_some(path));
            } else if absolute.is_file() && file_names::is_yaml_candidate(&name) {
                let resources = loaded.get(&path).into_iter().flat_map(|revision| &revision.resources);
                let loaded_ids: HashSet<_> = resources.map(resource_key).collect();
                let documents = read_documents(&absolute).unwrap_or_default();
                let items = documents.iter().flat_map(|document| kustomize::list_entries(document, "items"));
                let ids = documents.iter().chain(items).filter_map(|document| {
                    Some((document["kind"].as_str().unwrap_or_default(), document["metadata"]["name"].as_str()?))
                });
                unloaded
                    .extend(ids.filter(|id| !loaded_ids.contains(id)).map(|(kind, name)| (kind.into(), name.into())));
            }
        }
    }
    unloaded
}
