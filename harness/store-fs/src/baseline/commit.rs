//! A git commit as the baseline. Only the files that may have changed are fetched.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use cubfn_model::LoadOptions;
use rayon::prelude::*;

use super::revision::ResolvedRevision;
use super::{Baseline, BaselineSource};
use crate::file::{Classifier, File};
use crate::file_names::POLICY_FILE;
use crate::git::{self, Git};
use crate::listing::Listing;
use crate::location::{InputLocation, Source};
use crate::tree::{self, Tree};
use crate::{DirectoryStore, file_names, helm, paths};

/// All paths are relative to the fleet root.
pub(crate) struct CommitBaseline {
    revision: ResolvedRevision,
    files: CommitFiles,
}

#[derive(Default)]
struct CommitFiles {
    /// Every file in the commit.
    tracked: HashSet<String>,
    /// The symbolic links among `tracked`.
    links: Vec<String>,
    /// The previous content of each file that git reports as changed.
    changed: HashMap<String, File>,
    /// Every path that git reports as changed.
    changed_paths: HashSet<String>,
    charts: HashSet<String>,
    submodules: HashMap<String, String>,
    /// The submodules whose previous commit is not available.
    unknown_directories: Vec<String>,
}

/// Reads `paths` from `commit`, following symbolic links.
pub(super) fn fetch_files(location: &InputLocation, commit: &str, paths: &[String]) -> Result<Vec<Option<Vec<u8>>>> {
    let Some(git) = location.repository.as_deref().map(Git) else { return Ok(vec![None; paths.len()]) };
    // git exits on a path outside the repository, so substitute `//`, which matches no file.
    let to_object_name = |path: &String| {
        let path = location.to_repository_path(path);
        format!("{commit}:{}", if path.starts_with("..") { "//" } else { &path })
    };
    let objects = git.read_objects(&paths.iter().map(to_object_name).collect::<Vec<_>>())?;
    Ok(objects.into_iter().map(|object| object.filter(|object| object.kind == "blob").map(|blob| blob.bytes)).collect())
}

impl CommitBaseline {
    pub fn read(store: &DirectoryStore, options: &LoadOptions) -> Result<Option<Self>> {
        let location = &store.location;
        let Some(revision) = store.resolve_revision()?.cloned() else { return Ok(None) };
        let mut files = CommitFiles::default();
        if let Source::File(path) = &location.source {
            let bytes = fetch_files(location, &revision.id, std::slice::from_ref(path))?.pop().flatten();
            let classifier = Classifier { scope: &options.scope, kinds: None };
            files
                .changed
                .extend(bytes.map(|bytes| (path.clone(), tree::parse_explicit_file(classifier, path, Ok(bytes)))));
            files.tracked.extend(files.changed.keys().cloned());
            let is_broken_link = files.tracked.is_empty() && location.root.join(path).is_symlink();
            files.unknown_directories.extend(is_broken_link.then(|| path.clone()));
        } else {
            files.add_directory(location, &revision.id, &location.start, options)?;
        }
        // Git-ignored input, such as rendered output, has no history and must not be treated as new.
        let is_ignored = || {
            let path = format!("./{}", location.to_repository_path(location.single_path().unwrap_or(&location.start)));
            let mut command = location
                .repository
                .as_deref()
                .map(|repository_root| Git(repository_root).build_command(&["check-ignore", "--", &path]));
            command.as_mut().is_some_and(|command| git::capture_stdout(command).is_ok())
        };
        let has_history = store.against.is_some() || !files.tracked.is_empty() || !is_ignored();
        Ok(has_history.then_some(Self { revision, files }))
    }

