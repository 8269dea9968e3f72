//! Checks the conventions, examples and fixtures of every built-in function.

mod examples;

use std::collections::HashMap;
use std::sync::LazyLock;

use cubfn_testkit::{RunOutput, TODAY, TempFleet, get_repository_path};
use serde_json::Value;

static FUNCTIONS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    TempFleet::new().run("function list").assert_exit_code(0).json()["functions"].as_array().unwrap().clone()
});

fn get_string<'a>(json: &'a Value, key: &str) -> &'a str {
    json[key].as_str().unwrap()
}

fn get_array<'a>(json: &'a Value, key: &str) -> &'a [Value] {
    json[key].as_array().unwrap()
}

/// The subdirectory of `functions/` for the function's role.
fn get_family(function: &Value) -> String {
    format!("{}s", get_string(function, "role"))
}

#[test]
fn function_name_and_role_match_its_file_and_directory() {
    for function in &*FUNCTIONS {
        let (name, role) = (get_string(function, "name"), get_family(function));
        let source = get_repository_path(&format!("functions/{role}/src/{}.rs", name.replace('-', "_")));
        assert!(
            std::fs::read_to_string(&source).unwrap().contains(&format!("\"{name}\"")),
            "{source:?} does not declare {name}"
        );
        let prefix = match role.as_str() {
            "guardrails" | "analyzers" if name != "vet-cel" => "vet-eks-",
            "views" => "get-eks-",
            _ => "",
        };
        assert!(name.starts_with(prefix), "{name} should start with {prefix}");
    }
}

#[test]
fn every_function_is_documented() {
    for function in FUNCTIONS.iter() {
        let name = get_string(function, "name");
        assert!((10..=160).contains(&get_string(function, "description").len()), "{name} needs a one-line summary");
        assert!(
            get_array(function, "parameters").iter().all(|parameter| !get_string(parameter, "description").is_empty()),
            "{name}"
        );
        assert!(!name.starts_with("vet-") || !get_array(function, "checks").is_empty(), "{name} has no check");
        for (check, key) in get_array(function, "checks")
            .iter()
            .flat_map(|check| ["finds", "why", "bad", "good", "source"].map(|key| (check, key)))
        {
            assert!(!get_string(check, key).trim().is_empty(), "{name}: {} has no `{key}`", check["id"]);
        }
    }
}

#[test]
fn each_check_id_has_one_description() {
    let mut descriptions = HashMap::new();
    let validators = FUNCTIONS.iter().filter(|function| get_string(function, "name").starts_with("vet-"));
    for check in validators.flat_map(|function| get_array(function, "checks")) {
        assert_eq!(
            *descriptions.entry(get_string(check, "id")).or_insert(&check["finds"]),
            &check["finds"],
            "{}",
            check["id"]
        );
    }
}

#[test]
fn every_function_passes_its_fixtures() {
    let failures = FUNCTIONS.iter().filter_map(|function| {
        let name = get_string(function, "name");
        let fixtures = format!("functions/{}/fixtures/{name}", get_family(function));
        let mut command = cubfn_testkit::create_command();
        command
            .current_dir(get_repository_path(""))
            .args(["function", "test", name, &fixtures, "--today", TODAY, "-o", "table"]);
        let run = RunOutput::capture(&mut command);
        (run.status != Some(0)).then(|| run.stdout + &run.stderr)
    });
    assert_eq!(failures.collect::<String>(), "");
}

#[test]
fn a_fixture_that_differs_fails_with_a_diff_until_it_is_accepted() {
    let cluster =
        "apiVersion: eks.aws.upbound.io/v1beta2\nkind: Cluster\nmetadata: {name: open}\nspec: {forProvider: {}}\n";
    let directory =
        TempFleet::with_files(&[("fixtures/open/input.yaml", cluster), ("fixtures/open/expected.txt", "stale\n")]);
    directory
        .run("function test private-endpoint -o table")
        .assert_exit_code(1)
        .assert_output_contains("-stale\n+high endpoint-open Cluster/open");
    directory.run("function test private-endpoint --accept").assert_exit_code(0);
    directory
        .run("function test private-endpoint -o table")
        .assert_exit_code(0)
        .assert_output_contains("1 passed, 0 failed");
}

#[test]
fn a_fixture_that_matches_no_resource_fails_even_when_accepted() {
    let directory = TempFleet::with_files(&[(
        "fixtures/other/input.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n",
    )]);
    directory
        .run("function test private-endpoint --accept")
        .assert_exit_code(1)
        .assert_output_contains("no resource that vet-eks-private-endpoint applies to");

    directory.write(
        "cubfn.yaml",
        "rules: [{name: named, whereResource: kind = 'Secret', expression: \"r.metadata.name == 'b'\"}]",
    );
    directory.run("function test named --accept").assert_exit_code(1).assert_output_contains("no resource");
    directory.replace("cubfn.yaml", "Secret", "ConfigMap");
    directory.run("function test named --accept").assert_exit_code(0);
    assert!(directory.read("fixtures/other/expected.txt").starts_with("high named ConfigMap/a"));
}

/// Loading a function from a file also validates its descriptor.
#[test]
fn embedded_descriptor_equals_the_one_that_the_component_returns() {
    let directory = TempFleet::new();
    directory.run("function export out").assert_exit_code(0);
    for embedded in &*FUNCTIONS {
        let command = format!("function explain out/{}.wasm", get_string(embedded, "name"));
        let mut described = directory.run(&command).assert_exit_code(0).json();
        assert_eq!(described["builtIn"], false);
        described["builtIn"] = true.into();
        described.as_object_mut().unwrap().shift_remove("errors");
        assert_eq!(described, *embedded);
    }
}

#[test]
fn validators_have_their_released_short_names_and_default_levels() {
    for function in &*FUNCTIONS {
        let name = get_string(function, "name");
        assert_eq!(function["shortName"].as_str(), name.strip_prefix("vet-eks-"));
        assert_eq!(function["mandatoryByDefault"], ["vet-eks-disruption", "vet-eks-schema"].contains(&name), "{name}");
    }
}
