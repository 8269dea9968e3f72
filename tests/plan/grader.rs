//! Runs the grader and its gate directly, without the findings that `plan` adds.

use cubfn_testkit::{TempFleet, get_repository_path};
use serde_json::Value;

use crate::plan::manifest::{build_subject, format_grade, list_changes, render_documents};

/// Selects the directories that `write_revisions` and `manifest::write_revisions_with_context` create.
pub const DIRECTORY_FLAGS: &str = "--dir after --against before";

/// Returns the grader's plan, and asserts that the gate reports a disruption if and only if a planned change blocks.
#[track_caller]
pub fn run_grader(directory: &TempFleet, flags: &str) -> Value {
    let plan = directory.run(&format!("do get-eks-plan {flags}")).assert_exit_code(0).json();
    let is_blocked = list_changes(&plan).iter().any(|change| change["blocks"] == true);
    let gate = directory.run(&format!("do vet-eks-disruption {flags}")).json();
    assert_eq!(
        gate["findings"].as_array().unwrap().iter().any(|finding| finding["check"] == "disruption"),
        is_blocked,
        "{gate}"
    );
    plan
}

/// Grades a copy of `tests/plan/inputs/{name}`.
#[track_caller]
pub fn grade_input(name: &str) -> Value {
    run_grader(&TempFleet::copy_from(&get_repository_path(&format!("tests/plan/inputs/{name}"))), DIRECTORY_FLAGS)
}

/// Builds a resource as `manifest::build_subject` does, and names it `name`.
pub fn build_resource(resource_type: &str, name: &str, entries: &str) -> Value {
    let mut object = build_subject(resource_type, entries);
    object["metadata"]["name"] = name.into();
    object
}

/// Writes each revision as one Unit of the Space `prod`.
pub fn write_revisions(before: &[Value], after: &[Value]) -> TempFleet {
    TempFleet::with_files(&[
        ("before/prod/all.yaml", &render_documents(before)),
        ("after/prod/all.yaml", &render_documents(after)),
    ])
}

/// Returns each change as `path: grade`.
pub fn list_grades(plan: &Value) -> Vec<String> {
    list_changes(plan)
        .iter()
        .map(|change| format!("{}: {}", change["path"].as_str().unwrap(), format_grade(change)))
        .collect()
}

/// Returns the reason of each change that blocks.
pub fn list_blocking_reasons(plan: &Value) -> Vec<&str> {
    let blocking = list_changes(plan).into_iter().filter(|change| change["blocks"] == true);
    blocking.map(|change| change["reason"].as_str().unwrap()).collect()
}

/// Generates and commits the cluster `dev`, which has one node group and one administrator, in `eks-dev`.
pub fn generate_fleet() -> TempFleet {
    let fleet = TempFleet::new();
    let identity = "--account-id 111122223333 --admin-arn arn:aws:iam::111122223333:role/platform";
    fleet
        .run(&format!("create cluster dev --auto-mode=false --region us-east-1 {identity} --commit"))
        .assert_exit_code(0);
    fleet.commit();
    fleet
}

/// Applies `edit` to the resource in each file of a generated fleet.
pub fn edit_resources(fleet: &TempFleet, edit: impl Fn(&mut Value)) {
    for path in fleet.read_files().into_keys().filter(|path| !path.ends_with("space.yaml")) {
        let mut object = cubfn_yaml::read_value(&fleet.read(&path)).unwrap();
        edit(&mut object);
        fleet.write(&path, cubfn_yaml::to_yaml(&object));
    }
}
