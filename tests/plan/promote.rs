//! Promotion of a base's changes to its variants, in a directory store.

use std::fs;

use cubfn_testkit::{RunOutput, TempFleet};
use serde_json::{Value, json};

use crate::plan::manifest::{create_example_fleet, read_value_at};

const NODES: &str = "\
apiVersion: eks.aws.upbound.io/v1beta1
kind: NodeGroup
metadata:
  name: web
spec:
  forProvider:
    region: us-east-1
    instanceTypes: [m6i.large]
    scalingConfig:
      - minSize: 1
        desiredSize: 2
        maxSize: 4
    labels:
      tier: web
";
const MAX_SIZE: &str = "spec.forProvider.scalingConfig.0.maxSize";

/// Creates a base, an unmodified variant `dev`, and a variant `prod` that overrides the name and `desiredSize`.
fn create_fleet() -> TempFleet {
    let prod = NODES.replace("name: web", "name: prod-web").replace("desiredSize: 2", "desiredSize: 3  # busier");
    let fleet = TempFleet::with_files(&[
        ("base/space.yaml", "labels: {Variant: base}\n"),
        ("base/nodes.yaml", NODES),
        ("dev/space.yaml", "upstream: base\n"),
        ("dev/nodes.yaml", NODES),
        ("prod/space.yaml", "upstream: base\n"),
        ("prod/nodes.yaml", &prod),
    ]);
    fleet.commit();
    fleet
}

fn change_base(fleet: &TempFleet, from: &str, to: &str) {
    fleet.replace("base/nodes.yaml", from, to);
    fleet.commit();
}

fn list_conflicts(run: &RunOutput) -> Vec<Value> {
    let summarize = |conflict: &Value| {
        json!([conflict["space"], conflict["path"], conflict["baseWas"], conflict["baseIs"], conflict["variantHas"]])
    };
    run.json()["conflicts"].as_array().unwrap().iter().map(summarize).collect()
}

#[test]
fn variants_promoted_at_different_times_receive_every_change() {
    let fleet = create_fleet();
    let prod = fleet.read("prod/nodes.yaml");
    change_base(&fleet, "maxSize: 4", "maxSize: 6  # for the sale");
    let before = fleet.read_files();
    fleet.run("promote").assert_exit_code(0);
    assert_eq!(fleet.read_files(), before);

    fleet.run("promote --space dev --commit").assert_exit_code(0);
    assert_eq!(fleet.read("dev/nodes.yaml"), fleet.read("base/nodes.yaml"));
    assert_eq!(fleet.read("prod/nodes.yaml"), prod);
    fleet.commit();
    change_base(&fleet, "tier: web", "tier: edge");

    fleet.run("promote --space prod --commit").assert_exit_code(0);
    assert_eq!(
        fleet.read("prod/nodes.yaml"),
        prod.replace("maxSize: 4", "maxSize: 6").replace("tier: web", "tier: edge")
    );
    fleet.run("promote --space prod -o table").assert_exit_code(0).assert_output_contains("Nothing to change");
}

#[test]
fn change_reverted_in_a_variant_is_not_reapplied() {
    let fleet = create_fleet();
    change_base(&fleet, "maxSize: 4", "maxSize: 6");
    fleet.run("promote --commit").assert_exit_code(0);
    fleet.replace("dev/nodes.yaml", "maxSize: 6", "maxSize: 4");
    change_base(&fleet, "tier: web", "tier: edge");
    fleet.run("promote --commit").assert_exit_code(0);
    assert_eq!(
        [read_value_at(&fleet, "dev/nodes.yaml", MAX_SIZE), read_value_at(&fleet, "prod/nodes.yaml", MAX_SIZE)],
        [4, 6]
    );
}

#[test]
fn conflict_blocks_its_variant_until_resolved() {
    let fleet = create_fleet();
    let prod = fleet.read("prod/nodes.yaml");
    change_base(&fleet, "desiredSize: 2\n        maxSize: 4", "desiredSize: 4\n        maxSize: 6");
    for _ in 0..2 {
        let run = fleet.run("promote --commit").assert_exit_code(1);
        assert_eq!(list_conflicts(&run), [json!(["prod", "spec.forProvider.scalingConfig.0.desiredSize", 2, 4, 3])]);
        assert_eq!(fleet.read("prod/nodes.yaml"), prod);
    }
    assert_eq!(read_value_at(&fleet, "dev/nodes.yaml", MAX_SIZE), 6);

    fleet.run("promote --commit --allow conflict").assert_exit_code(0);
    assert_eq!(fleet.read("prod/nodes.yaml"), prod.replace("maxSize: 4", "maxSize: 6"));
    assert!(list_conflicts(&fleet.run("promote").assert_exit_code(0)).is_empty());
}

