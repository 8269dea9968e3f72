//! The fleet is the set of files that git would commit, and a finding with no baseline is new.

use std::os::unix::fs::symlink;

use cubfn_testkit::TempFleet;

use crate::verdict::*;

fn change_instance_type(fleet: &TempFleet) {
    fleet.replace("prod/web.yaml", "m6i", "m7i");
}

fn add_submodule(fleet: &TempFleet, submodule: &TempFleet) {
    submodule.commit();
    fleet.run_git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "-q",
        "add",
        submodule.path("").to_str().unwrap(),
        "more",
    ]);
    fleet.commit();
}

#[test]
fn tracked_file_is_read_despite_gitignore() {
    for pattern in ["web*", "prod/", "*"] {
        let fleet = commit_fleet(&[]);
        fleet.write(".gitignore", pattern);
        assert_verdict(&fleet, "safe");
        change_instance_type(&fleet);
        assert_verdict(&fleet, "blocked");
    }
}

#[test]
fn a_file_that_is_untracked_and_ignored_is_deleted() {
    let fleet = commit_fleet(&[]);
    fleet.write(".gitignore", "cluster.yaml\n");
    fleet.run_git(&["rm", "--quiet", "--cached", "prod/cluster.yaml"]);
    assert!(list_changes(&assert_verdict(&fleet, "blocked")).contains(&"prod prod deleted".into()));
}

#[test]
fn assume_unchanged_and_skip_worktree_files_are_compared() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let fleet = commit_fleet(&[]);
        fleet.run_git(&["update-index", flag, "prod/web.yaml"]);
        assert_verdict(&fleet, "safe");
        change_instance_type(&fleet);
        assert_verdict(&fleet, "blocked");
    }
}

#[test]
fn a_sparse_checkout_is_a_partial_fleet() {
    let fleet =
        TempFleet::with_files(&[("cubfn.yaml", ""), ("eks/cluster.yaml", CLUSTER), ("groups/web.yaml", NODE_GROUP)]);
    fleet.commit();
    append_text(&fleet, "eks/cluster.yaml", "    tags: {team: web}\n");
    fleet.commit();
    fleet.run_git(&["sparse-checkout", "set", "groups"]);
    fleet.run("findings").assert_exit_code(0).assert_output_contains("sparse");
    assert_verdict(&fleet, "safe");
    let plan = assert_run_verdict(fleet.run("plan --against HEAD~1"), "incomplete");
    assert_eq!((list_changes(&plan), list_unchecked(&plan)), (vec![], vec!["eks/cluster.yaml".to_owned()]));
}

#[test]
fn a_nested_worktree_is_not_part_of_the_fleet() {
    let fleet = commit_fleet(&[]);
    fleet.run_git(&["worktree", "add", "--quiet", ".worktrees/other"]);
    fleet.run("fleet-edit --kind NodeGroup --path tags.team --value web --commit").assert_exit_code(0);
    assert!(fleet.read("prod/web.yaml").contains("team: web"));
    assert_eq!(fleet.read(".worktrees/other/prod/web.yaml"), NODE_GROUP);
}

#[test]
fn a_submodule_is_graded_or_listed() {
    let (fleet, submodule) =
        (commit_fleet(&[]), TempFleet::with_files(&[("two.yaml", &CLUSTER.replace("name: prod", "name: two"))]));
    add_submodule(&fleet, &submodule);
    assert_verdict(&fleet, "safe");
    fleet.write("more/two.yaml", create_open_cluster());
    fleet.run_git(&["-C", "more", "commit", "--quiet", "--all", "--message", "Open the endpoint"]);
    assert_eq!(list_failing(&fleet.run("findings --against HEAD")), ["endpoint-open more/two.yaml"]);

    fleet.commit();
    fleet.run_git(&["submodule", "-q", "deinit", "--force", "more"]);
    assert_eq!(list_unchecked(&fleet.run("findings").assert_exit_code(2).json()), ["more"]);
    assert_verdict(&fleet, "safe");
    assert_run_verdict(fleet.run("plan --against HEAD~1"), "incomplete");
}

#[test]
fn a_linked_file_has_the_history_of_its_target() {
    let repository = TempFleet::with_files(&[("shared/cluster.yaml", CLUSTER), ("fleet/web.yaml", NODE_GROUP)]);
    symlink("../shared/cluster.yaml", repository.path("fleet/cluster.yaml")).unwrap();
    repository.commit();
    assert_run_verdict(repository.run("plan --dir fleet"), "safe");
    repository.write("shared/cluster.yaml", open_endpoint(CLUSTER));
    let run = repository.run("findings --dir fleet --against HEAD");
    assert_eq!(list_failing(&run), ["endpoint-open fleet/cluster.yaml"]);
}

#[test]
fn the_findings_of_a_repaired_file_are_new() {
    let fleet = commit_fleet(&[("prod/cluster.yaml", &format!("{CLUSTER}kind: Cluster\n"))]);
    fleet.write("prod/cluster.yaml", CLUSTER);
    fleet.run("findings --against HEAD").assert_exit_code(0);
    assert_verdict(&fleet, "needs-review");
    fleet.write("prod/cluster.yaml", open_endpoint(CLUSTER));
    fleet.run("findings --against HEAD").assert_exit_code(1);
    assert_verdict(&fleet, "blocked");
}

#[test]
fn a_manifest_that_is_overwritten_with_garbage_is_not_out_of_scope() {
    let fleet = commit_fleet(&[]);
    fleet.write("prod/web.yaml", "a: [\n");
    assert_eq!(list_unchecked(&assert_verdict(&fleet, "incomplete")), ["prod/web.yaml"]);
}

#[test]
fn a_link_deploys_its_target_in_its_own_space() {
    for listing in [None, Some("resources: [cluster.yaml, web.yaml]\n")] {
        let policy = "overrides: [{spaceLabels: {Environment: live}, functions: {control-plane-logging: mandatory}}]\n";
        let fleet = commit_fleet(&[("cubfn.yaml", policy), ("live/space.yaml", "labels: {Environment: live}\n")]);
        listing.into_iter().for_each(|listing| drop(fleet.write("live/kustomization.yaml", listing)));
        for name in ["cluster.yaml", "web.yaml"] {
            symlink(format!("../prod/{name}"), fleet.path(&format!("live/{name}"))).unwrap();
        }
        assert_eq!(list_changes(&assert_verdict(&fleet, "safe")), ["live prod created", "live web created"]);
        fleet.commit();
        fleet.replace("prod/cluster.yaml", "audit, ", "");
        assert_eq!(list_failing(&fleet.run("findings --against HEAD")), ["logging live/cluster.yaml"]);
        reset_worktree(&fleet);
        remove_path(&fleet, "live/web.yaml");
        assert_eq!(list_changes(&assert_verdict(&fleet, "blocked")), ["live web deleted"]);
    }
}

#[test]
fn a_link_to_a_directory_outside_the_fleet_is_unchecked_if_that_is_in_scope() {
    let (fleet, outside) = (commit_fleet(&[]), TempFleet::with_files(&[("app.yaml", DEPLOYMENT)]));
    symlink(outside.path(""), fleet.path("more")).unwrap();
    fleet.run("findings").assert_exit_code(0);
    outside.write("two.yaml", create_open_cluster());
    assert_eq!(list_unchecked(&fleet.run("findings").assert_exit_code(2).json()), ["more"]);
}
