//! Which files are accepted as functions.

use cubfn_testkit::{TempFleet, build_example_planner, build_misbehaving_guardrail};

use crate::sandbox::{CONFIG_MAP, OPEN_CLUSTER};

#[test]
fn rejects_invalid_component_with_cause() {
    let wat = |text: &str| wat::parse_str(text).unwrap();
    let cases = [
        (
            wat(r#"(module (import "wasi_snapshot_preview1" "fd_write" (func)))"#),
            "imports wasi_snapshot_preview1.fd_write",
        ),
        (wat(r#"(component (import "wasi:clocks/wall-clock@0.2.0" (instance)))"#), "may import nothing"),
        (wat(r#"(component (instance $i) (export "cubfn:function/function@9.0.0" (instance $i)))"#), "Rebuild it"),
        (wat("(component)"), "exports no cubfn function"),
        (b"#!/bin/sh".to_vec(), "is not a WebAssembly component"),
        (vec![0; (64 << 20) + 1], "larger than 64 MiB"),
    ];
    for (bytes, cause) in cases {
        let fleet = TempFleet::with_files(&[("settings.yaml", CONFIG_MAP)]);
        fleet.write("other.wasm", bytes);
        fleet
            .run("do ./other.wasm")
            .assert_exit_code(2)
            .assert_output_contains("./other.wasm")
            .assert_output_contains(cause);
    }
}

#[test]
fn exported_component_matches_built_in_findings() {
    let fleet = TempFleet::with_files(&[("cluster.yaml", OPEN_CLUSTER)]);
    let exported = fleet.run("function export out").assert_exit_code(0).json();
    let listed = fleet.run("function list").json();
    assert_eq!(exported["files"].as_array().unwrap().len(), listed["functions"].as_array().unwrap().len());

    let built_in = fleet.run("do private-endpoint").assert_exit_code(1).findings();
    assert_eq!(fleet.run("do out/vet-eks-private-endpoint.wasm").assert_exit_code(1).findings(), built_in);
}

#[test]
fn shadowing_built_in_name_requires_opt_in() {
    let fleet = TempFleet::with_files(&[("cluster.yaml", OPEN_CLUSTER)]);
    fleet.write(
        "other.wasm",
        rename_function(build_misbehaving_guardrail(), "misbehaving-guardrail", "control-plane-logging"),
    );

    fleet.write("cubfn.yaml", "components: [{path: other.wasm}]");
    fleet.run("findings").assert_exit_code(2).assert_output_contains("like a built-in function");
    fleet.write("cubfn.yaml", "components: [{path: other.wasm, replacesBuiltIn: true}]");
    assert_eq!(fleet.run("findings --only control-plane-logging").findings(), []);
}

#[test]
fn component_built_for_version_1_0_0_runs_unchanged() {
    let fleet = TempFleet::with_files(&[("settings.yaml", CONFIG_MAP)]);
    fleet.write("old.wasm", build_misbehaving_guardrail());
    fleet.write(
        "cubfn.yaml",
        "components: [{path: old.wasm}]\nfunctions: {misbehaving-guardrail: {arguments: {how: hello}}}",
    );
    let findings = fleet.run("findings").assert_exit_code(1).json()["findings"].clone();
    assert_eq!([&findings[0]["analyzer"], &findings[0]["message"]], ["misbehaving-guardrail", "hello"]);
    assert_eq!(findings[0]["mandatory"], false);

    fleet.run("function export out").assert_exit_code(0);
    let component = std::fs::read(fleet.path("out/misbehaving-guardrail.wasm")).unwrap();
    let component = String::from_utf8_lossy(&component);
    assert!(component.contains("cubfn:function/function@1.0.0") && !component.contains("@1.1.0"));
}

/// Replaces `name` in `module` by `new_name`, which has the same length.
fn rename_function(module: &[u8], name: &str, new_name: &str) -> Vec<u8> {
    let mut module = module.to_vec();
    let offset = module.windows(name.len()).position(|bytes| bytes == name.as_bytes()).unwrap();
    module[offset..offset + name.len()].copy_from_slice(new_name.as_bytes());
    module
}

#[test]
fn replacement_of_an_inventory_must_export_its_interface() {
    let fleet = TempFleet::with_files(&[("cluster.yaml", OPEN_CLUSTER)]);
    fleet.write("other.wasm", rename_function(build_example_planner(), "plan-statefulsets", "get-eks-inventory"));
    fleet.write("cubfn.yaml", "components: [{path: other.wasm, replacesBuiltIn: true}]");
    fleet
        .run("findings")
        .assert_exit_code(2)
        .assert_output_contains("replaces get-eks-inventory, so it must export cubfn:function/inventory");
}

#[test]
fn component_without_metadata_inherits_that_of_the_built_in_with_its_name() {
    let fleet = TempFleet::with_files(&[("settings.yaml", CONFIG_MAP)]);
    fleet.write(
        "old.wasm",
        rename_function(build_misbehaving_guardrail(), "misbehaving-guardrail", "vet-eks-disruption   "),
    );
    let assert_inherits = |command| {
        let report = fleet.run(command).assert_exit_code(1).json();
        let finding = &report["findings"][0];
        assert_eq!([&finding["analyzer"], &finding["message"]], ["disruption", "hello"]);
        assert_eq!(finding["mandatory"], true);
    };
    assert_inherits("do ./old.wasm hello");
    let policy =
        "components: [{path: old.wasm, replacesBuiltIn: true}]\nfunctions: {disruption: {arguments: {how: hello}}}";
    fleet.write("cubfn.yaml", policy);
    assert_inherits("findings");
}
