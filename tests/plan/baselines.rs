//! How `plan` selects and matches the baseline.

use std::fs;

use cubfn_testkit::{RunOutput, TempFleet, get_repository_path};

use crate::plan::manifest::{create_example_fleet, parse_grades};

const SYSTEM: &str = "demo-use1/nodegroup-system.yaml";
const BLOCKED_REPLACEMENT: [&str; 1] = ["spec.forProvider.instanceTypes: replace refused blocks"];

#[test]
fn a_clean_checkout_has_no_changes_and_an_edit_has_one() {
    let fleet = create_example_fleet();
    fleet.run("plan -o table").assert_exit_code(0).assert_output_contains("No changes.");
    fleet.replace(SYSTEM, "m6i.large", "m7i.large");
    assert_eq!(parse_grades(&fleet.run("plan").assert_exit_code(1)), BLOCKED_REPLACEMENT);
    assert!(parse_grades(&fleet.run("plan --space prod-usw2").assert_exit_code(0)).is_empty());
}

#[test]
fn plan_without_flags_fails_on_a_pull_request_checkout() {
    let origin = create_example_fleet();
    origin.run_git(&["switch", "--quiet", "--create", "bigger-nodes"]);
    origin.replace(SYSTEM, "m6i.large", "m7i.large");
    origin.commit();
    let checkout = TempFleet::new();
    checkout.run_git(&["clone", "--quiet", origin.path("").to_str().unwrap(), "."]);
    checkout.run_git(&["checkout", "--quiet", "--detach"]);

    let ci_environment =
        [("GITHUB_ACTIONS", "true"), ("GITHUB_EVENT_NAME", "pull_request"), ("GITHUB_BASE_REF", "main")];
    assert_eq!(
        parse_grades(&RunOutput::capture(checkout.create_command(&["plan"]).envs(ci_environment)).assert_exit_code(1)),
        BLOCKED_REPLACEMENT
    );
    assert_eq!(parse_grades(&checkout.run("plan --against origin/main").assert_exit_code(1)), BLOCKED_REPLACEMENT);
}

#[test]
fn a_resource_that_moves_to_another_file_is_the_same_resource() {
    let fleet = create_example_fleet();
    fs::rename(fleet.path("demo-use1/cluster.yaml"), fleet.path("demo-use1/control-plane.yaml")).unwrap();
    assert!(parse_grades(&fleet.run("plan").assert_exit_code(0)).is_empty());
    fleet.replace("demo-use1/control-plane.yaml", "role/demo-use1-cluster", "role/other");
    assert_eq!(
        parse_grades(&fleet.run("plan").assert_exit_code(1)),
        ["spec.forProvider.roleArn: replace-cluster refused blocks"]
    );
}

#[test]
fn a_resource_renamed_with_its_file_is_a_rename() {
    let fleet = create_example_fleet();
    fleet.write("demo-use1/core.yaml", fleet.read(SYSTEM).replace("name: demo-use1-system", "name: demo-use1-core"));
    fs::remove_file(fleet.path(SYSTEM)).unwrap();
    assert!(parse_grades(&fleet.run("plan")).contains(&"metadata.name: replace deleted".into()));
}

#[test]
fn missing_baseline_leaves_resources_ungraded_and_fails() {
    let fleet = TempFleet::copy_from(&get_repository_path("examples/fleet/demo-use1"));
    let plan = fleet.run("plan").assert_exit_code(2).assert_output_contains("--against").json();
    assert_eq!(plan["totals"]["ungraded"], 9);
}

#[test]
fn proposed_example_has_replace_rolling_and_disruptive_changes() {
    let examples = TempFleet::copy_from(&get_repository_path("examples"));
    let expected = [
        "spec.forProvider.version: in-place-disruptive applies",
        BLOCKED_REPLACEMENT[0],
        "spec.forProvider.version: rolling applies",
    ];
    assert_eq!(
        parse_grades(&examples.run("plan --dir proposed/demo-use1 --against fleet/demo-use1").assert_exit_code(1)),
        expected
    );
}
