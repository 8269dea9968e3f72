//! Blue/green node group replacement. U4 to U6 identify inputs that cub-eks handles incorrectly.

use cubfn_testkit::TempFleet;
use serde_json::Value;

use crate::plan::manifest::{build_subject, create_example_fleet, parse_grades, read_value_at, render_documents};

const ORIGINAL: &str = r#"# The system nodes.
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: prod-system
  uid: 5d0c7e1a
  annotations:
    crossplane.io/external-name: system
    crossplane.io/external-create-succeeded: "2026-01-01T00:00:00Z"
    team: platform
spec:
  forProvider:
    region: us-east-1
    clusterName: subject
    version: "1.34"
    releaseVersion: 1.34.0-20260101
    nodeRoleArn: arn:aws:iam::111122223333:role/own  # not the usual one
    subnetIds: [subnet-1, subnet-2]
    launchTemplate: {name: own, version: "3"}
    instanceTypes: [m6i.large]
    scalingConfig: {minSize: 1, desiredSize: 2, maxSize: 3}
    labels: {workload: system}
    taint:
      - {key: CriticalAddonsOnly, effect: NO_SCHEDULE}
  providerConfigRef: {name: own}
status:
  atProvider: {id: "subject:system"}
"#;
const REPLACE: &str = "replace-nodegroup fleet/system --instance-types m7i.large --commit";

fn create_fleet(original: &str) -> TempFleet {
    let cluster = render_documents(&[build_subject("Cluster", "region: us-east-1, version: '1.35'")]);
    let kustomization = "resources:\n  - cluster.yaml\n  - system.yaml\n";
    let fleet = TempFleet::with_files(&[
        ("cluster.yaml", &cluster),
        ("system.yaml", original),
        ("kustomization.yaml", kustomization),
    ]);
    fleet.commit();
    fleet
}

#[test]
fn u4_u5_u6_replacement_differs_only_in_names_version_and_requested_fields() {
    let fleet = create_fleet(ORIGINAL);
    fleet.run(REPLACE).assert_exit_code(0).assert_output_contains("eks.amazonaws.com/nodegroup=system");
    let differences = [
        ("prod-system\n  uid: 5d0c7e1a", "prod-system-v2"),
        ("system\n    crossplane.io/external-create-succeeded: \"2026-01-01T00:00:00Z\"", "system-v2"),
        ("\"1.34\"\n    releaseVersion: 1.34.0-20260101", "\"1.35\""),
        ("m6i", "m7i"),
        ("status:\n  atProvider: {id: \"subject:system\"}\n", ""),
    ];
    let expected = differences.iter().fold(ORIGINAL.to_owned(), |text, (old, new)| text.replace(old, new));
    assert_eq!(fleet.read("system-v2.yaml"), expected);
    assert_eq!(fleet.read("system.yaml"), ORIGINAL);
    assert!(fleet.read("kustomization.yaml").contains("- system-v2.yaml"));
    assert_eq!(parse_grades(&fleet.run("plan").assert_exit_code(0)), [": none created"]);
}

#[test]
fn rejects_replacement_when_no_immutable_field_changes() {
    let fleet = create_fleet(ORIGINAL);
    let before = fleet.read_files();
    for flags in ["", "--nodes 3", "--instance-types m6i.large", "--capacity-type ON_DEMAND"] {
        fleet
            .run(&format!("replace-nodegroup fleet/system --commit {flags}"))
            .assert_exit_code(1)
            .assert_output_contains("no immutable field changes");
    }
    fleet
        .run("replace-nodegroup fleet/cluster --commit --capacity-type SPOT")
        .assert_exit_code(2)
        .assert_output_contains("contains no node group");
    assert_eq!(fleet.read_files(), before);
}

