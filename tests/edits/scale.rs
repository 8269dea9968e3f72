//! `scale nodegroup`.

use serde_json::json;

use crate::edits::fleets::{
    DIALECTS, assert_no_writes, build_node_group, commit_idempotent, create_mixed_fleet, read_value_at,
};

#[test]
fn only_the_sizes_change_in_every_dialect() {
    let fleet = create_mixed_fleet();
    for space in DIALECTS {
        let file = format!("{space}/web.yaml");
        let expected =
            fleet.read(&file).replace("desiredSize: 3", "desiredSize: 8").replace("maxSize: 6", "maxSize: 10");
        commit_idempotent(&fleet, &format!("scale nodegroup {space}/web --nodes 8 --nodes-max 10"));
        assert_eq!(fleet.read(&file), expected);
    }
}

#[test]
fn a_size_in_init_provider_is_edited_there() {
    let fleet = create_mixed_fleet();
    fleet.replace("object/web.yaml", "      desiredSize: 3   # sized for the winter sale\n", "");
    let text = fleet.read("object/web.yaml") + "  initProvider:\n    scalingConfig: {desiredSize: 3}\n";
    fleet.write("object/web.yaml", &text);
    commit_idempotent(&fleet, "scale nodegroup object/web --nodes 4");
    assert_eq!(fleet.read("object/web.yaml"), text.replace("desiredSize: 3", "desiredSize: 4"));
}

#[test]
fn scale_advice_does_not_contradict_finding_advice() {
    let fleet = create_mixed_fleet();
    let list_advice = || {
        let findings = fleet.run("findings --only autoscaler-conflict --space object").findings();
        findings.into_iter().map(|finding| finding.advice).collect::<Vec<_>>()
    };
    assert!(list_advice()[0].contains("Move the whole scalingConfig to spec.initProvider"));
    fleet.replace("object/web.yaml", "    labels: {team: shop}\n", "");
    fleet.replace("object/web.yaml", "\n    scalingConfig:", "  initProvider:\n    scalingConfig:");
    fleet.commit();
    assert_eq!(list_advice(), [""; 0]);

    let scale = "scale nodegroup object/web --nodes-max 9";
    let run = assert_no_writes(&fleet, scale, 1)
        .assert_output_contains("aws eks update-nodegroup-config")
        .assert_output_contains("--allow never-sent");
    assert!(!run.stdout.contains("scalingConfig under forProvider"), "{run:?}");
    commit_idempotent(&fleet, &format!("{scale} --allow never-sent"));
    assert_eq!(list_advice(), [""; 0]);
}

#[test]
fn rejects_out_of_range_sizes() {
    let rows = [
        ("--nodes 7", "--nodes-max 7"),
        ("--nodes 1", "--nodes-min 1"),
        ("--nodes-min 4", "--nodes 4"),
        ("--nodes-max 2", "--nodes 2"),
        ("--nodes-min -1", "--nodes-min 0 or more"),
        ("--nodes-min 0 --nodes 0 --nodes-max 0", "--nodes-max 1 or more"),
    ];
    let fleet = create_mixed_fleet();
    for (sizes, advice) in rows {
        assert_no_writes(&fleet, &format!("scale nodegroup list/web {sizes}"), 1).assert_output_contains(advice);
    }
}

#[test]
fn existing_findings_do_not_block() {
    let fleet = create_mixed_fleet();
    fleet.replace("object/web.yaml", "v1beta2", "v1beta1");
    fleet.replace("object/web.yaml", "\"1.33\"", "1.30");
    fleet.replace("object/web.yaml", "team: shop", "team: confighubplaceholder");
    commit_idempotent(&fleet, "scale nodegroup object/web --nodes-max 9");
    assert_eq!(read_value_at(&fleet, "object/web.yaml", "spec.forProvider.scalingConfig.maxSize"), json!(9));
}

#[test]
fn existing_size_violation_blocks_only_edits_that_worsen_it() {
    for is_committed in [false, true] {
        let fleet = create_mixed_fleet();
        fleet.commit();
        for space in DIALECTS {
            fleet.replace(&format!("{space}/web.yaml"), "desiredSize: 3", "desiredSize: 9");
            if is_committed {
                fleet.commit();
            }
            assert_no_writes(&fleet, &format!("scale nodegroup {space}/web --nodes 10"), 1);
            assert_no_writes(&fleet, &format!("scale nodegroup {space}/web --nodes-max 5"), 1);
            commit_idempotent(&fleet, &format!("scale nodegroup {space}/web --nodes-min 1"))
                .assert_output_contains("is still 9, above maxSize 6");
            commit_idempotent(&fleet, &format!("scale nodegroup {space}/web --nodes-max 7"));
            commit_idempotent(&fleet, &format!("do set-field scalingConfig.maxSize 8 --unit {space}/web"));
        }
    }
}

#[test]
fn requires_one_node_group_and_at_least_one_size() {
    let fleet = create_mixed_fleet();
    assert_no_writes(&fleet, "scale nodegroup object/cluster --nodes 4", 2).assert_output_contains("no node group");
    assert_no_writes(&fleet, "scale nodegroup object/web", 2).assert_output_contains("--nodes");
    assert_no_writes(&fleet, "do scale", 2).assert_output_contains("at least one");

    fleet.write("two/groups.yaml", format!("{}---\n{}", build_node_group("a"), build_node_group("b")));
    assert_no_writes(&fleet, "scale nodegroup two/groups --nodes 4", 2).assert_output_contains("2 node groups");
    commit_idempotent(&fleet, "scale nodegroup two/groups --nodes 4 --where-resource \"metadata.name = 'b-web'\"");
    let scaled = build_node_group("b").replace("desiredSize: 3", "desiredSize: 4");
    assert_eq!(fleet.read("two/groups.yaml"), format!("{}---\n{scaled}", build_node_group("a")));
}

#[test]
fn externally_managed_ack_desired_size_is_not_range_checked() {
    let fleet = create_mixed_fleet();
    let annotated_metadata =
        "metadata:\n  annotations: {eks.services.k8s.aws/desired-size-managed-by: external-autoscaler}\n";
    fleet.replace("ack/web.yaml", "metadata:\n", annotated_metadata);
    commit_idempotent(&fleet, "scale nodegroup ack/web --nodes-min 5");
    assert_eq!(read_value_at(&fleet, "ack/web.yaml", "spec.scalingConfig.minSize"), json!(5));
}
