//! How the baseline revision is resolved.

use std::fs;

use cubfn_testkit::{RunOutput, TempFleet};

use crate::directory::{EMPTY, build_cluster, build_node_group};

const REPLACED: [&str; 1] = ["web refused"];

fn create_committed_fleet() -> TempFleet {
    let fleet = TempFleet::with_files(&[
        ("prod/cluster.yaml", &build_cluster("prod", "1.36")),
        ("prod/web.yaml", &build_node_group("web", "prod")),
    ]);
    fleet.commit();
    fleet
}

fn change_instance_type(fleet: &TempFleet, path: &str) {
    fleet.replace(path, "m6i", "m7i");
}

/// Returns every planned change as `NAME OUTCOME`.
#[track_caller]
fn list_planned_changes(run: RunOutput) -> Vec<String> {
    assert!(matches!(run.status, Some(0 | 1)), "{run:?}");
    let plan = run.json();
    let get_array = |value: &serde_json::Value, key: &str| value[key].as_array().unwrap().clone();
    let resources = get_array(&plan, "units").into_iter().flat_map(|unit| get_array(&unit, "resources"));
    resources
        .map(|resource| format!("{} {}", resource["name"], resource["changes"][0]["outcome"]).replace('"', ""))
        .collect()
}

#[test]
fn head_is_the_default_whether_or_not_a_change_is_staged() {
    let fleet = create_committed_fleet();
    let head = format!("HEAD ({:.7})", fleet.run_git(&["rev-parse", "HEAD"]));
    assert_eq!(list_planned_changes(fleet.run("plan").assert_output_contains(&head)), EMPTY);
    change_instance_type(&fleet, "prod/web.yaml");
    assert_eq!(list_planned_changes(fleet.run("plan")), REPLACED);
    fleet.run_git(&["add", "."]);
    for dir in [".", "prod", "prod/web.yaml"] {
        assert_eq!(list_planned_changes(fleet.run_with_args(&["plan", "--dir", dir])), REPLACED);
    }
    fleet.commit();
    assert_eq!(list_planned_changes(fleet.run("plan --against HEAD~1")), REPLACED);
    fleet.run("plan --against=--output=x").assert_exit_code(2).assert_output_contains("no such git revision");
}

#[test]
fn detects_added_deleted_and_moved_files() {
    let fleet = create_committed_fleet();
    fleet.write("cubfn.yaml", "");
    fs::remove_file(fleet.path("prod/web.yaml")).unwrap();
    assert_eq!(list_planned_changes(fleet.run("plan")), ["web deleted"]);
    fleet.write("prod/web.yaml", "# gone\n");
    fleet.write("prod/[new] é.yaml", build_cluster("new", "1.36"));
    assert_eq!(list_planned_changes(fleet.run("plan")), ["new created", "web deleted"]);

    fs::remove_file(fleet.path("prod/web.yaml")).unwrap();
    fs::remove_file(fleet.path("prod/[new] é.yaml")).unwrap();
    fleet.write("nodes/moved.yaml", build_node_group("web", "prod"));
    assert_eq!(list_planned_changes(fleet.run("plan")), EMPTY);
    change_instance_type(&fleet, "nodes/moved.yaml");
    for dir in [".", "nodes", "nodes/moved.yaml"] {
        assert_eq!(list_planned_changes(fleet.run_with_args(&["plan", "--dir", dir])), REPLACED);
    }
}

#[test]
fn skipped_or_unparsable_files_are_not_treated_as_deleted() {
    let fleet = create_committed_fleet();
    let removed_paths = ["old/c.yaml", "chart/templates/c.yaml", "live/patch.yaml"];
    removed_paths.iter().for_each(|path| drop(fleet.write(path, build_cluster("other", "1.36"))));
    fleet.write("chart/Chart.yaml", "name: eks\n");
    fleet.write("cubfn.yaml", "exclude: [old, chart]\n");
    fleet.write("live/kustomization.yaml", "patches: [{path: patch.yaml}]\n");
    fleet.commit();
    removed_paths.iter().for_each(|path| fs::remove_file(fleet.path(path)).unwrap());
    fleet.write("live/kustomization.yaml", "resources: []\n");
    assert_eq!(list_planned_changes(fleet.run("plan")), EMPTY);

    fleet.replace("prod/cluster.yaml", "spec:", "spec: [");
    fleet.write("prod/new.yaml", build_node_group("new", "prod"));
    assert!(!fleet.run("plan").assert_exit_code(2).stdout.contains("deleted"));
}

#[test]
fn line_endings_converted_by_git_are_not_a_change() {
    let fleet = create_committed_fleet();
    fleet.run_git(&["config", "core.autocrlf", "true"]);
    fleet.replace("prod/web.yaml", "\n", "\r\n");
    assert_eq!(list_planned_changes(fleet.run("plan")), EMPTY);
    change_instance_type(&fleet, "prod/web.yaml");
    assert_eq!(list_planned_changes(fleet.run("plan")), REPLACED);
}