    pub fn complete(
        self,
        location: &InputLocation,
        current: &Tree,
        listing: &Listing,
        options: &LoadOptions,
    ) -> Result<Baseline> {
        let Self { revision, mut files } = self;
        let classifier = Classifier { scope: &options.scope, kinds: None };
        let sparse: HashSet<_> = listing.sparse.iter().collect();
        let mut baseline = Baseline::new(revision.name, Tree::default(), BaselineSource::Commit(revision.id.clone()));
        let is_changed_input =
            |path: &&String| files.changed_paths.contains(*path) && file_names::is_input(paths::file_name(path));
        baseline.changed_sparse = listing.sparse.iter().filter(is_changed_input).cloned().collect();

        let unverified = listing.unverified.iter().filter(|path| !sparse.contains(path)).chain(&listing.links);
        let unverified = unverified.filter(|path| files.tracked.contains(*path) && helm::is_input(path, &files.charts));
        let unverified: Vec<_> = unverified.cloned().collect();
        for (path, bytes) in unverified.iter().zip(fetch_files(location, &revision.id, &unverified)?) {
            match bytes {
                Some(bytes) => _ = files.changed.insert(path.clone(), files.classify(classifier, path, bytes)),
                None => _ = baseline.unknown.insert(path.clone()),
            }
        }

        let mut has_new_file = false;
        let mut unchanged = Vec::with_capacity(current.files.len());
        for (path, file) in current.files.iter().filter(|(_, file)| file.is_listed) {
            if files.unknown_directories.iter().any(|directory| paths::contains(directory, path)) {
                baseline.unknown.insert(path.clone());
            } else if !files.tracked.contains(path) {
                has_new_file = true;
                continue;
            } else if files.changed.contains_key(path)
                || location.is_in_listed_directory(path) && !helm::is_input(path, &files.charts)
            {
                // A file that is an input only through a kustomization is fetched by `load_references`.
                continue;
            }
            unchanged.push((path.clone(), file.clone()));
        }
        baseline.tree.files = unchanged.into_iter().collect();
        baseline.tree.files.extend(files.changed.drain().filter(|(path, _)| !sparse.contains(path)));
        let is_alias = |path: &String| {
            file_names::is_yaml_candidate(paths::file_name(path)) && !baseline.tree.files.contains_key(path)
        };
        baseline.tree.aliases = files.links.into_iter().filter(is_alias).collect();
        if has_new_file && !(location.is_in_listed_directory("") && location.start.is_empty()) {
            add_moved_files(location, &revision.id, options, &mut baseline.tree)?;
        }
        add_spaces_above_root(location, &revision.id, classifier, &mut baseline.tree)?;
        let fetch_references = |paths: &[String]| {
            let mut contents = fetch_files(location, &revision.id, paths)?;
            paths
                .iter()
                .zip(&mut contents)
                .filter(|(path, _)| sparse.contains(path))
                .for_each(|(_, content)| *content = None);
            Ok(contents)
        };
        baseline.tree.load_references(location, classifier, &options.exclude, &fetch_references)?;
        baseline.removed_submodules = files
            .submodules
            .keys()
            .filter(|path| !sparse.contains(path) && !location.root.join(path).exists())
            .cloned()
            .collect();
        baseline.submodules = files.submodules;
        Ok(baseline)
    }
}

/// When only a subdirectory is read, an apparently new file may have been moved from elsewhere in the fleet.
fn add_moved_files(location: &InputLocation, commit: &str, options: &LoadOptions, tree: &mut Tree) -> Result<()> {
    let mut fleet_files = CommitFiles::default();
    fleet_files.add_directory(location, commit, "", options)?;
    let is_moved = |path: &str| !location.is_in_listed_directory(path) && !location.root.join(path).exists();
    let moved: Vec<_> =
        fleet_files.changed.into_iter().filter(|(path, file)| file.revision().is_some() && is_moved(path)).collect();
    let directories: HashSet<_> = moved.iter().flat_map(|(path, _)| paths::ancestors(path)).collect();
    let space_files: Vec<_> =
        directories.into_iter().map(|directory| paths::join(directory, file_names::SPACE_FILE)).collect();
    add_space_files(location, commit, Classifier { scope: &options.scope, kinds: None }, &space_files, tree)?;
    tree.files.extend(moved);
    Ok(())
}