#[test]
fn replacement_uses_next_unused_name_or_the_given_name() {
    let fleet = create_fleet(ORIGINAL);
    let read_names = |file| {
        ["metadata.name", "metadata.annotations.crossplane~1io/external-name"]
            .map(|path| read_value_at(&fleet, file, path))
    };
    fleet.run(REPLACE).assert_exit_code(0);
    fleet.run(REPLACE).assert_exit_code(0);
    assert_eq!(read_names("system-v3.yaml"), ["prod-system-v3", "system-v3"]);
    fleet.run("replace-nodegroup fleet/system-v2 --capacity-type SPOT --nodes 3 --commit").assert_exit_code(0);
    assert_eq!(read_value_at(&fleet, "system-v4.yaml", "spec.forProvider.scalingConfig.desiredSize"), 3);
    fleet.run(&format!("{REPLACE} --name Core_Nodes")).assert_exit_code(0);
    assert_eq!(read_names("core-nodes.yaml"), ["prod-core-nodes", "Core_Nodes"]);
    fleet.run(&format!("{REPLACE} --name system")).assert_exit_code(1).assert_output_contains("already");
    fleet
        .run(&format!("{REPLACE} --name ../out"))
        .assert_exit_code(2)
        .assert_output_contains("not a valid EKS node group name");
}

#[test]
fn uncommitted_immutable_field_edit_is_copied_to_the_replacement() {
    let fleet = create_fleet(ORIGINAL);
    fleet.replace("system.yaml", "subnet-2", "subnet-3");
    fleet.run("plan").assert_exit_code(1).assert_output_contains("cubfn replace-nodegroup fleet/system");
    fleet
        .run("replace-nodegroup fleet/system --commit")
        .assert_exit_code(0)
        .assert_output_contains("Revert spec.forProvider.subnetIds in");
    assert_eq!(read_value_at(&fleet, "system-v2.yaml", "spec.forProvider.subnetIds.1"), "subnet-3");
}

#[test]
fn ack_replacement_gets_new_aws_name_and_drops_request_token() {
    let entries = "name: system, clusterName: subject, nodeRole: 'arn:aws:iam::111122223333:role/r', \
        subnets: [subnet-1], clientRequestToken: t";
    let fleet = create_fleet(&render_documents(&[build_subject("ack/Nodegroup", entries)]));
    fleet.run(REPLACE).assert_exit_code(0);
    let paths = ["metadata.name", "spec.name", "spec.version", "spec.clientRequestToken"];
    let expected = ["subject-v2".into(), "system-v2".into(), "1.35".into(), Value::Null];
    assert_eq!(paths.map(|path| read_value_at(&fleet, "system-v2.yaml", path)), expected);
}

#[test]
fn command_suggested_by_plan_succeeds() {
    let fleet = create_example_fleet();
    fleet.replace("demo-use1/nodegroup-system.yaml", "[m6i.large]", "[m7i.large, m6i.large]");
    let plan = fleet.run("plan").assert_exit_code(1).json();
    let advice = plan["units"][0]["resources"][0]["changes"][0]["advice"].as_str().unwrap();
    fleet.run_git(&["checkout", "."]);
    fleet
        .run(&format!("{} --commit", advice.split('`').nth(1).unwrap().strip_prefix("cubfn ").unwrap()))
        .assert_exit_code(0);
    assert!(fleet.read("demo-use1/nodegroup-system-v2.yaml").contains("[m7i.large, m6i.large]"));
    fleet.run("plan").assert_exit_code(0);
}

#[test]
fn command_suggested_by_plan_selects_its_group_in_a_shared_unit() {
    let other = ORIGINAL.replace("system", "other").replace("m6i", "c6i");
    let fleet = create_fleet(&format!("{other}---\n{ORIGINAL}"));
    fleet.replace("system.yaml", "m6i", "m7i");
    let plan = fleet.run("plan").assert_exit_code(1).json();
    let advice = plan["units"][0]["resources"][0]["changes"][0]["advice"].as_str().unwrap();
    fleet.replace("system.yaml", "m7i", "m6i");
    let command = advice.split('`').nth(1).unwrap().strip_prefix("cubfn ").unwrap();
    assert_eq!(fleet.run(command).assert_exit_code(0).json()["newName"], "prod-system-v2");
}
