//! Updates the `resources` lists of kustomizations when files are created or deleted.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use cubfn_model::RunError;
use cubfn_yaml::Change;

use super::FileChange;
use crate::location::InputLocation;
use crate::{file, file_names, kustomize, paths};

struct ResourceList {
    path: String,
    text: String,
    /// The index in `resources` of each listed path.
    indexes: HashMap<String, usize>,
    /// For each directory with a listed file, whether the entry has a leading `./`.
    dot_prefix_by_directory: HashMap<String, bool>,
    added: Vec<String>,
    removed: Vec<usize>,
}

impl ResourceList {
    fn read(location: &InputLocation, directory: &str) -> Result<Option<Self>> {
        let mut candidates = file_names::KUSTOMIZATION_FILES.iter().map(|name| paths::join(directory, name));
        let Some(path) = candidates.find(|path| location.root.join(path).is_file()) else { return Ok(None) };
        let text = file::read_text(&location.root.join(&path))?;
        let value =
            kustomize::parse(&text).map_err(|error| RunError::from_yaml_error(location.display_path(&path), error))?;
        let (mut indexes, mut dot_prefix_by_directory) = (HashMap::new(), HashMap::new());
        for (index, entry) in kustomize::list_entries(&value, "resources").iter().enumerate() {
            let entry = entry.as_str().unwrap_or_default();
            let listed = paths::join(directory, entry);
            dot_prefix_by_directory.extend(
                paths::strip_extension(entry)
                    .map(|_| (paths::parent_directory(&listed).to_owned(), entry.starts_with("./"))),
            );
            indexes.insert(listed, index);
        }
        Ok(value.is_object().then_some(Self {
            path,
            text,
            indexes,
            dot_prefix_by_directory,
            added: Vec::new(),
            removed: Vec::new(),
        }))
    }

    /// Records a file creation or deletion. Returns whether this kustomization is responsible for the file.
    fn record_change(&mut self, change: &FileChange) -> bool {
        let (list_directory, directory) = (paths::parent_directory(&self.path), paths::parent_directory(&change.path));
        if let Some(&index) = self.indexes.get(&change.path) {
            self.removed.extend(change.after.is_none().then_some(index));
            return true;
        }
        let has_dot_prefix =
            self.dot_prefix_by_directory.get(directory).copied().or((directory == list_directory).then_some(false));
        let Some(has_dot_prefix) = has_dot_prefix.filter(|_| change.after.is_some()) else { return false };
        let entry = paths::strip_directory(list_directory, &change.path).unwrap_or(&change.path);
        self.added.push([if has_dot_prefix { "./" } else { "" }, entry].concat());
        true
    }

    fn into_file_change(mut self, location: &InputLocation) -> Result<Option<FileChange<'static>>> {
        self.removed.sort_unstable();
        let removed: Vec<_> = self.removed.iter().rev().map(|index| format!("resources.{index}")).collect();
        let added = self.added.into_iter().map(|entry| ("resources", Change::Append(entry.into())));
        let changes: Vec<_> = removed.iter().map(|path| (path.as_str(), Change::Unset)).chain(added).collect();
        FileChange::from_edits(location, self.path, self.text, &changes)
    }
}

/// Adds each new file to the nearest kustomization that is in its directory or lists a file there, and removes each
/// deleted file.
pub(super) fn compute_changes(location: &InputLocation, units: &[FileChange]) -> Result<Vec<FileChange<'static>>> {
    let mut lists = BTreeMap::new();
    for change in units.iter().filter(|change| change.before.is_none() || change.after.is_none()) {
        for directory in paths::ancestors(&change.path) {
            if !lists.contains_key(directory) {
                lists.insert(directory, ResourceList::read(location, directory)?);
            }
            if lists.get_mut(directory).and_then(Option::as_mut).is_some_and(|list| list.record_change(change)) {
                break;
            }
        }
    }
    lists.into_values().flatten().filter_map(|list| list.into_file_change(location).transpose()).collect()
}
