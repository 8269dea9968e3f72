//! Which deletions block.

use std::fs;

use cubfn_testkit::TempFleet;
use serde_json::{Value, json};

use crate::plan::grader::{
    DIRECTORY_FLAGS, build_resource, generate_fleet, list_blocking_reasons, list_grades, run_grader, write_revisions,
};
use crate::plan::manifest::{list_changes, render_documents};

const LAST_NODES: Option<&str> = Some("last nodes");
const LAST_ADMIN: Option<&str> = Some("last administrator");
const REFERENCED: Option<&str> = Some("still referenced");
const ADMIN_POLICY: &str = "'arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy'";
const ORPHAN: &str = "$spec: {deletionPolicy: Orphan}";

fn build_cluster(entries: &str) -> Value {
    build_resource("Cluster", "prod", &format!("accessConfig: {{authenticationMode: API}}, {entries}"))
}

fn build_child(resource_type: &str, name: &str, entries: &str) -> Value {
    build_resource(resource_type, name, &format!("clusterName: prod, {entries}"))
}

fn build_pool(name: &str) -> Value {
    let reference = "{group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}";
    build_resource("karpenter/NodePool", name, &format!("template: {{spec: {{nodeClassRef: {reference}}}}}"))
}

fn build_class(cluster_name: &str) -> Value {
    let terms = format!("subnetSelectorTerms: [{{tags: {{karpenter.sh/discovery: {cluster_name}}}}}]");
    build_resource("karpenter/EC2NodeClass", "default", &terms)
}

/// Asserts that one change blocks with `expected_reason` in its reason, or that none does.
#[track_caller]
fn assert_blocking_reason(plan: &Value, expected_reason: Option<&str>) {
    assert!(!list_changes(plan).is_empty());
    match (&list_blocking_reasons(plan)[..], expected_reason) {
        ([], None) => {}
        ([reason], Some(expected)) if reason.contains(expected) => {}
        _ => panic!("expected {expected_reason:?} in {plan:#}"),
    }
}

#[track_caller]
fn assert_deletion(deleted: &Value, remaining: &[&Value], expected_reason: Option<&str>) {
    let remaining: Vec<_> = remaining.iter().copied().cloned().collect();
    let before = [std::slice::from_ref(deleted), &remaining].concat();
    assert_blocking_reason(&run_grader(&write_revisions(&before, &remaining), DIRECTORY_FLAGS), expected_reason);
}

#[test]
fn deleting_last_nodes_core_addons_administrator_or_network_blocks() {
    let fleet = generate_fleet();
    for (unit, expected_reason) in [
        ("nodegroup-system", LAST_NODES),
        ("addon-vpc-cni", Some("core add-on")),
        ("addon-coredns", Some("core add-on")),
        ("access-admin-policy", LAST_ADMIN),
        ("access-admin", LAST_ADMIN),
        ("node-role", REFERENCED),
        ("vpc", REFERENCED),
        ("rta-public-az1", None),
    ] {
        fs::remove_file(fleet.path(&format!("eks-dev/{unit}.yaml"))).unwrap();
        let plan = run_grader(&fleet, "--against HEAD");
        assert_blocking_reason(&plan, expected_reason);
        assert!(list_changes(&plan)[0]["reason"].as_str().unwrap().contains("deletion"), "{plan}");
        assert_eq!([&plan["totals"]["deleting"], &plan["totals"]["replacing"]], [1, 0]);
        fleet.run_git(&["checkout", "--", "."]);
    }
}

#[test]
fn a_replacement_counts_as_capacity_only_once_it_is_in_the_baseline() {
    let fleet = generate_fleet();
    let path = "eks-dev/nodegroup-system.yaml";
    let original = fleet.read(path);
    let replacement = original.replace("name: dev-system", "name: dev-core").replace("name: system", "name: core");
    fleet.write(path, &replacement);
    let plan = run_grader(&fleet, "--against HEAD");
    assert_eq!(list_grades(&plan), ["metadata.name: replace deleted blocks"]);
    assert_blocking_reason(&plan, LAST_NODES);

    fleet.write(path, original);
    fleet.write("eks-dev/nodegroup-core.yaml", replacement);
    fleet.commit();
    fs::remove_file(fleet.path(path)).unwrap();
    assert_eq!(list_grades(&run_grader(&fleet, "--against HEAD")), [": replace deleted"]);
}

