//! An interrupted `create` is completed by the same command.

use std::fs;
use std::process::Stdio;

use cubfn_testkit::TempFleet;

use crate::directory::upstream::{CONFIG_MAP, CREATE_VARIANT, create_base, create_variant};

const CREATE_CLUSTER: &str = "create cluster n --space n --region us-east-1 --account-id 111122223333 --commit";

#[test]
fn a_killed_create_is_completed_by_the_same_command() {
    let reference = TempFleet::new();
    reference.run(CREATE_CLUSTER).assert_exit_code(0);
    for _ in 0..10 {
        let fleet = TempFleet::new();
        let arguments: Vec<_> = CREATE_CLUSTER.split(' ').collect();
        let mut child = fleet.create_command(&arguments).stdout(Stdio::null()).spawn().unwrap();
        let has_unit = || {
            let mut entries = fs::read_dir(fleet.path("n")).into_iter().flatten().flatten();
            entries.any(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        };
        while child.try_wait().unwrap().is_none() && !has_unit() {}
        child.kill().unwrap();
        child.wait().unwrap();
        if fleet.read_files() != reference.read_files() {
            fleet.run(CREATE_CLUSTER).assert_exit_code(0);
        }
        assert_eq!(fleet.read_files(), reference.read_files());
    }
}

/// Reproduces the state after `command` is killed having created its first `file_count` files.
fn simulate_kill(fleet: &TempFleet, command: &str, file_count: usize) {
    let before = fleet.read_files();
    fleet.run(command).assert_exit_code(0);
    let created: Vec<_> = fleet.read_files().into_keys().filter(|path| !before.contains_key(path)).collect();
    created[file_count..].iter().for_each(|path| fs::remove_file(fleet.path(path)).unwrap());
    before.iter().for_each(|(path, bytes)| drop(fleet.write(path, bytes)));
    fleet.write(".cubfn-journal", serde_json::to_string(&[created]).unwrap());
}

#[test]
fn every_kind_of_create_resumes() {
    let pod_identity = "create pod-identity base app --namespace app --policy-arn arn:aws:iam::aws:policy/A --commit";
    for command in [CREATE_CLUSTER, CREATE_VARIANT, pod_identity] {
        for file_count in 1..=3 {
            let [fleet, reference] =
                [(); 2].map(|()| create_base(&[("base/kustomization.yaml", "resources: [cluster.yaml, web.yaml]\n")]));
            reference.run(command).assert_exit_code(0);
            simulate_kill(&fleet, command, file_count);
            fleet.run(command).assert_exit_code(0);
            assert!(fleet.read_files() == reference.read_files(), "{command}, after {file_count} files");
        }
    }
}

#[test]
fn a_different_command_or_an_edited_file_is_not_resumed() {
    let fleet = TempFleet::new();
    simulate_kill(&fleet, CREATE_CLUSTER, 30);
    let before = fleet.read_files();
    fleet
        .run(&CREATE_CLUSTER.replace("us-east-1", "us-west-2"))
        .assert_exit_code(1)
        .assert_output_contains("already exists");
    fleet
        .run(&CREATE_CLUSTER.replace("--space n", "--space other"))
        .assert_exit_code(1)
        .assert_output_contains("already exists");
    assert_eq!(fleet.read_files(), before);

    let edited = fleet.read("n/cluster.yaml") + "# Edited.\n";
    fleet.write("n/cluster.yaml", &edited);
    fleet.run(CREATE_CLUSTER).assert_exit_code(1).assert_output_contains("already exists");
    assert_eq!(fleet.read("n/cluster.yaml"), edited);
}

#[test]
fn a_resumed_promote_lists_the_files_of_the_interrupted_one() {
    let fleet = create_variant(&[]);
    fleet.write("v/kustomization.yaml", "resources: [cluster.yaml, web.yaml]\n");
    fleet.write("base/settings.yaml", CONFIG_MAP);
    simulate_kill(&fleet, "promote --commit", 1);
    fleet.run("promote --commit").assert_exit_code(0);
    assert_eq!(fleet.read("v/kustomization.yaml"), "resources: [cluster.yaml, web.yaml, settings.yaml]\n");
    assert!(!fleet.path(".cubfn-journal").exists());
}
