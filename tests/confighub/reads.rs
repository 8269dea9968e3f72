//! Read-only commands.

use cubfn_fake_server::{Fault, Kind};
use cubfn_testkit::TempFleet;
use serde_json::json;

use crate::confighub::organisation::{APPS, CLUSTER, Organisation, PROD, format_rows, strip_store_fields};

#[test]
fn reports_match_directory_store_with_small_page_size() {
    let org = Organisation::example();
    org.hub.configure(|settings| settings.page_size = 2);
    org.replace(APPS, "m6i.2xlarge", "m7i.2xlarge");
    org.replace("staging-use1/vpc", "10.20.0.0/16", "10.20.0.0/15");
    for line in [
        "findings",
        "findings --cluster prod-usw2 --only exposure",
        "plan",
        "versions",
        "list --kind NodeGroup",
        "get staging-use1",
        "do vet-eks-control-plane-logging",
    ] {
        let (hub_run, directory_run) = (org.run(line), org.directory.run(line));
        assert!(matches!(hub_run.status, Some(0 | 1)) && hub_run.status == directory_run.status, "{line}: {hub_run:?}");
        assert_eq!(strip_store_fields(hub_run.json()), strip_store_fields(directory_run.json()), "{line}");
    }
    assert_eq!(org.count_write_requests(), 0);
}

#[test]
fn snapshot_counts_gated_and_unreleased_units() {
    let org = Organisation::example();
    org.replace(APPS, "maxSize: 30", "maxSize: 31");
    org.run("guardrails install --space demo-use1 --commit").assert_exit_code(0);
    let awaiting = org.read_hub_units().keys().filter(|unit| org.hub.is_awaiting_triggers(unit)).count();
    let totals = org.run("snapshot").assert_exit_code(0).json()["totals"].take();
    assert_eq!([&totals["gatedUnits"], &totals["unreleasedUnits"]], [&json!(awaiting), &json!(1)]);
    assert_ne!(awaiting, 0);
}

#[test]
fn baseline_is_last_release_and_is_read_in_bulk() {
    let org = Organisation::prod();
    org.replace(APPS, "maxSize: 30", "maxSize: 31");
    org.hub.release(PROD).unwrap();
    org.replace(APPS, "maxSize: 31", "maxSize: 32");
    org.replace(APPS, "maxSize: 32", "maxSize: 33");
    org.replace(CLUSTER, "- api", "- audit");

    let plan = org.run("plan").assert_exit_code(0).json();
    assert_eq!(format_rows(&plan["units"], &["unit"]), ["cluster", "nodegroup-apps"]);
    let change = &plan["units"][1]["resources"][0]["changes"][0];
    assert_eq!([&change["from"], &change["to"]].map(|value| value.to_string().replace('"', "")), ["31", "33"]);
    assert_eq!(org.hub.count_requests("/data") + org.hub.count_requests("/revision"), 0);
}

#[test]
fn emptying_released_unit_is_deletion() {
    let org = Organisation::prod();
    org.hub.write_unit(CLUSTER, "");
    org.run("plan").assert_exit_code(1).assert_output_contains("deleted");
}

#[test]
fn where_is_evaluated_by_server_and_keeps_related_units_visible() {
    let org = Organisation::prod();
    org.replace(APPS, "version: \"1.33\"", "version: \"1.34\"");
    let findings =
        org.run("findings --only version-skew --where 'HeadRevisionNum > LastReleasedRevisionNum'").findings();
    assert_eq!(findings.iter().map(|finding| finding.file.as_str()).collect::<Vec<_>>(), [APPS]);
    org.run("findings --where \"Colour = 'red'\"").assert_exit_code(2).assert_output_contains("Colour");
}

#[test]
fn unreadable_unit_is_reported_and_others_are_checked() {
    let org = Organisation::prod();
    org.hub.write_unit("prod-usw2/broken", "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata: [\n");
    org.hub.write_unit("prod-usw2/unrelated", "apiVersion: v1\nkind: ConfigMap\nmetadata: [\n");
    org.hub.upsert(Kind::Unit, "prod-usw2/settings", &json!({ "ToolchainType": "AppConfig/TOML" }));
    org.hub.upsert(Kind::Space, "empty", &json!({}));
    let report = org.run("findings").assert_exit_code(2).json();
    assert_eq!(format_rows(&report["errors"], &["file"]), ["prod-usw2/broken"]);
    assert!(format_rows(&report["findings"], &["file"]).contains(&CLUSTER.to_owned()));
}

#[test]
fn transient_failure_is_retried_and_persistent_failure_is_error() {
    let org = Organisation::prod();
    let expected = org.run("findings").findings();
    org.hub.inject_fault("/unit", 1, Fault::Status(503));
    org.hub.inject_fault("/unit_data", 2, Fault::DropResponse);
    assert_eq!(org.run("findings").findings(), expected);

    for fault in [Fault::Status(500), Fault::DropRequest, Fault::Body("<html>".into())] {
        org.hub.inject_fault("/unit_data", usize::MAX, fault);
        org.run("findings").assert_exit_code(2).assert_output_contains("/api/unit_data");
        org.hub.clear_faults();
    }
}

#[test]
fn data_missing_from_bulk_read_is_fetched_individually() {
    let org = Organisation::prod();
    org.replace(APPS, "maxSize: 30", "maxSize: 31");
    let expected = org.run("plan").assert_exit_code(0).json();
    org.hub.inject_fault("_data", usize::MAX, Fault::Body("null".into()));
    assert_eq!(org.run("plan").assert_exit_code(0).json(), expected);
}

#[test]
fn organisation_without_visible_units_is_error() {
    let org = Organisation::prod();
    org.run_as(&org.hub.create_service_account("stranger"), "findings")
        .assert_exit_code(2)
        .assert_output_contains("no Units");
    Organisation::from_directory(TempFleet::new())
        .run("findings")
        .assert_exit_code(2)
        .assert_output_contains("no Units");
}
