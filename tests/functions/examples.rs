//! The examples in each check's documentation, run as tests.

use cubfn_testkit::TempFleet;
use serde_json::Value;

use crate::functions::{FUNCTIONS, get_array, get_string};

/// The expression that the `vet-cel` examples assume.
const EXPRESSION: &str = "has(r.metadata.labels) && has(r.metadata.labels.team)";

/// Keeps the baseline non-empty, because an empty baseline is a usage error.
const UNRELATED: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: unrelated}}";

struct Example<'a> {
    function: &'a str,
    check: &'a Value,
    directory: TempFleet,
}

impl<'a> Example<'a> {
    fn new(function: &'a Value, check: &'a Value, example_key: &str) -> Self {
        let directory = TempFleet::with_files(&[("now/example/all.yaml", get_string(check, example_key))]);
        directory.write(
            "before/example/all.yaml",
            format!("{}\n---\n{UNRELATED}", check["before"].as_str().unwrap_or_default()),
        );
        Self { function: get_string(function, "name"), check, directory }
    }

    fn run(&self, arguments: &[&str]) -> Value {
        let baseline: &[_] = if self.check["before"].is_string() { &["--against", "before"] } else { &[] };
        self.directory.run_with_args(&[&["--dir", "now"], baseline, arguments].concat()).json()
    }

    fn collect_findings(&self) -> Vec<Value> {
        let expression: &[_] = if self.function == "vet-cel" { &[EXPRESSION] } else { &[] };
        let report = self.run(&[&["do", self.function], expression].concat());
        assert_eq!(get_array(&report, "errors"), &[] as &[Value], "{}", self.check["id"]);
        get_array(&report, "findings").iter().filter(|finding| finding["check"] == self.check["id"]).cloned().collect()
    }
}

fn list_validator_checks() -> impl Iterator<Item = (&'static Value, &'static Value)> {
    let validators = FUNCTIONS.iter().filter(|function| get_string(function, "name").starts_with("vet-"));
    validators.flat_map(|function| get_array(function, "checks").iter().map(move |check| (function, check)))
}

#[test]
fn each_check_reports_only_its_bad_example() {
    let mut failures = Vec::new();
    for (function, check) in list_validator_checks() {
        let [bad, good] =
            ["bad", "good"].map(|example_key| Example::new(function, check, example_key).collect_findings());
        if bad.is_empty() || !good.is_empty() || bad.iter().any(|finding| get_string(finding, "fix").is_empty()) {
            failures.push(format!("{} {}: bad gives {bad:?}, good gives {good:?}", function["name"], check["id"]));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn fixes_clear_findings_in_one_run_without_disruption() {
    let (mut fixable_count, mut failures) = (0, Vec::new());
    for (function, check) in list_validator_checks() {
        let example = Example::new(function, check, "bad");
        let has_fix = || example.collect_findings().iter().any(|finding| finding["fixable"] == true);
        if !has_fix() {
            continue;
        }
        let report = example.run(&["findings", "--only", example.function, "--fix", "--commit"]);
        let is_disruptive = get_array(&report["plan"], "units")
            .iter()
            .any(|unit| !get_string(unit, "maxDisruption").starts_with(['n', 'i']));
        if report["committed"] != true || is_disruptive || has_fix() {
            failures.push(format!("{} {}: {report}", function["name"], check["id"]));
        }
        fixable_count += 1;
    }
    assert!(failures.is_empty() && fixable_count >= 5, "{fixable_count} checks have fixes\n{}", failures.join("\n"));
}
