//! The files that `git add --all` would commit: the tracked ones, and the others that are not ignored.

use std::thread;

use anyhow::Result;
use cubfn_model::Exclusions;
use rayon::prelude::*;

use crate::git::Git;
use crate::location::InputLocation;
use crate::walk::{self, WalkEntry};
use crate::{file_names, paths};

#[derive(Default)]
pub(crate) struct Listing {
    /// Sorted. It includes `links`.
    pub files: Vec<String>,
    /// Symbolic links to files that are not listed under their own name.
    pub links: Vec<String>,
    /// Symbolic links to manifests that are listed under their own name.
    pub aliases: Vec<String>,
    /// Symbolic links to directories outside the fleet.
    pub external_directories: Vec<String>,
    /// Files that git does not compare with the work tree: `assume-unchanged` and `skip-worktree`.
    pub unverified: Vec<String>,
    /// Tracked files that a sparse checkout excludes.
    pub sparse: Vec<String>,
    /// The path and the commit of each submodule that is not checked out.
    pub missing_submodules: Vec<(String, String)>,
    /// Paths, each with the reason.
    pub inaccessible: Vec<(String, String)>,
}

impl Listing {
    pub fn read(location: &InputLocation, exclude: &Exclusions) -> Result<Self> {
        let (mut listing, mut links) = (Self::default(), Vec::new());
        let mut pending = vec![location.start.clone()];
        while let Some(directory) = pending.pop() {
            pending.extend(listing.add_directory(location, &directory, exclude, &mut links)?);
        }
        links.sort();
        links.dedup();
        links.into_iter().for_each(|path| listing.add_link(location, path));
        listing.files.extend(listing.links.iter().cloned());
        listing.files.sort();
        Ok(listing)
    }

    /// Returns the submodules that are checked out below `directory`.
    fn add_directory(
        &mut self,
        location: &InputLocation,
        directory: &str,
        exclude: &Exclusions,
        links: &mut Vec<String>,
    ) -> Result<Vec<String>> {
        // The parallel walk is faster than `git ls-files --others`, so git supplies only the index entries.
        let (entries, index) = thread::scope(|scope| {
            let index =
                location.repository.as_ref().map(|_| scope.spawn(|| Git(&location.root.join(directory)).list_index()));
            let entries = walk::walk_directory(location, directory, exclude);
            (entries, index.map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
        });
        for entry in entries {
            match entry {
                WalkEntry::File(path) => self.files.push(path),
                WalkEntry::Link(path) => links.push(path),
                WalkEntry::Inaccessible(path, reason) => self.inaccessible.push((path, reason)),
            }
        }
        self.files.par_sort_unstable();

        let (mut ignored, mut submodules) = (Vec::new(), Vec::new());
        let index = index.transpose()?.unwrap_or_default();
        let mut path = String::new();
        for entry in index.split('\0').filter_map(IndexEntry::parse) {
            path.clear();
            path.extend([directory, if directory.is_empty() { "" } else { "/" }, entry.path]);
            let is_listed = self.files.binary_search(&path).is_ok();
            if is_listed && entry.is_verified || exclude.is_match(&path) {
                continue;
            }
            let absolute_path = location.root.join(&path);
            match absolute_path.symlink_metadata() {
                _ if entry.is_submodule && absolute_path.join(".git").exists() => submodules.push(path.clone()),
                Err(_) if entry.skips_worktree => self.sparse.push(path.clone()),
                Ok(_) if entry.is_submodule => self.missing_submodules.push((path.clone(), entry.id.into())),
                Ok(metadata) if metadata.is_symlink() => links.push(path.clone()),
                Ok(metadata) if metadata.is_file() && !is_listed => ignored.push(path.clone()),
                _ => {}
            }
            self.unverified.extend((!entry.is_verified).then(|| path.clone()));
        }
        // A file with a merge conflict has several entries.
        ignored.dedup();
        submodules.dedup();
        self.files.extend(ignored);
        self.files.sort();
        Ok(submodules)
    }

    fn add_link(&mut self, location: &InputLocation, path: String) {
        let name = paths::file_name(&path);
        match location.root.join(&path).canonicalize() {
            Ok(target) if target.is_dir() => {
                self.external_directories.extend((!target.starts_with(&location.root)).then_some(path));
            }
            Ok(target) if target.is_file() && file_names::is_input(name) => {
                let relative_target = target.strip_prefix(&location.root).ok().and_then(|target| target.to_str());
                let is_read = relative_target.is_some_and(|target| {
                    file_names::is_input(paths::file_name(target))
                        && self.files.binary_search_by(|file| file.as_str().cmp(target)).is_ok()
                });
                if !is_read || name == file_names::SPACE_FILE {
                    self.links.push(path);
                } else if file_names::is_yaml_candidate(name) {
                    self.aliases.push(path);
                }
            }
            Err(error) if file_names::is_yaml_candidate(name) => {
                self.inaccessible.push((path, format!("cannot follow the symbolic link: {error}")));
            }
            _ => {}
        }
    }
}

struct IndexEntry<'i> {
    path: &'i str,
    id: &'i str,
    is_submodule: bool,
    is_verified: bool,
    skips_worktree: bool,
}

impl<'i> IndexEntry<'i> {
    /// `TAG MODE ID STAGE\tPATH`. The tag is `S` for skip-worktree, and in lower case for assume-unchanged.
    fn parse(line: &'i str) -> Option<Self> {
        let (details, path) = line.split_once('\t')?;
        let mut words = details.split(' ');
        let (tag, mode, id) = (words.next()?, words.next()?, words.next()?);
        let skips_worktree = tag.eq_ignore_ascii_case("S");
        let is_verified = !skips_worktree && tag.starts_with(|character: char| character.is_ascii_uppercase());
        Some(Self { path, id, is_submodule: mode == "160000", is_verified, skips_worktree })
    }
}
