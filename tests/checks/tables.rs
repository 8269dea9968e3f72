//! Each scenario in `tables/` produces exactly its expected findings, including after equivalent rewrites.

use std::fs;

use cubfn_testkit::{RunOutput, TempFleet, get_repository_path};
use rayon::prelude::*;

use crate::checks::scenario::{Scenario, compare_findings, parse_table, render_manifest};
use crate::checks::{ANALYZERS, collect_findings};

enum Outcome {
    Passed,
    /// The scenario cannot be rewritten in the form that the test requires.
    Skipped,
    Failed(String),
}

/// Runs `test` on each scenario in `tables/NAME.txt`, for each of the comma-separated `names`.
#[track_caller]
fn for_each_scenario(names: &str, expected_skip_count: usize, test: impl Fn(Scenario) -> Outcome + Sync) {
    let (mut failures, mut skipped, mut pass_count) = (Vec::new(), Vec::new(), 0);
    for name in names.split(',') {
        let table = fs::read_to_string(get_repository_path(&format!("tests/checks/tables/{name}.txt"))).unwrap();
        let scenarios = parse_table(name, &table);
        assert!(!scenarios.is_empty(), "{name} has no scenario");
        let run_scenario = |scenario: Scenario| {
            let title = format!("{name}: {}", scenario.title);
            assert!(!scenario.resources.is_empty(), "{title} has no resource");
            (title, test(scenario))
        };
        for (title, outcome) in scenarios.into_par_iter().map(run_scenario).collect::<Vec<_>>() {
            match outcome {
                Outcome::Passed => pass_count += 1,
                Outcome::Skipped => skipped.push(title),
                Outcome::Failed(failure) => failures.push(format!("{title}\n{failure}")),
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    assert_eq!(skipped.len(), expected_skip_count, "skipped: {skipped:#?}");
    assert!(pass_count > skipped.len(), "only {pass_count} scenarios ran");
}

fn check_scenario(scenario: Scenario) -> Outcome {
    let check_dialect = |dialect| {
        let findings = scenario.create_fleet(dialect).run(&scenario.command).findings();
        let differences = compare_findings(&scenario.expected, findings, dialect)?;
        Some(dialect.map(|dialect| format!("  in {dialect:?}:\n")).unwrap_or_default() + &differences)
    };
    let failure = match scenario.dialects[..] {
        [] => check_dialect(None),
        _ => scenario.dialects.iter().copied().map(Some).find_map(check_dialect),
    };
    failure.map_or(Outcome::Passed, Outcome::Failed)
}

/// Adds `prefix` to every resource. Returns `None` if any resource already has one.
fn add_prefix(mut scenario: Scenario, prefix: &str) -> Option<Scenario> {
    let is_unprefixed = scenario.resources.iter().all(|line| !line.text.split(' ').next().unwrap().contains(':'));
    scenario.resources.iter_mut().for_each(|line| line.text.insert_str(0, prefix));
    is_unprefixed.then_some(scenario)
}

#[test]
fn each_scenario_produces_exactly_its_expected_findings() {
    let files = fs::read_dir(get_repository_path("tests/checks/tables")).unwrap().map(|entry| entry.unwrap().path());
    let names: Vec<_> = files.map(|file| file.file_stem().unwrap().to_str().unwrap().to_owned()).collect();
    for_each_scenario(&names.join(","), 0, check_scenario);
}

#[test]
fn scenario_fails_if_any_part_of_its_expectation_differs() {
    let is_passed = |expectations: &str| {
        let table = format!("@dialects all\n== title\n&cluster | -deletionProtection\n{expectations}");
        matches!(check_scenario(parse_table("exposure", &table).remove(0)), Outcome::Passed)
    };
    let correct =
        "! medium deletion-guard prod deletionProtection | cluster = prod | file = all.yaml | advice ~ true\n";
    assert!(is_passed(correct));
    assert!(!is_passed("") && !is_passed(&correct.repeat(2)));
    for part in ["medium", "guard", "guard prod", "Protection", "= prod", "yaml", "true"] {
        assert!(!is_passed(&correct.replace(part, &format!("{part}x"))), "{part}");
    }
}

#[test]
fn shuffled_namespaced_resources_produce_the_same_findings() {
    for_each_scenario(ANALYZERS, 24, |scenario| {
        let Some(mut scenario) = add_prefix(scenario, "namespaced:") else { return Outcome::Skipped };
        fastrand::Rng::with_seed(5).shuffle(&mut scenario.resources);
        check_scenario(scenario)
    });
}

#[test]
fn observe_only_resources_produce_no_findings() {
    for_each_scenario(ANALYZERS, 40, |scenario| {
        let Some(mut scenario) = add_prefix(scenario, "observed:") else { return Outcome::Skipped };
        scenario.resources.retain(|line| !line.text.contains("NodePool ") && !line.text.contains("NodeClass "));
        scenario.expected.clear();
        if scenario.resources.is_empty() { Outcome::Skipped } else { check_scenario(scenario) }
    });
}

#[test]
fn partial_fleet_produces_no_additional_findings() {
    for_each_scenario(ANALYZERS, 0, |mut scenario| {
        let mut rng = fastrand::Rng::with_seed(scenario.title.len() as u64);
        let first = scenario.resources[0].text.clone();
        scenario.resources.retain(|line| line.text == first || rng.u8(..4) > 0);
        let yaml: String = scenario.resources.iter().map(|line| render_manifest(&line.text, None)).collect();
        let directory = TempFleet::new();
        let arguments: Vec<_> = ["--dir", "-"].into_iter().chain(scenario.command.split(' ')).collect();
        let findings =
            RunOutput::capture_with_input(&mut directory.create_command(&arguments), yaml.as_bytes()).findings();
        // Less context may lower a finding's severity.
        let extra = findings
            .iter()
            .find(|finding| !scenario.expected.iter().any(|expected| expected.matches_at_any_severity(finding, None)));
        extra.map_or(Outcome::Passed, |finding| Outcome::Failed(format!("  unexpected {finding:?}")))
    });
}

#[test]
fn example_fleet_has_no_findings() {
    assert_eq!(collect_findings(&TempFleet::copy_from(&get_repository_path("examples/fleet")), ANALYZERS), []);
}
