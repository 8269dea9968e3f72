//! AWS resources that the change table does not cover.

use cubfn_testkit::TempFleet;
use serde_json::{Value, json};

use crate::plan::grader::{DIRECTORY_FLAGS, build_resource, grade_input, list_grades, run_grader, write_revisions};
use crate::plan::manifest::{list_changes, render_documents};

#[track_caller]
fn grade_edit(before: Value, after: Value) -> Value {
    run_grader(&write_revisions(&[before], &[after]), DIRECTORY_FLAGS)
}

#[test]
fn rds_and_ecr_changes_are_listed_as_unknown() {
    let plan = grade_input("rds-replacement");
    let expected = ["spec.forProvider.policy: replace unknown", "spec.forProvider.storageEncrypted: replace unknown"];
    assert_eq!(list_grades(&plan), expected);
    assert_eq!([&list_changes(&plan)[1]["from"], &list_changes(&plan)[1]["to"]], [false, true]);
    assert_eq!(plan["totals"]["unknown"], 2);
}

#[test]
fn every_aws_api_group_has_its_changed_leaves_listed() {
    for (api_version, kind) in [
        ("s3.aws.m.upbound.io/v1beta1", "Bucket"),
        ("rds.services.k8s.aws/v1alpha1", "DBInstance"),
        ("ec2.services.k8s.aws/v1alpha1", "NetworkACL"),
        ("aws.upbound.io/v1beta1", "ProviderConfig"),
        ("karpenter.sh/v1alpha5", "Provisioner"),
        ("karpenter.sh/v1alpha1", "NodeOverlay"),
        ("eks.amazonaws.com/v1", "IngressClassParams"),
        ("eks.aws.crossplane.io/v1alpha1", "NodeGroup"),
    ] {
        let build = |size| {
            let spec = json!({"rules": [{"name": "a"}, {"name": "b", "size": size}]});
            json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "subject"}, "spec": spec})
        };
        assert_eq!(list_grades(&grade_edit(build(1), build(2))), ["spec.rules.1.size: replace unknown"], "{kind}");
    }
}

#[test]
fn an_eksctl_config_is_compared_in_its_metadata_and_top_level_keys() {
    let build = |version, size| {
        let metadata = json!({"name": "prod", "version": version});
        json!({"apiVersion": "eksctl.io/v1alpha5", "kind": "ClusterConfig", "metadata": metadata, "nodeGroups": [{"maxSize": size}]})
    };
    let expected = ["metadata.version: replace-cluster unknown", "nodeGroups.0.maxSize: replace-cluster unknown"];
    assert_eq!(list_grades(&grade_edit(build("1.35", 1), build("1.36", 2))), expected);
}

#[test]
fn resources_without_a_baseline_are_counted_as_ungraded() {
    let directory =
        TempFleet::with_files(&[("db.yaml", &render_documents(&[build_resource("rds/Instance", "db", "")]))]);
    assert_eq!(directory.run("do get-eks-plan").json()["totals"]["ungraded"], 1);
}

#[test]
fn sops_and_status_keys_are_ignored() {
    for resource_type in ["rds/Instance", "NodeGroup"] {
        let before = build_resource(resource_type, "subject", "");
        let mut after = before.clone();
        after["sops"] = json!({"mac": "ENC[AES256_GCM,data:YQ==]", "version": "3.9.0"});
        after["status"] = json!({"atProvider": {"id": "a"}});
        assert_eq!(grade_edit(before, after)["units"], json!([]));
    }
}

#[test]
fn credentials_are_redacted() {
    for (resource_type, entries) in [
        ("rds/Instance", "masterUserPassword: VALUE"),
        ("rds/Instance", "$metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: VALUE}}"),
        ("elasticache/ReplicationGroup", "authToken: VALUE"),
        ("ssm/Parameter", "insecureValue: VALUE"),
        ("lambda/Function", "environment: [{variables: {DSN: VALUE}}]"),
        ("sns/TopicSubscription", "endpoint: 'https://user:VALUE@example.com/hook'"),
        ("ec2/VPNConnection", "tunnel1PresharedKey: VALUE"),
        ("ec2/LaunchTemplate", "userData: VALUE"),
        ("karpenter/EC2NodeClass", "userData: 'export API_TOKEN=VALUE'"),
        ("Addon", r#"configurationValues: '{"auth": {"password": "VALUE"}}'"#),
        ("Addon", r#"configurationValues: '{"env": [{"name": "DB_PASSWORD", "value": "VALUE"}]}'"#),
        ("NodeGroup", "newBlock: {clientSecret: VALUE}"),
    ] {
        let [before, after] = ["hunter2", "hunter3"]
            .map(|value| build_resource(resource_type, "subject", &entries.replace("VALUE", value)));
        let plan = grade_edit(before, after).to_string();
        assert!(plan.contains("(redacted)") && !plan.contains("hunter"), "{plan}");
    }
}

#[test]
fn the_name_of_a_credential_is_shown() {
    for entries in
        ["passwordSecretRef: {name: VALUE}", "secretArn: VALUE", r#"policy: '{"Action": "secretsmanager:VALUE"}'"#]
    {
        let [before, after] =
            ["old", "new"].map(|value| build_resource("rds/Instance", "db", &entries.replace("VALUE", value)));
        let plan = grade_edit(before, after);
        assert!(list_changes(&plan)[0]["to"].as_str().unwrap().contains("new"), "{plan}");
    }
}
