//! Writes never corrupt a file and stay inside the fleet directory.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use std::thread;

use cubfn_model::{ChangeSet, Fleet, LoadOptions, Revision, Space, Store, UnitWrite, WriteTarget};
use cubfn_store_fs::DirectoryStore;
use cubfn_testkit::{RunOutput, TempFleet};

use crate::directory::{build_cluster, build_node_group};

const SET_LABEL: &str = "do set-field labels.team shop --kind NodeGroup --commit";
const NEW: WriteTarget = WriteTarget::New { next_to: None, copy_of: None };

fn create_fleet(group_count: usize) -> TempFleet {
    let fleet = TempFleet::with_files(&[("prod/cluster.yaml", &build_cluster("prod", "1.36"))]);
    (0..group_count).for_each(|index| {
        drop(fleet.write(&format!("prod/web{index}.yaml"), build_node_group(&format!("web{index}"), "prod")))
    });
    fleet
}

/// Opens and loads the store directly, for tests that act between the read and the write.
fn open_store(fleet: &TempFleet) -> (DirectoryStore, Fleet) {
    let store = DirectoryStore::open(&fleet.path(""), None).unwrap();
    let loaded = store.load(&LoadOptions::default()).unwrap();
    (store, loaded)
}

fn build_write(unit: &str, target: WriteTarget, text: &str) -> UnitWrite {
    UnitWrite { space: "prod".into(), unit: unit.into(), target, revision: Revision::parse(text.into()).unwrap() }
}

fn build_changes(writes: Vec<UnitWrite>) -> ChangeSet {
    ChangeSet { writes, ..ChangeSet::default() }
}

