//! A change is evaluated under the stricter of the baseline's policy and its own.

use cubfn_testkit::{RunOutput, TempFleet, build_misbehaving_guardrail};

use crate::verdict::*;

/// The rule runs only in prod, and is mandatory there.
const POLICY: &str = "\
rules:
  - name: budget
    whereResource: kind = 'NodeGroup'
    expression: r.spec.forProvider.scalingConfig.maxSize <= 30
    severity: low
    level: off
overrides:
  - {spaceLabels: {Environment: prod}, functions: {budget: mandatory}}
";
const EXCEPTION: &str = "exceptions: [{check: budget, kind: NodeGroup, name: web, reason: A sale.}]\n";
const PROD_LABELS: &str = "labels: {Environment: prod}\n";

fn commit_guarded_fleet(policy: &str) -> TempFleet {
    commit_fleet(&[
        ("cubfn.yaml", policy),
        ("prod/space.yaml", PROD_LABELS),
        ("dev/space.yaml", "labels: {Environment: dev}\n"),
    ])
}

fn resize(fleet: &TempFleet, size: u32) {
    fleet.write("prod/web.yaml", NODE_GROUP.replace(": 3", &format!(": {size}")));
}

fn annotate(fleet: &TempFleet, path: &str, check: &str) {
    fleet.replace(path, "metadata:\n", &format!("metadata:\n  annotations: {{cubfn/except.{check}: A sale.}}\n"));
}

fn move_group(fleet: &TempFleet, path: &str) {
    fleet.write(path, fleet.read("prod/web.yaml"));
    remove_path(fleet, "prod/web.yaml");
}

type Change = fn(&TempFleet);

const WEAKENINGS: [(&str, Change); 12] = [
    ("annotation", |fleet| annotate(fleet, "prod/web.yaml", "budget")),
    ("exception", |fleet| append_text(fleet, "cubfn.yaml", EXCEPTION)),
    ("move", |fleet| move_group(fleet, "dev/web.yaml")),
    ("nested Space", |fleet| {
        fleet.write("prod/nodes/space.yaml", "");
        move_group(fleet, "prod/nodes/web.yaml");
    }),
    ("other labels", |fleet| fleet.replace("prod/space.yaml", "prod", "dev")),
    ("no labels", |fleet| remove_path(fleet, "prod/space.yaml")),
    ("empty policy", |fleet| drop(fleet.write("cubfn.yaml", ""))),
    ("no policy", |fleet| remove_path(fleet, "cubfn.yaml")),
    ("level", |fleet| fleet.replace("cubfn.yaml", "mandatory", "advisory")),
    ("expression", |fleet| fleet.replace("cubfn.yaml", "<= 30", "<= 3000")),
    ("filter", |fleet| fleet.replace("cubfn.yaml", "'NodeGroup'", "'NodeGroup' AND metadata.name != 'web'")),
    ("exclusion", |fleet| append_text(fleet, "cubfn.yaml", "exclude: [web.yaml]\n")),
];

#[test]
fn policy_weakening_does_not_apply_to_the_same_change() {
    let fleet = commit_guarded_fleet(POLICY);
    for (name, weaken) in WEAKENINGS {
        resize(&fleet, 31);
        weaken(&fleet);
        assert_eq!(list_column(&assert_verdict(&fleet, "blocked")["findings"], "check"), ["budget"], "{name}");
        fleet.run("findings --against HEAD").assert_exit_code(1);
        RunOutput::capture(fleet.create_command(&["findings"]).env("GITHUB_BASE_REF", "main")).assert_exit_code(1);
        if name != "move" {
            fleet.run("findings --dir prod --against HEAD").assert_exit_code(1);
        }
        reset_worktree(&fleet);
    }
}

