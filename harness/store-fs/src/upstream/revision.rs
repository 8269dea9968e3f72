//! Computes and resolves `upstreamRevision`.
//!
//! The value is the id of a git tree that contains only the base's manifests and settings, so no other file affects it.
//! A clone has that tree only if the base's directory contains nothing else; otherwise its history is searched for a
//! commit with the same manifests. Untracked manifests may never be committed, so if there are any, the id of the tree
//! without them is appended after a `+`.

use std::collections::{BTreeMap, HashMap};
use std::io::{Seek, Write};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::file::{self, Content};
use crate::git::{self, Git};
use crate::{file_names, paths};

const SEPARATOR: char = '+';

/// Blob ids by path, relative to the base's directory.
pub(super) type Blobs = BTreeMap<String, String>;

/// A file that git tracks or would add.
pub(super) struct IndexEntry {
    /// Relative to the base's directory.
    pub path: String,
    /// None if the file is untracked.
    blob: Option<String>,
    /// Whether a sparse checkout omits it from the work tree.
    pub is_sparse: bool,
}

/// Throughout this module, `directory` is relative to the repository root.
pub(super) fn list_index(git: Git, directory: &str) -> Result<Vec<IndexEntry>> {
    let listing =
        git.run_for_path(&["ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"], directory)?;
    let parse_entry = |line: &str| {
        let (tag, rest) = line.split_once(' ')?;
        let (blob, path) = match tag {
            "?" => (None, rest),
            _ => rest.split_once('\t').map(|(details, path)| (details.split(' ').nth(1), path))?,
        };
        let path = paths::strip_directory(directory, path)
            .filter(|path| file_names::is_yaml_candidate(paths::file_name(path)))?;
        let is_sparse = tag == "S" && !git.0.join(directory).join(path).exists();
        Some(IndexEntry { path: path.into(), blob: blob.map(Into::into), is_sparse })
    };
    Ok(listing.split('\0').filter_map(parse_entry).collect())
}

/// The revision of `directory` in the work tree. Its objects are stored in the repository only if `store`.
pub(super) fn compute_revision(git: Git, directory: &str, store: bool) -> Result<String> {
    let entries = list_index(git, directory)?;
    let (sparse, present): (Vec<_>, Vec<_>) = entries.iter().partition(|entry| entry.is_sparse);
    let sparse = sparse.into_iter().filter_map(|entry| Some((entry.path.clone(), entry.blob.clone()?)));
    let mut blobs = ManifestFilter::new(git).apply(sparse.collect())?;

    let is_included = |entry: &&IndexEntry| {
        let path = git.0.join(directory).join(&entry.path);
        path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
            && file::read(&path).is_ok_and(|bytes| is_fleet_file(&entry.path, bytes))
    };
    let present: Vec<_> = present.into_iter().filter(is_included).collect();
    let input: String = present.iter().map(|entry| quote_path(&paths::join(directory, &entry.path)) + "\n").collect();
    let ids = run_with_stdin(git.build_command(&["hash-object", "--stdin-paths"]).args(store.then_some("-w")), &input)?;
    blobs.extend(present.iter().map(|entry| entry.path.clone()).zip(ids.lines().map(Into::into)));

    let (revision, file_count) = (write_tree(git, &blobs, store)?, blobs.len());
    present.iter().filter(|entry| entry.blob.is_none()).for_each(|entry| drop(blobs.remove(&entry.path)));
    if blobs.len() == file_count || blobs.is_empty() {
        return Ok(revision);
    }
    Ok(format!("{revision}{SEPARATOR}{}", write_tree(git, &blobs, store)?))
}

