//! Records the files that a commit is about to create, so that an interrupted commit can be completed.
//!
//! The journal is written before the first rename, and its entry is removed after the last.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use cubfn_model::{ChangeSet, Fleet, Space};

use crate::location::InputLocation;
use crate::{DirectoryStore, file_names, paths};

const FILE_NAME: &str = ".cubfn-journal";

/// The paths of the new files of one commit.
pub(super) type Entry = BTreeSet<String>;

pub(super) struct Journal {
    path: PathBuf,
    entries: Vec<Entry>,
}

impl Journal {
    /// Omits entries none of whose files exist, since those commits left nothing to complete.
    pub fn read(location: &InputLocation) -> Self {
        let path = location.root.join(&location.start).join(FILE_NAME);
        let bytes = path.is_file().then(|| crate::file::read(&path).ok()).flatten().unwrap_or_default();
        let mut entries: Vec<Entry> = serde_json::from_slice(&bytes).unwrap_or_default();
        entries.retain(|entry| entry.iter().any(|file| location.root.join(file).exists()));
        Self { path, entries }
    }

    pub fn contains(&self, path: &str) -> bool {
        self.entries.iter().any(|entry| entry.contains(path))
    }

    /// The files that an interrupted commit created in the variants that `changes` promotes.
    pub fn list_promoted_files(&self, location: &InputLocation, fleet: &Fleet, changes: &ChangeSet) -> Vec<String> {
        let variants: HashSet<_> = changes.promoted.iter().map(|&index| fleet.spaces[index].id.as_str()).collect();
        let is_in_variant = |path: &str| paths::ancestors(path).any(|directory| variants.contains(directory));
        self.entries
            .iter()
            .flatten()
            .filter(|path| is_in_variant(path) && location.root.join(path).exists())
            .cloned()
            .collect()
    }

    /// Saves the journal with `entry`, and with every entry that it supersedes merged into it.
    pub fn begin(&self, entry: &Entry) -> io::Result<()> {
        let (mut others, superseded): (Vec<_>, Vec<_>) =
            self.entries.iter().partition(|existing| existing.is_disjoint(entry));
        let merged = superseded.into_iter().flatten().chain(entry).cloned().collect();
        others.push(&merged);
        self.save(&others)
    }

    /// Saves the journal without the entries that `entry` supersedes.
    pub fn complete(&self, entry: &Entry) -> io::Result<()> {
        self.save(&self.entries.iter().filter(|existing| existing.is_disjoint(entry)).collect::<Vec<_>>())
    }

    /// Restores the journal to the state in which it was read.
    pub fn restore(&self) -> io::Result<()> {
        self.complete(&Entry::new())
    }

    fn save(&self, entries: &[&Entry]) -> io::Result<()> {
        // The name is deterministic, so that the next commit removes a file left by a killed process.
        let temporary = self.path.with_extension("cubfn-new");
        let _ = fs::remove_file(&temporary);
        if entries.is_empty() {
            return if self.path.symlink_metadata().is_ok() { fs::remove_file(&self.path) } else { Ok(()) };
        }
        let mut file = fs::File::create_new(&temporary)?;
        let written = file.write_all(&serde_json::to_vec(entries)?).and_then(|()| file.sync_all());
        written.and_then(|()| fs::rename(&temporary, &self.path)).inspect_err(|_| drop(fs::remove_file(&temporary)))
    }
}

impl DirectoryStore {
    /// For each interrupted commit: `fleet` without the Units that it created, and the files of those Units.
    pub fn list_interrupted_commits(&self, fleet: &Fleet) -> impl Iterator<Item = (Fleet, Vec<String>)> {
        let location = &self.location;
        Journal::read(location).entries.into_iter().map(move |entry| {
            let mut before = Fleet { deployed: None, renderer: None, ..fleet.clone() };
            let is_created = |file: &str| location.parse_display_path(file).is_ok_and(|path| entry.contains(&path));
            let created: Vec<_> =
                before.units.extract_if(.., |unit| unit.file.as_deref().is_some_and(is_created)).collect();
            let non_empty_spaces: HashSet<_> =
                before.units.iter().filter(|unit| !unit.related_only).map(|unit| unit.space).collect();
            for (index, space) in before.spaces.iter_mut().enumerate() {
                // Clearing a Space, unlike removing it, keeps the indexes of the others.
                if !non_empty_spaces.contains(&index) && is_created_space(location, &entry, space) {
                    *space = Space::default();
                }
            }
            (before, created.iter().filter_map(|unit| unit.file.clone()).collect())
        })
    }
}

fn is_created_space(location: &InputLocation, entry: &Entry, space: &Space) -> bool {
    let path = paths::join(&space.id, file_names::SPACE_FILE);
    entry.contains(&path) || !location.root.join(path).exists()
}
