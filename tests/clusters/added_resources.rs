//! Node groups, add-ons and pod identities inherit settings from the cluster that they are added to.

use serde_json::json;

use crate::clusters::*;

const POLICY: &str = "arn:aws:iam::111122223333:policy/dns01";

/// A list-shaped cluster with a different external name and a public subnet.
const LEGACY: &str = "\
apiVersion: eks.aws.upbound.io/v1beta1
kind: Cluster
metadata: {name: legacy, annotations: {crossplane.io/external-name: Legacy_EKS}}
spec:
  providerConfigRef: {name: old-account}
  forProvider:
    region: eu-west-1
    version: '1.35'
    roleArn: arn:aws:iam::111122223333:role/eks
    vpcConfig: [{subnetIdSelector: {matchLabels: {vpc: legacy}}}]
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata: {name: outer, labels: {vpc: legacy}}
spec: {forProvider: {region: eu-west-1, availabilityZone: eu-west-1a, mapPublicIpOnLaunch: true}}
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata: {name: inner, labels: {vpc: legacy}}
spec: {forProvider: {region: eu-west-1, availabilityZone: eu-west-1b}}
---
apiVersion: eks.aws.upbound.io/v1beta1
kind: NodeGroup
metadata: {name: workers}
spec:
  forProvider:
    region: eu-west-1
    clusterName: Legacy_EKS
    nodeRoleArn: arn:aws:iam::111122223333:role/workers
    scalingConfig: [{minSize: 1, maxSize: 1, desiredSize: 1}]
";

#[test]
fn node_group_inherits_dialect_region_version_role_and_private_subnets() {
    let fleet = TempFleet::with_files(&[("teams/legacy/all.yaml", LEGACY)]);
    let report = run_create(&fleet, "nodegroup Legacy_EKS batch --nodes 3 --nodes-min 3 --nodes-max 3");
    assert_eq!((&report["unit"], &report["kind"]), (&json!("nodegroup-batch"), &json!("NodeGroup")));
    let group = read_unit(&fleet, "teams/legacy/nodegroup-batch");
    assert_eq!(group["apiVersion"], "eks.aws.upbound.io/v1beta1");
    assert_eq!(group["spec"]["providerConfigRef"]["name"], "old-account");
    let expected = json!({"region": "eu-west-1", "version": "1.35", "clusterNameRef": {"name": "legacy"},
        "nodeRoleArn": "arn:aws:iam::111122223333:role/workers", "subnetIdRefs": [{"name": "inner"}],
        "scalingConfig": [{"minSize": 3, "maxSize": 3, "desiredSize": 3}]});
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&group["spec"]["forProvider"][key], value, "{key}");
    }
}

#[test]
fn adding_node_group_later_matches_creating_it_with_the_cluster() {
    for flags in ["", "--api crossplane-namespaced --namespace team --orphan --environment dev", "--nat none"] {
        let fleet = create_demo_fleet(flags);
        run_create(&fleet, "nodegroup --cluster demo extra");
        assert_eq!(
            fleet.read_files(),
            create_demo_fleet(&format!("{flags} --node-group extra")).read_files(),
            "{flags}"
        );
    }
}

#[test]
fn added_resources_use_the_cluster_dialect() {
    for api in ["crossplane", "crossplane-namespaced", "ack"] {
        let fleet = create_demo_fleet(&format!("--api {api} --auto-mode=false --subnet-ids {SUBNETS}"));
        run_create(&fleet, "nodegroup demo batch --capacity-type SPOT --nodes 0");
        run_create(&fleet, "addon demo metrics-server --version v0.8.0-eksbuild.1");
        run_create(&fleet, &format!("pod-identity demo cert-manager --namespace cert-manager --policy-arn {POLICY}"));
        let get_api_group = |name: &str| {
            read_unit(&fleet, &format!("eks-demo/{name}"))["apiVersion"].to_string().split('/').next().map(String::from)
        };
        for name in
            ["nodegroup-batch", "addon-metrics-server", "pod-identity-cert-manager", "addon-eks-pod-identity-agent"]
        {
            assert_eq!(get_api_group(name), get_api_group("cluster"), "{api} {name}");
        }
        assert_no_significant_findings(&fleet);
    }
}

#[test]
fn pod_identity_creates_role_and_adds_agent_only_if_required() {
    let fleet = create_demo_fleet("");
    let line = format!("pod-identity demo dns --namespace certs --service-account cert-manager --policy-arn {POLICY}");
    let report = run_create(&fleet, &format!("{line} --policy-arn arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"));
    let kinds = ["RolePolicyAttachment", "RolePolicyAttachment", "PodIdentityAssociation", "Role"];
    assert!(kinds.iter().all(|kind| get_column(&report["units"], "kind").contains(kind)) && report["created"] == 4);
    let association = read_for_provider(&fleet, "eks-demo/pod-identity-dns");
    assert_eq!((&association["namespace"], &association["serviceAccount"]), (&json!("certs"), &json!("cert-manager")));
    assert_eq!(association["roleArnRef"]["name"], "demo-pod-dns");
    let trust = read_for_provider(&fleet, "eks-demo/pod-dns")["assumeRolePolicy"].to_string();
    assert!(trust.contains("pods.eks.amazonaws.com") && trust.contains("sts:TagSession"));
    fleet
        .run(&format!("create {}", line.replace(" dns ", " again ")))
        .assert_exit_code(1)
        .assert_output_contains("has the association");

    let report = run_create(&fleet, "nodegroup demo extra");
    assert!(get_column(&report["units"], "slug").contains(&"addon-eks-pod-identity-agent"));
    assert_no_significant_findings(&fleet);
}

#[test]
fn scope_disambiguates_same_name_clusters() {
    let fleet = TempFleet::with_files(&[
        ("one/all.yaml", LEGACY),
        ("two/all.yaml", &LEGACY.replace("old-account", "new-account")),
    ]);
    fleet
        .run("create addon legacy metrics-server")
        .assert_exit_code(2)
        .assert_output_contains("names clusters in one and two");
    run_create(&fleet, "addon legacy metrics-server --space two");
    assert_eq!(read_unit(&fleet, "two/addon-metrics-server")["spec"]["providerConfigRef"]["name"], "new-account");
}
