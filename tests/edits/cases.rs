//! Edits that other YAML tools were reported to get wrong, compared byte for byte.

use std::fs;

use cubfn_testkit::{TempFleet, get_repository_path};
use serde_json::Value;

#[test]
fn each_case_produces_the_expected_bytes() {
    let directories =
        fs::read_dir(get_repository_path("tests/edits/cases")).unwrap().map(|entry| entry.unwrap().path());
    let directories: Vec<_> = directories.filter(|path| path.is_dir()).collect();
    assert!(!directories.is_empty());
    for directory in directories {
        let case: Value = serde_json::from_slice(&fs::read(directory.join("case.json")).unwrap()).unwrap();
        let [kind, path, value] = ["kind", "path", "value"].map(|key| case[key].as_str().unwrap());
        let fleet = TempFleet::copy_from(&directory.join("fleet"));
        let before = fleet.read_files();
        let edit = ["fleet-edit", "--kind", kind, "--path", path, "--value", value];

        fleet.run_with_args(&edit).assert_exit_code(0);
        assert_eq!(fleet.read_files(), before, "dry run modified files in {}", directory.display());
        fleet.run_with_args(&[&edit[..], &["--commit"]].concat()).assert_exit_code(0);
        assert_eq!(
            fleet.read_files(),
            TempFleet::copy_from(&directory.join("expected")).read_files(),
            "{}",
            directory.display()
        );
    }
}