#[test]
fn without_history_changes_are_ungraded() {
    let fleet = TempFleet::with_files(&[("out/web.yaml", &build_node_group("web", "prod"))]);
    let assert_ungraded = |line: &str| assert_eq!(fleet.run(line).json()["totals"]["ungraded"], 1);
    assert_ungraded("plan");
    fleet.run_git(&["init", "--quiet"]);
    assert_ungraded("plan");
    fleet.write("out/web.yaml", "apiVersion: [");
    fleet.commit();
    fleet.write("out/web.yaml", build_node_group("web", "prod"));
    assert_ungraded("plan");
    fleet.run_git(&["rm", "--quiet", "--cached", "out/web.yaml"]);
    fleet.write(".gitignore", "out/\n");
    fleet.commit();
    assert_ungraded("plan --dir out");
    assert_ungraded("plan --dir out/web.yaml");
}

#[test]
fn a_pull_request_is_compared_with_its_merge_base() {
    let origin = create_committed_fleet();
    origin.run_git(&["switch", "--quiet", "--create", "change"]);
    change_instance_type(&origin, "prod/web.yaml");
    origin.commit();
    origin.run_git(&["switch", "--quiet", "main"]);
    origin.write("prod/later.yaml", build_node_group("later", "prod"));
    origin.commit();

    let clone = TempFleet::new();
    let url = format!("file://{}", origin.path("").display());
    clone.run_git(&["clone", "--quiet", "--depth=1", "--no-single-branch", "--branch=change", &url, "."]);
    let run_plan =
        |variable: &str, target: &str| RunOutput::capture(clone.create_command(&["plan"]).env(variable, target));
    run_plan("GITHUB_BASE_REF", "main")
        .assert_exit_code(2)
        .assert_output_contains("shallow")
        .assert_output_contains("fetch-depth: 0");
    clone.run("plan --against HEAD~1").assert_exit_code(2).assert_output_contains("shallow");
    clone.run_git(&["fetch", "--quiet", "--unshallow"]);
    assert_eq!(
        list_planned_changes(run_plan("GITHUB_BASE_REF", "main").assert_output_contains("merge base with main")),
        REPLACED
    );
    assert_eq!(list_planned_changes(run_plan("SYSTEM_PULLREQUEST_TARGETBRANCH", "refs/heads/main")), REPLACED);
    assert_eq!(list_planned_changes(run_plan("GITHUB_BASE_REF", "")), EMPTY);
    run_plan("GITHUB_BASE_REF", "release").assert_exit_code(2).assert_output_contains("fetch that branch");
}

#[test]
fn directory_or_rendered_file_can_be_the_baseline() {
    let (before, fleet) = (create_committed_fleet(), create_committed_fleet());
    let rendered = format!("{}---\n{}", build_cluster("prod", "1.36"), build_node_group("web", "prod"));
    fleet.write("rendered.yaml", &rendered);
    change_instance_type(&fleet, "prod/web.yaml");
    assert_eq!(list_planned_changes(fleet.run("plan --against rendered.yaml")), REPLACED);
    let mut piped = fleet.create_command(&["plan", "--dir", "-", "--against", "rendered.yaml"]);
    assert_eq!(
        list_planned_changes(RunOutput::capture_with_input(&mut piped, rendered.replace("m6i", "m7i").as_bytes())),
        REPLACED
    );

    fs::remove_file(fleet.path("rendered.yaml")).unwrap();
    let directory = before.path("").display().to_string();
    for dir in [".", "prod/web.yaml"] {
        assert_eq!(
            list_planned_changes(fleet.run_with_args(&["plan", "--dir", dir, "--against", &directory])),
            REPLACED
        );
    }
    before.replace("prod/web.yaml", "spec:", "spec: [");
    assert_eq!(
        fleet.run_with_args(&["plan", "--against", &directory]).assert_exit_code(0).json()["totals"]["ungraded"],
        1
    );
    let file = format!("{directory}/prod/web.yaml");
    fleet
        .run_with_args(&["plan", "--against", &file])
        .assert_exit_code(2)
        .assert_output_contains("cannot read the baseline");
    fleet.run_git(&["branch", "prod"]);
    fleet.run("plan --against prod").assert_exit_code(2).assert_output_contains("both a path and a git revision");
}

#[test]
fn submodule_files_are_not_treated_as_new() {
    let fleet = create_committed_fleet();
    fleet.write("vendor/web.yaml", build_node_group("vendored", "prod"));
    for arguments in [&["init", "--quiet"][..], &["add", "."], &["commit", "--quiet", "--message", "Add"]] {
        fleet.run_git(&[&["-C", "vendor"], arguments].concat());
    }
    fleet.commit();
    assert_eq!(list_planned_changes(fleet.run("plan")), EMPTY);
    change_instance_type(&fleet, "vendor/web.yaml");
    assert_eq!(list_planned_changes(fleet.run("plan")), ["vendored refused"]);
}
