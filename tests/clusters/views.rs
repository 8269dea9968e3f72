//! `snapshot`, `versions`, `list` and `get`.

use cubfn_testkit::get_repository_path;
use serde_json::json;

use crate::clusters::*;

/// Two clusters of different dialects in one Space, with the network in a separate Space.
const MIXED: &[(&str, &str)] = &[
    (
        "both/old.yaml",
        "\
apiVersion: eks.aws.upbound.io/v1beta1
kind: Cluster
metadata: {name: old, annotations: {crossplane.io/external-name: Old_EKS}}
spec:
  forProvider:
    region: eu-west-1
    version: 1.30
    tags: {Environment: dev}
    upgradePolicy: [{supportType: STANDARD}]
    roleArnRef: {name: missing-role}
    vpcConfig: [{subnetIdRefs: [{name: shared}]}]
---
apiVersion: eks.aws.upbound.io/v1beta1
kind: NodeGroup
metadata: {name: unpinned}
spec:
  forProvider: {region: eu-west-1, clusterName: Old_EKS, scalingConfig: [{minSize: 1, maxSize: 3, desiredSize: 2}]}
",
    ),
    (
        "both/ack.yaml",
        "\
apiVersion: eks.services.k8s.aws/v1alpha1
kind: Cluster
metadata: {name: ack, annotations: {services.k8s.aws/region: us-east-2}}
spec: {name: ack, version: '1.35', resourcesVPCConfig: {endpointPublicAccess: false}}
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: Nodegroup
metadata: {name: behind}
spec: {name: behind, version: '1.33', clusterRef: {from: {name: ack}}}
",
    ),
    (
        "new/cluster.yaml",
        "\
apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata: {name: new}
spec: {forProvider: {region: eu-west-1, version: '1.35', vpcConfig: {subnetIdRefs: [{name: shared}]}}}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: spot}
spec: {limits: {cpu: 100}, template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: gone}}}}
",
    ),
    ("new/space.yaml", "labels: {Environment: prod}\n"),
    (
        "network/subnet.yaml",
        "\
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata: {name: shared}
spec: {forProvider: {region: eu-west-1}}
",
    ),
    (
        "spare/vpc.yaml",
        "\
apiVersion: ec2.aws.upbound.io/v1beta1
kind: VPC
metadata: {name: spare}
spec: {forProvider: {region: us-east-1}}
",
    ),
    ("rds/db.yaml", "apiVersion: rds.aws.upbound.io/v1beta1\nkind: Cluster\nmetadata: {name: db}\n"),
];

#[track_caller]
fn run_view(fleet: &TempFleet, line: &str) -> Value {
    fleet.run(line).assert_exit_code(0).json()
}

/// Projects each of `rows` to the values of `keys`.
fn select_columns(rows: &Value, keys: &[&str]) -> Value {
    rows.as_array().unwrap().iter().map(|row| keys.iter().map(|key| row[key].clone()).collect::<Value>()).collect()
}

#[test]
fn snapshot_counts_shared_resources_per_cluster_and_once_in_totals() {
    let fleet = TempFleet::with_files(MIXED);
    let snapshot = run_view(&fleet, "snapshot");
    let keys = ["cluster", "version", "region", "nodeGroups", "network", "units", "noControlPlane"];
    let rows = json!([
        ["ack", "1.35", "us-east-2", 1, 0, 1, null],
        ["new", "1.35", "eu-west-1", 0, 1, 2, null],
        ["old", "1.30", "eu-west-1", 1, 1, 2, null],
        ["spare", null, "us-east-1", 0, 1, 1, true],
    ]);
    assert_eq!(select_columns(&snapshot["clusters"], &keys), rows);
    let totals = select_columns(&json!([snapshot["totals"]]), &["clusters", "network", "units", "unreleasedUnits"]);
    assert_eq!(totals, json!([[3, 2, 5, null]]));

    for (scope, cluster) in [("--cluster Old_EKS", "old"), ("--environment prod", "new"), ("--region us-east-2", "ack")]
    {
        assert_eq!(get_column(&run_view(&fleet, &format!("snapshot {scope}"))["clusters"], "cluster"), [cluster]);
    }
}

#[test]
fn snapshot_counts_gated_and_unreleased_units() {
    let fleet = create_demo_fleet("--auto-mode=false");
    let get_counts = || {
        select_columns(&run_view(&fleet, "snapshot")["clusters"], &["gatedUnits", "unreleasedUnits", "unappliedUnits"])
    };
    fleet.commit();
    assert_eq!(get_counts(), json!([[0, 0, 0]]));
    run_create(&fleet, "addon demo metrics-server");
    fleet.replace("eks-demo/nodegroup-system.yaml", "m6i.large", "m7i.large");
    assert_eq!(get_counts(), json!([[1, 2, 2]]));
    fleet.write("cubfn.yaml", "functions:\n  disruption: {level: advisory}\n");
    assert_eq!(get_counts(), json!([[0, 2, 2]]));
}

#[test]
fn bases_are_not_counted_as_clusters() {
    let fleet = TempFleet::new();
    run_create(&fleet, "cluster base --region us-east-1");
    assert_eq!(
        get_column(&run_view(&fleet, "snapshot")["clusters"], "cluster"),
        ["base"],
        "the unreferenced node role must be grouped with its cluster"
    );
    fleet.commit();
    run_create(&fleet, "cluster prod --from eks-base");
    let snapshot = run_view(&fleet, "snapshot");
    assert_eq!(
        (get_column(&snapshot["clusters"], "cluster"), &snapshot["bases"]),
        (vec!["prod"], &json!(["eks-base"]))
    );
    assert_eq!(get_column(&run_view(&fleet, "versions")["clusters"], "cluster"), ["prod"]);
    let listed = select_columns(&run_view(&fleet, "list --kind cluster")["resources"], &["name", "canonical"]);
    assert_eq!(listed, json!([["base", true], ["prod", null]]));
    assert_eq!(run_view(&fleet, "get base")["base"], true);
}

