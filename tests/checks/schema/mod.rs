//! `vet-eks-schema`, beyond `tables/schema.txt`. `tests/apiserver` compares it with a real API server.

mod crds;
mod exhaustive;
mod fixes;
mod placeholders;

use cubfn_testkit::{Finding, TempFleet};

const NODE_GROUP: &str = r#"apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata:
  name: web
spec:
  forProvider:
    region: eu-west-1
    clusterName: shop
    version: "1.35"
    scalingConfig: {minSize: 3, desiredSize: 3, maxSize: 3}
"#;

/// Creates a fleet whose only file, `shop/web.yaml`, is `NODE_GROUP` with `from` replaced by `to`.
#[track_caller]
fn create_fleet_with_edit(from: &str, to: &str) -> TempFleet {
    let fleet = TempFleet::with_files(&[("shop/web.yaml", NODE_GROUP)]);
    fleet.replace("shop/web.yaml", from, to);
    fleet
}

#[track_caller]
fn collect_findings(fleet: &TempFleet) -> Vec<Finding> {
    fleet.run("do vet-eks-schema").findings()
}

#[track_caller]
fn get_single_finding(fleet: &TempFleet) -> Finding {
    let [finding] =
        collect_findings(fleet).try_into().unwrap_or_else(|findings| panic!("expected one finding: {findings:#?}"));
    finding
}
