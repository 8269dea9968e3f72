//! Reads the baseline's version of the policy and of the files that it references.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{commit, revision};
use crate::file_names::POLICY_FILE;
use crate::git::Git;
use crate::location::{InputLocation, Source};
use crate::{DirectoryStore, file, paths};

/// The baseline's policy file.
pub struct BaselineFiles<'f> {
    /// The file's path in the baseline. Paths in the policy are relative to it.
    pub path: PathBuf,
    /// Empty if the baseline has no policy.
    pub bytes: Vec<u8>,
    /// The path from the policy's directory to the fleet's root.
    pub root_prefix: String,
    /// `None` for a baseline that is a directory.
    commit: Option<(&'f InputLocation, String)>,
}

impl BaselineFiles<'_> {
    /// Reads the baseline's version of `path`. Returns `None` if the baseline commit lacks it.
    pub fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let Some((location, id)) = &self.commit else { return Ok(None) };
        let Some(path) = location.to_root_relative(path) else { return Ok(None) };
        Ok(commit::fetch_files(location, id, &[path])?.pop().flatten())
    }
}

impl DirectoryStore {
    /// Returns `None` if the current policy is also the baseline's, or if there is no baseline.
    ///
    /// `config` is an explicitly specified policy file. If `requires_pull_request` is set, `HEAD` is not used as a
    /// baseline.
    pub fn find_baseline_policy(
        &self,
        config: Option<&Path>,
        requires_pull_request: bool,
    ) -> Result<Option<BaselineFiles<'_>>> {
        let location = &self.location;
        let baseline_path = self.find_baseline_path()?.map(Path::new);
        if let Some(directory) = baseline_path.filter(|path| path.is_dir() && config.is_none()) {
            let path = InputLocation::resolve(directory)?.root.join(POLICY_FILE);
            // A copy of a fleet subdirectory has no policy file.
            let bytes = file::read(&path)
                .ok()
                .or_else(|| (location.is_in_listed_directory("") && location.start.is_empty()).then(Vec::new));
            return Ok(bytes.map(|bytes| BaselineFiles { path, bytes, root_prefix: String::new(), commit: None }));
        }
        let Some(git) = location.repository.as_deref().map(Git) else { return Ok(None) };
        let id = if baseline_path.is_some() || matches!(location.source, Source::Stream { .. }) || requires_pull_request
        {
            // The resources need no history here, so a shallow clone is not an error.
            revision::is_pull_request()
                .then(|| revision::select_revision(git, None).ok().flatten())
                .flatten()
                .map(|resolved| resolved.id)
        } else {
            self.resolve_revision()?.map(|resolved| resolved.id.clone())
        };
        let Some(id) = id else { return Ok(None) };

        let candidates: Vec<_> = match config {
            Some(config) => location.to_root_relative(config).into_iter().collect(),
            None => {
                let start = location.to_repository_path(&location.start);
                let depths = 0..=start.split('/').filter(|part| !part.is_empty()).count();
                depths.map(|depth| paths::join(&location.start, &("../".repeat(depth) + POLICY_FILE))).collect()
            }
        };
        let contents = commit::fetch_files(location, &id, &candidates)?;
        let (path, bytes) = match candidates.into_iter().zip(contents).find_map(|(path, bytes)| Some((path, bytes?))) {
            Some(policy) => policy,
            None if config.is_some() => return Ok(None),
            None => (POLICY_FILE.into(), Vec::new()),
        };
        let directory = location.to_repository_path(paths::parent_directory(&path));
        let root = location.to_repository_path("");
        let root_prefix =
            paths::strip_directory(&directory, &root).filter(|_| config.is_none()).unwrap_or_default().into();
        Ok(Some(BaselineFiles { path: location.root.join(path), bytes, root_prefix, commit: Some((location, id)) }))
    }
}
