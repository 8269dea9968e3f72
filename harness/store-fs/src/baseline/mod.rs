//! The previous state of the fleet's files, read from git or from another directory or file.

mod commit;
mod policy;
pub(crate) mod revision;
mod snapshot;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use cubfn_model::{Labels, LoadOptions, PreviousRevision, Unit};

use self::commit::CommitBaseline;
pub use self::policy::BaselineFiles;
use self::snapshot::Snapshot;
use crate::file::Content;
use crate::git::Git;
use crate::listing::Listing;
use crate::location::{InputLocation, Source};
use crate::spaces::SpaceFile;
use crate::tree::Tree;
use crate::{DirectoryStore, paths};

/// The part of a baseline that is read concurrently with the work tree.
pub(crate) enum PendingBaseline {
    Commit(Box<CommitBaseline>),
    Snapshot(Box<Snapshot>),
}

enum BaselineSource {
    Commit(String),
    Path(Box<InputLocation>),
}

pub(crate) struct Baseline {
    /// The display name in reports.
    pub name: String,
    /// Keyed by work tree paths.
    pub tree: Tree,
    /// Files with no usable previous revision. `tree` contains their current revision.
    pub unknown: HashSet<String>,
    /// The files of `unknown` that exist in the baseline but cannot be parsed there, with the reason.
    pub unreadable: HashMap<String, String>,
    /// The commit of each submodule.
    pub submodules: HashMap<String, String>,
    pub removed_submodules: Vec<String>,
    /// Changed files that a sparse checkout excludes.
    pub changed_sparse: Vec<String>,
    source: BaselineSource,
}

impl DirectoryStore {
    /// The value of `--against` if it names a path or standard input.
    fn find_baseline_path(&self) -> Result<Option<&str>> {
        let Some(name) = self.against.as_deref().filter(|&name| name == "-" || Path::new(name).exists()) else {
            return Ok(None);
        };
        let git = self.location.repository.as_deref().map(Git);
        let is_revision =
            git.is_some_and(|git| !name.starts_with(['.', '/']) && matches!(git.resolve_commit(name), Ok(Some(_))));
        ensure!(!is_revision, "--against {name} is both a path and a git revision; write ./{name} or {name}^0");
        Ok(Some(name))
    }
}

impl PendingBaseline {
    /// Returns `None` if there is no history to compare with.
    pub fn read(store: &DirectoryStore, options: &LoadOptions) -> Result<Option<Self>> {
        let location = &store.location;
        if let Some(name) = store.find_baseline_path()? {
            return Ok(Some(Self::Snapshot(Box::new(Snapshot::read(location, name, options)?))));
        }
        if location.repository.is_some() && !matches!(location.source, Source::Stream { .. }) {
            return Ok(CommitBaseline::read(store, options)?.map(|commit| Self::Commit(Box::new(commit))));
        }
        let Some(name) = &store.against else { return Ok(None) };
        let subject = if location.repository.is_some() { "standard input" } else { "the fleet" };
        bail!("--against {name}: no such file or directory, and {subject} has no git history")
    }

    pub fn complete(
        self,
        location: &InputLocation,
        current: &mut Tree,
        listing: &Listing,
        options: &LoadOptions,
    ) -> Result<Baseline> {
        let mut baseline = match self {
            Self::Commit(commit) => commit.complete(location, current, listing, options)?,
            Self::Snapshot(snapshot) => snapshot.complete(location, current),
        };
        for (path, previous) in &mut baseline.tree.files {
            let reason = match &previous.content {
                Content::Invalid(error) | Content::OutOfScope(Some(error)) => error.to_string(),
                Content::Opaque(gap) => gap.reason.clone(),
                Content::ChartTemplate(_) if previous.kinds.is_some() => "it was a template of a Helm chart".into(),
                _ => continue,
            };
            if let Some(file) = current.files.get(path).filter(|file| file.revision().is_some()) {
                baseline.unknown.insert(path.clone());
                baseline.unreadable.insert(path.clone(), reason);
                previous.clone_from(file);
            }
        }
        Ok(baseline)
    }
}

impl Baseline {
    fn new(name: String, tree: Tree, source: BaselineSource) -> Self {
        Self {
            name,
            tree,
            unknown: HashSet::new(),
            unreadable: HashMap::new(),
            submodules: HashMap::new(),
            removed_submodules: Vec::new(),
            changed_sparse: Vec::new(),
            source,
        }
    }

