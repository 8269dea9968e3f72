//! Tests each limit with a guest that stays within it and one that exceeds it.

use std::process::Command;

use cubfn_testkit::{RunOutput, TempFleet};

use crate::sandbox::{CONFIG_MAP, OPEN_CLUSTER, create_fleet, run_guardrail};

#[test]
fn guest_within_limits_succeeds() {
    for behavior in ["nothing", "use-100-mib"] {
        assert_eq!(run_guardrail(behavior).assert_exit_code(0).findings(), []);
    }
}

#[test]
fn exceeded_limit_is_reported_and_other_functions_still_run() {
    let causes = [
        ("loop", "did not finish within 1.5 s"),
        ("hoard", "needed more than 256 MiB of memory"),
        ("recurse", "overflowed its stack"),
        ("panic", "panicked"),
        ("flood", "returned more than 64 MiB"),
    ];
    for (behavior, cause) in causes {
        let fleet = create_fleet();
        fleet.write("cluster.yaml", OPEN_CLUSTER);
        let arguments = format!("{{misbehaving-guardrail: {{arguments: {{how: {behavior}}}}}}}");
        fleet.write("cubfn.yaml", format!("components: [{{path: guardrail.wasm}}]\nfunctions: {arguments}\n"));

        let report = fleet.run("findings --only misbehaving-guardrail,private-endpoint").assert_exit_code(2).json();
        assert_eq!(report["errors"][0]["function"], "misbehaving-guardrail", "{behavior}");
        assert_eq!(report["errors"][0]["message"], cause);
        assert_eq!(report["findings"][0]["check"], "endpoint-open", "{behavior}");
    }
}

fn run_with_address_space_limit(fleet: &TempFleet, kib: u32, behavior: &str) -> RunOutput {
    let cubfn = fleet.create_command(&["do", "./guardrail.wasm", behavior]);
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"ulimit -v {kib} && exec "$@""#), "sh"]);
    shell.arg(cubfn.get_program()).args(cubfn.get_args());
    shell.envs(cubfn.get_envs().filter_map(|(key, value)| Some((key, value?))));
    RunOutput::capture(shell.current_dir(fleet.path("")))
}

#[test]
fn limits_apply_when_address_space_is_too_small_for_pool() {
    let fleet = create_fleet();
    let limited = |behavior: &str| run_with_address_space_limit(&fleet, 2_000_000, behavior);
    limited("use-100-mib").assert_exit_code(0);
    limited("hoard").assert_exit_code(2).assert_output_contains("needed more than 256 MiB");
    limited("loop").assert_exit_code(2).assert_output_contains("did not finish");
    run_with_address_space_limit(&fleet, 1_500_000, "use-100-mib").assert_exit_code(0);
}

#[test]
fn host_allocation_failure_is_not_attributed_to_guest() {
    // The input is so large that the call's memory limit exceeds the process's address space limit.
    let fleet = create_fleet();
    fleet.write("settings.yaml", CONFIG_MAP.replace("value", &"x".repeat(40 << 20)));
    run_with_address_space_limit(&fleet, 1_500_000, "hoard")
        .assert_exit_code(2)
        .assert_output_contains("Cannot allocate memory");
}

#[test]
fn every_call_gets_new_instance() {
    let fleet = create_fleet();
    let large = CONFIG_MAP.replace("value", &"x".repeat(300_000));
    (0..20).for_each(|index| drop(fleet.write(&format!("large-{index}.yaml"), &large)));
    let findings = fleet.run("do ./guardrail.wasm count-calls").findings();
    assert!(findings.len() >= 20, "each large Unit must be a separate call");
    assert!(findings.iter().all(|finding| finding.message == "0 earlier calls"));
}

#[test]
fn guest_receives_only_declared_kinds() {
    let fleet = create_fleet();
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: hunter2}\n";
    fleet.write("settings.yaml", format!("{CONFIG_MAP}---\n{secret}"));
    let guest_input = &fleet.run("do ./guardrail.wasm show-input").findings()[0].message;
    assert!(guest_input.contains("ConfigMap") && !guest_input.contains("hunter2"), "{guest_input}");
}

#[test]
fn guest_is_not_called_without_matching_kinds() {
    let fleet = create_fleet();
    fleet.write("settings.yaml", OPEN_CLUSTER);
    fleet.run("do ./guardrail.wasm panic").assert_exit_code(0);
}
