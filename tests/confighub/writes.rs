//! Commands that change Units.

use cubfn_fake_server::{Fault, Kind};
use cubfn_testkit::TempFleet;

use crate::confighub::organisation::{APPS, CLUSTER, Organisation, PROD, format_rows};

const SCALE: &str = "scale nodegroup prod-usw2/nodegroup-apps --nodes-max 40";
const EDIT_ALL: &str =
    "fleet-edit --kind NodeGroup --path scalingConfig.maxSize --value 50 --commit --change-desc More";

#[test]
fn writes_store_same_bytes_as_directory_store() {
    let org = Organisation::example();
    for line in [
        SCALE,
        "upgrade cluster prod-usw2 --to 1.34",
        "fleet-edit --kind Cluster --path enabledClusterLogTypes --add audit",
        "replace-nodegroup prod-usw2/nodegroup-system --instance-types m7i.large",
        "do set-version 1.34 --unit prod-usw2/nodegroup-apps --allow node-skew",
        "findings --fix",
        "create addon staging-use1 metrics-server",
        "create nodegroup staging-use1 gpu --instance-types g6.xlarge --nodes 0",
        "create cluster fresh --region us-east-1 --account-id 111122223333",
    ] {
        let (before, writes) = (org.read_hub_units(), org.count_write_requests());
        org.run(line);
        assert_eq!(org.count_write_requests(), writes, "a dry run of {line}");

        let line = format!("{line} --commit --change-desc Why");
        let (hub_run, directory_run) = (org.run(&line), org.directory.run(&line));
        assert_eq!(hub_run.status, directory_run.status, "{line}: {hub_run:?}");
        assert_ne!(org.read_hub_units(), before, "{line}: {hub_run:?}");
        assert_eq!(org.read_hub_units(), org.read_directory_units(), "{line}");
        org.directory.commit();
        org.hub.release(PROD).unwrap();
    }
    assert_eq!(org.hub.get_entity(Kind::Space, "eks-fresh")["Labels"]["Cluster"], "fresh");
}

#[test]
fn change_description_is_required_and_stored_verbatim() {
    let org = Organisation::prod();
    org.run(&format!("{SCALE} --commit")).assert_exit_code(2).assert_output_contains("--change-desc");
    assert_eq!(org.count_write_requests(), 0);
    let description = "50% more & dry_run=true #1 +é\r\nX-Y: z";
    org.run(&format!("{SCALE} --commit --change-desc '{description}'")).assert_exit_code(0);
    assert_eq!(org.hub.get_entity(Kind::Unit, APPS)["LastChangeDescription"], description);
    assert!(org.hub.get_unit_data(APPS).contains("maxSize: 40"));
}

#[test]
fn concurrent_edit_is_conflict_and_is_preserved() {
    // The first edit happens before any write; the second is detected only by If-Match.
    for (route, others_are_written) in [("GET /space", false), ("PUT /data", true)] {
        let org = Organisation::prod();
        let concurrent_data = org.hub.get_unit_data(APPS).replace("minSize: 3", "minSize: 4");
        org.hub.inject_fault(
            route,
            usize::MAX,
            Fault::ConcurrentEdit { unit_id: org.hub.get_id(Kind::Unit, APPS), data: concurrent_data.clone() },
        );
        org.run(EDIT_ALL).assert_exit_code(2).assert_output_contains("prod-usw2/nodegroup-apps: conflict");
        assert_eq!(org.hub.get_unit_data(APPS), concurrent_data);
        assert_eq!(org.hub.get_unit_data("prod-usw2/nodegroup-system").contains("maxSize: 50"), others_are_written);
    }
}

#[test]
fn write_with_lost_response_is_applied_once_and_reported() {
    for fault in [Fault::DropResponse, Fault::DropRequest, Fault::Status(502)] {
        let org = Organisation::prod();
        let revision = org.hub.get_entity(Kind::Unit, APPS)["HeadRevisionNum"].as_u64().unwrap();
        org.hub.inject_fault("PUT /data", 1, fault);
        assert_eq!(
            org.run(&format!("{SCALE} --commit --change-desc More")).assert_exit_code(0).json()["committed"],
            true
        );
        assert_eq!(org.hub.get_entity(Kind::Unit, APPS)["HeadRevisionNum"], revision + 1);
    }
}

#[test]
fn forbidden_unit_is_reported_and_others_are_written() {
    let org = Organisation::prod();
    let editor = org.hub.create_service_account("editor");
    org.hub.grant(&editor, &["View", "ViewChildren"], Kind::Space, PROD);
    org.hub.grant(&editor, &["Edit"], Kind::Unit, APPS);
    let report = org.run_as(&editor, EDIT_ALL).assert_exit_code(2).assert_output_contains("Edit permission").json();
    assert_eq!(format_rows(&report["errors"], &["file"]), ["prod-usw2/nodegroup-system"]);
    assert_eq!(report["committed"], false);
    assert!(org.hub.get_unit_data(APPS).contains("maxSize: 50"));
}

#[test]
fn rejected_write_stores_nothing() {
    let org = Organisation::prod();
    org.run(&format!("do set-version 1.35 --unit {CLUSTER} --commit --change-desc Skip")).assert_exit_code(1);
    assert_eq!(org.count_write_requests(), 0);
}

#[test]
fn new_unit_is_rolled_back_when_data_is_rejected() {
    let org = Organisation::prod();
    let line = "replace-nodegroup prod-usw2/nodegroup-system --instance-types m7i.large --commit --change-desc Newer";
    org.hub.inject_fault("PUT /data", 1, Fault::Status(400));
    org.run(line).assert_exit_code(2).assert_output_contains("injected fault");
    assert_eq!(org.read_hub_units(), org.read_directory_units());
    org.run(line).assert_exit_code(0);
}

#[test]
fn creates_first_cluster_in_empty_organisation() {
    let org = Organisation::from_directory(TempFleet::new());
    org.run("create cluster first --region us-east-1 --account-id 111122223333 --commit --change-desc First")
        .assert_exit_code(0);
    assert!(org.hub.get_unit_data("eks-first/cluster").contains("kind: Cluster"));
}