#[test]
fn versions_shows_support_and_skew() {
    let fleet = TempFleet::with_files(MIXED);
    let versions = run_view(&fleet, "versions");
    let keys = ["cluster", "environment", "supportType", "support", "daysLeft", "maxSkew", "supportTypeRisk"];
    let rows = json!([
        ["ack", null, "EXTENDED", "standard", 450, 2, false],
        ["new", "prod", "EXTENDED", "standard", 450, 0, false],
        ["old", "dev", "STANDARD", "ended", 0, 0, true],
    ]);
    assert_eq!(select_columns(&versions["clusters"], &keys), rows);
    assert_eq!(versions["clusters"][2]["nodeGroups"][0]["unpinned"], true);
    assert_eq!(versions["versionCounts"], json!({"1.30": 1, "1.35": 2}));
    fleet
        .run("versions -o table")
        .assert_output_contains("2 behind")
        .assert_output_contains("1 unpinned")
        .assert_output_contains("1.35 x2, 1.30 x1");
}

#[test]
fn list_filters_by_kind_group_and_cluster() {
    let fleet = TempFleet::with_files(MIXED);
    let list_resources = |flags| {
        select_columns(&run_view(&fleet, &format!("list {flags}"))["resources"], &["cluster", "name", "unitSlug"])
    };
    assert_eq!(list_resources("--kind NodeGroup"), json!([["ack", "behind", "ack"], ["old", "unpinned", "old"]]));
    assert_eq!(list_resources("--group ec2"), json!([["", "shared", "subnet"], ["", "spare", "vpc"]]));
    assert_eq!(
        list_resources("--cluster new --group ec2,karpenter"),
        json!([["", "shared", "subnet"], ["new", "spot", "cluster"]])
    );
    assert_eq!(list_resources("--cluster-name old --kind NodeGroup"), json!([["old", "unpinned", "old"]]));
    assert_eq!(list_resources("--group rds"), json!([]));
}

#[test]
fn get_shows_effective_settings() {
    let fleet = TempFleet::with_files(MIXED);
    let old = run_view(&fleet, "get Old_EKS");
    let expected = json!({"version": "1.30", "endpointPublicAccess": true, "publicAccessCidrs": ["0.0.0.0/0"],
        "enabledClusterLogTypes": [], "encryptionConfigured": false, "authenticationMode": "CONFIG_MAP",
        "deletionPolicy": "Delete", "managementPolicies": ["*"], "origin": {"space": "both", "unitSlug": "old"}});
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&old["control"][key], value, "{key}");
    }
    assert_eq!(
        select_columns(&old["nodeGroups"], &["name", "instanceTypes", "maxSize"]),
        json!([["unpinned", ["t3.medium"], 3]])
    );
    assert_eq!(get_column(&old["network"], "name"), ["shared"]);
    assert_eq!(
        select_columns(&run_view(&fleet, "get new")["nodePools"], &["name", "limits"]),
        json!([["spot", {"cpu": 100}]])
    );
    fleet.run("get new -o table").assert_output_contains("DANGLING").assert_output_contains("EC2NodeClass gone");
    assert_eq!(get_column(&run_view(&fleet, "get spare")["network"], "name"), ["spare"]);
    fleet.run("get db").assert_exit_code(2).assert_output_contains("no cluster is named db");
}

#[test]
fn diagram_marks_dangling_references_and_escapes_names() {
    let fleet = TempFleet::with_files(MIXED);
    let diagram = fleet.run("get old -o mermaid").assert_exit_code(0).stdout;
    assert!(diagram.starts_with("flowchart LR\n") && diagram.contains("[\"Role<br>missing-role\"]:::dangling\n"));
    assert_eq!((diagram.matches("(dangling)").count(), diagram.matches(" -->|").count()), (1, 2));

    fleet.replace("both/old.yaml", "missing-role", r#""x\"]\nclick n0 <b>`\e[31m""#);
    let escaped_diagram = fleet.run("get old -o mermaid").assert_exit_code(0).stdout;
    for syntax in ["\n", "\"", "<", "]", "`", "\u{1b}"] {
        assert_eq!(
            escaped_diagram.matches(syntax).count(),
            diagram.matches(syntax).count(),
            "{syntax:?} in\n{escaped_diagram}"
        );
    }
    assert!(!fleet.run("get old -o table").assert_exit_code(0).stdout.contains("\nclick"));
}

#[test]
fn the_example_fleet_has_three_clusters() {
    let fleet = TempFleet::copy_from(&get_repository_path("examples/fleet"));
    let rows =
        select_columns(&run_view(&fleet, "snapshot")["clusters"], &["cluster", "version", "autoMode", "gatedUnits"]);
    let expected =
        json!([["demo-use1", "1.35", true, 0], ["prod-usw2", "1.33", false, 0], ["staging-use1", "1.34", false, 0]]);
    assert_eq!(rows, expected);
}

#[test]
fn directory_without_clusters_is_an_error() {
    for command in ["snapshot", "versions", "list", "get demo"] {
        TempFleet::new().run(command).assert_exit_code(2).assert_output_contains("no Units");
        TempFleet::with_files(&MIXED[MIXED.len() - 1..])
            .run(command)
            .assert_exit_code(2)
            .assert_output_contains("no EKS resources");
    }
}
