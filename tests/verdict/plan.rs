//! `plan`, the gate and write commands produce the same verdict.

use cubfn_testkit::TempFleet;

use crate::verdict::*;

const THRESHOLD: &str = "functions: {disruption: {arguments: {threshold: replace}}}\n";

fn commit_with_spare_group(policy: &str) -> TempFleet {
    commit_fleet(&[("cubfn.yaml", policy), ("prod/spare.yaml", &NODE_GROUP.replace("name: web", "name: spare"))])
}

#[test]
fn each_verdict_has_its_heading() {
    let fleet = commit_with_spare_group("");
    append_text(&fleet, "prod/web.yaml", "    tags: {team: web}\n");
    fleet.run("plan -o markdown").assert_exit_code(0).assert_output_contains("### ✅");
    remove_path(&fleet, "prod/spare.yaml");
    fleet
        .run("plan -o markdown")
        .assert_exit_code(0)
        .assert_output_contains("### ⚠️")
        .assert_output_contains("1 deleted");
    remove_path(&fleet, "prod/web.yaml");
    fleet
        .run("plan -o markdown")
        .assert_exit_code(1)
        .assert_output_contains("### ⛔")
        .assert_output_contains("2 deleted and blocked");
    fleet.replace("prod/cluster.yaml", "spec:", "spec: [");
    fleet.run("plan -o markdown").assert_exit_code(2).assert_output_contains("### ❓");
}

#[test]
fn rejection_detected_by_a_check_blocks_plan_gate_and_write() {
    let fleet = commit_fleet(&[]);
    for (field, check) in [("diskSise: 50", "schema"), ("capacityType: spot", "api-value")] {
        append_text(&fleet, "prod/web.yaml", &format!("    {field}\n"));
        let plan = assert_verdict(&fleet, "blocked");
        assert_eq!(list_column(&plan["findings"], "check"), [check]);
        fleet.run("findings --against HEAD --fail-on critical").assert_exit_code(1);
        fleet.run("do disruption").assert_exit_code(1).assert_output_contains(check);
        reset_worktree(&fleet);
    }
    append_text(&fleet, "prod/web.yaml", "    labels: {kubernetes.io/role: web}\n");
    assert_eq!(list_changes(&assert_verdict(&fleet, "blocked")), ["prod web rejected"]);
    reset_worktree(&fleet);
    let report = assert_run_verdict(
        fleet.run("fleet-edit --kind NodeGroup --path labels --value kubernetes.io/role=web"),
        "blocked",
    );
    assert_eq!(list_changes(&report["plan"]), ["prod web rejected"]);
}

#[test]
fn a_new_failing_finding_blocks_and_an_existing_one_does_not() {
    let fleet = commit_fleet(&[]);
    fleet.write("prod/cluster.yaml", open_endpoint(CLUSTER));
    assert_eq!(list_column(&assert_verdict(&fleet, "blocked")["findings"], "check"), ["endpoint-open"]);
    fleet.run("plan -o markdown").assert_output_contains("`endpoint-open` at `prod/cluster.yaml:");
    assert_run_verdict(fleet.run("plan --allow endpoint-open"), "needs-review");
    fleet.commit();
    append_text(&fleet, "prod/cluster.yaml", "    tags: {team: web}\n");
    assert_verdict(&fleet, "safe");
}

#[test]
fn the_threshold_applies_everywhere() {
    let fleet = commit_with_spare_group(THRESHOLD);
    remove_path(&fleet, "prod/spare.yaml");
    assert_verdict(&fleet, "blocked");
    fleet.run("findings").assert_exit_code(1);
    let fleet = commit_with_spare_group(&THRESHOLD.replace("replace", "in-place"));
    assert_run_verdict(fleet.run("fleet-edit --kind NodeGroup --path labels.team --value web"), "blocked");
}

#[test]
fn only_allow_or_the_baselines_policy_approves_a_deletion() {
    let exception = "exceptions: [{check: disruption, kind: NodeGroup, name: web, reason: Decommissioned.}]\n";
    let fleet = commit_fleet(&[]);
    remove_path(&fleet, "prod/web.yaml");
    assert_verdict(&fleet, "blocked");
    assert_run_verdict(fleet.run("plan --allow disruption"), "needs-review");
    fleet.run("findings --against HEAD --allow disruption").assert_exit_code(0);
    fleet.write("cubfn.yaml", exception);
    assert_verdict(&fleet, "blocked");

    let fleet = commit_fleet(&[("cubfn.yaml", exception)]);
    remove_path(&fleet, "prod/web.yaml");
    fleet.write("cubfn.yaml", "");
    assert_verdict(&fleet, "needs-review");
    fleet.run("plan -o table").assert_output_contains("approved: Decommissioned.");
    fleet.run("findings --against HEAD").assert_exit_code(0);
}

#[test]
fn an_empty_file_against_a_full_one_is_a_deletion() {
    let fleet = TempFleet::with_files(&[("before.yaml", &format!("{CLUSTER}---\n{NODE_GROUP}")), ("after.yaml", "")]);
    assert_run_verdict(fleet.run("plan --dir after.yaml --against before.yaml"), "blocked");
}

#[test]
fn a_change_with_an_unknown_outcome_needs_review() {
    let database = "apiVersion: rds.aws.upbound.io/v1beta3\nkind: Instance\nmetadata: {name: db}\n\
                    spec: {forProvider: {region: us-east-1, storageEncrypted: false}}\n";
    let fleet = commit_fleet(&[("prod/db.yaml", database)]);
    fleet.replace("prod/db.yaml", "false", "true");
    assert_eq!(list_changes(&assert_verdict(&fleet, "needs-review")), ["prod db unknown"]);
}

#[test]
fn resuming_updates_needs_review() {
    for (from, to) in [
        ("spec:\n", "spec:\n  managementPolicies: [Observe, Create, Delete]\n"),
        ("metadata:\n", "metadata:\n  annotations: {crossplane.io/paused: 'true'}\n"),
    ] {
        let fleet = commit_fleet(&[("prod/web.yaml", &NODE_GROUP.replace(from, to))]);
        fleet.write("prod/web.yaml", NODE_GROUP);
        assert_eq!(list_changes(&assert_verdict(&fleet, "needs-review")), ["prod web unknown"]);
    }
}
