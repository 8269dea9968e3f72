//! End-to-end tests of the directory store.

mod baseline;
mod encodings;
mod frontends;
mod kustomize;
mod layout;
mod mcp;
mod mcp_client;
mod promotion;
mod resume;
mod secrets;
mod sops;
mod upstream;
mod writes;

use cubfn_testkit::RunOutput;

/// Builds a Cluster manifest that has no findings.
fn build_cluster(name: &str, version: &str) -> String {
    format!(
        "apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata:
  name: {name}
spec:
  forProvider:
    region: us-east-1
    version: \"{version}\"
    roleArn: arn:aws:iam::111122223333:role/{name}
    deletionProtection: true
    accessConfig: {{authenticationMode: API, bootstrapClusterCreatorAdminPermissions: true}}
    upgradePolicy: {{supportType: EXTENDED}}
    enabledClusterLogTypes: [api, audit, authenticator]
    encryptionConfig:
      resources: [secrets]
      provider: {{keyArn: \"arn:aws:kms:us-east-1:111122223333:key/0f1e2d3c-4b5a-4978-8695-a4b3c2d1e0f9\"}}
    vpcConfig:
      endpointPrivateAccess: true
      endpointPublicAccess: false
      subnetIds: [subnet-0a1b2c3d4e5f60001, subnet-0a1b2c3d4e5f60002]
"
    )
}

/// Builds a NodeGroup manifest that has no findings if `cluster` is at version 1.36.
fn build_node_group(name: &str, cluster: &str) -> String {
    format!(
        "apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: {name}
spec:
  managementPolicies: [Observe, Create, Update, Delete]
  forProvider:
    region: us-east-1
    clusterNameRef: {{name: {cluster}}}
    version: \"1.36\"
    nodeRoleArn: arn:aws:iam::111122223333:role/nodes
    subnetIds: [subnet-0a1b2c3d4e5f60001, subnet-0a1b2c3d4e5f60002]
    amiType: AL2023_x86_64_STANDARD
    instanceTypes: [m6i.large]
    scalingConfig: {{minSize: 3, desiredSize: 3, maxSize: 3}}
    labels:
      team: web # née storefront
"
    )
}

/// The command whose output `parse_inventory` reads.
const INVENTORY: &str = "do get-eks-inventory";

/// Returns every resource as `SPACE UNIT NAME`.
#[track_caller]
fn parse_inventory(run: RunOutput) -> Vec<String> {
    let format_resource =
        |resource: &serde_json::Value| ["space", "unit", "name"].map(|key| resource[key].as_str().unwrap()).join(" ");
    run.assert_exit_code(0).json()["resources"].as_array().unwrap().iter().map(format_resource).collect()
}

/// Returns every finding as `CHECK FILE`.
#[track_caller]
fn summarize_findings(run: RunOutput) -> Vec<String> {
    run.findings().into_iter().map(|finding| format!("{} {}", finding.check, finding.file)).collect()
}

const EMPTY: [&str; 0] = [];
