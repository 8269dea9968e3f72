//! The same checks on other inputs: a repository with overlays and a Helm chart, and a stream.

use cubfn_testkit::{RunOutput, TempFleet};

use crate::checks::scenario::{Dialect, create_fleet, render_resource};
use crate::checks::{CLUSTER_CHECKS, collect_findings};

const PATCH: &str = "apiVersion: eks.aws.upbound.io/v1beta2\nkind: Cluster\nmetadata:\n  name: prod\n\
                     spec:\n  forProvider:\n    tags: {team: web}\n";
const TEMPLATE: &str = "apiVersion: eks.aws.upbound.io/v1beta2\nkind: Cluster\nmetadata:\n  name: {{ .Values.name }}\n";

#[test]
fn reports_only_the_intentional_version_skew() {
    let fleet = TempFleet::with_files(&[
        ("overlays/web/kustomization.yaml", "resources: [../../clusters/prod/0.yaml]\npatches:\n  - path: tags.yaml\n"),
        ("overlays/web/tags.yaml", PATCH),
        ("charts/eks/Chart.yaml", "apiVersion: v2\nname: eks\nversion: 1.0.0\n"),
        ("charts/eks/templates/cluster.yaml", TEMPLATE),
        ("cubfn.yaml", "exclude: [charts]\n"),
        ("ci/pipeline.yaml", "steps:\n  - run: make\n"),
    ]);
    let private_subnet = "{region: us-east-1, vpcIdRef: {name: shared}} | /metadata.labels.tier=private";
    let network = [
        "VPC shared {region: us-east-1}",
        &format!("Subnet a {private_subnet}"),
        &format!("Subnet b {private_subnet}"),
    ];
    for (index, line) in network.iter().enumerate() {
        fleet.write(&format!("infra/network/{index}.yaml"), render_resource(Dialect::Object, line));
    }
    for (name, node_version) in [("prod", "1.35"), ("staging", "1.36")] {
        let subnets = "-vpcConfig.subnetIds | vpcConfig.subnetIdSelector.matchLabels.tier=private";
        let cluster = format!("&cluster | /metadata.name={name} | {subnets}");
        fleet.write(&format!("clusters/{name}/0.yaml"), render_resource(Dialect::List, &cluster));
        let group = format!("&node_group | version='{node_version}' | clusterNameRef.name={name}");
        fleet.write(&format!("clusters/{name}/nodes/0.yaml"), render_resource(Dialect::Object, &group));
    }
    let actual: Vec<_> = collect_findings(&fleet, CLUSTER_CHECKS)
        .into_iter()
        .map(|finding| [finding.check, finding.cluster, finding.file])
        .collect();
    assert_eq!(actual, [["node-skew", "prod", "clusters/prod/nodes/0.yaml"]]);
}

#[test]
fn no_dangling_ref_is_reported_in_a_stream() {
    let fleet = create_fleet(Dialect::Object, "&node_group");
    assert_eq!(collect_findings(&fleet, "dangling-ref").len(), 1);
    let mut command = fleet.create_command(&["--dir", "-", "findings", "--only", "dangling-ref"]);
    assert_eq!(RunOutput::capture_with_input(&mut command, fleet.read("all.yaml").as_bytes()).findings(), []);
}
