//! A change cannot move a resource out of the scope that a command checks.

use crate::verdict::*;

const SPACE: (&str, &str) = ("prod/space.yaml", "labels: {Environment: live}\n");

#[test]
fn deletion_is_scoped_by_the_baseline_resource() {
    let fleet = commit_fleet(&[SPACE]);
    for deleted in ["prod/web.yaml", "prod/cluster.yaml", SPACE.0] {
        remove_path(&fleet, deleted);
        for scope in ["--environment live", "--cluster prod", "--region us-east-1"] {
            assert_run_verdict(fleet.run(&format!("plan {scope}")), "blocked");
        }
    }
}

#[test]
fn a_resource_that_changes_its_region_or_its_labels_stays_in_scope() {
    let fleet = commit_fleet(&[SPACE]);
    fleet.replace("prod/web.yaml", "us-east-1", "us-west-2");
    assert_run_verdict(fleet.run("plan --region us-east-1"), "blocked");
    fleet.replace(SPACE.0, "live", "test");
    assert_run_verdict(fleet.run("plan --where \"Space.Labels.Environment = 'live'\""), "blocked");
}

#[test]
fn edit_scope_matches_only_the_current_revision() {
    let fleet = commit_fleet(&[SPACE]);
    fleet.replace("prod/web.yaml", "maxSize: 3", "maxSize: 7");
    fleet.replace(SPACE.0, "live", "test");
    for scope in [
        "--where-resource 'spec.forProvider.scalingConfig.maxSize = 3'",
        "--environment live",
        "--where \"Space.Labels.Environment = 'live'\"",
    ] {
        let edit = format!("fleet-edit --kind NodeGroup --path scalingConfig.maxSize --value 9 --commit {scope}");
        fleet.run(&edit).assert_exit_code(2).assert_output_contains("no resource is in the given scope");
    }
}
