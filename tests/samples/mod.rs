//! Runs on unmodified sample manifests published by other projects.

use std::collections::BTreeSet;

use cubfn_testkit::{TempFleet, get_shared_path};
use cubfn_yaml::{Change, Edit};

fn copy_samples() -> TempFleet {
    TempFleet::copy_from(&get_shared_path("eks/samples"))
}

#[test]
#[ignore = "needs the samples in ../shared; run make test-samples"]
fn every_file_has_its_expected_result() {
    let fleet = copy_samples();
    let describe = |path: String| {
        let run = fleet.run_with_args(&["findings", "--dir", &path]);
        let report = run.json();
        let findings = report["findings"].as_array().unwrap().iter();
        let failing = findings.filter(|finding| finding["mandatory"] == true || finding["severity"] == "high");
        let checks: BTreeSet<_> = failing.map(|finding| finding["check"].as_str().unwrap()).collect();
        let (status, count) = (run.status.unwrap(), &report["coverage"]["checkedResources"]);
        format!("{path} {status} {count} {}", Vec::from_iter(checks).join(",")).trim_end().to_owned()
    };
    let actual: Vec<_> = fleet.read_files().into_keys().filter(|path| path.ends_with(".yaml")).map(describe).collect();
    let expected: Vec<_> = include_str!("expected.txt").lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(actual, expected);
}

#[test]
#[ignore = "needs the samples in ../shared; run make test-samples"]
fn set_then_unset_round_trips_every_resource() {
    let mut edited_count = 0;
    for (path, bytes) in copy_samples().read_files() {
        let text = cubfn_yaml::decode(bytes).unwrap();
        let count = cubfn_yaml::read(&text).map_or(0, |resources| resources.len());
        let apply_to_all = |text: &str, change: Change| {
            let edit = |resource| Edit::Field { resource, path: "metadata.trial".into(), change: change.clone() };
            cubfn_yaml::edit(text, &(0..count).map(edit).collect::<Vec<_>>())
                .unwrap_or_else(|error| panic!("{path}: {error}"))
        };
        if count > 0 {
            let changed = apply_to_all(&text, Change::Set("off".into()));
            assert_eq!(changed.matches("trial: \"off\"").count(), count, "{path}");
            assert_eq!(apply_to_all(&changed, Change::Unset), text, "{path}");
        }
        edited_count += count;
    }
    assert!(edited_count > 100);
}
