//! The safe fixes of `findings --fix`.

use cubfn_testkit::TempFleet;

use crate::checks::scenario::{ALL, CROSSPLANE, Dialect, create_fleet, render_resource};
use crate::checks::{ANALYZERS, CLUSTER_CHECKS, collect_findings};

#[track_caller]
fn assert_fixed(dialects: &[Dialect], resources: &str, check: &str) {
    for &dialect in dialects {
        let fleet = create_fleet(dialect, &format!("@file prod/\n{resources}"));
        let has_finding = || collect_findings(&fleet, CLUSTER_CHECKS).iter().any(|finding| finding.check == check);
        assert!(has_finding(), "no {check} in {dialect:?}");
        let run = fleet.run_with_args(&["findings", "--only", CLUSTER_CHECKS, "--fix", "--commit"]);
        assert!(!has_finding(), "{check} is still reported after --fix in {dialect:?}: {run:#?}");
    }
}

#[test]
fn each_fix_clears_its_finding() {
    assert_fixed(ALL, "&cluster | -&logs", "logging");
    assert_fixed(ALL, "&cluster | &logs=[scheduler, audit]", "logging");
    assert_fixed(CROSSPLANE, "&cluster | &logs=[api] | ^&logs", "logging");
    assert_fixed(ALL, "&cluster | -deletionProtection", "deletion-guard");
    assert_fixed(ALL, "&cluster | -&private_access", "endpoint-unreachable");
    assert_fixed(ALL, "&cluster | version=unquoted:1.40", "version-type");
    assert_fixed(&[Dialect::Ack], "&cluster ; &node_group | &min_size=1 | &desired_size=2", "desired-size-owner");
}

#[test]
fn findings_without_safe_fix_are_not_fixed() {
    let fleet = create_fleet(Dialect::Object, "@commit\n&auto_cluster | -&public_access | -encryptionConfig");
    let before = fleet.read_files();
    fleet.run_with_args(&["findings", "--only", CLUSTER_CHECKS, "--fix", "--commit"]);
    assert_eq!(fleet.read_files(), before);
    assert_eq!(collect_findings(&fleet, CLUSTER_CHECKS).len(), 3);
}

fn apply_fixes(fleet: &TempFleet) -> String {
    let run = fleet.run_with_args(&["findings", "--only", ANALYZERS, "--fix", "--commit"]);
    assert!(matches!(run.status, Some(0 | 1)), "{run:?}");
    fleet.read("all.yaml")
}

#[test]
fn dns_fix_enables_support_and_hostnames() {
    let fleet = create_fleet(
        None,
        &[
            "Cluster prod {vpcConfig: {subnetIdRefs: [{name: a}]}}",
            "Subnet a {vpcIdRef: {name: main}}",
            "VPC main {enableDnsSupport: false}",
        ]
        .join("\n"),
    );
    assert!(apply_fixes(&fleet).contains("{enableDnsSupport: true, enableDnsHostnames: true}"));
}

#[test]
fn dns_fix_uses_ack_field_names() {
    let fleet = create_fleet(
        None,
        &[
            "ack:Cluster prod {resourcesVPCConfig: {subnetRefs: [{from: {name: a}}]}}",
            "ack:Subnet a {vpcRef: {from: {name: main}}}",
            "ack:VPC main {enableDNSSupport: true}",
        ]
        .join("\n"),
    );
    assert!(apply_fixes(&fleet).contains("{enableDNSSupport: true, enableDNSHostnames: true}"));
}

#[test]
fn http_tokens_fix_applies_only_if_no_node_is_replaced() {
    let is_fixed = |resource_prefix: &str, version: &str| {
        let group = format!("NodeGroup web {{launchTemplate: {{name: web, version: '{version}'}}}}");
        apply_fixes(&create_fleet(
            None,
            &format!("{resource_prefix} metadataOptions: {{httpTokens: optional}}}} ; {group}"),
        ))
        .contains("required")
    };
    assert!(is_fixed("LaunchTemplate web {name: web,", "1"));
    assert!(!is_fixed("LaunchTemplate web {name: web,", "$Latest"));
    assert!(!is_fixed("EC2NodeClass web {role: nodes,", "1"));
}

#[test]
fn tag_session_fix_requires_single_service_and_preserves_formatting() {
    let fix_with_principal = |principal: &str| {
        let role = format!(
            r#"---
apiVersion: iam.aws.upbound.io/v1beta1
kind: Role
metadata:
  name: shop
spec:
  forProvider:
    assumeRolePolicy: |
      {{"Version": "2012-10-17", "Statement": [
        {{"Effect": "Allow", "Principal": {{"AWS": "111122223333"}}, "Action": "sts:AssumeRole"}},
        {{"Effect": "Allow", "Principal": {{"Service": {principal}}}, "Action":   "sts:AssumeRole"}}
      ]}}
"#
        );
        let before = render_resource(None, "PodIdentityAssociation shop {roleArnRef: {name: shop}}") + &role;
        (apply_fixes(&TempFleet::with_files(&[("all.yaml", &before)])), before)
    };
    let (after, before) = fix_with_principal(r#""pods.eks.amazonaws.com""#);
    assert_eq!(after, before.replace(r#"   "sts:AssumeRole""#, r#"   ["sts:AssumeRole", "sts:TagSession"]"#));

    let (after, before) = fix_with_principal(r#"["pods.eks.amazonaws.com", "ec2.amazonaws.com"]"#);
    assert_eq!(after, before);
}