#[test]
fn every_format_names_each_weakening() {
    let fleet = commit_guarded_fleet(POLICY);
    for (name, weaken) in WEAKENINGS {
        weaken(&fleet);
        let plan = assert_verdict(&fleet, "needs-review");
        let message = list_column(&plan["policyChanges"], "message").remove(0);
        for format in ["json", "table", "source", "markdown", "sarif", "github", "junit"] {
            let run = fleet.run_with_args(&["findings", "--against", "HEAD", "-o", format]).assert_exit_code(0);
            assert!(run.stdout.contains(&message), "{name}, {format}: {}", run.stdout);
        }
        ["table", "markdown"]
            .iter()
            .for_each(|format| drop(fleet.run_with_args(&["plan", "-o", format]).assert_output_contains(&message)));
        reset_worktree(&fleet);
    }
}

#[test]
fn a_stricter_policy_is_no_policy_change() {
    let fleet = commit_guarded_fleet(POLICY);
    append_text(
        &fleet,
        "cubfn.yaml",
        "functions: {exposure: mandatory, disruption: {arguments: {threshold: rolling}}}\n",
    );
    assert_verdict(&fleet, "safe");
}

#[test]
fn uncommitted_policy_weakening_does_not_apply_to_writes() {
    let fleet = commit_guarded_fleet(POLICY);
    fleet.write("cubfn.yaml", "");
    assert_run_verdict(fleet.run("scale nodegroup prod/web --nodes 31 --commit"), "blocked");
    assert_eq!(fleet.read("prod/web.yaml"), NODE_GROUP);
    fleet.run("scale nodegroup prod/web --nodes 31 --commit --allow budget").assert_exit_code(0);
}

#[test]
fn merged_exception_suppresses_a_mandatory_rule() {
    let fleet = commit_guarded_fleet(&format!("{POLICY}{EXCEPTION}"));
    resize(&fleet, 31);
    fleet.run("findings --against HEAD -o junit").assert_exit_code(0).assert_output_contains("excepted: A sale.");
    fleet.commit();
    fleet.write("cubfn.yaml", POLICY);
    fleet.run("findings --against HEAD").assert_exit_code(1);
    assert_verdict(&fleet, "blocked");
}

#[test]
fn an_expired_exception_fails_until_it_is_renewed() {
    let fleet = commit_guarded_fleet(&format!("{POLICY}{}", EXCEPTION.replace("}]", ", expires: 2026-01-01}]")));
    resize(&fleet, 31);
    fleet.commit();
    fleet.run("findings --against HEAD").assert_exit_code(1).assert_output_contains("it expired on 2026-01-01");
    assert_verdict(&fleet, "blocked");
    fleet.replace("cubfn.yaml", "2026-01-01", "2028-01-01");
    fleet.run("findings --against HEAD").assert_exit_code(0).assert_output_contains("is extended");
}

#[test]
fn annotation_suppresses_only_advisory_findings() {
    for (policy, status) in [("", 0), ("functions: {private-endpoint: mandatory}\n", 1)] {
        let fleet = commit_guarded_fleet(policy);
        fleet.write("prod/cluster.yaml", open_endpoint(CLUSTER));
        annotate(&fleet, "prod/cluster.yaml", "endpoint-open");
        let junit = fleet
            .run("findings --against HEAD -o junit")
            .assert_exit_code(status)
            .assert_output_contains("an annotation excepts")
            .stdout;
        assert!(!junit.contains("name=\"endpoint-open\"/>"), "{junit}");
        fleet.commit();
        fleet.run("findings").assert_exit_code(status);
    }
}

#[test]
fn different_invalid_value_is_a_new_finding() {
    let fleet = commit_guarded_fleet(POLICY);
    resize(&fleet, 31);
    append_text(&fleet, "prod/web.yaml", "    diskSize: large\n");
    fleet.commit();
    append_text(&fleet, "prod/web.yaml", "    tags: {team: web}\n");
    assert_verdict(&fleet, "safe");
    fleet.replace("prod/web.yaml", ": 31", ": 3000");
    assert_eq!(list_failing(&fleet.run("findings --against HEAD")), ["budget prod/web.yaml"]);
    reset_worktree(&fleet);
    assert_run_verdict(fleet.run("scale nodegroup prod/web --nodes 3000"), "blocked");
    fleet.replace("prod/web.yaml", "diskSize: large", "diskSize: larger");
    assert!(list_failing(&fleet.run("findings --against HEAD")).contains(&"schema prod/web.yaml".into()));
}

