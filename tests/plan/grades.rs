//! Checks the grade of individual changes.

use std::fs;

use cubfn_testkit::{TempFleet, get_repository_path};
use rayon::prelude::*;
use serde_json::Value;

use crate::plan::grader::{DIRECTORY_FLAGS, list_grades, run_grader};
use crate::plan::manifest::{
    build_subject, format_grade, list_changes, parse_grades, render_documents, run_plan, write_revisions_with_context,
};

/// Returns a failure message if the plan does not match `line` of `grades.txt`. The optional seventh cell is a
/// substring of the expected reason.
fn check_row(line: &str) -> Option<String> {
    let cells: Vec<_> = line.split('|').map(str::trim).collect();
    let [_, types, before, after, path, expected] = cells[..6] else { unreachable!() };
    let (old_type, new_type) = types.split_once(" > ").unwrap_or((types, types));
    let render_revision = |resource_type, entries| {
        if entries == "-" { String::new() } else { render_documents(&[build_subject(resource_type, entries)]) }
    };
    let plan = run_grader(
        &write_revisions_with_context(&render_revision(old_type, before), &render_revision(new_type, after)),
        DIRECTORY_FLAGS,
    );

    let is_at_path = |change: &&Value| {
        let change_path = change["path"].as_str().unwrap();
        change_path == path || (!path.is_empty() && change_path.ends_with(path))
    };
    let is_explained = |change: &Value| {
        let reason = change["reason"].as_str().unwrap();
        let has_advice = change["blocks"] == false || change["advice"] != "";
        !reason.is_empty() && has_advice && cells.get(6).is_none_or(|text| reason.contains(text))
    };
    let changes = list_changes(&plan);
    let is_expected = match changes.iter().copied().find(is_at_path) {
        Some(change) => format_grade(change) == expected && is_explained(change),
        None => expected == "-" && changes.is_empty(),
    };
    let is_blocked = changes.iter().any(|change| change["blocks"] == true);
    (!is_expected || is_blocked != expected.ends_with("blocks")).then(|| format!("{line}\n  {:?}", list_grades(&plan)))
}

#[test]
fn each_change_has_its_grade() {
    let lines: Vec<_> =
        include_str!("grades.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let failures: Vec<_> = lines.into_par_iter().filter_map(check_row).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn p5_every_document_of_a_unit_is_graded() {
    let build_unit =
        |size| render_documents(&[build_subject("Addon", "addonName: a"), build_subject("NodeGroup", size)]);
    let run = run_plan(&build_unit("diskSize: 30"), &build_unit("diskSize: 40")).assert_exit_code(1);
    assert_eq!(parse_grades(&run), ["spec.forProvider.diskSize: replace refused blocks"]);
}

#[test]
fn quoting_a_numeric_version_grades_none() {
    let build_cluster =
        |version| format!("apiVersion: eks.services.k8s.aws/v1alpha1\nkind: Cluster\nspec: {{version: {version}}}\n");
    let plan =
        run_grader(&write_revisions_with_context(&build_cluster("1.30"), &build_cluster("'1.30'")), DIRECTORY_FLAGS);
    assert_eq!(list_grades(&plan), ["spec.version: none applies"]);
}

#[test]
fn reported_cases_have_their_grades() {
    let cases: Vec<_> =
        fs::read_dir(get_repository_path("tests/plan/cases")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(cases.len(), 5);
    for case_directory in cases {
        let directory = TempFleet::copy_from(&case_directory);
        let case: Value = serde_json::from_str(&directory.read("case.json")).unwrap();
        let plan = directory.run("plan --dir after --against before").json();
        let resource = &plan["units"][0]["resources"][0];
        assert_eq!([&resource["kind"], &resource["name"]], [&case["kind"], &case["name"]]);
        let Some(change) = list_changes(&plan).into_iter().find(|change| change["path"] == case["path"]) else {
            panic!("{plan}")
        };
        assert!([&change["disruption"], &change["outcome"]].contains(&&case["grade"]), "{change}");
    }
}

#[test]
fn gate_fails_on_blocking_changes_or_at_the_threshold() {
    let build_group = |entries| render_documents(&[build_subject("NodeGroup", entries)]);
    let list_failing_paths = |after, flags| {
        let directory =
            write_revisions_with_context(&build_group("diskSize: 30, version: '1.34'"), &build_group(after));
        let run = directory.run(&format!("do vet-eks-disruption --dir after --against before {flags}"));
        assert_eq!(run.status, Some((!run.findings().is_empty()).into()));
        run.findings().into_iter().map(|finding| finding.path).collect::<Vec<_>>()
    };
    assert_eq!(list_failing_paths("diskSize: 40, version: '1.35'", ""), ["spec.forProvider.diskSize"]);
    assert!(list_failing_paths("diskSize: 30, version: '1.35'", "").is_empty());
    assert!(list_failing_paths("diskSize: 30, version: '1.35'", "--threshold=replace").is_empty());
    assert_eq!(
        list_failing_paths("diskSize: 30, version: '1.35'", "--threshold=rolling"),
        ["spec.forProvider.version"]
    );
}

#[test]
fn the_gate_fails_on_a_deleted_control_plane() {
    let directory = write_revisions_with_context(&render_documents(&[build_subject("Cluster", "version: '1.35'")]), "");
    let findings = directory.run("do vet-eks-disruption --dir after --against before").assert_exit_code(1).findings();
    assert_eq!(
        findings.iter().map(|finding| [&*finding.name, &finding.cluster]).collect::<Vec<_>>(),
        [["subject", "subject"]]
    );
}

#[test]
fn control_plane_version_must_stay_within_node_group_skew() {
    for (from, to, group_version) in [("1.36", "1.35", "1.36"), ("1.35", "1.36", "1.32")] {
        let group = build_subject("NodeGroup", &format!("clusterName: subject, version: '{group_version}'"));
        let [before, after] = [from, to].map(|version| {
            render_documents(&[build_subject("Cluster", &format!("version: '{version}'")), group.clone()])
        });
        let plan = run_grader(&write_revisions_with_context(&before, &after), DIRECTORY_FLAGS);
        assert_eq!(list_grades(&plan), ["spec.forProvider.version: in-place-disruptive rejected blocks"]);
    }
}
