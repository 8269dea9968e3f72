//! Finds policy and Space files that exist and would have no effect.

use std::path::Path;

use cubfn_model::{Policy, RunError};

use crate::file::{self, Content};
use crate::file_names::POLICY_FILE;
use crate::location::InputLocation;
use crate::tree::Tree;
use crate::{file_names, paths};

/// Pairs of a misspelt file name and the expected name.
const MISSPELT_NAMES: [(&str, &str); 4] = [
    ("cubfn.yml", POLICY_FILE),
    (".cubfn.yaml", POLICY_FILE),
    (".cubfn.yml", POLICY_FILE),
    ("space.yml", file_names::SPACE_FILE),
];

pub(crate) fn find_unused(location: &InputLocation, tree: &Tree) -> Vec<RunError> {
    let report_misspelt =
        |path: String, expected| RunError::in_file(path, format!("it is not read; rename it to {expected}"));
    let mut problems = Vec::new();
    for (path, _) in tree.files.iter().filter(|(_, file)| file.is_listed && file.revision().is_none()) {
        let (directory, name) = (paths::parent_directory(path), paths::file_name(path));
        if let Some((_, expected)) = MISSPELT_NAMES.iter().find(|(misspelt, _)| misspelt.eq_ignore_ascii_case(name)) {
            problems.push(report_misspelt(location.display_path(path), expected));
        } else if name == POLICY_FILE && !directory.is_empty() && location.is_in_listed_directory(path) {
            let message = format!(
                "only the policy at the fleet's root applies; run with `--dir {}`, merge it into the root's, or add its directory to `exclude` there",
                paths::quote_for_shell(&location.display_path(directory))
            );
            problems.push(RunError::in_file(location.display_path(path), message));
        }
    }

    let start = location.root.join(&location.start);
    let search_root = location.repository.as_deref().unwrap_or(Path::new("/"));
    for directory in start.ancestors().take_while(|directory| directory.starts_with(search_root)) {
        let is_listed = directory == start && location.is_in_listed_directory(&location.start);
        for (name, expected) in MISSPELT_NAMES.iter().filter(|_| !is_listed) {
            let path = directory.join(name);
            if path.is_file()
                && file::read(&path)
                    .is_ok_and(|bytes| !matches!(Content::from_bytes(name, bytes), Content::Manifest(_)))
            {
                problems.push(report_misspelt(path.display().to_string(), expected));
            }
        }
        problems.extend(find_shadowed(location, directory));
    }
    problems
}

/// Reports the policy in `directory` if the policy at the fleet root, below `directory`, shadows it.
fn find_shadowed(location: &InputLocation, directory: &Path) -> Option<RunError> {
    let root = location.root.strip_prefix(directory).ok().filter(|root| *root != Path::new(""))?;
    let path = Some(directory.join(POLICY_FILE)).filter(|path| path.is_file())?;
    let exclusions = Policy::read(&path).and_then(|policy| policy.compile_exclusions());
    (!exclusions.is_ok_and(|globs| globs.is_match(root.join(POLICY_FILE)))).then(|| {
        let message = format!(
            "{} shadows it; merge the two, or add {} to `exclude` in this one",
            location.display_path(POLICY_FILE),
            root.display()
        );
        RunError::in_file(path.display().to_string(), message)
    })
}