#[test]
fn baseline_component_runs_on_the_change_that_removes_it() {
    let policy = "components: [{path: check.wasm}]\nfunctions: {misbehaving-guardrail: {arguments: {how: plant}}}\n";
    let fleet = commit_guarded_fleet(policy);
    fleet.write("check.wasm", build_misbehaving_guardrail());
    fleet.commit();
    remove_path(&fleet, "check.wasm");
    fleet.write("cubfn.yaml", "");
    assert_verdict(&fleet, "needs-review");
    fleet.write("prod/settings.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n");
    assert_eq!(list_column(&assert_verdict(&fleet, "blocked")["findings"], "check"), ["planted"]);
}

#[test]
fn labelling_a_space_as_a_base_suppresses_no_finding() {
    let fleet = commit_guarded_fleet("");
    fleet.write("prod/space.yaml", "labels: {Variant: base}\n");
    remove_path(&fleet, "prod/web.yaml");
    assert_verdict(&fleet, "blocked");
}

#[test]
fn a_broken_baseline_policy_can_be_repaired() {
    let fleet = commit_guarded_fleet("functoins: {}\n");
    fleet.write("cubfn.yaml", "functions: {}\n");
    assert_verdict(&fleet, "needs-review");
}

#[test]
fn input_without_labels_gets_the_strictest_override() {
    let (fleet, outside) = (commit_guarded_fleet(POLICY), TempFleet::new());
    let rendered = NODE_GROUP.replace(": 3", ": 31");
    let file = outside.write("rendered.yaml", &rendered);
    let list = format!("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n-\n{}", indent(&rendered, 2));
    for (labels, status) in
        [(&[][..], 1), (&["--space-label", "Environment=prod"], 1), (&["--space-label", "Environment=dev"], 0)]
    {
        let run = |arguments: &[&str], input: &str| {
            RunOutput::capture_with_input(&mut fleet.create_command(&[labels, arguments].concat()), input.as_bytes())
        };
        run(&["findings", "--dir", "-"], &rendered).assert_exit_code(status);
        run(&["findings", "--dir", file.to_str().unwrap()], "").assert_exit_code(status);
        run(&["krm"], &list).assert_exit_code(status);
    }
}

#[test]
fn the_documented_rule_covers_init_provider() {
    let manual = std::fs::read_to_string(cubfn_testkit::get_repository_path("docs/policy.md")).unwrap();
    let documented = manual.split("<<'EOF'\n").nth(1).unwrap().split("EOF").next().unwrap();
    let example = std::fs::read_to_string(cubfn_testkit::get_repository_path("examples/policy.yaml")).unwrap();
    let sizes = "scalingConfig: {minSize: 3, desiredSize: 3, maxSize: 3}";
    let large = sizes.replace("maxSize: 3", "maxSize: 300");
    for (policy, rule) in [(documented, "node-budget"), (&example, "small-node-groups")] {
        for (replacement, count) in
            [(sizes.to_owned(), 0), (large.clone(), 1), (format!("tags: {{}}\n  initProvider:\n    {large}"), 1)]
        {
            let fleet = TempFleet::with_files(&[
                ("cubfn.yaml", policy),
                ("web.yaml", &NODE_GROUP.replace(sizes, &replacement)),
            ]);
            assert_eq!(fleet.run_with_args(&["findings", "--only", rule]).findings().len(), count, "{replacement}");
        }
    }
}

#[test]
fn policy_of_a_directory_baseline_applies() {
    let before = commit_guarded_fleet(POLICY);
    let after = TempFleet::copy_from(&before.path(""));
    resize(&after, 31);
    remove_path(&after, "cubfn.yaml");
    assert_run_verdict(after.run_with_args(&["plan", "--against", before.path("").to_str().unwrap()]), "blocked");
}
