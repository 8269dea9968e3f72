//! Input that cannot produce a working cluster is rejected with the cause, and nothing is written.

use crate::clusters::*;

#[test]
fn rejects_invalid_cluster_arguments() {
    let fleet = TempFleet::new();
    let existing = format!("--subnet-ids {SUBNETS} --nat none");
    let cases = [
        ("--vpc-cidr 10.0.0.0/26", "too small"),
        ("--vpc-cidr 10.0.0.0/8", "too large"),
        ("--vpc-cidr 10.0.1.0/16", "use 10.0.0.0/16"),
        ("--vpc-cidr 127.0.0.0/16", "reserved"),
        ("--vpc-cidr fd00::/56", "not an IPv4 CIDR block"),
        ("--zones us-east-1a,us-east-1a", "twice"),
        ("--zones us-east-1a,us-west-2b", "not a zone of us-east-1"),
        ("--zones use1-az1,use1-az3", "cannot put a control plane in use1-az3"),
        ("--zones us-east-1a,use1-az2", "mixes names and ids"),
        ("--zone-count 5", "at most 4 zones"),
        ("--zone-count -1", "at least two zones"),
        ("--zone-count 3 --zones us-east-1a,us-east-1b", "disagree"),
        ("--version 1.36.1", "not a Kubernetes version"),
        ("--account-id 12345", "12 digits"),
        ("--admin-arn arn:aws:sts::111122223333:assumed-role/admin/me", "not the ARN of a role or user"),
        ("--admin-arn arn:aws-cn:iam::111122223333:role/admin", "partition aws-cn"),
        ("--kms-key-arn arn:aws:kms:eu-west-1:111122223333:key/1", "must be in us-east-1"),
        ("--subnet-ids subnet-0a1b2c3d4e5f60001", "at least 2"),
        (&existing, "--nat has no effect"),
        ("--api ack", "pass --subnet-ids"),
        ("--namespace team", "cluster-scoped"),
        ("--node-pools gpu", "not built in"),
        ("--auto-mode=false --node-pools system", "without Auto Mode"),
        ("--nodes-min 5 --nodes-max 3", "above --nodes-max"),
        ("--nodes 9 --nodes-max 3", "outside the range"),
        ("--instance-types m6i.large,m7g.large", "mixes Arm and x86"),
        ("--addons coredns=latest", "not a version of coredns"),
        ("--public-access-cidrs 203.0.113.7", "not a CIDR block"),
        ("--public-endpoint=false --public-access-cidrs 203.0.113.0/24", "no effect"),
        ("--unit vpc", "takes no scope"),
    ];
    for (flags, expected_error) in cases {
        fleet
            .run(&format!("create cluster demo --region us-east-1 {flags} --commit"))
            .assert_exit_code(2)
            .assert_output_contains(expected_error);
    }
    let lines = [
        ("demo", "--region is required"),
        ("demo --region us-east", "not an AWS region"),
        ("demo --region xx-north-9", "pass --zones"),
        ("demo --region us-west-1 --zone-count 3", "has 2 zones"),
        ("Demo_1 --region us-east-1", "lower-case"),
        ("../demo --region us-east-1", "lower-case"),
        ("demo --region us-east-1 --space ../outside", "outside"),
    ];
    for (line, expected_error) in lines {
        fleet
            .run(&format!("create cluster {line} --commit"))
            .assert_exit_code(2)
            .assert_output_contains(expected_error);
    }
    assert!(fleet.read_files().is_empty() && !fleet.path("../outside").exists());
}

#[test]
fn checks_reject_unsafe_cluster_unless_allowed() {
    let fleet = TempFleet::new();
    fleet
        .run("create cluster demo --region us-east-1 --public-endpoint --commit")
        .assert_exit_code(1)
        .assert_output_contains("endpoint-open");
    fleet
        .run("create cluster demo --region us-east-1 --ami-type AL2_x86_64 --commit")
        .assert_exit_code(1)
        .assert_output_contains("ami-al2");
    assert!(fleet.read_files().is_empty());
    run_create(&fleet, "cluster demo --region us-east-1 --public-endpoint --allow endpoint-open");
}

#[test]
fn create_never_overwrites() {
    let fleet = create_demo_fleet("--auto-mode=false");
    fleet.write("eks-next/vpc.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: notes\n");
    let before = fleet.read_files();
    let cases = [
        ("cluster demo --region us-east-1", "already exists"),
        ("cluster demo --region us-west-2 --space elsewhere", "already exists in eks-demo"),
        ("cluster next --region us-east-1", "never overwrites"),
        ("nodegroup demo system", "has a node group named system"),
        ("nodegroup demo old --version 1.35", "only at the control plane's version, 1.36"),
        ("addon demo coredns", "has the add-on coredns"),
    ];
    for (line, expected_error) in cases {
        fleet.run(&format!("create {line} --commit")).assert_exit_code(1).assert_output_contains(expected_error);
    }
    fleet
        .run("create addon nowhere coredns --commit")
        .assert_exit_code(2)
        .assert_output_contains("no cluster is named nowhere");
    fleet
        .run("create pod-identity demo app --namespace app --commit")
        .assert_exit_code(2)
        .assert_output_contains("--policy-arn");
    fleet
        .run("create pod-identity demo app --namespace app --policy-arn S3 --commit")
        .assert_exit_code(2)
        .assert_output_contains("not the ARN");
    assert_eq!(fleet.read_files(), before);
}
