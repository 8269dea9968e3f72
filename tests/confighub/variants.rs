//! Clones, and promoting their base's changes.

use cubfn_fake_server::{Fault, Kind};
use serde_json::json;

use crate::confighub::organisation::{APPS, CLUSTER, Organisation, PROD};

const VARIANT_APPS: &str = "variant/nodegroup-apps";
const PROMOTE: &str = "promote --space variant --commit --change-desc Promote";

/// `variant` is a clone of the one cluster.
fn create_org_with_variant() -> Organisation {
    let org = Organisation::prod();
    org.hub.upsert(Kind::Space, "variant", &json!({ "UpstreamSpaceID": org.hub.get_id(Kind::Space, PROD) }));
    for unit in org.read_directory_units().keys() {
        org.hub.clone_unit(&unit.replace(PROD, "variant"), unit);
    }
    org.hub.release("variant").unwrap();
    org
}

fn override_in_variant(org: &Organisation, from: &str, to: &str) {
    org.hub.write_unit(VARIANT_APPS, &org.hub.get_unit_data(VARIANT_APPS).replace(from, to));
}

fn is_up_to_date(org: &Organisation) -> bool {
    let (clone, base) = (org.hub.get_entity(Kind::Unit, VARIANT_APPS), org.hub.get_entity(Kind::Unit, APPS));
    clone["UpstreamRevisionNum"] == base["HeadRevisionNum"]
}

#[test]
fn cluster_created_from_base_is_clone_with_same_guardrails() {
    let org = Organisation::prod();
    org.run("guardrails install --commit").assert_exit_code(0);
    org.run(
        "create cluster second --from prod-usw2 --region us-west-2 --allow endpoint-open --commit --change-desc Second",
    )
    .assert_exit_code(0);
    let (space, base) = (org.hub.get_entity(Kind::Space, "eks-second"), org.hub.get_entity(Kind::Space, PROD));
    assert_eq!([&space["UpstreamSpaceID"], &space["TriggerIDs"]], [&base["SpaceID"], &base["TriggerIDs"]]);
    assert_eq!(
        org.hub.get_entity(Kind::Unit, "eks-second/cluster")["UpstreamUnitID"],
        org.hub.get_id(Kind::Unit, CLUSTER)
    );
    assert!(org.hub.get_unit_data("eks-second/cluster").contains("name: second"));
}

#[test]
fn promote_uses_confighub_upgrade_and_keeps_overrides() {
    let org = create_org_with_variant();
    override_in_variant(&org, "minSize: 3", "minSize: 1");
    org.replace(APPS, "workload: apps", "workload: shop");
    let expected = org.hub.get_unit_data(APPS).replace("minSize: 3", "minSize: 1");

    org.run("promote --space variant").assert_exit_code(0);
    assert_eq!(org.count_write_requests(), 0);
    org.run(PROMOTE).assert_exit_code(0);
    assert_eq!(org.hub.get_unit_data(VARIANT_APPS), expected);
    assert_eq!(org.hub.get_entity(Kind::Unit, VARIANT_APPS)["LastChangeDescription"], "Promote");
    assert!(is_up_to_date(&org) && org.hub.count_requests("PUT /data") == 0);
}

#[test]
fn stores_graded_merge_when_confighub_merge_differs() {
    let org = create_org_with_variant();
    override_in_variant(&org, "workload: apps", "workload: apps # as agreed");
    org.replace(APPS, "workload: apps", "workload: shop");
    org.run(PROMOTE).assert_exit_code(0);
    assert!(org.hub.get_unit_data(VARIANT_APPS).contains("workload: shop # as agreed"));
    assert!(is_up_to_date(&org) && org.hub.count_requests("PUT /data") == 1);
}

#[test]
fn conflict_blocks_promotion_until_allowed() {
    let org = create_org_with_variant();
    override_in_variant(&org, "maxSize: 30", "maxSize: 10");
    org.replace(APPS, "maxSize: 30", "maxSize: 40");
    org.run(PROMOTE).assert_exit_code(1).assert_output_contains("maxSize");
    assert!(!is_up_to_date(&org));
    org.run(&format!("{PROMOTE} --allow conflict")).assert_exit_code(0);
    assert!(is_up_to_date(&org) && org.hub.get_unit_data(VARIANT_APPS).contains("maxSize: 10"));
}

#[test]
fn new_base_unit_is_cloned_into_variant() {
    let org = create_org_with_variant();
    let id = org.hub.write_unit("prod-usw2/notes", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: notes\n");
    org.run(PROMOTE).assert_exit_code(0);
    assert_eq!(org.hub.get_entity(Kind::Unit, "variant/notes")["UpstreamUnitID"], id);
    assert_eq!(org.hub.get_unit_data("variant/notes"), org.hub.get_unit_data("prod-usw2/notes"));
}

#[test]
fn concurrent_edit_during_promotion_is_conflict() {
    for (route, unit) in [("GET /revision_data", APPS), ("PATCH /unit/*", VARIANT_APPS)] {
        let org = create_org_with_variant();
        org.replace(APPS, "workload: apps", "workload: shop");
        let data = org.hub.get_unit_data(unit).replace("minSize: 3", "minSize: 2");
        org.hub.inject_fault(route, 1, Fault::ConcurrentEdit { unit_id: org.hub.get_id(Kind::Unit, unit), data });
        org.run(PROMOTE).assert_exit_code(2).assert_output_contains(&format!("{unit}: conflict"));
        assert!(!is_up_to_date(&org) && org.hub.get_unit_data(VARIANT_APPS).contains("workload: apps"));
    }
}
