//! Rendering of plan reports.

use crate::plan::manifest::{
    build_subject, create_example_fleet, parse_grades, render_documents, write_revisions_with_context,
};

#[test]
fn markdown_starts_with_verdict_and_collapses_non_blocking_changes() {
    let fleet = create_example_fleet();
    fleet.replace("demo-use1/nodegroup-batch.yaml", "workload: batch", "workload: jobs");
    fleet.run("plan -o markdown").assert_exit_code(0).assert_output_contains("### ✅");
    fleet.replace("demo-use1/nodegroup-system.yaml", "m6i.large", "m7i.large");
    let report = fleet.run("plan -o markdown").assert_exit_code(1).stdout;
    let parts = [
        "### ⛔",
        "1 blocked, 1 in-place",
        "`[m6i.large]` → `[m7i.large]`",
        "<details>",
        "`batch` → `jobs`",
        "Baseline",
    ];
    assert!(
        parts.map(|part| report.find(part).unwrap_or_else(|| panic!("{part} not found in {report}"))).is_sorted(),
        "{report}"
    );
}

#[test]
fn blocking_only_keeps_the_totals() {
    let fleet = create_example_fleet();
    fleet.replace("demo-use1/nodegroup-system.yaml", "m6i.large", "m7i.large");
    fleet.replace("demo-use1/nodegroup-system.yaml", "workload: system", "workload: core");
    fleet.replace("demo-use1/nodegroup-batch.yaml", "workload: batch", "workload: jobs");
    let run = fleet.run("plan --blocking-only").assert_exit_code(1);
    assert_eq!(parse_grades(&run), ["spec.forProvider.instanceTypes: replace refused blocks"]);
    assert_eq!(run.json()["totals"]["unitsWithChanges"], 2);
}

#[test]
fn identical_changes_share_a_row_and_report_fits_comment_size_limit() {
    let render_groups = |entries: &dyn Fn(usize) -> String| {
        let build_group =
            |index| build_subject("NodeGroup", &format!("{}, $metadata: {{name: group-{index}}}", entries(index)));
        render_documents(&(0..600).map(build_group).collect::<Vec<_>>())
    };
    let before = render_groups(&|_| "diskSize: 30".into());
    let run_markdown_plan = |after: String| {
        write_revisions_with_context(&before, &after).run("plan --dir after --against before -o markdown")
    };
    let identical_changes = run_markdown_plan(render_groups(&|_| "diskSize: 30, labels: {a: b}".into()))
        .assert_output_contains("and 592 more");
    assert_eq!(identical_changes.stdout.matches("spec.forProvider.labels.a").count(), 1);
    let distinct_changes = run_markdown_plan(render_groups(&|index| format!("diskSize: {}", 31 + index)))
        .assert_output_contains("more rows not shown");
    assert!(distinct_changes.stdout.len() < 65_536);
}

#[test]
fn values_are_escaped_and_secrets_are_redacted() {
    let build_secret =
        |data| format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\nstringData: {{key: {data}}}\n---\n");
    let build_unit = |data, types| {
        build_secret(data) + &render_documents(&[build_subject("NodeGroup", &format!("instanceTypes: [{types}]"))])
    };
    let directory = write_revisions_with_context(
        &build_unit("hunter2", "a"),
        &build_unit("hunter3", r#""\e[2J`|<img src=x>`\n# b""#),
    );
    for format in ["table", "json", "markdown"] {
        let report =
            directory.run(&format!("plan --dir after --against before -o {format}")).assert_exit_code(1).stdout;
        assert!(!report.contains("hunter") && !report.contains('\u{1b}') && !report.contains("\n# b"), "{report}");
        if format == "markdown" {
            let row = report.lines().find(|line| line.starts_with('|') && line.contains("img")).unwrap();
            assert_eq!(row.replace("\\|", "").matches('|').count(), 5, "{row}");
        }
    }
}

#[test]
fn truncated_value_includes_the_difference() {
    let fleet = create_example_fleet();
    fleet.replace("demo-use1/nodegroup-web.yaml", "subnet-0c63e8a4b9d5f7b23", "subnet-0c63e8a4b9d5f7fff");
    for format in ["table", "markdown"] {
        fleet
            .run(&format!("plan -o {format}"))
            .assert_exit_code(1)
            .assert_output_contains("0c63e8a4b9d5f7b23]")
            .assert_output_contains("0c63e8a4b9d5f7fff]");
    }
}
