//! Tests `cubfn.yaml`, scopes, baselines and the write pipeline.

mod exceptions;
mod file;
mod levels;
mod new_findings;
mod pipeline;
mod scope;

use cubfn_testkit::{RunOutput, TempFleet};

/// Builds a Cluster manifest at version 1.35, with an unrestricted public endpoint and no logging.
fn build_cluster(name: &str) -> String {
    format!(
        "\
apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata:
  name: {name}
spec:
  forProvider:
    region: us-east-1
    version: \"1.35\"
    roleArn: arn:aws:iam::111122223333:role/cluster
    vpcConfig:
      subnetIds: [subnet-0a1b2c3d, subnet-1a2b3c4d]
      endpointPublicAccess: true
      endpointPrivateAccess: true
"
    )
}

fn build_node_group(cluster: &str) -> String {
    format!(
        "\
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: {cluster}-workers
spec:
  forProvider:
    region: us-east-1
    clusterNameRef: {{name: {cluster}}}
    nodeRoleArn: arn:aws:iam::111122223333:role/node
    subnetIds: [subnet-0a1b2c3d, subnet-1a2b3c4d]
    version: \"1.35\"
    diskSize: 50
    scalingConfig: {{minSize: 2, maxSize: 2, desiredSize: 2}}
"
    )
}

/// Creates the Spaces `dev` and `prod`, each with a cluster of the same name and a node group.
fn create_fleet() -> TempFleet {
    let fleet = TempFleet::new();
    for name in ["dev", "prod"] {
        fleet.write(&format!("{name}/space.yaml"), format!("labels:\n  Environment: {name}\n"));
        fleet.write(&format!("{name}/cluster.yaml"), build_cluster(name));
        fleet.write(&format!("{name}/workers.yaml"), build_node_group(name));
    }
    fleet
}

/// Returns the names of the resources that have a finding for `check`.
#[track_caller]
fn list_flagged_names(run: &RunOutput, check: &str) -> Vec<String> {
    run.findings().into_iter().filter(|finding| finding.check == check).map(|finding| finding.name).collect()
}
