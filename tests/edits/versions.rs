//! `set-version`.

use cubfn_testkit::TempFleet;
use serde_json::Value;

use crate::edits::fleets::{DIALECTS, assert_no_writes, commit_idempotent, create_mixed_fleet, read_value_at};

/// Creates a fleet with control planes at 1.34 and node groups at 1.33.
fn create_fleet_at_1_34() -> TempFleet {
    let fleet = create_mixed_fleet();
    DIALECTS.iter().for_each(|space| fleet.replace(&format!("{space}/cluster.yaml"), "1.35", "1.34"));
    fleet
}

#[test]
fn control_plane_upgrades_one_minor_version_at_a_time() {
    let fleet = create_fleet_at_1_34();
    for space in DIALECTS {
        assert_no_writes(&fleet, &format!("do set-version 1.36 --unit {space}/cluster"), 1)
            .assert_output_contains("Upgrade to 1.35 first");
        commit_idempotent(&fleet, &format!("do set-version 1.35 --unit {space}/cluster"));
    }
    assert_eq!(fleet.read_files(), create_mixed_fleet().read_files());
}

#[test]
fn repeated_upgrades_are_checked_against_the_baseline() {
    let fleet = create_fleet_at_1_34();
    fleet.commit();
    commit_idempotent(&fleet, "do set-version 1.35 --unit object/cluster");
    assert_no_writes(&fleet, "do set-version 1.36 --unit object/cluster", 1).assert_output_contains("1.34 to 1.36");
    assert_no_writes(&fleet, "do set-version 1.35 --unit object/web", 1).assert_output_contains("not in the baseline");
    fleet.commit();
    commit_idempotent(&fleet, "do set-version 1.35 --unit object/web");
}

#[test]
fn reverting_to_the_baseline_is_always_allowed() {
    let fleet = create_mixed_fleet();
    fleet.commit();
    commit_idempotent(&fleet, "do set-version 1.35 --unit ack/web");
    commit_idempotent(&fleet, "do set-version 1.36 --unit ack/cluster");
    commit_idempotent(&fleet, "do set-version 1.35 --unit ack/cluster");
    commit_idempotent(&fleet, "do set-version 1.33 --unit ack/web");
    assert_eq!(fleet.read_files(), create_mixed_fleet().read_files());
}

#[test]
fn u2_one_minor_down_is_a_rollback_except_through_ack() {
    let fleet = create_mixed_fleet();
    assert_no_writes(&fleet, "do set-version 1.33 --unit object/cluster", 1)
        .assert_output_contains("more than one minor");
    assert_no_writes(&fleet, "do set-version 1.34 --unit ack/cluster", 1)
        .assert_output_contains("ACK does not support");
    commit_idempotent(&fleet, "do set-version 1.34 --unit object/cluster").assert_output_contains("within 7 days");
    assert_eq!(read_value_at(&fleet, "object/cluster.yaml", "spec.forProvider.version"), "1.34");
}

#[test]
fn u3_node_group_upgrades_directly_to_at_most_control_plane_version() {
    let fleet = create_mixed_fleet();
    for space in DIALECTS {
        let file = format!("{space}/web.yaml");
        let expected = fleet.read(&file).replace("1.33", "1.35");
        assert_no_writes(&fleet, &format!("do set-version 1.36 --unit {space}/web"), 1)
            .assert_output_contains("ahead of the control plane");
        commit_idempotent(&fleet, &format!("do set-version 1.35 --unit {space}/web"));
        assert_eq!(fleet.read(&file), expected);
        assert_no_writes(&fleet, &format!("do set-version 1.34 --unit {space}/web"), 1)
            .assert_output_contains("downgrades a node group");
    }
}

#[test]
fn control_plane_and_nodes_cannot_upgrade_in_one_write() {
    assert_no_writes(&create_mixed_fleet(), "do set-version 1.36 --space object", 1)
        .assert_output_contains("ahead of the control plane");
}

#[test]
fn release_version_of_another_minor_version_is_removed() {
    let rows = [
        ("AL2023_x86_64_STANDARD", "1.33.5-20260101", false),
        ("WINDOWS_CORE_2022_x86_64", "1.33-2026.01.14", false),
        ("BOTTLEROCKET_x86_64", "1.52.0-1a2b3c4d", true),
    ];
    for (ami, release, is_kept) in rows {
        let fleet = create_mixed_fleet();
        fleet.write(
            "ack/web.yaml",
            fleet.read("ack/web.yaml") + &format!("  amiType: {ami}\n  releaseVersion: {release}\n"),
        );
        commit_idempotent(&fleet, "do set-version 1.35 --unit ack/web");
        let expected = if is_kept { release.into() } else { Value::Null };
        assert_eq!(read_value_at(&fleet, "ack/web.yaml", "spec.releaseVersion"), expected, "{ami}");
    }
}

#[test]
fn rejects_version_for_custom_ami() {
    let fleet = create_mixed_fleet();
    fleet.replace("object/web.yaml", "version: \"1.33\"", "amiType: CUSTOM");
    assert_no_writes(&fleet, "do set-version 1.35 --unit object/web", 1).assert_output_contains("launch template");
}

#[test]
fn node_group_without_its_cluster_is_edited_with_a_warning() {
    let fleet = create_mixed_fleet();
    commit_idempotent(&fleet, "--dir object/web.yaml do set-version 1.35")
        .assert_output_contains("the skew is not checked");
    assert_eq!(read_value_at(&fleet, "object/web.yaml", "spec.forProvider.version"), "1.35");
}

#[test]
fn a_malformed_version_is_a_usage_error() {
    for version in ["v1.35", "1.35.0", "135", "latest"] {
        assert_no_writes(&create_mixed_fleet(), &format!("do set-version {version} --unit object/web"), 2)
            .assert_output_contains("such as 1.35");
    }
}
