//! `promote` deletes only what the base removed, and records a revision that every clone can resolve.

use std::fs;
use std::os::unix::fs::symlink;

use cubfn_testkit::{RunOutput, TempFleet};

use crate::directory::{build_cluster, build_node_group};

pub const CREATE_VARIANT: &str = "create cluster v --from base --space v --region us-east-1 --allow schema --commit";
pub const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {a: b}\n";

type Mutation = fn(&TempFleet);

pub fn create_base(files: &[(&str, &str)]) -> TempFleet {
    let fleet = TempFleet::with_files(files);
    fleet.write("cubfn.yaml", "");
    fleet.write("base/space.yaml", "labels: {Variant: base}\n");
    fleet.write("base/cluster.yaml", build_cluster("base", "1.36"));
    fleet.write("base/web.yaml", build_node_group("web", "base"));
    fleet.commit();
    fleet
}

/// A base with `files`, and its variant `v`, both committed.
pub fn create_variant(files: &[(&str, &str)]) -> TempFleet {
    let fleet = create_base(files);
    fleet.run(CREATE_VARIANT).assert_exit_code(0);
    fleet.commit();
    fleet
}

fn move_file(fleet: &TempFleet, from: &str, to: &str) {
    fs::create_dir_all(fleet.path(to).parent().unwrap()).unwrap();
    fs::rename(fleet.path(from), fleet.path(to)).unwrap();
}

#[test]
fn a_resource_that_the_base_still_has_is_not_deleted() {
    const FILE: &str = "base/settings.yaml";
    let cases: [(&str, Mutation); 13] = [
        ("Kind", |fleet| fleet.replace(FILE, "kind:", "Kind:")),
        ("no apiVersion", |fleet| fleet.replace(FILE, "apiVersion: v1\n", "")),
        ("misspelt kind", |fleet| fleet.replace(FILE, "ConfigMap", "ConfigMpa")),
        ("syntax error", |fleet| drop(fleet.write(FILE, "data: ["))),
        ("excluded", |fleet| drop(fleet.write("cubfn.yaml", format!("exclude: [{FILE}]\n")))),
        ("ignored", |fleet| drop(fleet.write(".gitignore", FILE))),
        ("patch", |fleet| drop(fleet.write("base/kustomization.yaml", "patches: [{path: settings.yaml}]\n"))),
        ("link", |fleet| {
            move_file(fleet, FILE, "settings.yaml");
            symlink("../settings.yaml", fleet.path(FILE)).unwrap();
        }),
        ("moved to an ignored directory", |fleet| {
            fleet.write(".gitignore", "local\n");
            move_file(fleet, FILE, "base/local/settings.yaml");
        }),
        ("moved to a linked directory", |fleet| {
            move_file(fleet, FILE, "shared/settings.yaml");
            symlink("../shared", fleet.path("base/shared")).unwrap();
        }),
        ("moved to an excluded file", |fleet| {
            fleet.write("cubfn.yaml", "exclude: [base/other.yaml]\n");
            move_file(fleet, FILE, "base/other.yaml");
        }),
        ("no kind, beside a valid document", |fleet| {
            let other = CONFIG_MAP.replace("settings", "other").replace("ConfigMap", "Namespace");
            fleet.write(FILE, format!("{other}---\n{}", CONFIG_MAP.replace("kind: ConfigMap\n", "")));
        }),
        ("sparse checkout", |fleet| {
            fleet.run_git(&["update-index", "--skip-worktree", FILE]);
            fs::remove_file(fleet.path(FILE)).unwrap();
        }),
    ];
    for (name, mutate) in cases {
        let fleet = create_variant(&[(FILE, CONFIG_MAP)]);
        mutate(&fleet);
        let run = fleet.run("promote --commit");
        let text = fs::read_to_string(fleet.path("v/settings.yaml")).unwrap_or_default();
        assert!(text.contains(CONFIG_MAP), "{name}: {text}\n{run:?}");
    }
}

#[test]
fn an_excluded_file_does_not_block_other_changes() {
    let fleet = create_variant(&[("base/settings.yaml", CONFIG_MAP)]);
    fleet.write("cubfn.yaml", "exclude: [base/settings.yaml]\n");
    fleet.commit();
    fleet.replace("base/web.yaml", "team: web", "team: shop");
    fleet.run("promote --commit").assert_exit_code(0);
    assert!(fleet.read("v/web.yaml").contains("team: shop"));
    assert_eq!(fleet.read("v/settings.yaml"), CONFIG_MAP);
}

