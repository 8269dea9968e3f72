//! A policy file, override or rule that has no effect is reported.

use crate::verdict::*;

const LABELS: (&str, &str) = ("prod/space.yaml", "labels: {Environment: prod}\n");

#[test]
fn a_file_that_is_not_read_is_an_error() {
    for path in ["cubfn.yml", ".cubfn.yaml", "prod/cubfn.yaml", "prod/space.yml"] {
        let fleet = commit_fleet(&[]);
        fleet.write(path, "");
        for command in ["findings", "findings --dir prod", "plan", "findings --dir prod/web.yaml"] {
            fleet.run(command).assert_exit_code(2).assert_output_contains(path.rsplit('/').next().unwrap());
        }
    }
}

#[test]
fn a_nested_fleet_is_accepted_by_excluding_it() {
    let fleet =
        commit_fleet(&[("cubfn.yaml", "exclude: [lab]\n"), ("lab/cubfn.yaml", ""), ("lab/cluster.yaml", CLUSTER)]);
    fleet.run("findings").assert_exit_code(0);
    fleet.run("findings --dir lab").assert_exit_code(0);
}

#[test]
fn an_override_or_rule_that_matches_nothing_is_an_error_if_it_is_a_typo() {
    let format_override =
        |labels: &str| format!("overrides: [{{spaceLabels: {{{labels}}}, functions: {{exposure: off}}}}]");
    let format_rule = |kind: &str, level: &str| {
        format!("rules: [{{name: r, expression: 'true', whereResource: \"kind = '{kind}'\", level: {level}}}]")
    };
    let fleet = commit_fleet(&[LABELS]);
    for (policy, status) in [
        (format_override("environment: prod"), 2),
        (format_override("Enviroment: prod"), 2),
        (format_override("Environment: Prod"), 2),
        (format_override("Environment: staging"), 0),
        (format_override("Tier: gold"), 0),
        (format_rule("Nodegroups", "mandatory"), 2),
        (format_rule("Nodegroups", "advisory"), 0),
        (format_rule("NodePool", "mandatory"), 0),
    ] {
        fleet.write("cubfn.yaml", &policy);
        fleet.run("findings").assert_exit_code(status).assert_output_contains("matches no");
        // A partial fleet cannot prove that nothing matches.
        assert!(!fleet.run("findings --dir prod").assert_exit_code(0).stdout.contains("matches no"), "{policy}");
    }
}