#[test]
fn every_kind_of_capacity_counts() {
    let (cluster, group) = (build_cluster(""), build_child("NodeGroup", "web", ""));
    let fargate = build_child("FargateProfile", "jobs", "");
    let auto_mode = build_cluster("computeConfig: {enabled: true, nodePools: [system]}");
    assert_deletion(&group, &[&cluster], LAST_NODES);
    assert_deletion(&fargate, &[&cluster], LAST_NODES);
    assert_deletion(&group, &[&cluster, &fargate], None);
    assert_deletion(&group, &[&cluster, &build_pool("general")], None);
    assert_deletion(&group, &[&auto_mode], None);
    assert_deletion(&build_pool("general"), &[&auto_mode], None);
    assert_deletion(&build_pool("general"), &[&build_cluster("computeConfig: {enabled: true}")], LAST_NODES);

    let empty_group = build_child("NodeGroup", "gpu", "scalingConfig: {minSize: 0, desiredSize: 0, maxSize: 4}");
    assert_deletion(&group, &[&cluster, &empty_group], LAST_NODES);
    assert_deletion(&group, &[&build_resource("NodeGroup", "other", "clusterName: dev")], LAST_NODES);
    assert_deletion(&build_child("ack/Nodegroup", "web", ""), &[], LAST_NODES);
}

#[test]
fn orphaned_resource_does_not_block_and_still_counts_as_capacity() {
    let (cluster, orphaned_group) = (build_cluster(""), build_child("NodeGroup", "spared", ORPHAN));
    assert_deletion(&orphaned_group, &[&cluster], None);
    assert_deletion(&build_resource("kms/Key", "secrets", ORPHAN), &[], None);
    let before = [cluster.clone(), orphaned_group, build_child("NodeGroup", "web", "")];
    assert_blocking_reason(&run_grader(&write_revisions(&before, &[cluster]), DIRECTORY_FLAGS), None);
}

#[test]
fn an_emptied_file_blocks_on_its_control_plane_or_else_on_its_nodes() {
    for (policy, expected_reason) in [("", Some("control plane")), (ORPHAN, LAST_NODES)] {
        let directory = write_revisions(&[build_cluster(policy), build_child("NodeGroup", "web", "")], &[]);
        let plan = run_grader(&directory, "--dir after/prod/all.yaml --against before/prod/all.yaml");
        assert_blocking_reason(&plan, expected_reason);
    }
}

#[test]
fn pools_without_a_cluster_are_grouped_by_space_and_discovery_tag() {
    let (pool, class) = (build_pool("general"), build_class("prod"));
    assert_deletion(&pool, &[&class], LAST_NODES);
    assert_deletion(&pool, &[&class, &build_pool("gpu")], None);
    assert_deletion(&class, &[&pool], REFERENCED);
    for (cluster_name, expected_reason) in [("prod", None), ("dev", LAST_NODES)] {
        let directory = write_revisions(&[pool.clone(), class.clone()], std::slice::from_ref(&class));
        for revision in ["before", "after"] {
            directory.write(
                &format!("{revision}/other/all.yaml"),
                render_documents(&[build_pool("gpu"), build_class(cluster_name)]),
            );
        }
        assert_blocking_reason(&run_grader(&directory, DIRECTORY_FLAGS), expected_reason);
    }
}

#[test]
fn last_nodes_check_is_skipped_in_partial_fleet_without_the_cluster() {
    let directory = write_revisions(&[build_child("NodeGroup", "web", "")], &[]);
    let plan = run_grader(&directory, "--dir after/prod/all.yaml --against before/prod/all.yaml");
    assert_eq!(list_grades(&plan), [": replace deleted"]);
    assert!(list_changes(&plan)[0]["reason"].as_str().unwrap().contains("Only part of the fleet"), "{plan}");
}

#[test]
fn a_deletion_in_a_base_space_does_not_block() {
    let fleet = generate_fleet();
    fleet.write("eks-dev/space.yaml", "labels: {Variant: base}\n");
    fleet.commit();
    fs::remove_file(fleet.path("eks-dev/nodegroup-system.yaml")).unwrap();
    assert_eq!(list_grades(&run_grader(&fleet, "--against HEAD")), [": replace deleted"]);
}

#[test]
fn an_edit_that_removes_the_last_nodes_or_administrator_blocks() {
    let build_group = |sizes: &str| build_child("NodeGroup", "web", &format!("scalingConfig: {{minSize: 0, {sizes}}}"));
    let build_entry =
        |policies: &str| build_child("ack/AccessEntry", "admin", &format!("accessPolicies: [{policies}]"));
    let build_auto_mode =
        |pools: &str| build_cluster(&format!("computeConfig: {{enabled: true, nodePools: [{pools}]}}"));
    let admin_entry = build_entry(&format!("{{policyARN: {ADMIN_POLICY}, accessScope: {{type: cluster}}}}"));
    for (before, after, expected_reason) in [
        (build_group("maxSize: 4"), build_group("maxSize: 0"), LAST_NODES),
        (build_group("desiredSize: 2, maxSize: 4"), build_group("desiredSize: 0, maxSize: 4"), LAST_NODES),
        (build_auto_mode("system"), build_auto_mode(""), LAST_NODES),
        (admin_entry, build_entry(""), LAST_ADMIN),
    ] {
        assert_blocking_reason(&run_grader(&write_revisions(&[before], &[after]), DIRECTORY_FLAGS), expected_reason);
    }
    let [before, after] =
        ["desiredSize: 2", "desiredSize: 0"].map(|size| [build_group(size), build_child("NodeGroup", "system", "")]);
    assert_blocking_reason(&run_grader(&write_revisions(&before, &after), DIRECTORY_FLAGS), None);
}

