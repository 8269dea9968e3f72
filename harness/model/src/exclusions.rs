//! The paths that `exclude` removes from a run.

use std::path::Path;

use globset::GlobSet;

/// A path is excluded only if every policy excludes it. Each entry is the path from a policy's directory to the
/// fleet's root, and that policy's patterns.
#[derive(Clone, Default)]
pub struct Exclusions(pub Vec<(String, GlobSet)>);

impl Exclusions {
    /// `path` is relative to the fleet's root. A matching directory excludes everything below it.
    pub fn is_match(&self, path: &str) -> bool {
        !self.0.is_empty()
            && self.0.iter().all(|(prefix, globs)| !globs.is_empty() && globs.is_match(Path::new(prefix).join(path)))
    }
}
