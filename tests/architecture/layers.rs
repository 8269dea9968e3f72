//! Dependencies between crates point one way, and the lower layers of the host have no knowledge of EKS.

use std::fs;
use std::path::{Path, PathBuf};

use cubfn_testkit::{TempFleet, get_repository_path};

/// The crates of each directory. A crate may depend only on those before it.
const GUEST_LAYERS: &[&str] = &["sdk", "managed", "eks", "reports", "guardrails", "analyzers", "mutations", "views"];
const HOST_LAYERS: &[&str] = &[
    "yaml",
    "runtime",
    "model",
    "builtins",
    "store-fs",
    "confighub",
    "oci",
    "engine",
    "commands",
    "output",
    "mcp",
    "krm",
    "bot",
];

/// Returns the names in the `[dependencies]` table of a crate.
fn list_dependencies(directory: &str) -> Vec<String> {
    let manifest = fs::read_to_string(get_repository_path(directory).join("Cargo.toml")).unwrap();
    let table =
        manifest.lines().skip_while(|line| *line != "[dependencies]").skip(1).take_while(|line| !line.starts_with('['));
    table.filter_map(|line| Some(line.split_once([' ', '.'])?.0.to_owned())).collect()
}

fn list_source_files(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { list_source_files(&path) } else { vec![path] }).collect()
}

#[test]
fn crates_depend_only_on_lower_layers() {
    for (directory, layers) in [("functions", GUEST_LAYERS), ("harness", HOST_LAYERS)] {
        for entry in fs::read_dir(get_repository_path(directory)).unwrap().map(Result::unwrap) {
            if !entry.path().join("Cargo.toml").exists() {
                continue;
            }
            let name = entry.file_name().into_string().unwrap();
            let index = layers.iter().position(|layer| *layer == name).unwrap_or_else(|| panic!("{name} has no layer"));
            for dependency in list_dependencies(&format!("{directory}/{name}")) {
                let is_higher = layers[index..].iter().any(|layer| dependency == format!("cubfn-{layer}"));
                assert!(!is_higher, "{name} depends on {dependency}");
            }
        }
    }
}

#[test]
fn model_and_stores_do_not_depend_on_wasmtime() {
    for name in ["yaml", "model", "store-fs", "confighub"] {
        let dependencies = list_dependencies(&format!("harness/{name}"));
        assert!(!dependencies.is_empty(), "found no dependencies of {name}");
        assert!(
            !dependencies.iter().any(|dependency| ["wasmtime", "cubfn-runtime"].contains(&&**dependency)),
            "{name}"
        );
    }
}

#[test]
fn crates_below_commands_name_no_function_and_no_eks_kind() {
    let listed = TempFleet::new().run("function list").assert_exit_code(0).json();
    let function_names =
        listed["functions"].as_array().unwrap().iter().map(|function| function["name"].as_str().unwrap());
    let quoted_names: Vec<_> = function_names.map(|name| format!("\"{name}\"")).collect();
    let domain_terms = ["-eks-", "eks.", "eksctl", "karpenter", "nodegroup", "nodepool", "k8s.aws"];

    let mut violations = Vec::new();
    for name in ["yaml", "runtime", "model", "store-fs", "confighub", "oci", "engine"] {
        for path in list_source_files(&get_repository_path(&format!("harness/{name}/src"))) {
            let source = fs::read_to_string(&path).unwrap().to_lowercase();
            let code = source
                .split("#[cfg(test)]\nmod tests {")
                .next()
                .filter(|_| !path.ends_with("tests.rs"))
                .unwrap_or_default();
            let terms = quoted_names.iter().map(String::as_str).chain(domain_terms);
            violations
                .extend(terms.filter(|term| code.contains(term)).map(|term| format!("{}: {term}", path.display())));
        }
    }
    assert_eq!(violations, [""; 0]);
}
