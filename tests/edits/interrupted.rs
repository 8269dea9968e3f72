//! Fleet-wide commits that fail or are killed midway.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Child, Command, Stdio};

use cubfn_testkit::{RunOutput, TempFleet};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use crate::edits::fleets::{build_node_group, decode_files};

const EDIT: [&str; 8] =
    ["fleet-edit", "--kind", "NodeGroup", "--path", "scalingConfig.maxSize", "--value", "9", "--commit"];

type Files = BTreeMap<String, String>;

fn create_fleet(count: usize) -> TempFleet {
    let fleet = TempFleet::new();
    for index in 0..count {
        fleet.write(&format!("c{index:03}/web.yaml"), build_node_group(&format!("c{index:03}")));
    }
    fleet
}

fn apply_edit(text: &str) -> String {
    text.replace("maxSize: 6", "maxSize: 9")
}

/// Returns the edited files, and asserts that every file has either its complete old or complete new content.
fn find_written_files(fleet: &TempFleet, old: &Files) -> BTreeSet<String> {
    let is_new = |(file, old): &(&String, &String)| {
        let current = fleet.read(file);
        assert!(
            current == **old || current == apply_edit(old),
            "{file} has neither its old nor its new content:\n{current}"
        );
        current != **old
    };
    old.iter().filter(is_new).map(|(file, _)| file.clone()).collect()
}

fn get_reported_writes(run: &RunOutput) -> BTreeSet<String> {
    let report = run.json();
    let units = report["units"].as_array().unwrap().iter().filter(|unit| unit["written"] == true);
    units.map(|unit| unit["file"].as_str().unwrap().into()).collect()
}

fn assert_rerun_completes(fleet: &TempFleet, old: &Files) {
    let written = find_written_files(fleet, old);
    let remaining: BTreeSet<_> = old.keys().filter(|file| !written.contains(*file)).cloned().collect();
    assert_eq!(get_reported_writes(&fleet.run_with_args(&EDIT).assert_exit_code(0)), remaining);
    assert_eq!(find_written_files(fleet, old).len(), old.len());
    assert!(fleet.read_files().keys().eq(old.keys()), "a temporary file was not removed");
}

#[test]
fn a_full_disk_writes_nothing() {
    let fleet = create_fleet(9);
    fleet.write("c004/web.yaml", build_node_group("c004") + &format!("#{}\n", "-".repeat(5 << 20)));
    let old = decode_files(fleet.read_files());

    // A file size limit makes one write fail as a full disk would, and also applies to root.
    let cubfn = fleet.create_command(&EDIT);
    let mut limited = Command::new("sh");
    limited
        .args(["-c", "trap '' XFSZ; ulimit -f 4096; exec \"$@\"", "sh"])
        .arg(cubfn.get_program())
        .args(cubfn.get_args());
    limited.env_clear().envs(cubfn.get_envs().filter_map(|(name, value)| Some((name, value?))));
    RunOutput::capture(limited.current_dir(fleet.path("")))
        .assert_exit_code(2)
        .assert_output_contains("c004/web.yaml: not written");
    assert!(decode_files(fleet.read_files()) == old, "the failed commit modified or created a file");
    assert_rerun_completes(&fleet, &old);
}

/// Spawns the commit, and returns once it has exited or `file` has changed.
fn spawn_commit_until_changed(fleet: &TempFleet, file: &str) -> Child {
    let old = fleet.read(file);
    let mut commit = fleet.create_command(&EDIT).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    loop {
        let has_exited = commit.try_wait().unwrap().is_some();
        let current = fleet.read(file);
        if has_exited || current != old {
            assert_eq!(current, apply_edit(&old), "{file}");
            return commit;
        }
    }
}

#[test]
fn partial_commit_is_reported_accurately_and_completed_by_rerun() {
    let (first, last) = ("c000/web.yaml", "c299/web.yaml");
    // Retries, because the commit may progress too far before SIGSTOP arrives.
    for _ in 0..20 {
        let fleet = create_fleet(300);
        let mut old = decode_files(fleet.read_files());
        // The report exceeds the pipe buffer, so the process cannot exit until stdout is read.
        let commit = spawn_commit_until_changed(&fleet, first);
        let process = Pid::from_child(&commit);
        kill_process(process, Signal::STOP).unwrap();
        waitpid(Some(process), WaitOptions::UNTRACED).unwrap();
        let is_stopped_in_time = find_written_files(&fleet, &old).iter().all(|file| file.as_str() < "c280");
        old.get_mut(last).unwrap().push_str("# Saved meanwhile.\n");
        fleet.write(last, &old[last]);
        kill_process(process, Signal::CONT).unwrap();
        let run = RunOutput::from(commit.wait_with_output().unwrap());
        if is_stopped_in_time {
            let run = run.assert_exit_code(2).assert_output_contains("c299/web.yaml: not written");
            assert_eq!(run.json()["committed"], false);
            assert_eq!(get_reported_writes(&run), find_written_files(&fleet, &old));
            assert_eq!(fleet.read(last), old[last]);
            return assert_rerun_completes(&fleet, &old);
        }
    }
    panic!("failed to stop the commit midway in 20 attempts");
}

#[test]
fn killed_commit_leaves_no_partially_written_file() {
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..5 {
        let fleet = create_fleet(300);
        let old = decode_files(fleet.read_files());
        let mut commit = spawn_commit_until_changed(&fleet, rng.choice(old.keys()).unwrap());
        commit.kill().unwrap();
        commit.wait().unwrap();
        assert_rerun_completes(&fleet, &old);
    }
}
