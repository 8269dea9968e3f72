//! Staged upgrades. U1 to U3 identify inputs that cub-eks handles incorrectly.

use cubfn_testkit::{RunOutput, TempFleet};
use serde_json::Value;

use crate::plan::manifest::{build_subject, create_example_fleet, read_value_at, render_documents};

const VERSION: &str = "spec.forProvider.version";
const UPGRADE_DEMO: &str = "upgrade cluster demo-use1 --to 1.36 --commit";

/// Commits the Cluster `subject`, and a Unit `nodes` with one node group per entry of `groups`.
fn create_fleet(version: &str, groups: &[&str]) -> TempFleet {
    let fleet = TempFleet::new();
    let entries = format!("region: us-east-1, version: '{version}', vpcConfig: {{endpointPublicAccess: false}}");
    fleet.write("cluster.yaml", render_documents(&[build_subject("Cluster", &entries)]));
    let build_group = |(index, entries)| {
        build_subject("NodeGroup", &format!("clusterName: subject, $metadata: {{name: g{index}}}, {entries}"))
    };
    fleet.write("nodes.yaml", render_documents(&groups.iter().enumerate().map(build_group).collect::<Vec<_>>()));
    fleet.commit();
    fleet
}

fn list_stages(run: &RunOutput, kind: &str) -> Vec<Value> {
    run.json()["stages"].as_array().unwrap().iter().filter(|stage| stage["stage"] == kind).cloned().collect()
}

fn run_stage(fleet: &TempFleet, stage: &Value) -> RunOutput {
    fleet.run(stage["command"].as_str().unwrap().strip_prefix("cubfn ").unwrap())
}

#[test]
fn an_upgrade_waits_for_each_stage_to_reach_the_baseline() {
    let fleet = create_example_fleet();
    let before = fleet.read_files();
    let blocked = fleet.run(UPGRADE_DEMO).assert_exit_code(1).assert_output_contains("3 node groups must reach 1.35");
    assert_eq!(fleet.read_files(), before);
    let mut order: Vec<_> =
        blocked.json()["stages"].as_array().unwrap().iter().map(|stage| stage["stage"].clone()).collect();
    order.dedup();
    assert_eq!(order, ["nodegroup-catchup", "control-plane", "addon", "nodegroup"]);

    list_stages(&blocked, "nodegroup-catchup")
        .iter()
        .for_each(|stage| drop(run_stage(&fleet, stage).assert_exit_code(0)));
    fleet.run(UPGRADE_DEMO).assert_exit_code(1).assert_output_contains("not in the baseline yet");
    fleet.commit();

    let written = fleet.run(UPGRADE_DEMO).assert_exit_code(0);
    assert_eq!(fleet.run_git(&["diff", "--name-only"]), "demo-use1/cluster.yaml\n");
    assert_eq!(read_value_at(&fleet, "demo-use1/cluster.yaml", VERSION), "1.36");
    assert_eq!(list_stages(&fleet.run(UPGRADE_DEMO).assert_exit_code(0), "control-plane")[0]["status"], "unreleased");
    fleet
        .run("upgrade cluster demo-use1 --to 1.37 --commit")
        .assert_exit_code(1)
        .assert_output_contains("not in the baseline yet");
    let nodes = list_stages(&written, "nodegroup");
    run_stage(&fleet, &nodes[0]).assert_exit_code(1);
    fleet.commit();

    nodes.iter().for_each(|stage| drop(run_stage(&fleet, stage).assert_exit_code(0)));
    fleet.commit();
    assert!(list_stages(&fleet.run(UPGRADE_DEMO).assert_exit_code(0), "nodegroup").is_empty());
}

#[test]
fn a_dry_run_or_a_skipped_minor_writes_nothing() {
    let fleet = create_fleet("1.34", &["version: '1.34'"]);
    let before = fleet.read_files();
    fleet
        .run("upgrade cluster subject --to 1.35 -o table")
        .assert_exit_code(0)
        .assert_output_contains("+    version: \"1.35\"");
    fleet.run("upgrade cluster subject --to 1.36 --commit").assert_exit_code(1).assert_output_contains("--to 1.35");
    fleet
        .run("upgrade cluster subjetc --to 1.35 --commit")
        .assert_exit_code(2)
        .assert_output_contains("no cluster is named subjetc");
    fleet.run("upgrade cluster subject --to latest --commit").assert_exit_code(2);
    assert_eq!(fleet.read_files(), before);
}

