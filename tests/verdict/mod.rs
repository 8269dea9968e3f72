//! The merge gate: unchecked input never passes, and a change cannot weaken the policy that it is checked against.

mod coverage;
mod deployers;
mod git_files;
mod helm;
mod integrity;
mod kustomize;
mod moves;
mod plan;
mod planners;
mod policy_files;
mod properties;
mod scope;

use std::fs;

use cubfn_testkit::{RunOutput, TempFleet};
use serde_json::Value;

const CLUSTER: &str = "\
apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata:
  name: prod
spec:
  forProvider:
    region: us-east-1
    version: \"1.36\"
    roleArn: arn:aws:iam::111122223333:role/cluster
    deletionProtection: true
    accessConfig: {authenticationMode: API, bootstrapClusterCreatorAdminPermissions: true}
    enabledClusterLogTypes: [api, audit, authenticator]
    vpcConfig:
      endpointPrivateAccess: true
      endpointPublicAccess: false
      subnetIds: [subnet-0aaaaaaa, subnet-0bbbbbbb]
";

const NODE_GROUP: &str = "\
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: web
spec:
  forProvider:
    region: us-east-1
    version: \"1.36\"
    clusterNameRef: {name: prod}
    nodeRoleArn: arn:aws:iam::111122223333:role/node
    subnetIds: [subnet-0aaaaaaa, subnet-0bbbbbbb]
    instanceTypes: [m6i.large]
    scalingConfig: {minSize: 3, desiredSize: 3, maxSize: 3}
";

const NODE_CLASS: &str = "\
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: shop
spec:
  role: shop-nodes
  amiSelectorTerms: [{alias: al2023@v20260810}]
  subnetSelectorTerms: [{tags: {tier: private}}]
  securityGroupSelectorTerms: [{tags: {tier: nodes}}]
";

const NODE_POOL: &str = "\
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: batch
spec:
  limits: {cpu: \"64\"}
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: shop}
      requirements:
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
";

const DEPLOYMENT: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: shop}\nspec: {replicas: 2}\n";

const NONE: [&str; 0] = [];

fn open_endpoint(cluster: &str) -> String {
    cluster.replace("PublicAccess: false", "PublicAccess: true")
}

/// A second cluster, with an open endpoint.
fn create_open_cluster() -> String {
    open_endpoint(CLUSTER).replace("name: prod", "name: two")
}

fn indent(text: &str, width: usize) -> String {
    text.lines().map(|line| format!("{:width$}{line}\n", "")).collect()
}

/// Commits a fleet containing a valid cluster in `prod`, plus `files`.
fn commit_fleet(files: &[(&str, &str)]) -> TempFleet {
    let fleet =
        TempFleet::with_files(&[("cubfn.yaml", ""), ("prod/cluster.yaml", CLUSTER), ("prod/web.yaml", NODE_GROUP)]);
    files.iter().for_each(|(path, text)| drop(fleet.write(path, text)));
    fleet.commit();
    fleet
}

fn remove_path(fleet: &TempFleet, path: &str) {
    let path = fleet.path(path);
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
}

fn append_text(fleet: &TempFleet, path: &str, text: &str) {
    fleet.write(path, fleet.read(path) + text);
}

fn reset_worktree(fleet: &TempFleet) {
    fleet.run_git(&["reset", "--quiet", "--hard"]);
    fleet.run_git(&["clean", "--quiet", "-fdx"]);
}

/// Runs `plan`, and asserts its verdict and the matching exit status.
#[track_caller]
fn assert_verdict(fleet: &TempFleet, expected: &str) -> Value {
    assert_run_verdict(fleet.run("plan"), expected)
}

#[track_caller]
fn assert_run_verdict(run: RunOutput, expected: &str) -> Value {
    let report = run.json();
    assert_eq!(report["verdict"], expected, "{}\n{}", run.stdout, run.stderr);
    run.assert_exit_code(
        ["blocked", "incomplete"].iter().position(|verdict| *verdict == expected).map_or(0, |index| index as i32 + 1),
    );
    report
}

fn list_column(rows: &Value, key: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn list_unchecked(report: &Value) -> Vec<String> {
    list_column(&report["coverage"]["unchecked"], "file")
}

/// Each finding that fails a run, as `CHECK FILE`.
#[track_caller]
fn list_failing(run: &RunOutput) -> Vec<String> {
    let report = run.json();
    let findings = report["findings"].as_array().unwrap().iter();
    let failing = findings.filter(|finding| finding["mandatory"] == true || finding["severity"] == "high");
    failing
        .map(|finding| format!("{} {}", finding["check"].as_str().unwrap(), finding["file"].as_str().unwrap()))
        .collect()
}

/// Each planned change, as `SPACE NAME OUTCOME`.
fn list_changes(plan: &Value) -> Vec<String> {
    let mut changes = Vec::new();
    for unit in plan["units"].as_array().unwrap() {
        for resource in unit["resources"].as_array().unwrap() {
            let describe = |outcome| format!("{} {} {outcome}", unit["space"], resource["name"]).replace('"', "");
            changes.extend(list_column(&resource["changes"], "outcome").into_iter().map(describe));
        }
    }
    changes
}
