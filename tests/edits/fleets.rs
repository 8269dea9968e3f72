//! One cluster and one node group in each dialect.

use std::collections::BTreeMap;

use cubfn_testkit::{RunOutput, TempFleet};
use serde_json::Value;

const OBJECT_CLUSTER: &str = r#"apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata:
  name: SPACE
spec:
  forProvider:
    region: eu-west-1
    version: "1.35"  # one minor at a time
    roleArn: arn:aws:iam::111122223333:role/control-plane
    enabledClusterLogTypes: [api, audit, authenticator]
    vpcConfig:
      endpointPrivateAccess: true
      endpointPublicAccess: true
      publicAccessCidrs:
        - 203.0.113.0/24  # the office
      subnetIds: [subnet-0a1b2c3d4e5f60001, subnet-0a1b2c3d4e5f60002]
"#;

const OBJECT_GROUP: &str = r#"# Serves the shop.
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: SPACE-web
spec:
  forProvider:
    region: eu-west-1
    clusterName: SPACE
    version: "1.33"
    nodeRoleArn: arn:aws:iam::111122223333:role/nodes
    subnetIds: [subnet-0a1b2c3d4e5f60001, subnet-0a1b2c3d4e5f60002]

    scalingConfig:
      minSize: 2
      desiredSize: 3   # sized for the winter sale
      maxSize: 6
    labels: {team: shop}
"#;

const ACK_CLUSTER: &str = r#"apiVersion: eks.services.k8s.aws/v1alpha1
kind: Cluster
metadata:
  name: ack
spec:
  name: ack
  version: "1.35"
  roleARN: arn:aws:iam::111122223333:role/control-plane
  logging:
    clusterLogging:
      - enabled: true
        types: [api, audit, authenticator]
  resourcesVPCConfig:
    endpointPrivateAccess: true
    endpointPublicAccess: true
    publicAccessCIDRs:
      - 203.0.113.0/24  # the office
    subnetIDs: [subnet-0a1b2c3d4e5f60001, subnet-0a1b2c3d4e5f60002]
"#;

const ACK_GROUP: &str = r#"apiVersion: eks.services.k8s.aws/v1alpha1
kind: Nodegroup
metadata:
  name: ack-web
spec:
  name: web
  clusterName: ack
  version: '1.33'
  nodeRole: arn:aws:iam::111122223333:role/nodes
  subnets: [subnet-0a1b2c3d4e5f60001, subnet-0a1b2c3d4e5f60002]
  scalingConfig: {minSize: 2, desiredSize: 3, maxSize: 6}
  labels:
    team: shop
"#;

/// One Space per dialect, with `cluster.yaml` (1.35) and `web.yaml` (1.33; minSize 2, desiredSize 3, maxSize 6).
pub const DIALECTS: [&str; 4] = ["ack", "list", "namespaced", "object"];

pub fn create_mixed_fleet() -> TempFleet {
    let fleet = TempFleet::with_files(&[("ack/cluster.yaml", ACK_CLUSTER), ("ack/web.yaml", ACK_GROUP)]);
    for (file, text) in [("cluster.yaml", OBJECT_CLUSTER), ("web.yaml", OBJECT_GROUP)] {
        let list = text.replace("v1beta2", "v1beta1").replace("Config:\n      ", "Config:\n    - ");
        let namespaced = text.replace("aws.upbound.io/v1beta2", "aws.m.upbound.io/v1beta1");
        for (space, text) in [("object", text), ("list", &list), ("namespaced", &namespaced)] {
            fleet.write(&format!("{space}/{file}"), text.replace("SPACE", space));
        }
    }
    fleet
}

pub fn build_node_group(name: &str) -> String {
    OBJECT_GROUP.replace("SPACE", name)
}

/// Reads the value at the dotted `path` of the single resource in `file`. Returns null if it is absent.
pub fn read_value_at(fleet: &TempFleet, file: &str, path: &str) -> Value {
    let resource = cubfn_yaml::read_value(&fleet.read(file)).unwrap();
    cubfn_yaml::lookup(&resource, path).cloned().unwrap_or_default()
}

/// Runs `command` with `--commit`, and asserts that it exits with `status` and modifies no file.
#[track_caller]
pub fn assert_no_writes(fleet: &TempFleet, command: &str, status: i32) -> RunOutput {
    let before = fleet.read_files();
    let run = fleet.run(&format!("{command} --commit")).assert_exit_code(status);
    assert_eq!(decode_files(fleet.read_files()), decode_files(before), "{command}");
    run
}

/// Runs `command` with `--commit`, and asserts that a second run modifies no file.
#[track_caller]
pub fn commit_idempotent(fleet: &TempFleet, command: &str) -> RunOutput {
    let run = fleet.run(&format!("{command} --commit")).assert_exit_code(0);
    assert_no_writes(fleet, command, 0);
    run
}

pub fn decode_files(files: BTreeMap<String, Vec<u8>>) -> BTreeMap<String, String> {
    files.into_iter().map(|(file, bytes)| (file, String::from_utf8(bytes).unwrap())).collect()
}