#[test]
fn a_dry_run_writes_nothing_and_a_commit_keeps_the_mode() {
    let fleet = create_fleet(40);
    fs::set_permissions(fleet.path("prod/web0.yaml"), Permissions::from_mode(0o640)).unwrap();
    let mut expected = fleet.read_files();
    fleet.run(SET_LABEL.trim_end_matches("--commit")).assert_exit_code(0);
    assert_eq!(fleet.read_files(), expected);
    fleet.run(SET_LABEL).assert_exit_code(0);
    for bytes in expected.values_mut() {
        *bytes = String::from_utf8_lossy(bytes).replace("team: web", "team: shop").into();
    }
    assert_eq!(fleet.read_files(), expected);
    assert_eq!(fs::metadata(fleet.path("prod/web0.yaml")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn concurrently_modified_file_aborts_all_writes() {
    let fleet = create_fleet(2);
    let (store, loaded) = open_store(&fleet);
    fleet.replace("prod/web1.yaml", "team: web", "team: own");
    let before = fleet.read_files();
    let text = build_node_group("other", "prod");
    let writes = vec![
        build_write("web0", WriteTarget::Existing(1), &text),
        build_write("web1", WriteTarget::Existing(2), &text),
        build_write("sub/new", NEW, &text),
    ];
    let error = store.commit(&loaded, &build_changes(writes), None).err().unwrap();
    assert!(error.to_string().contains("web1.yaml: not written: it changed after it was read"), "{error}");
    assert_eq!(fleet.read_files(), before);
    assert!(!fleet.path("prod/sub").exists());
}

#[test]
fn concurrent_writers_lose_no_reported_writes() {
    let fleet = create_fleet(40);
    let run_writer = |index: usize| {
        fleet.run(&format!(
            "do set-field labels.k{index} v --kind NodeGroup --commit --dir {}",
            [".", "prod"][index % 2]
        ))
    };
    let runs: Vec<_> = thread::scope(|scope| {
        [0, 1, 2, 3].map(|index| scope.spawn(move || run_writer(index))).map(|handle| handle.join().unwrap()).into()
    });
    assert!(runs.iter().any(|run| run.status == Some(0)));
    let files = fleet.read_files();
    for (index, run) in runs.into_iter().enumerate() {
        let labelled_count =
            files.values().filter(|bytes| String::from_utf8_lossy(bytes).contains(&format!("k{index}: v"))).count();
        assert_eq!(labelled_count, if run.status == Some(0) { 40 } else { 0 }, "{run:?}");
    }
    assert_eq!(files.len(), 41);
}

/// Runs `SET_LABEL` with a 2 MiB file size limit. Exceeding it kills the process unless `prelude` ignores SIGXFSZ.
fn run_with_file_size_limit(fleet: &TempFleet, prelude: &str) -> RunOutput {
    let cubfn = fleet.create_command(&SET_LABEL.split(' ').collect::<Vec<_>>());
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("{prelude} ulimit -c 0; ulimit -f 2048; exec \"$@\""), "sh"])
        .arg(cubfn.get_program())
        .args(cubfn.get_args());
    shell.env_clear().envs(cubfn.get_envs().filter_map(|(name, value)| Some((name, value?))));
    RunOutput::capture(shell.current_dir(fleet.path("")))
}

#[test]
fn full_disk_or_kill_corrupts_no_file() {
    let fleet = create_fleet(3);
    fleet.replace("prod/web2.yaml", "spec:", &format!("#{}\nspec:", "-".repeat(3 << 20)));
    let before = fleet.read_files();
    run_with_file_size_limit(&fleet, "trap '' XFSZ;").assert_exit_code(2).assert_output_contains("not written");
    assert_eq!(fleet.read_files(), before);

    assert_eq!(run_with_file_size_limit(&fleet, "").status, None);
    assert!(before.iter().all(|(path, bytes)| fleet.read_files()[path] == *bytes));
    fleet.run(SET_LABEL).assert_exit_code(0);
    assert!(fleet.read_files().keys().eq(before.keys()));
}

#[test]
fn nothing_is_written_through_a_link_or_to_standard_input() {
    let (fleet, outside) = (create_fleet(1), TempFleet::with_files(&[("web.yaml", &build_node_group("web", "prod"))]));
    symlink(outside.path("web.yaml"), fleet.path("prod/linked.yaml")).unwrap();
    symlink(outside.path(""), fleet.path("prod/out")).unwrap();
    let before = (fleet.read_files(), outside.read_files());
    fleet.run(SET_LABEL).assert_exit_code(2).assert_output_contains("symbolic link");
    let (store, loaded) = open_store(&fleet);
    assert!(
        store
            .commit(&loaded, &build_changes(vec![build_write("out/new", NEW, &build_node_group("new", "prod"))]), None)
            .is_err()
    );
    assert_eq!((fleet.read_files(), outside.read_files()), before);

    let mut piped = fleet.create_command(&["--dir", "-", "do", "set-field", "labels.team", "shop", "--commit"]);
    RunOutput::capture_with_input(&mut piped, build_node_group("web", "prod").as_bytes())
        .assert_exit_code(2)
        .assert_output_contains("standard input cannot be written");
}

#[test]
fn new_unit_or_space_requires_unused_slug_inside_the_fleet() {
    let fleet = create_fleet(1);
    fleet.write("prod/notes.yml", "just: notes\n");
    let (before, (store, loaded)) = (fleet.read_files(), open_store(&fleet));
    let invalid_slugs = ["../up", "/etc/x", "a/../../up", ".git/config", "", "a\\b", "a\nb"];
    for slug in invalid_slugs.into_iter().chain(["web0", "notes", "space", "kustomization"]) {
        let changes = build_changes(vec![build_write(slug, NEW, &build_node_group("new", "prod"))]);
        assert!(store.preview(&loaded, &changes).is_err() && store.commit(&loaded, &changes, None).is_err(), "{slug}");
    }
    for slug in invalid_slugs {
        let changes =
            ChangeSet { spaces: vec![Space { slug: slug.into(), ..Space::default() }], ..ChangeSet::default() };
        assert!(store.commit(&loaded, &changes, None).is_err(), "{slug}");
    }
    assert_eq!(fleet.read_files(), before);

    fleet.write("cubfn.yaml", "");
    fleet
        .run("--dir prod do create-cluster dev --region us-east-1")
        .assert_exit_code(2)
        .assert_output_contains("start the Space's name with prod/");
}

#[test]
fn new_file_is_added_to_the_kustomization_that_lists_its_siblings() {
    let listed = "resources:\r\n- ./prod/cluster.yaml\r\n- ./prod/web0.yaml # first\r\n";
    for (path, before, added) in [
        (
            "kustomization.yaml",
            format!("{listed}\r\nnamePrefix: eu-\r\n"),
            ("first\r\n", "first\r\n- ./prod/web0-v2.yaml\r\n"),
        ),
        ("prod/kustomization.yaml", "resources: [cluster.yaml, web0.yaml]".into(), ("]", ", web0-v2.yaml]")),
    ] {
        let fleet = create_fleet(1);
        fleet.write(path, &before);
        fleet.run("replace-nodegroup prod/web0 --instance-types m7i.large --commit").assert_exit_code(0);
        assert!(fleet.read("prod/web0-v2.yaml").contains("# née storefront"));
        assert_eq!(fleet.read(path), before.replace(added.0, added.1));
    }
}

#[test]
fn empty_unit_is_deleted_and_removed_from_the_kustomization() {
    let fleet = create_fleet(1);
    fleet.write("prod/kustomization.yaml", "resources:\n  - web0.yaml\n  - cluster.yaml\n");
    let (store, loaded) = open_store(&fleet);
    let committed =
        store.commit(&loaded, &build_changes(vec![build_write("web0", WriteTarget::Existing(1), "")]), None).unwrap();
    assert_eq!((committed.written, committed.failed), (vec![0], Vec::new()));
    assert!(!fleet.path("prod/web0.yaml").exists());
    assert_eq!(fleet.read("prod/kustomization.yaml"), "resources:\n  - cluster.yaml\n");
}
