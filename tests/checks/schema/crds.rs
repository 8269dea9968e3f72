//! User-supplied CRDs override the built-in schema table, for both the check and the setters.

use cubfn_testkit::TempFleet;

use super::{NODE_GROUP, collect_findings, get_single_finding};

/// A CRD that is newer than the schema table and adds `warmPool` to node groups.
const NEWER_CRD: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodegroups.eks.aws.upbound.io}
spec:
  group: eks.aws.upbound.io
  names: {kind: NodeGroup, plural: nodegroups}
  scope: Cluster
  versions:
    - name: v1beta1
      served: false
      schema: {openAPIV3Schema: {type: object}}
    - name: v1beta2
      served: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                forProvider:
                  type: object
                  properties:
                    region: {type: string}
                    clusterName: {type: string}
                    version: {type: string}
                    scalingConfig: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    warmPool:
                      type: object
                      properties:
                        size: {type: integer, maximum: 10}
";

fn create_warm_pool_fleet() -> TempFleet {
    TempFleet::with_files(&[("shop/web.yaml", &format!("{NODE_GROUP}    warmPool: {{size: 2}}\n"))])
}

#[test]
fn newer_field_passes_with_crd_from_flag_policy_or_fleet() {
    let fleet = create_warm_pool_fleet();
    assert_eq!(get_single_finding(&fleet).path, "spec.forProvider.warmPool");
    fleet.write("../crds.yaml", NEWER_CRD);
    assert_eq!(fleet.run("do vet-eks-schema --crds ../crds.yaml").findings(), []);
    fleet.write("cubfn.yaml", "crds: [../crds.yaml]\n");
    assert_eq!(collect_findings(&fleet), []);

    let fleet = create_warm_pool_fleet();
    fleet.write("providers/crds.yaml", NEWER_CRD);
    assert_eq!(fleet.run("do vet-eks-schema --space shop").findings(), []);
}

#[test]
fn a_crd_replaces_every_version_of_its_kind() {
    let fleet =
        TempFleet::with_files(&[("crds.yaml", NEWER_CRD), ("web.yaml", &NODE_GROUP.replace("v1beta2", "v1beta1"))]);
    assert_eq!(get_single_finding(&fleet).path, "apiVersion");
}

#[test]
fn setters_use_types_and_limits_from_the_crd() {
    let fleet = create_warm_pool_fleet();
    let edit = "fleet-edit --kind NodeGroup --path warmPool.size --commit --allow disruption";
    fleet.run(&format!("{edit} --value 3")).assert_exit_code(2).assert_output_contains("has no field");
    fleet.write("crds.yaml", NEWER_CRD);
    fleet.run(&format!("{edit} --value 11")).assert_exit_code(2).assert_output_contains("at most 10");
    fleet.run(&format!("{edit} --value 3")).assert_exit_code(0);
    assert!(fleet.read("shop/web.yaml").ends_with("warmPool: {size: 3}\n"));
}
