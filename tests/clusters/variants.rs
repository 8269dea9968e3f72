//! `create cluster --from`.

use serde_json::json;

use crate::clusters::*;

/// A base that was not generated: it has unprefixed names, selectors, literals and comments.
const BASE: &str = "\
apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata:
  name: template # the platform team's
spec:
  forProvider:
    region: eu-west-1
    version: '1.36'
    roleArnRef: {name: shared-role}
    vpcConfig:
      endpointPrivateAccess: true
      endpointPublicAccess: false
      securityGroupIds: [sg-0a1b2c3d4e5f60001]
      subnetIdSelector: {matchLabels: {tier: private}}
---
apiVersion: eks.aws.upbound.io/v1beta1
kind: Addon
metadata: {name: dns}
spec: {forProvider: {region: eu-west-1, clusterName: template, addonName: coredns}}
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata: {name: a, labels: {tier: private}, annotations: {crossplane.io/external-name: subnet-0a1b2c3d4e5f60001}}
spec: {forProvider: {region: eu-west-1, availabilityZone: eu-west-1a, tags: {kubernetes.io/cluster/template: owned}}}
status: {atProvider: {id: subnet-0a1b2c3d4e5f60001}}
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Subnet
metadata: {name: b, labels: {tier: private}}
spec: {forProvider: {region: eu-west-1, availabilityZone: eu-west-1b}}
";
const SHARED_ROLE: &str = "\
apiVersion: iam.aws.upbound.io/v1beta1
kind: Role
metadata: {name: shared-role}
spec: {managementPolicies: [Observe], forProvider: {}}
";

pub fn create_base_fleet(flags: &str) -> TempFleet {
    let fleet = TempFleet::new();
    run_create(&fleet, &format!("cluster base --region us-east-1 {flags}"));
    fleet.commit();
    fleet
}

/// Removes the annotation that links `resource` to its base.
fn strip_upstream_annotation(mut resource: Value) -> Value {
    let annotations = resource["metadata"]["annotations"].as_object_mut().unwrap();
    annotations.remove("cubfn.dev/upstream-name").unwrap();
    if annotations.is_empty() {
        resource["metadata"].as_object_mut().unwrap().remove("annotations");
    }
    resource
}

#[test]
fn variant_equals_a_newly_created_cluster() {
    let old_vpc = format!("--subnet-ids {SUBNETS}");
    let roles = format!("arn:aws:iam::{ACCOUNT}:role");
    let ack = format!("--api ack --auto-mode=false --cluster-role-arn {roles}/eks --node-role-arn {roles}/nodes");
    let new_vpc = "--subnet-ids subnet-0a1b2c3d4e5f60003,subnet-0a1b2c3d4e5f60004";
    let cases = [
        ("--node-group extra --zone-count 2", "", "--vpc-cidr 10.30.0.0/16 --provider-config prod"),
        (&ack, &old_vpc, new_vpc),
    ];
    for (topology_flags, base_flags, variant_flags) in cases {
        let fleet = create_base_fleet(
            &format!("{topology_flags} {base_flags} --environment template").replace(ACCOUNT, "999988887777"),
        );
        let flags = format!("cluster prod {} --environment prod {variant_flags}", format_required_flags("eu-west-1"));
        let report = run_create(&fleet, &format!("{flags} --from eks-base"));
        assert_eq!((&report["from"], &report["toFill"]), (&json!("eks-base"), &json!([])));
        assert_eq!(report["warnings"].to_string().contains("role/nodes must exist"), topology_flags == ack);
        assert!(fleet.read("eks-prod/space.yaml").contains("eks-base"));

        let from_scratch = TempFleet::new();
        run_create(&from_scratch, &format!("{flags} {topology_flags}"));
        for slug in get_column(&report["units"], "slug") {
            let name = format!("eks-prod/{slug}");
            assert_eq!(strip_upstream_annotation(read_unit(&fleet, &name)), read_unit(&from_scratch, &name), "{name}");
        }
        assert_eq!(report["created"], read_resources(&from_scratch).len());
        assert_eq!(fleet.run("findings --severity medium --space eks-prod").findings(), []);
    }
}

#[test]
fn variant_of_custom_base_does_not_claim_base_resources() {
    let fleet = TempFleet::with_files(&[("base/all.yaml", BASE), ("iam/role.yaml", SHARED_ROLE)]);
    fleet.commit();
    let report = run_create(&fleet, "cluster dev --from base --region us-west-2");
    let text = fleet.read("eks-dev/all.yaml");
    assert!(text.contains("name: dev # the platform team's"));
    let [cluster, addon, subnet, _] = &parse_resources(&text)[..] else { panic!("{text}") };
    let control_plane = &cluster["spec"]["forProvider"];
    assert_eq!(control_plane["roleArnRef"]["name"], "shared-role");
    assert_eq!(
        control_plane["vpcConfig"]["subnetIdSelector"]["matchLabels"],
        json!({"tier": "private", "cluster": "dev"})
    );
    assert_eq!(
        (&addon["metadata"]["name"], &addon["spec"]["forProvider"]["clusterName"]),
        (&json!("dev-dns"), &json!("dev"))
    );
    assert_eq!(subnet["metadata"]["annotations"], json!({"cubfn.dev/upstream-name": "a"}));
    let expected = json!({"region": "us-west-2", "availabilityZoneId": "usw2-az1",
        "tags": {"kubernetes.io/cluster/dev": "owned"}});
    assert_eq!((&subnet["spec"]["forProvider"], &subnet["status"]), (&expected, &Value::Null));

    let [command] = get_column(&report["toFill"], "command")[..] else { panic!("{report}") };
    fleet.run(&command["cubfn ".len()..].replace(r#""ID","ID""#, r#""sg-0a1b2c3d4e5f60002""#)).assert_exit_code(0);
    assert!(fleet.read("eks-dev/all.yaml").contains("sg-0a1b2c3d4e5f60002"));
    assert_eq!(fleet.read("base/all.yaml"), BASE);
}

#[test]
fn rejects_flags_that_conflict_with_the_base() {
    let fleet = create_base_fleet("");
    let before = fleet.read_files();
    let cases = [
        ("--from eks-base --nat per-az", "--nat has no effect with --from"),
        ("--from eks-base --zones us-east-1a,us-east-1b", "subnets in 3 zones"),
        ("--from eks-base --vpc-cidr 10.0.0.0/20", "must be a /16"),
        ("--from eks-base --space eks-base", "requires an empty Space"),
        ("--from nowhere", "no Space named nowhere"),
    ];
    for (flags, expected_error) in cases {
        fleet
            .run(&format!("create cluster prod {flags} --commit"))
            .assert_exit_code(2)
            .assert_output_contains(expected_error);
    }
    assert_eq!(fleet.read_files(), before);
}
