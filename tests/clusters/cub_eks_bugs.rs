//! Inputs for which the cub-eks generator produces incorrect output or omits an error.

use std::collections::HashSet;

use serde_json::json;

use crate::clusters::*;

fn list_role_policies(fleet: &TempFleet, role: &str) -> Vec<String> {
    let attachments = find_by_kind(fleet, "RolePolicyAttachment")
        .into_iter()
        .map(|mut attachment| attachment["spec"]["forProvider"].take());
    attachments
        .filter(|attachment| attachment["roleRef"]["name"] == role)
        .map(|attachment| attachment["policyArn"].as_str().unwrap().into())
        .collect()
}

#[test]
fn n1_every_name_is_valid_in_kubernetes() {
    for resource in read_resources(&create_demo_fleet("--node-group extra")) {
        let name = resource["metadata"]["name"].as_str().unwrap();
        assert!(name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-'), "{name}");
    }
}

#[test]
fn n2_classic_nodes_get_the_cni_policy() {
    let fleet = create_demo_fleet("--auto-mode=false");
    let role = read_for_provider(&fleet, "eks-demo/nodegroup-system")["nodeRoleArnRef"]["name"].take();
    assert!(
        list_role_policies(&fleet, role.as_str().unwrap())
            .contains(&"arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy".into())
    );
}

#[test]
fn n3_cluster_has_an_admin_access_entry() {
    let fleet = create_demo_fleet("");
    let (entry, grant) =
        (read_unit(&fleet, "eks-demo/access-admin"), read_for_provider(&fleet, "eks-demo/access-admin-policy"));
    assert_eq!(entry["spec"]["forProvider"]["principalArn"], ADMIN);
    assert_eq!(grant["principalArnRef"]["name"], entry["metadata"]["name"]);
    assert_eq!(grant["policyArn"], "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy");
}

#[test]
fn n4_two_classic_clusters_share_no_name() {
    let fleet = create_demo_fleet("--auto-mode=false");
    run_create(&fleet, &format!("cluster other --auto-mode=false {}", format_required_flags("us-east-1")));
    let resources = read_resources(&fleet);
    let identities: HashSet<_> =
        resources.iter().map(|resource| (&resource["kind"], &resource["metadata"]["name"])).collect();
    assert_eq!(identities.len(), resources.len());
    let group = read_unit(&fleet, "eks-other/nodegroup-system");
    assert_eq!(group["metadata"]["annotations"]["crossplane.io/external-name"], "system");
}

#[test]
fn n5_single_zone_is_rejected() {
    for zones in ["--zones us-east-1a", "--zone-count 1"] {
        TempFleet::new()
            .run(&format!("create cluster demo --region us-east-1 {zones}"))
            .assert_exit_code(2)
            .assert_output_contains("at least two zones");
    }
}

#[test]
fn n6_default_zones_exist_and_support_eks() {
    let expected = [
        ("us-east-1", json!(["use1-az1", "use1-az2", "use1-az4"])),
        ("us-west-1", json!(["usw1-az1", "usw1-az3"])),
        ("ca-central-1", json!(["cac1-az1", "cac1-az2", "cac1-az4"])),
        ("ap-northeast-1", json!(["apne1-az1", "apne1-az2", "apne1-az4"])),
    ];
    for (region, zones) in expected {
        assert_eq!(
            TempFleet::new().run(&format!("create cluster demo --region {region}")).assert_exit_code(0).json()["zones"],
            zones
        );
    }
    assert_eq!(
        read_for_provider(&create_demo_fleet(""), "eks-demo/subnet-private-az4")["availabilityZoneId"],
        "use1-az4"
    );
}

#[test]
fn n7_nodes_have_egress_without_nat() {
    let fleet = TempFleet::new();
    let report = run_create(&fleet, "cluster demo --region us-east-1 --nat none --auto-mode=false --zone-count 2");
    assert!(report["warnings"][0].as_str().unwrap().contains("public addresses"));
    let subnets = &read_for_provider(&fleet, "eks-demo/nodegroup-system")["subnetIdRefs"];
    assert_eq!(get_column(subnets, "name"), ["demo-public-az1", "demo-public-az2"]);
    assert_eq!(read_for_provider(&fleet, "eks-demo/subnet-public-az1")["mapPublicIpOnLaunch"], true);
    assert_eq!(find_by_kind(&fleet, "NATGateway"), [] as [Value; 0]);
}

#[test]
fn n8_unsupported_version_is_rejected() {
    let run = |flags| TempFleet::new().run(&format!("create cluster demo --region us-east-1 {flags}"));
    run("--version 1.30").assert_exit_code(2).assert_output_contains("its support ended on 2026-07-23");
    run("--version 1.28 --today=2024-01-01").assert_exit_code(2).assert_output_contains("Auto Mode needs 1.29");
}

#[test]
fn n9_arns_are_in_the_partition_of_the_region() {
    for (region, partition) in [("us-gov-west-1", "aws-us-gov"), ("cn-north-1", "aws-cn")] {
        let fleet = TempFleet::new();
        let flags = format_required_flags(region).replace("arn:aws:", &format!("arn:{partition}:"));
        run_create(&fleet, &format!("cluster demo {flags} --node-group extra"));
        let text = serde_json::to_string(&read_resources(&fleet)).unwrap();
        assert!(!text.contains("arn:aws:") && text.contains(&format!("arn:{partition}:iam::aws:policy/")));
        assert_no_significant_findings(&fleet);
    }
}

#[test]
fn n10_subnets_use_refs_instead_of_selectors() {
    let fleet = create_demo_fleet("--auto-mode=false");
    assert!(!serde_json::to_string(&read_resources(&fleet)).unwrap().contains("Selector"));
    let subnets = &read_for_provider(&fleet, "eks-demo/cluster")["vpcConfig"]["subnetIdRefs"];
    assert_eq!(get_column(subnets, "name"), ["demo-private-az1", "demo-private-az2", "demo-private-az4"]);
}

#[test]
fn n11_adding_a_zone_preserves_existing_subnets() {
    let (two, three) = (
        find_by_kind(&create_demo_fleet("--zone-count 2"), "Subnet"),
        find_by_kind(&create_demo_fleet("--zone-count 3"), "Subnet"),
    );
    assert_eq!((two.len(), three.len()), (4, 6));
    assert!(two.iter().all(|subnet| three.contains(subnet)));
}

#[test]
fn n12_generated_clusters_pass_the_guardrails() {
    for mode in ["", "--auto-mode=false"] {
        let fleet = create_demo_fleet(mode);
        assert_eq!(fleet.run("findings --only secrets-encryption,no-latinit,private-endpoint").findings(), []);
        assert_no_significant_findings(&fleet);
    }
}

#[test]
fn n13_node_group_can_coexist_with_auto_mode() {
    let fleet = create_demo_fleet("--node-group gpu --instance-types g6.xlarge");
    assert_eq!(read_for_provider(&fleet, "eks-demo/cluster")["computeConfig"]["enabled"], true);
    let group = read_for_provider(&fleet, "eks-demo/nodegroup-gpu");
    assert_eq!(group["amiType"], "AL2023_x86_64_NVIDIA");
    assert_eq!(group["nodeRoleArnRef"]["name"], "demo-nodegroup-role");
    assert_eq!(find_by_kind(&fleet, "Addon").len(), 3);
    assert_no_significant_findings(&fleet);
}