#[test]
fn a_misspelt_api_group_is_a_conflict() {
    let fleet = create_variant(&[]);
    fleet.replace("base/web.yaml", "upbound.io", "upbound.com");
    let before = fleet.read_files();
    fleet.run("promote --commit").assert_output_contains("misspelt kind or apiVersion");
    assert_eq!(fleet.read_files(), before);
}

#[test]
fn a_deleted_or_commented_out_resource_is_deleted() {
    let cases: [Mutation; 2] = [
        |fleet| fs::remove_file(fleet.path("base/settings.yaml")).unwrap(),
        |fleet| drop(fleet.write("base/settings.yaml", "# kind: ConfigMap\n")),
    ];
    for mutate in cases {
        let fleet = create_variant(&[("base/settings.yaml", CONFIG_MAP)]);
        mutate(&fleet);
        fleet.run("promote --commit").assert_exit_code(0);
        assert!(!fleet.path("v/settings.yaml").exists());
    }
}

#[test]
fn revision_resolves_in_a_clone_despite_unrelated_base_files() {
    let cases: [(&str, &[&str], Mutation); 7] = [
        ("untracked text", &[], |fleet| drop(fleet.write("base/notes.txt", "todo"))),
        ("text added later", &["base/notes.txt"], |fleet| drop(fleet.write("base/notes.txt", "todo"))),
        ("untracked values", &[], |fleet| drop(fleet.write("base/values.yaml", "replicas: 2\n"))),
        ("uncommitted text", &[], |fleet| drop(fleet.write("base/README.md", "edited"))),
        ("tracked and ignored", &[], |fleet| drop(fleet.write(".gitignore", "README.md\n"))),
        ("untracked manifest", &[], |fleet| drop(fleet.write("base/draft.yaml", CONFIG_MAP))),
        ("one of two manifests added", &["base/new.yaml", "v/new.yaml"], |fleet| {
            fleet.write("base/draft.yaml", CONFIG_MAP);
            fleet.write("base/new.yaml", CONFIG_MAP.replace("settings", "new"));
        }),
    ];
    for (name, added, mutate) in cases {
        let fleet = create_variant(&[("base/README.md", "text")]);
        mutate(&fleet);
        fleet.replace("base/web.yaml", "team: web", "team: shop");
        fleet.run("promote --commit").assert_exit_code(0);
        // This override conflicts unless the merge starts from the recorded revision.
        fleet.replace("v/web.yaml", "team: shop", "team: own");
        fleet.run_git(&[&["add", "base/web.yaml", "v/web.yaml", "v/space.yaml"], added].concat());
        fleet.run_git(&["commit", "--quiet", "--message", "Promote"]);
        fleet.replace("base/web.yaml", "maxSize: 3", "maxSize: 5");
        fleet.run_git(&["commit", "--quiet", "--message", "Resize", "base/web.yaml"]);

        fleet.run_git(&["clone", "--quiet", "--no-local", ".", "../clone"]);
        let run =
            RunOutput::capture(fleet.create_command(&["promote", "--commit"]).current_dir(fleet.path("../clone")));
        let text = fleet.read("../clone/v/web.yaml");
        assert!(run.status == Some(0) && text.contains("team: own") && text.contains("maxSize: 5"), "{name}: {run:?}");
    }
}

#[test]
fn the_tree_of_the_whole_directory_is_a_valid_revision() {
    let fleet = create_variant(&[("base/README.md", "text")]);
    let tree = fleet.run_git(&["rev-parse", "HEAD:base"]);
    fleet.write("v/space.yaml", format!("upstream: base\nupstreamRevision: \"{}\"\n", tree.trim()));
    fleet.replace("base/web.yaml", "team: web", "team: shop");
    fleet.commit();
    fleet.run("promote --commit").assert_exit_code(0);
    assert!(fleet.read("v/web.yaml").contains("team: shop"));
}

#[test]
fn a_base_that_was_renamed_and_not_committed_is_an_error() {
    let fleet = create_variant(&[("base/README.md", "text")]);
    fleet.run_git(&["mv", "base", "renamed"]);
    fleet.run("promote").assert_exit_code(2).assert_output_contains("there is no such Space");
}