    pub fn fetch_files(&self, location: &InputLocation, paths: &[String]) -> Result<Vec<Option<Vec<u8>>>> {
        match &self.source {
            BaselineSource::Commit(id) => commit::fetch_files(location, id, paths),
            BaselineSource::Path(snapshot) => Ok(paths
                .iter()
                .map(|path| snapshot.read_file(&paths::rebase(path, &location.start, &snapshot.start)))
                .collect()),
        }
    }

    /// The path of a deleted file in a directory or file baseline. `None` for a git baseline.
    pub fn display_path(&self, location: &InputLocation, path: &str) -> Option<String> {
        let BaselineSource::Path(snapshot) = &self.source else { return None };
        let is_paired = !matches!(location.source, Source::Directory) && !matches!(snapshot.source, Source::Directory);
        Some(
            snapshot.display_path(
                &snapshot
                    .single_path()
                    .filter(|_| is_paired)
                    .map_or_else(|| paths::rebase(path, &location.start, &snapshot.start), String::from),
            ),
        )
    }

    /// Whether a deleted file is outside the checked directory and is loaded only to detect moved resources.
    pub fn is_related_only(&self, location: &InputLocation, path: &str) -> bool {
        match (&self.source, &location.source) {
            (BaselineSource::Path(snapshot), Source::File(_)) => matches!(snapshot.source, Source::Directory),
            (BaselineSource::Path(_), _) => false,
            (BaselineSource::Commit(_), _) => {
                !location.is_in_listed_directory(path) && location.single_path() != Some(path)
            }
        }
    }

    /// Whether the baseline has its own `space.yaml` files. A single rendered file has none.
    fn has_spaces(&self) -> bool {
        !matches!(&self.source, BaselineSource::Path(snapshot) if !matches!(snapshot.source, Source::Directory))
    }

    /// Returns the labels of the baseline and of `current`, or `None` if no `space.yaml` differs.
    pub fn compare_labels(&self, current: &Tree) -> Option<[SpaceLabels; 2]> {
        let [previous, current] = [&self.tree, current].map(list_space_files);
        (self.has_spaces() && previous != current).then(|| [previous, current].map(|files| SpaceLabels::parse(&files)))
    }

    pub fn set_space_labels(&self, current: &Tree, units: &mut [(String, Unit)]) {
        let Some([previous, current]) = self.compare_labels(current) else { return };
        for (path, unit) in units {
            let labels = previous.find(path);
            // The policy for unlabelled Spaces does not apply to a new Space.
            let applies = !labels.is_empty() || !matches!(unit.previous, PreviousRevision::Absent);
            unit.baseline_space_labels = (applies && labels != current.find(path)).then_some(labels);
        }
    }
}

fn list_space_files(tree: &Tree) -> Vec<(&str, &str)> {
    let texts = tree.files.iter().filter_map(|(path, file)| match &file.content {
        Content::Space(text) => Some((paths::parent_directory(path), text.as_str())),
        _ => None,
    });
    texts.collect()
}

/// The labels in each `space.yaml`, by directory.
pub(crate) struct SpaceLabels(BTreeMap<String, Arc<Labels>>);

impl SpaceLabels {
    fn parse(files: &[(&str, &str)]) -> Self {
        let parse = |text| SpaceFile::parse("", text).ok().and_then(|file| file.labels).unwrap_or_default();
        Self(files.iter().map(|&(directory, text)| (directory.into(), Arc::new(parse(text)))).collect())
    }

    pub fn read(tree: &Tree) -> Self {
        Self::parse(&list_space_files(tree))
    }

    /// Returns the labels of the nearest `space.yaml` above the file at `path`.
    pub fn find(&self, path: &str) -> Arc<Labels> {
        let find_above_root = || {
            let first = self.0.range::<str, _>((Bound::Included(".."), Bound::Unbounded)).next();
            first.filter(|(directory, _)| directory.starts_with("..")).map(|(_, labels)| labels)
        };
        let nearest = paths::ancestors(path).find_map(|directory| self.0.get(directory));
        nearest.or_else(find_above_root).cloned().unwrap_or_default()
    }
}
