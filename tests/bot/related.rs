//! The baseline and other Units.

use cubfn_fake_server::Kind;
use serde_json::{Value, json};

use crate::bot::NODE_GROUP;
use crate::bot::fixture::{
    BotFixture, CHANNEL, CLUSTER, build_invocation, build_request, decode_pass_flags, decode_verdicts,
    join_error_messages, make_uuid, merge_fields,
};

fn build_origin(unit: usize, space: usize) -> Value {
    json!({"UnitID": make_uuid(unit), "UnitSlug": format!("unit-{unit}"), "SpaceID": make_uuid(space), "SpaceSlug": format!("space-{space}")})
}

/// A node group two minor versions ahead of its cluster.
fn build_skewed_node_group() -> String {
    NODE_GROUP.replace("1.34", "1.37")
}

#[test]
fn baseline_is_last_release_or_requested_revision() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let changed_role = CLUSTER.replace("role/prod-cluster", "role/other");
    for (revisions, passes) in [
        (json!({}), true),
        (json!({"LastReleasedRevisionNum": ""}), true),
        (json!({"LastReleasedRevisionNum": CLUSTER}), true),
        (json!({"LastReleasedRevisionNum": changed_role}), false),
        (json!({"LastReleasedRevisionNum": CLUSTER, "Before:HeadRevisionNum": changed_role}), false),
    ] {
        let other = json!({"OtherData": merge_fields(revisions, json!({"siblings": ""}))});
        assert_eq!(
            decode_pass_flags(&fixture.send_request(&merge_fields(
                build_request(CLUSTER, [build_invocation("vet-eks-disruption", &[])]),
                other.clone()
            ))),
            [passes],
            "{other}"
        );
    }
    let broken = json!({"OtherData": {"siblings": "", "LastReleasedRevisionNum": "a: ["}});
    assert!(
        join_error_messages(&fixture.send_request(&merge_fields(
            build_request(CLUSTER, [build_invocation("vet-eks-disruption", &[])]),
            broken
        )))
        .contains("LastReleasedRevisionNum")
    );
}

#[test]
fn selection_provides_related_resources_without_stale_copy_of_unit() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let skew = |data: &str, fields| {
        fixture.send_request(&merge_fields(
            build_request(data, [build_invocation("vet-eks-version-skew", &["High"])]),
            fields,
        ))
    };
    let (selection, origins) = (format!("{CLUSTER}---\n{NODE_GROUP}"), json!([build_origin(5, 1), build_origin(2, 1)]));
    for keys in [&["siblings"][..], &["fleet"], &["siblings", "fleet"]] {
        let under_keys = |value: &Value| keys.iter().map(|key| (*key, value.clone())).collect::<Value>();
        let fields = json!({"OtherData": under_keys(&json!(selection)), "OtherDataOrigins": under_keys(&origins)});
        assert_eq!(decode_pass_flags(&skew(NODE_GROUP, fields.clone())), [true], "{keys:?}");
        let verdict = decode_verdicts(&skew(&build_skewed_node_group(), fields)).remove(0);
        assert_eq!(verdict["FailedAttributes"].as_array().unwrap().len(), 1, "{keys:?}: {verdict}");
    }
    assert_eq!(
        decode_pass_flags(&skew(&build_skewed_node_group(), json!({"OtherData": {"siblings": selection}}))),
        [false]
    );
    let miscounted =
        json!({"OtherData": {"siblings": selection}, "OtherDataOrigins": {"siblings": [build_origin(5, 1)]}});
    assert!(join_error_messages(&skew(NODE_GROUP, miscounted)).contains("2 documents"));
    assert_eq!(fixture.hub.count_requests("/unit_data"), 0);
}

#[test]
fn dangling_reference_is_reported_only_with_fleet_selection() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let dangling = |fields| {
        decode_pass_flags(&fixture.send_request(&merge_fields(
            build_request(NODE_GROUP, [build_invocation("vet-eks-dangling-ref", &[])]),
            fields,
        )))
    };
    assert_eq!(dangling(json!({"OtherData": {"siblings": ""}})), [true]);
    assert_eq!(dangling(json!({"OtherData": {"fleet": ""}})), [false]);
    assert_eq!(
        dangling(json!({"OtherData": {"fleet": CLUSTER}, "OtherDataOrigins": {"fleet": [build_origin(5, 8)]}})),
        [true]
    );
}

#[test]
fn without_selection_bot_reads_other_units_or_reports_missing_permission() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    fixture.hub.write_unit("prod/cluster", CLUSTER);
    fixture.hub.write_unit("prod/web", &build_skewed_node_group());
    fixture.hub.write_unit("prod/notes", crate::bot::TWO_CONFIG_MAPS);
    let skew = |unit| fixture.hub.invoke(CHANNEL, unit, "vet-eks-version-skew", &[]);
    assert_eq!(decode_pass_flags(&skew("prod/notes")), [true], "a Unit with nothing to check needs no others");
    for grant in ["View", "ViewChildren"] {
        let item = skew("prod/web");
        assert!(item["Error"].to_string().contains("View and ViewChildren on the Space prod"), "{item}");
        fixture.hub.grant(&fixture.account, &[grant], Kind::Space, "prod");
    }
    let item = skew("prod/web");
    assert_eq!(decode_verdicts(&item)[0]["FailedAttributes"][0]["Path"], "spec.forProvider.version", "{item}");
}

#[test]
fn expression_can_access_other_data_and_context() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let expression = "other.clusters[0].metadata.name == r.spec.forProvider.clusterNameRef.name \
        && otherOrigins.clusters[0].UnitSlug == 'unit-5' && size(other.none) == 0 \
        && functionContext.SpaceLabels.env == 'prod' && !has(functionContext.TargetID)";
    let fields = json!({"OtherData": {"clusters": CLUSTER, "none": ""}, "OtherDataOrigins": {"clusters": [build_origin(5, 1)], "none": null}});
    let response = fixture
        .send_request(&merge_fields(build_request(NODE_GROUP, [build_invocation("vet-cel", &[expression])]), fields));
    assert_eq!(decode_pass_flags(&response), [true], "{:?}", decode_verdicts(&response));
}

#[test]
fn readable_stored_crds_override_field_table() {
    const CRD: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodegroups.eks.aws.upbound.io}
spec:
  group: eks.aws.upbound.io
  names: {kind: NodeGroup}
  versions:
    - name: v1beta2
      served: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}
";
    let (fixture, _bot) = BotFixture::with_running_bot();
    let newer = format!("{NODE_GROUP}    fieldOfALaterRelease: true\n");
    let build_schema_request = |fleet: &str| {
        merge_fields(
            build_request(&newer, [build_invocation("vet-eks-schema", &[])]),
            json!({"OtherData": {"fleet": fleet}}),
        )
    };
    assert_eq!(
        [
            decode_pass_flags(&fixture.send_request(&build_schema_request(""))),
            decode_pass_flags(&fixture.send_request(&build_schema_request(CRD)))
        ],
        [[false], [true]]
    );

    fixture.hub.write_unit("prod/web", &newer);
    fixture.hub.write_unit("platform/crds", CRD);
    assert_eq!(decode_pass_flags(&fixture.hub.invoke(CHANNEL, "prod/web", "vet-eks-schema", &[])), [false]);
    for space in ["prod", "platform"] {
        fixture.hub.grant(&fixture.account, &["View", "ViewChildren"], Kind::Space, space);
    }
    assert_eq!(decode_pass_flags(&fixture.hub.invoke(CHANNEL, "prod/web", "vet-eks-schema", &[])), [true]);
}
