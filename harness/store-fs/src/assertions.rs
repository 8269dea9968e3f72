//! Finds the partial manifests that kuttl and Chainsaw compare with a cluster and never apply.

use std::collections::HashSet;

use cubfn_model::group_of;
use globset::Glob;
use serde_json::Value;

use crate::deploy::find_deployers;
use crate::paths;
use crate::tree::Tree;

const TEST_GROUPS: [&str; 2] = ["chainsaw.kyverno.io", "kuttl.dev"];
const TEST_DIRECTORIES: [&str; 5] = ["test", "tests", "e2e", "kuttl", "chainsaw"];

/// Excludes any file that a kustomization or a deployer applies.
pub(crate) fn find_assertions(tree: &Tree) -> HashSet<String> {
    let tests: Vec<_> =
        tree.list_resources().filter(|(_, resource)| TEST_GROUPS.contains(&group_of(resource))).collect();
    let is_in_test_directory = |path: &str| path.split('/').any(|part| TEST_DIRECTORIES.contains(&part));
    let by_name =
        tree.files.keys().filter(|path| has_assertion_name(path) && (!tests.is_empty() || is_in_test_directory(path)));
    let mut assertions: HashSet<_> = by_name.cloned().collect();
    for (path, test) in tests {
        let mut patterns = Vec::new();
        collect_patterns(&serde_json::from_str(&test.json).unwrap_or_default(), false, &mut patterns);
        for pattern in patterns.iter().map(|pattern| paths::join(paths::parent_directory(path), pattern)) {
            let Ok(glob) = Glob::new(&pattern).map(|glob| glob.compile_matcher()) else { continue };
            let descendants = tree.list_descendants(paths::parent_directory(&pattern)).map(|(path, _)| path);
            assertions.extend(descendants.filter(|path| glob.is_match(path)).cloned());
        }
    }
    if !assertions.is_empty() {
        let kustomizations = &tree.kustomizations;
        kustomizations
            .directories()
            .flat_map(|directory| kustomizations.list_includes(directory))
            .for_each(|included| _ = assertions.remove(&included));
        let deployers = find_deployers(tree);
        assertions.retain(|path| !deployers.iter().any(|deployer| paths::contains(&deployer.directory, path)));
    }
    assertions
}

/// Matches names such as `01-assert.yaml`, `02-errors-nodes.yaml` and `cluster-assert.yaml`.
fn has_assertion_name(path: &str) -> bool {
    let words = paths::strip_extension(paths::file_name(path)).unwrap_or_default().split('-');
    words.into_iter().any(|word| matches!(word, "assert" | "errors" | "error"))
}

fn collect_patterns(value: &Value, is_assertion: bool, patterns: &mut Vec<String>) {
    match value {
        Value::String(pattern) if is_assertion => patterns.push(pattern.clone()),
        Value::Array(items) => items.iter().for_each(|item| collect_patterns(item, is_assertion, patterns)),
        Value::Object(entries) => entries.iter().for_each(|(key, entry)| {
            let is_assertion = matches!(&**key, "assert" | "error" | "patch") || is_assertion && key == "file";
            collect_patterns(entry, is_assertion, patterns);
        }),
        _ => {}
    }
}
