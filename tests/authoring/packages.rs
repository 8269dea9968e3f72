//! Installation methods that need no checkout.

use std::env;
use std::path::Path;
use std::process::Command;

use cubfn_testkit::{RunOutput, TODAY, TempFleet, get_binary_path, get_repository_path};

/// Runs `installed` on a copy of the example fleet with an empty home directory, and returns that directory.
fn assert_same_findings(installed: &Path) -> TempFleet {
    let (fleet, home) = (TempFleet::copy_from(&get_repository_path("examples/fleet")), TempFleet::new());
    let mut cubfn = Command::new(installed);
    cubfn.env_clear().env("HOME", home.path("")).env("PATH", env::var_os("PATH").unwrap());
    let run =
        RunOutput::capture(cubfn.current_dir(fleet.path("")).args(["findings", "--today", TODAY])).assert_exit_code(1);
    assert_eq!(run.findings(), fleet.run("findings").findings());
    home
}

#[test]
#[ignore = "needs the archive; run `make authoring`"]
fn archive_is_complete_and_first_run_compiles_nothing() {
    let unpacked = TempFleet::new();
    let archive = env::var_os("ARCHIVE").expect("run `make authoring`");
    RunOutput::capture(
        Command::new("tar").current_dir(unpacked.path("")).args(["--strip-components=1", "-xzf"]).arg(archive),
    )
    .assert_exit_code(0);
    RunOutput::capture(Command::new("sha256sum").current_dir(unpacked.path("")).args(["--check", "SHA256SUMS"]))
        .assert_exit_code(0)
        .assert_output_contains("lib/cubfn/components/scale.wasm: OK");

    // Compiled code is cached under the home directory.
    assert_eq!(assert_same_findings(&unpacked.path("bin/cubfn")).read_files().len(), 0);
    std::fs::remove_dir_all(unpacked.path("lib")).unwrap();
    assert_ne!(assert_same_findings(&unpacked.path("bin/cubfn")).read_files().len(), 0);
}

#[test]
#[ignore = "takes minutes; run `make authoring`"]
fn cargo_install_from_git_succeeds() {
    let root = TempFleet::new();
    // Copies the already built dependencies. Sharing the target directory would mix the workspace crates of two
    // checkouts.
    let build_directory = get_binary_path().parent().unwrap().to_owned();
    std::fs::create_dir(root.path("target")).unwrap();
    RunOutput::capture(Command::new("cp").arg("-a").arg(build_directory).arg(root.path("target"))).assert_exit_code(0);
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root.path("")).args(["install", "--locked", "--root=.", "--target-dir=target", "--git"]);
    RunOutput::capture(cargo.arg(format!("file://{}", get_repository_path("").display()))).assert_exit_code(0);
    assert_same_findings(&root.path("bin/cubfn"));
}
