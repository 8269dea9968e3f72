use crate::policy::{build_cluster, create_fleet, list_flagged_names};

#[test]
fn against_a_revision_only_new_findings_count() {
    let fleet = create_fleet();
    fleet.commit();
    let unchanged_report = fleet.run("findings --against HEAD").assert_exit_code(0).json();
    assert_eq!(unchanged_report["totals"]["findings"], 0);
    assert_eq!(unchanged_report["totals"]["alreadyInBaseline"], fleet.run("findings").json()["totals"]["findings"]);

    fleet.write("edge/cluster.yaml", build_cluster("edge"));
    assert_eq!(
        list_flagged_names(&fleet.run("findings --against HEAD").assert_exit_code(1), "endpoint-open"),
        ["edge"]
    );
}

#[test]
fn moved_finding_is_not_new() {
    let fleet = create_fleet();
    fleet.commit();
    fleet.run_git(&["mv", "prod", "production"]);
    fleet.run_git(&["mv", "dev/cluster.yaml", "dev/control-plane.yaml"]);
    fleet.replace("dev/control-plane.yaml", "spec:", "# Further down.\nspec:");
    assert_eq!(fleet.run("findings --against HEAD").assert_exit_code(0).findings(), []);
}

#[test]
fn finding_with_increased_severity_is_new_even_in_unchanged_file() {
    let fleet = create_fleet();
    fleet.replace("dev/workers.yaml", "1.35", "1.34");
    fleet.commit();
    fleet.replace("dev/cluster.yaml", "1.35", "1.33");
    assert_eq!(
        list_flagged_names(&fleet.run("findings --against HEAD --only version-skew"), "node-skew"),
        ["dev-workers"]
    );
}

#[test]
fn finding_caused_by_a_deletion_is_new() {
    let fleet = create_fleet();
    fleet.commit();
    fleet.run_git(&["rm", "--quiet", "dev/cluster.yaml"]);
    assert_eq!(
        list_flagged_names(&fleet.run("findings --against HEAD").assert_exit_code(1), "reference"),
        ["dev-workers"]
    );
}