#[test]
fn u1_unpinned_node_group_is_not_upgraded_automatically() {
    let fleet = create_fleet("1.35", &["diskSize: 30"]);
    let run = fleet.run("upgrade cluster subject --to 1.36").assert_exit_code(1).assert_output_contains("not pinned");
    run_stage(&fleet, &list_stages(&run, "nodegroup-catchup")[0]).assert_exit_code(0);
    assert_eq!(read_value_at(&fleet, "nodes.yaml", VERSION), "1.35");
    assert_eq!(list_stages(&run, "nodegroup")[0]["to"], "1.36");
}

#[test]
fn u2_one_minor_down_is_a_rollback() {
    let fleet = create_fleet("1.36", &["version: '1.35'"]);
    fleet.run("upgrade cluster subject --to 1.34 --commit").assert_exit_code(1);
    fleet.run("upgrade cluster subject --to 1.35 --commit").assert_exit_code(0).assert_output_contains("7 days");
    assert_eq!(read_value_at(&fleet, "cluster.yaml", VERSION), "1.35");

    let with_nodes_upgraded = create_fleet("1.36", &["version: '1.36'"]);
    let run = with_nodes_upgraded.run("upgrade cluster subject --to 1.35 --commit").assert_exit_code(1);
    run_stage(&with_nodes_upgraded, &list_stages(&run, "nodegroup-catchup")[0]).assert_exit_code(0);
}

#[test]
fn u3_node_group_upgrades_two_minor_versions_in_one_step() {
    let fleet = create_fleet("1.35", &["version: '1.33'"]);
    let [stage] = &list_stages(&fleet.run("upgrade cluster subject --to 1.36"), "nodegroup-catchup")[..] else {
        panic!()
    };
    run_stage(&fleet, stage).assert_exit_code(0);
    assert_eq!(read_value_at(&fleet, "nodes.yaml", VERSION), "1.35");
}

#[test]
fn stage_command_edits_only_its_own_node_group() {
    let fleet = create_fleet("1.35", &["version: '1.34'", "version: '1.34'"]);
    fleet.write("all.yaml", fleet.read("cluster.yaml") + "---\n" + &fleet.read("nodes.yaml"));
    fleet.run_git(&["rm", "--quiet", "cluster.yaml", "nodes.yaml"]);
    fleet.commit();
    run_stage(&fleet, &list_stages(&fleet.run("upgrade cluster subject --to 1.36"), "nodegroup-catchup")[1])
        .assert_exit_code(0);
    assert_eq!(fleet.read("all.yaml").matches("1.34").count(), 1);
    fleet.run("upgrade nodegroup fleet/all --to 1.36 --commit").assert_exit_code(1);
    assert_eq!(read_value_at(&fleet, "all.yaml", VERSION), "1.35");
}

#[test]
fn al2_and_custom_ami_groups_get_alternative_steps() {
    let fleet = create_fleet("1.32", &["version: '1.32', amiType: AL2_x86_64", "amiType: CUSTOM"]);
    let run = fleet.run("upgrade cluster subject --to 1.33").assert_exit_code(0);
    let [al2, custom] = &list_stages(&run, "nodegroup")[..] else { panic!() };
    assert!(al2["command"].as_str().unwrap().contains("--ami-type AL2023_x86_64_STANDARD"), "{al2}");
    assert_eq!([&custom["status"], &custom["command"]], [&"advice".into(), &Value::Null]);
}

#[test]
fn outdated_group_blocks_until_its_removal_is_in_the_baseline() {
    let fleet = create_fleet("1.35", &["version: '1.34'"]);
    fleet.run_git(&["rm", "--quiet", "nodes.yaml"]);
    fleet.run("upgrade cluster subject --to 1.36").assert_exit_code(1).assert_output_contains("being removed");
    fleet.commit();
    fleet.run("upgrade cluster subject --to 1.36").assert_exit_code(0);
}
