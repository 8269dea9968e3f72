//! Changes that rewrite a manifest for the same AWS resource.

use cubfn_testkit::TempFleet;
use serde_json::{Value, json};

use crate::plan::grader::{
    DIRECTORY_FLAGS, build_resource, edit_resources, generate_fleet, grade_input, list_grades, run_grader,
    write_revisions,
};
use crate::plan::manifest::{format_grade, list_changes};

#[track_caller]
fn assert_no_disruption(plan: &Value) {
    assert!(
        !list_changes(plan).is_empty()
            && list_changes(plan).iter().all(|change| format_grade(change) == "none applies"),
        "{plan:#}"
    );
}

/// Generates and commits a fleet whose management policies omit `Delete`.
fn generate_fleet_without_delete_policy() -> TempFleet {
    let fleet = generate_fleet();
    edit_resources(&fleet, |object| object["spec"]["managementPolicies"] = json!(["Observe", "Create", "Update"]));
    fleet.commit();
    fleet
}

fn move_to_namespaced_group(object: &mut Value) {
    let service = object["apiVersion"].as_str().unwrap().split('.').next().unwrap();
    object["apiVersion"] = format!("{service}.aws.m.upbound.io/v1beta1").into();
    object["metadata"]["namespace"] = "clusters".into();
    object["spec"]["providerConfigRef"]["kind"] = "ClusterProviderConfig".into();
}

#[test]
fn completing_node_class_ref_or_using_equivalent_value_is_not_disruptive() {
    for input in ["v1-migration-blocks", "repair-blocks", "equivalent-values"] {
        assert_no_disruption(&grade_input(input));
    }
}

#[test]
fn a_v1beta1_pool_keeps_its_expiry_but_cannot_move_to_auto_mode() {
    let mut before = build_resource(
        "karpenter/NodePool",
        "web",
        "disruption: {expireAfter: 168h}, template: {spec: {nodeClassRef: {name: a}}}",
    );
    before["apiVersion"] = "karpenter.sh/v1beta1".into();
    let migrate = |class_type: &str| {
        let entries = format!("template: {{spec: {{expireAfter: 168h0m0s, nodeClassRef: {{name: a, {class_type}}}}}}}");
        let after = build_resource("karpenter/NodePool", "web", &entries);
        run_grader(&write_revisions(std::slice::from_ref(&before), &[after]), DIRECTORY_FLAGS)
    };
    assert_no_disruption(&migrate("group: karpenter.k8s.aws, kind: EC2NodeClass"));
    let grades = list_grades(&migrate("group: eks.amazonaws.com, kind: NodeClass"));
    assert!(grades.contains(&"spec.template.spec.nodeClassRef.group: replace rejected blocks".into()), "{grades:?}");
}

#[test]
fn a_move_to_the_namespaced_groups_duplicates_each_resource_whose_id_is_lost() {
    let fleet = generate_fleet_without_delete_policy();
    edit_resources(&fleet, move_to_namespaced_group);
    let plan = run_grader(&fleet, "--against HEAD");
    let units = plan["units"].as_array().unwrap();
    assert_eq!(units.len(), fleet.read_files().len() - 1);
    for object in units.iter().flat_map(|unit| unit["resources"].as_array().unwrap()) {
        let has_aws_assigned_id = object["resourceType"].as_str().unwrap().starts_with("ec2.");
        let expected = if has_aws_assigned_id { "replace duplicated blocks" } else { "none applies" };
        assert_eq!(format_grade(&object["changes"][0]), expected, "{object}");
    }
}

#[test]
fn move_with_explicit_external_names_does_not_block() {
    let fleet = generate_fleet_without_delete_policy();
    edit_resources(&fleet, |object| {
        move_to_namespaced_group(object);
        if object["apiVersion"].as_str().unwrap().starts_with("ec2.") {
            let id = format!("id-of-{}", object["metadata"]["name"].as_str().unwrap());
            object["metadata"]["annotations"]["crossplane.io/external-name"] = id.into();
        }
    });
    let totals = &run_grader(&fleet, "--against HEAD")["totals"];
    assert!(totals["blocking"] == 0 && totals["unknown"].as_u64() > Some(0), "{totals}");
}

#[test]
fn the_namespace_of_a_cluster_scoped_resource_is_no_change() {
    let fleet = generate_fleet();
    for namespace in [json!("a"), json!("b"), Value::Null] {
        edit_resources(&fleet, |object| object["metadata"]["namespace"] = namespace.clone());
        assert_eq!(run_grader(&fleet, "--against HEAD")["units"], json!([]));
        fleet.commit();
    }
}