/// The files of `directory` at `revision`, which may also be any tree or commit. None if this clone lacks them.
pub(super) fn resolve_revision(git: Git, directory: &str, revision: &str) -> Result<Option<Blobs>> {
    let (complete, tracked) = revision.split_once(SEPARATOR).map_or((revision, None), |(all, rest)| (all, Some(rest)));
    if let Some(blobs) = read_tree(git, &[complete.into(), format!("{complete}:{directory}")])? {
        return Ok(Some(blobs));
    }
    if git.resolve_commit("HEAD")?.is_none() {
        return Ok(None);
    }
    let mut filter = ManifestFilter::new(git);
    let mut read_manifests = |name: String| filter.apply(read_tree(git, &[name])?.unwrap_or_default());
    let (mut partial_match, mut previous) = (None, Blobs::new());
    for commit in git.run_for_path(&["rev-list", "--full-history", "HEAD"], directory)?.lines() {
        let blobs = read_manifests(format!("{commit}:{directory}"))?;
        let id = if blobs == previous { String::new() } else { write_tree(git, &blobs, false)? };
        if id == complete {
            return Ok(Some(blobs));
        }
        if let Some(tracked) = tracked.filter(|_| partial_match.is_none()) {
            // The commit may add some of the manifests that were untracked.
            let parent = read_manifests(format!("{commit}^:{directory}"))?;
            let mut older = blobs.clone();
            older.retain(|path, _| parent.contains_key(path));
            partial_match = match id == tracked {
                true => Some(blobs.clone()),
                false => (write_tree(git, &older, false)? == tracked).then_some(older),
            };
        }
        previous = blobs;
    }
    Ok(partial_match)
}

/// The regular files of the first of `names` that is a tree.
fn read_tree(git: Git, names: &[String]) -> Result<Option<Blobs>> {
    let Some(tree) = git.read_objects(names)?.into_iter().flatten().find(|object| object.kind == "tree") else {
        return Ok(None);
    };
    Ok(Some(git.list_files(&tree.id, "")?.into_iter().filter_map(|(path, id)| Some((path, id?))).collect()))
}

/// Recorded revisions depend on this predicate, so it must stay stable across releases.
///
/// `Chart.yaml` determines whether `templates/` is read. Binary content may be a manifest that a git filter encrypts.
fn is_fleet_file(path: &str, bytes: Vec<u8>) -> bool {
    paths::file_name(path) == "Chart.yaml"
        || bytes.contains(&0)
        || matches!(
            Content::from_bytes(path, bytes),
            Content::Manifest(..) | Content::Space(..) | Content::Kustomization(..)
        )
}

/// Applies [`is_fleet_file`] to blobs, and reads each only once.
struct ManifestFilter<'p> {
    git: Git<'p>,
    cache: HashMap<(String, String), bool>,
}

impl<'p> ManifestFilter<'p> {
    fn new(git: Git<'p>) -> Self {
        Self { git, cache: HashMap::new() }
    }

    fn apply(&mut self, blobs: Blobs) -> Result<Blobs> {
        let candidates: Vec<_> =
            blobs.into_iter().filter(|(path, _)| file_names::is_yaml_candidate(paths::file_name(path))).collect();
        let uncached: Vec<_> = candidates.iter().filter(|entry| !self.cache.contains_key(*entry)).collect();
        let objects = self.git.read_objects(&uncached.iter().map(|(_, id)| id).collect::<Vec<_>>())?;
        for (entry, object) in uncached.into_iter().zip(objects) {
            self.cache.insert(entry.clone(), object.is_none_or(|object| is_fleet_file(&entry.0, object.bytes)));
        }
        Ok(candidates.into_iter().filter(|entry| self.cache[entry]).collect())
    }
}

/// Returns the id of the tree that contains `blobs`. Writes it to the repository only if `store`.
fn write_tree(git: Git, blobs: &Blobs, store: bool) -> Result<String> {
    let temporary = tempfile::tempdir()?;
    let run_git = |arguments: &[&str], input: &str| {
        let mut command = git.build_command(&["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"]);
        command.args(arguments).env("GIT_INDEX_FILE", temporary.path().join("index"));
        run_with_stdin(command.envs((!store).then(|| ("GIT_OBJECT_DIRECTORY", temporary.path()))), input)
    };
    let entries: String = blobs.iter().map(|(path, id)| format!("100644 {id}\t{path}\0")).collect();
    run_git(&["update-index", "-z", "--index-info"], &entries)?;
    run_git(&["write-tree", "--missing-ok"], "")
}

/// C-style quoting, which `--stdin-paths` needs for a path that contains a line break or starts with a quote.
fn quote_path(path: &str) -> String {
    format!("\"{}\"", path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn run_with_stdin(command: &mut Command, input: &str) -> Result<String> {
    if input.is_empty() {
        return git::capture_stdout(command);
    }
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let output = command.stdin(stdin).output()?;
    ensure!(output.status.success(), "git failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
