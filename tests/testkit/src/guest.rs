//! Builds the functions that tests load as users' components.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use crate::{RunOutput, get_binary_path, get_repository_path};

const GUARDRAIL: &[u8] = b"misbehaving-guardrail";
const MUTATION: &[u8] = b"misbehaving--mutation";

/// `tests/guest`: a guardrail on ConfigMaps, named `misbehaving-guardrail`, whose `how` argument selects a failure.
pub fn build_misbehaving_guardrail() -> &'static [u8] {
    &MODULES[0]
}

/// `examples/planner`: a planner for StatefulSets, named `plan-statefulsets`.
pub fn build_example_planner() -> &'static [u8] {
    &MODULES[1]
}

static MODULES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let target_directory = get_binary_path().ancestors().nth(2).unwrap().join("guests");
    // Selecting the built-in function crates too lets cargo reuse their compiled dependencies.
    let packages = ["test-guest", "example-planner", "guardrails", "analyzers", "mutations", "views"];
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(get_repository_path("")).env_remove("RUSTFLAGS");
    cargo.args(["build", "--profile=guest", "--target=wasm32-unknown-unknown", "--target-dir"]).arg(&target_directory);
    RunOutput::capture(cargo.args(packages.map(|package| format!("--package=cubfn-{package}")))).assert_exit_code(0);
    let read =
        |name| fs::read(target_directory.join(format!("wasm32-unknown-unknown/guest/cubfn_{name}.wasm"))).unwrap();
    ["test_guest", "example_planner"].map(read)
});

/// `tests/guest`, patched to be a mutation named `misbehaving--mutation`.
pub fn build_misbehaving_mutation() -> Vec<u8> {
    let mut module = build_misbehaving_guardrail().to_vec();
    let offset = module.windows(GUARDRAIL.len()).position(|bytes| bytes == GUARDRAIL).unwrap();
    module[offset..offset + MUTATION.len()].copy_from_slice(MUTATION);
    module
}
