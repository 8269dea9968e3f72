//! No write invalidates the MAC of a SOPS file.

use cubfn_testkit::TempFleet;

use crate::directory::upstream::{CREATE_VARIANT, create_base, create_variant};
use crate::directory::{build_cluster, build_node_group};

const METADATA: &str = "sops: {mac: 'ENC[AES256_GCM,data:AAAA]', encrypted_regex: '^data$', version: 3.11.0}\n";
const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\ndata: {p: 'ENC[AES256_GCM,data:AAAA]'}\n";

#[track_caller]
fn assert_refused(fleet: &TempFleet, command: &str) {
    let before = fleet.read_files();
    fleet.run(command).assert_exit_code(1).assert_output_contains("SOPS MAC");
    assert_eq!(fleet.read_files(), before, "{command}");
}

#[test]
fn an_edit_of_any_document_is_refused() {
    let node_group = build_node_group("web", "prod").replace("team: web", "team: 7");
    for text in [format!("{node_group}{METADATA}"), format!("{node_group}---\n{SECRET}{METADATA}")] {
        let fleet =
            TempFleet::with_files(&[("prod/cluster.yaml", &build_cluster("prod", "1.36")), ("prod/web.yaml", &text)]);
        assert_refused(&fleet, "scale nodegroup prod/web --nodes-max 5 --commit");
        assert_refused(&fleet, "fleet-edit --kind NodeGroup --path tags.a --value b --commit");
        assert_refused(&fleet, "findings --only schema --fix --commit");
        fleet.run("fleet-edit --kind Cluster --path tags.a --value b --commit").assert_exit_code(0);
    }
}

#[test]
fn a_copy_that_changes_values_is_refused() {
    let fleet = create_base(&[]);
    fleet.write("base/web.yaml", build_node_group("web", "base") + METADATA);
    assert_refused(&fleet, CREATE_VARIANT);
    assert_refused(&fleet, "replace-nodegroup base/web --instance-types m7i.large --commit");
}

#[test]
fn an_encrypted_kustomization_is_not_edited() {
    let fleet =
        create_base(&[("base/kustomization.yaml", &format!("resources: [cluster.yaml, web.yaml]\n{METADATA}"))]);
    assert_refused(&fleet, "replace-nodegroup base/web --instance-types m7i.large --commit");
}

#[test]
fn promote_copies_or_deletes_a_whole_file_but_does_not_merge_into_one() {
    let fleet = create_variant(&[("base/login.yaml", &format!("{SECRET}{METADATA}"))]);
    fleet.replace("base/login.yaml", "AAAA", "BBBB");
    fleet.run("promote --commit").assert_exit_code(0);
    assert_eq!(fleet.read("v/login.yaml"), fleet.read("base/login.yaml"));
    fleet.commit();

    fleet.replace("v/login.yaml", "{name: login}", "{name: login, namespace: shop}");
    fleet.replace("base/login.yaml", "BBBB", "CCCC");
    assert_refused(&fleet, "promote --commit");

    fleet.run_git(&["checkout", "v/login.yaml"]);
    std::fs::remove_file(fleet.path("base/login.yaml")).unwrap();
    fleet.run("promote --commit").assert_exit_code(0);
    assert!(!fleet.path("v/login.yaml").exists());
}
