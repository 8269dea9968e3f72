//! Selects the baseline commit.

use std::env;

use anyhow::{Context, Result};

use crate::DirectoryStore;
use crate::git::{self, Git};

/// The CI environment variables that contain a pull request's target branch.
const TARGET_BRANCH_VARIABLES: [&str; 6] = [
    "GITHUB_BASE_REF",
    "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCH",
    "CHANGE_TARGET",
];

/// GitLab computes the merge base itself and does not fetch the target branch.
const MERGE_BASE_VARIABLE: &str = "CI_MERGE_REQUEST_DIFF_BASE_SHA";

#[derive(Clone)]
pub(crate) struct ResolvedRevision {
    pub id: String,
    /// The display name in reports.
    pub name: String,
}

impl DirectoryStore {
    /// The commit is resolved once, so that the policy and the files come from the same one.
    pub(super) fn resolve_revision(&self) -> Result<Option<&ResolvedRevision>> {
        let Some(git) = self.location.repository.as_deref().map(Git) else { return Ok(None) };
        if self.revision.get().is_none() {
            let resolved = select_revision(git, self.against.as_deref())?;
            self.revision.get_or_init(|| resolved);
        }
        Ok(self.revision.get().and_then(Option::as_ref))
    }
}

fn read_variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub(super) fn is_pull_request() -> bool {
    TARGET_BRANCH_VARIABLES.into_iter().any(|name| read_variable(name).is_some())
}

/// Returns `None` if the repository has no commits.
pub(super) fn select_revision(git: Git, against: Option<&str>) -> Result<Option<ResolvedRevision>> {
    let (id, name) = match (against, TARGET_BRANCH_VARIABLES.into_iter().find_map(read_variable)) {
        (Some(revision), _) => {
            let describe_missing = || {
                format!(
                    "--against {revision}: no such git revision, file or directory{}",
                    git.suggest_unshallow().unwrap_or_default()
                )
            };
            (git.resolve_commit(revision)?.with_context(describe_missing)?, revision.to_owned())
        }
        (None, Some(target)) => {
            let target = target.trim_start_matches("refs/heads/");
            let describe_missing = || {
                let advice =
                    git.suggest_unshallow().unwrap_or("; fetch that branch, or name a baseline with --against");
                format!("the baseline of this pull request, its merge base with {target}, is missing{advice}")
            };
            (
                find_merge_base(git, target, read_variable(MERGE_BASE_VARIABLE))?.with_context(describe_missing)?,
                format!("merge base with {target}"),
            )
        }
        (None, None) => match git.resolve_commit("HEAD")? {
            Some(id) => (id, "HEAD".into()),
            None => return Ok(None),
        },
    };
    Ok(Some(ResolvedRevision { name: format!("{name} ({id:.7})"), id }))
}

fn find_merge_base(git: Git, target: &str, ci_merge_base: Option<String>) -> Result<Option<String>> {
    for name in [format!("refs/remotes/origin/{target}"), target.to_owned()].into_iter().chain(ci_merge_base) {
        if let Some(tip) = git.resolve_commit(&name)?
            && let Ok(base) = git::capture_stdout(&mut git.build_command(&["merge-base", "HEAD", &tip]))
        {
            return Ok(Some(base));
        }
    }
    Ok(None)
}