/// Deleting the policy file moves the fleet root, which may then be below the baseline's `space.yaml`.
fn add_spaces_above_root(
    location: &InputLocation,
    commit: &str,
    classifier: Classifier,
    tree: &mut Tree,
) -> Result<()> {
    let depth = location.to_repository_path("").split('/').filter(|part| !part.is_empty()).count();
    let depth = if location.root.join(POLICY_FILE).is_file() { 0 } else { depth };
    let space_files: Vec<_> = (1..=depth).map(|depth| "../".repeat(depth) + file_names::SPACE_FILE).collect();
    add_space_files(location, commit, classifier, &space_files, tree)
}

fn add_space_files(
    location: &InputLocation,
    commit: &str,
    classifier: Classifier,
    paths: &[String],
    tree: &mut Tree,
) -> Result<()> {
    for (path, bytes) in paths.iter().zip(fetch_files(location, commit, paths)?) {
        let file = bytes.map(|bytes| File { is_listed: false, ..classifier.parse(path, bytes) });
        file.into_iter().for_each(|file| _ = tree.files.entry(path.clone()).or_insert(file));
    }
    Ok(())
}

impl CommitFiles {
    /// `directory` must be in the work tree of the repository or submodule that contains `commit`.
    fn add_directory(
        &mut self,
        location: &InputLocation,
        commit: &str,
        directory: &str,
        options: &LoadOptions,
    ) -> Result<()> {
        let absolute_path = location.root.join(directory);
        let git = Git(&absolute_path);
        let run_git = |arguments: &[&str]| git::capture_stdout(&mut git.build_command(arguments));
        let listing = run_git(&["ls-tree", "-r", "-z", commit])?;
        let diff_output = run_git(&["diff-index", "--name-only", "--relative", "-z", "--ignore-submodules", commit])?;
        let to_root_relative =
            |path: &str| if directory.is_empty() { path.to_owned() } else { format!("{directory}/{path}") };
        self.changed_paths.extend(diff_output.split('\0').map(to_root_relative));

        let (mut candidates, mut submodules) = (Vec::new(), Vec::new());
        for (details, path) in listing.split('\0').filter_map(|line| line.split_once('\t')) {
            let (path, id) = (to_root_relative(path), details.rsplit(' ').next().unwrap_or_default());
            if options.exclude.is_match(&path) {
                continue;
            } else if details.starts_with("160") {
                submodules.push((path, id.to_owned()));
                continue;
            } else if details.starts_with("100") && self.changed_paths.contains(&path) {
                candidates.push((path.clone(), id));
            }
            self.links.extend(details.starts_with("120").then(|| path.clone()));
            self.tracked.insert(path);
        }
        self.charts = location.find_charts(self.tracked.iter().map(String::as_str));
        let (paths, ids): (Vec<_>, Vec<_>) =
            candidates.into_iter().filter(|(path, _)| helm::is_input(path, &self.charts)).unzip();
        let classifier = Classifier { scope: &options.scope, kinds: None };
        let changed = paths.into_par_iter().zip(git.read_objects(&ids)?).map(|(path, object)| {
            let object = object.with_context(|| format!("{path} is missing from the baseline, {commit:.7}"))?;
            let file = self.classify(classifier, &path, object.bytes);
            Ok((path, file))
        });
        let changed = changed.collect::<Result<Vec<_>>>()?;
        self.changed.extend(changed);

        for (path, id) in submodules {
            let absolute_path = location.root.join(&path);
            if absolute_path.join(".git").exists() && Git(&absolute_path).resolve_commit(&id)?.is_some() {
                self.add_directory(location, &id, &path, options)?;
            } else {
                self.unknown_directories.push(path.clone());
            }
            self.submodules.insert(path, id);
        }
        Ok(())
    }

    fn classify(&self, classifier: Classifier, path: &str, bytes: Vec<u8>) -> File {
        classifier.classify(path, bytes, helm::is_template(path, |directory| self.charts.contains(directory)))
    }
}
