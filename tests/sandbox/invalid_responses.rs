//! The host validates every guest response.

use crate::sandbox::{CONFIG_MAP, create_fleet, run_guardrail};

#[test]
fn invalid_guardrail_response_is_error() {
    let causes = [
        ("bad-json", "output that is not JSON"),
        ("bad-index", "which is not under test"),
        ("bad-check", "undeclared check"),
        ("edit", "edits, but it is not a mutation"),
    ];
    for (behavior, cause) in causes {
        run_guardrail(behavior)
            .assert_exit_code(2)
            .assert_output_contains("misbehaving-guardrail: returned")
            .assert_output_contains(cause);
    }
}

#[test]
fn invalid_mutation_response_writes_nothing() {
    let causes = [
        ("edit-bad-value", "a value that is not JSON"),
        ("edit-elsewhere", "which is not under test"),
        ("create-unit", "does not declare that it creates Units"),
    ];
    for (behavior, cause) in causes {
        let fleet = create_fleet();
        let before = fleet.read_files();
        fleet
            .run_with_args(&["do", "./mutation.wasm", behavior, "--commit"])
            .assert_exit_code(2)
            .assert_output_contains(cause);
        assert!(fleet.read_files() == before, "{behavior} changed a file");
    }
}

#[test]
fn mutation_writes_only_with_commit() {
    let fleet = create_fleet();
    fleet.run("do ./mutation.wasm edit").assert_exit_code(0).assert_output_contains("+  key: edited");
    assert_eq!(fleet.read("settings.yaml"), CONFIG_MAP);
    fleet.run("do ./mutation.wasm edit --commit").assert_exit_code(0);
    assert_eq!(fleet.read("settings.yaml"), CONFIG_MAP.replace("value", "edited"));
}
