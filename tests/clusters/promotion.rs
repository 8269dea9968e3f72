//! Promotion from a base Space to the variants created with `--from`.

use std::fs;

use serde_json::json;

use crate::clusters::variants::create_base_fleet;
use crate::clusters::*;

#[test]
fn resources_added_to_base_are_promoted_with_variant_names() {
    let fleet = create_base_fleet("--auto-mode=false");
    run_create(&fleet, &format!("cluster prod --from eks-base {}", format_required_flags("us-west-2")));
    fleet.commit();
    run_create(&fleet, "nodegroup base batch");
    fleet.commit();
    fleet.run("promote --commit").assert_exit_code(0);
    let group = read_unit(&fleet, "eks-prod/nodegroup-batch");
    assert_eq!(group["metadata"]["name"], "prod-batch");
    let for_provider = &group["spec"]["forProvider"];
    assert_eq!(
        (&for_provider["region"], &for_provider["clusterNameRef"]["name"]),
        (&json!("us-west-2"), &json!("prod"))
    );
    assert_eq!(fleet.run("findings --severity medium --space eks-prod").findings(), []);
}

#[test]
fn base_deletions_are_promoted_unless_variant_modified_the_resource() {
    for api in ["crossplane", "crossplane-namespaced"] {
        let fleet = create_base_fleet(&format!("--api {api} --node-group extra --version 1.35"));
        let overrides = "--version 1.36 --environment prod --provider-config prod --vpc-cidr 10.30.0.0/16";
        for name in ["prod", "tuned"] {
            run_create(
                &fleet,
                &format!("cluster {name} --from eks-base {} {overrides}", format_required_flags("us-west-2")),
            );
        }
        fleet.run("scale nodegroup eks-tuned/nodegroup-extra --nodes-max 9 --commit").assert_exit_code(0);
        fleet.commit();
        for slug in ["nodegroup-extra", "addon-coredns"] {
            fs::remove_file(fleet.path(&format!("eks-base/{slug}.yaml"))).unwrap();
        }
        assert_eq!(fleet.run("promote").assert_exit_code(1).json()["verdict"], "blocked");
        let report = fleet.run("promote --commit --allow disruption").assert_exit_code(1).json();
        assert_eq!(get_column(&report["conflicts"], "name"), ["tuned-extra"], "{report:#}");
        let remaining = fleet.run("list --space eks-prod --kind NodeGroup,Addon").json();
        assert_eq!(get_column(&remaining["resources"], "name"), ["prod-addon-kube-proxy", "prod-addon-vpc-cni"]);
    }
}

#[test]
fn promoted_change_is_rewritten_for_the_variant() {
    let fleet = create_base_fleet("--version 1.35");
    run_create(&fleet, &format!("cluster prod --from eks-base {}", format_required_flags("us-west-2")));
    fleet.commit();
    fleet.replace("eks-base/vpc.yaml", "Name: base-vpc", "Name: base-main\n      kubernetes.io/cluster/base: shared");
    let imported = "metadata:\n  annotations: {crossplane.io/external-name: vpc-0a1b2c3d4e5f60001}\n";
    fleet.replace("eks-base/vpc.yaml", "metadata:\n", imported);
    fleet.replace("eks-base/cluster.yaml", "1.35", "1.36");
    fleet.run("promote --commit").assert_exit_code(0);

    let tags = &read_for_provider(&fleet, "eks-prod/vpc")["tags"];
    assert_eq!((&tags["Name"], &tags["kubernetes.io/cluster/prod"]), (&json!("prod-main"), &json!("shared")));
    assert!(
        !fleet.read("eks-prod/vpc.yaml").contains("vpc-0a1b"),
        "the variant must not inherit the external name of the base's VPC"
    );
    assert_eq!(read_for_provider(&fleet, "eks-prod/cluster")["version"], "1.36");
}

#[test]
fn change_to_overridden_field_is_a_conflict() {
    let fleet = create_base_fleet(&format!("--subnet-ids {SUBNETS}"));
    let subnets = SUBNETS.replace("f6", "f7");
    run_create(
        &fleet,
        &format!("cluster prod --from eks-base {} --subnet-ids {subnets}", format_required_flags("us-west-2")),
    );
    fleet.commit();
    fleet.replace("eks-base/cluster.yaml", "f60002", "f60003");
    let report = fleet.run("promote --commit").assert_exit_code(1).json();
    assert_eq!(get_column(&report["conflicts"], "path"), ["spec.forProvider.vpcConfig.subnetIds"]);
}

#[test]
fn node_group_subnet_subset_is_never_expanded() {
    let fleet = create_base_fleet(&format!("--subnet-ids {SUBNETS}"));
    run_create(&fleet, &format!("cluster near --from eks-base {}", format_required_flags("us-east-1")));
    fleet.commit();
    let (first, _) = SUBNETS.split_once(',').unwrap();
    run_create(&fleet, "nodegroup base zonal");
    fleet.run(&format!("do set-field subnetIds {first} NodeGroup --space eks-base --commit")).assert_exit_code(0);
    fleet.run("promote --commit").assert_exit_code(0);
    assert_eq!(read_for_provider(&fleet, "eks-near/nodegroup-zonal")["subnetIds"], json!([first]));

    let subnets = SUBNETS.replace("f6", "f7");
    let report = run_create(
        &fleet,
        &format!("cluster far --from eks-base {} --subnet-ids {subnets}", format_required_flags("us-east-1")),
    );
    assert_eq!(report["placeholders"], json!(["nodegroup-zonal"]));
}

#[test]
fn upstream_is_listed_unless_identified_as_a_base() {
    let rows = [
        ("eks-demo", "{Cluster: demo}", "Name: confighubplaceholder", true),
        ("eks-demo", "{}", "Name: demo-vpc", true),
        ("data-base", "{Environment: dev}", "Name: confighubplaceholder", true),
        ("eks-demo", "{}", "Name: confighubplaceholder", false),
        ("eks-demo", "{Environment: template}", "Name: demo-vpc", false),
        ("bases/eks", "{Cluster: demo}", "Name: demo-vpc", false),
    ];
    for (space, labels, tag, is_deployed) in rows {
        let fleet = create_demo_fleet(&format!("--space {space}"));
        fleet.write(&format!("{space}/space.yaml"), format!("labels: {labels}\n"));
        fleet.replace(&format!("{space}/vpc.yaml"), "Name: demo-vpc", tag);
        fleet.commit();
        let report = run_create(&fleet, &format!("cluster prod --from {space} {}", format_required_flags("us-west-2")));
        assert_eq!(report["warnings"].to_string().contains("base Space"), !is_deployed, "{space} {labels}");

        let expected: &[_] = if is_deployed { &["demo", "prod"] } else { &["prod"] };
        for view in ["snapshot", "versions"] {
            assert_eq!(get_column(&fleet.run(view).json()["clusters"], "cluster"), expected, "{space} {labels}");
        }
        fs::remove_file(fleet.path(&format!("{space}/cluster-role.yaml"))).unwrap();
        assert_eq!(!fleet.run("findings --only dangling-ref").findings().is_empty(), is_deployed, "{space} {labels}");
    }
}