#[test]
fn a_core_addon_may_be_deleted_only_where_auto_mode_runs_every_node() {
    let (addon, group) = (build_child("Addon", "cni", "addonName: vpc-cni"), build_child("NodeGroup", "web", ""));
    let auto_mode = build_cluster("computeConfig: {enabled: true, nodePools: [system]}");
    assert_deletion(&addon, &[&auto_mode], None);
    assert_deletion(&addon, &[&auto_mode, &group], Some("core add-on"));
    assert_deletion(&build_child("ack/Addon", "dns", "name: coredns"), &[], Some("core add-on"));
    assert_deletion(&build_child("Addon", "metrics", "addonName: metrics-server"), &[&build_cluster("")], None);
}

#[test]
fn an_administrator_may_be_deleted_if_another_remains() {
    let build_grant = |name: &str, scope: &str| {
        let entries = format!("principalArn: {name}, policyArn: {ADMIN_POLICY}, accessScope: {{type: {scope}}}");
        build_child("AccessPolicyAssociation", name, &entries)
    };
    let (cluster, grant) = (build_cluster(""), build_grant("platform", "cluster"));
    assert_deletion(&grant, &[&cluster, &build_grant("oncall", "cluster")], None);
    assert_deletion(&grant, &[&cluster, &build_grant("team", "namespace")], LAST_ADMIN);
    assert_deletion(
        &grant,
        &[&build_resource("Cluster", "prod", "accessConfig: {bootstrapClusterCreatorAdminPermissions: true}")],
        None,
    );
    assert_deletion(&build_child("AccessEntry", "entry", "principalArn: platform"), &[&cluster, &grant], LAST_ADMIN);
    assert_deletion(&build_child("AccessEntry", "entry", "principalArn: viewer"), &[&cluster, &grant], None);
}

#[test]
fn deleting_a_stateful_resource_blocks() {
    for resource_type in ["kms/Key", "rds/Instance", "s3/Bucket", "ec2/EBSVolume", "ecr/Repository"] {
        assert_deletion(&build_resource(resource_type, "data", ""), &[], Some("stateful"));
    }
    let table =
        json!({"apiVersion": "dynamodb.services.k8s.aws/v1alpha1", "kind": "Table", "metadata": {"name": "data"}});
    assert_deletion(&table, &[], Some("stateful"));
    assert_deletion(&build_resource("ecs/Cluster", "data", ""), &[], None);
}

#[test]
fn deleting_a_referenced_resource_blocks() {
    let role = build_resource("iam/Role", "nodes", "");
    let template_id = "lt-0a1b2c3d4e5f60001";
    let template = build_resource(
        "ec2/LaunchTemplate",
        "nodes",
        &format!("$metadata: {{annotations: {{crossplane.io/external-name: {template_id}}}}}"),
    );
    let subnet_group = build_resource("rds/SubnetGroup", "db", "$metadata: {labels: {tier: db}}");
    let config =
        json!({"apiVersion": "aws.upbound.io/v1beta1", "kind": "ProviderConfig", "metadata": {"name": "default"}});
    for (target, referrer_type, entries, expected_reason) in [
        (&role, "NodeGroup", "nodeRoleArn: 'arn:aws:iam::111122223333:role/nodes'", REFERENCED),
        (&role, "karpenter/EC2NodeClass", "role: nodes", REFERENCED),
        (&role, "lambda/Function", "roleRef: {name: nodes}", REFERENCED),
        (&role, "NodeGroup", "labels: {role: nodes}", None),
        (&template, "NodeGroup", &format!("launchTemplate: {{id: {template_id}}}"), REFERENCED),
        (&subnet_group, "rds/Instance", "dbSubnetGroupNameRef: {name: db}", REFERENCED),
        (&subnet_group, "rds/Instance", "dbSubnetGroupNameSelector: {matchLabels: {tier: db}}", REFERENCED),
        (&subnet_group, "rds/Instance", "parameterGroupNameRef: {name: db}", None),
        (&config, "ec2/VPC", "", REFERENCED),
        (&config, "ec2/VPC", "$spec: {providerConfigRef: {name: other}}", None),
    ] {
        assert_deletion(target, &[&build_resource(referrer_type, "referrer", entries)], expected_reason);
    }
}

#[test]
fn a_reference_to_a_same_named_resource_in_another_space_does_not_block() {
    let resources =
        [build_resource("iam/Role", "nodes", ""), build_resource("lambda/Function", "job", "roleRef: {name: nodes}")];
    let text = render_documents(&resources);
    let directory = TempFleet::with_files(&[
        ("before/dev/all.yaml", &text),
        ("before/prod/all.yaml", &text),
        ("after/prod/all.yaml", &text),
    ]);
    assert_blocking_reason(&run_grader(&directory, DIRECTORY_FLAGS), None);
}
