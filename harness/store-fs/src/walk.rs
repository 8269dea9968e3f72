//! Lists the files below a directory that no ignore file matches.

use std::path::Path;
use std::sync::mpsc;

use cubfn_model::Exclusions;
use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::location::InputLocation;
use crate::{file_names, helm, paths};

pub(crate) enum WalkEntry {
    File(String),
    Link(String),
    /// A path and the reason.
    Inaccessible(String, String),
}

/// Returns the entries in unspecified order.
pub(crate) fn walk_directory(location: &InputLocation, directory: &str, exclude: &Exclusions) -> Vec<WalkEntry> {
    let (sender, receiver) = mpsc::channel();
    let in_repository = location.repository.is_some();
    let mut builder = WalkBuilder::new(location.root.join(directory));
    // Only the repository's own ignore files apply, so that the listing is identical on every machine.
    builder
        .standard_filters(false)
        .git_ignore(true)
        .git_exclude(true)
        .parents(in_repository)
        .require_git(in_repository);
    builder.threads(rayon::current_num_threads()).build_parallel().run(|| {
        Box::new(|entry| {
            let (walk_entry, state) = match entry {
                Ok(entry) if entry.depth() == 0 => (None, WalkState::Continue),
                Ok(entry) => visit_entry(location, exclude, &entry),
                Err(error) => (create_inaccessible_entry(location, &error), WalkState::Continue),
            };
            walk_entry.into_iter().for_each(|walk_entry| drop(sender.send(walk_entry)));
            state
        })
    });
    drop(sender);
    receiver.into_iter().collect()
}

fn visit_entry(location: &InputLocation, exclude: &Exclusions, entry: &DirEntry) -> (Option<WalkEntry>, WalkState) {
    let Some(kind) = entry.file_type() else { return (None, WalkState::Skip) };
    let absolute_path = entry.path().as_os_str().as_encoded_bytes();
    let path = String::from_utf8_lossy(&absolute_path[location.root.as_os_str().len()..]);
    let path = path.trim_start_matches('/');
    let walk_entry = if exclude.is_match(path) || entry.file_name() == ".git" {
        None
    } else if kind.is_dir() {
        if location.repository.is_none() || !entry.path().join(".git").exists() {
            return (None, WalkState::Continue);
        }
        // Another repository or worktree. A submodule is listed from the index.
        None
    } else if path.contains(char::REPLACEMENT_CHARACTER) && entry.path().to_str().is_none() {
        let reason = "its name is not valid UTF-8".into();
        file_names::is_yaml_candidate(paths::file_name(path)).then(|| WalkEntry::Inaccessible(path.into(), reason))
    } else if kind.is_symlink() {
        Some(WalkEntry::Link(path.into()))
    } else {
        kind.is_file().then(|| WalkEntry::File(path.into()))
    };
    (walk_entry, WalkState::Skip)
}

/// Whether the file at `path` in a git tree is parsed as YAML. `exists` tests for other paths in that tree.
pub(crate) fn is_parsed_as_yaml(path: &str, exists: impl Fn(&str) -> bool) -> bool {
    file_names::is_yaml_candidate(paths::file_name(path))
        && !helm::is_template(path, |directory| exists(&paths::join(directory, file_names::CHART_FILE)))
}

/// Returns `None` for an invalid pattern in an ignore file, which git also skips.
fn create_inaccessible_entry(location: &InputLocation, error: &ignore::Error) -> Option<WalkEntry> {
    let path = match error {
        ignore::Error::WithDepth { err, .. } => return create_inaccessible_entry(location, err),
        ignore::Error::WithPath { path, .. } => path.strip_prefix(&location.root).unwrap_or(path),
        _ => Path::new(&location.start),
    };
    let reason = format!("cannot read it: {}", error.io_error()?.kind());
    Some(WalkEntry::Inaccessible(path.to_string_lossy().into(), reason))
}