#[test]
fn merge_with_a_blocking_change_writes_nothing() {
    let fleet = create_fleet();
    change_base(&fleet, "m6i", "m7i");
    let before = fleet.read_files();
    assert_eq!(fleet.run("promote --commit").assert_exit_code(1).json()["refusals"][0]["check"], "disruption");
    assert_eq!(fleet.read_files(), before);
}

#[test]
fn promotes_added_deleted_and_moved_units() {
    let fleet = create_fleet();
    let settings = "# Shared.\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {a: b}\n";
    fleet.write("base/settings.yaml", settings);
    fs::rename(fleet.path("base/nodes.yaml"), fleet.path("base/workers.yaml")).unwrap();
    fleet.replace("base/workers.yaml", "maxSize: 4", "maxSize: 5");
    fleet.run("promote --commit").assert_exit_code(0);
    assert_eq!(fleet.read("prod/settings.yaml"), settings);
    assert_eq!(read_value_at(&fleet, "prod/nodes.yaml", MAX_SIZE), 5);
    assert!(!fleet.path("prod/workers.yaml").exists());

    fleet.replace("prod/settings.yaml", "a: b", "a: c");
    fleet.commit();
    fs::remove_file(fleet.path("base/settings.yaml")).unwrap();
    let run = fleet.run("promote --commit").assert_exit_code(1);
    assert_eq!(list_conflicts(&run), [json!(["prod", "", "(present)", "(removed)", "(overrides)"])]);
    assert!(!fs::read_to_string(fleet.path("dev/settings.yaml")).unwrap_or_default().contains("ConfigMap"));
}

#[test]
fn a_conflict_in_a_secret_shows_no_data() {
    let fleet = create_fleet();
    fleet.write("base/key.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: key}\nstringData: {key: hunter1}\n");
    fleet.run("promote --commit").assert_exit_code(0);
    fleet.replace("base/key.yaml", "hunter1", "hunter2");
    fleet.replace("prod/key.yaml", "hunter1", "hunter3");
    for format in ["json", "table", "markdown"] {
        assert!(
            !fleet
                .run(&format!("promote -o {format}"))
                .assert_exit_code(1)
                .assert_output_contains("stringData.key")
                .stdout
                .contains("hunter")
        );
    }
}

#[test]
fn requires_whole_variant_scope_and_a_parsable_fleet() {
    let fleet = create_fleet();
    fleet.run("promote --space base").assert_exit_code(2).assert_output_contains("the scope must select the variants");
    fleet.write("dev/other.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n");
    change_base(&fleet, "maxSize: 4", "maxSize: 6");
    fleet.run("promote --unit dev/other --commit").assert_exit_code(2).assert_output_contains("whole Spaces");
    fleet.write("base/nodes.yaml", "apiVersion: v1\nkind: [\n");
    let before = fleet.read_files();
    fleet.run("promote --commit").assert_exit_code(2).assert_output_contains("base/nodes.yaml");
    assert_eq!(fleet.read_files(), before);
}

#[test]
fn a_generated_variant_gets_changes_and_additions_under_its_own_names() {
    let fleet = create_example_fleet();
    fleet.run("create cluster blue --region us-east-1 --commit").assert_exit_code(0);
    fleet.run("create cluster green --from eks-blue --region eu-west-1 --commit").assert_exit_code(0);
    fleet.commit();
    fleet.run("create addon blue metrics-server --commit").assert_exit_code(0);
    fleet
        .run("fleet-edit --space eks-blue --kind Cluster --path tags.owner --value platform --commit")
        .assert_exit_code(0);

    let report = fleet.run("promote --commit").assert_exit_code(0).json();
    assert_eq!(read_value_at(&fleet, "eks-green/cluster.yaml", "spec.forProvider.tags.owner"), "platform");
    let added = report["units"].as_array().unwrap().iter().find(|unit| unit["created"] == true).unwrap();
    let paths = ["metadata.name", "spec.forProvider.clusterNameRef.name", "spec.forProvider.region"];
    let values = paths.map(|path| read_value_at(&fleet, added["file"].as_str().unwrap(), path));
    assert_eq!(values, ["green-addon-metrics-server", "green", "eu-west-1"]);
    fleet.run("promote -o table").assert_exit_code(0).assert_output_contains("Nothing to change");
}
