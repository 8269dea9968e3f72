//! Which files are read, and how they map to Spaces and Units.

use std::os::unix::fs::symlink;

use cubfn_testkit::{RunOutput, TempFleet};

use crate::directory::{EMPTY, INVENTORY, build_cluster, build_node_group, parse_inventory, summarize_findings};

const VPC: &str = "apiVersion: ec2.aws.upbound.io/v1beta1\nkind: VPC\nmetadata: {name: shared}\n\
                   spec: {forProvider: {region: us-east-1, cidrBlock: 10.0.0.0/16}}\n";
const SECURITY_GROUP: &str = "apiVersion: ec2.aws.upbound.io/v1beta1\nkind: SecurityGroup\nmetadata: {name: nodes}\n\
                              spec: {forProvider: {region: us-east-1, description: nodes, vpcIdRef: {name: shared}}}\n";

#[test]
fn typical_repository_reports_only_the_intentional_version_skew() {
    let build_open_cluster = |name| build_cluster(name, "1.36").replace("PublicAccess: false", "PublicAccess: true");
    let patch = "apiVersion: eks.aws.upbound.io/v1beta2\nkind: Cluster\nmetadata: {name: edge}\n\
                 spec: {forProvider: {vpcConfig: {endpointPublicAccess: false}}}\n";
    let fleet = TempFleet::with_files(&[
        ("infra/network/vpc.yaml", VPC),
        ("infra/eks/prod/cluster.yaml", &build_cluster("prod", "1.36")),
        ("infra/eks/prod/security-group.yml", SECURITY_GROUP),
        ("infra/eks/prod/nodes/web.yaml", &build_node_group("web", "prod").replace("1.36", "1.34")),
        ("edge/base/cluster.yaml", &build_open_cluster("edge")),
        ("edge/base/kustomization.yaml", "resources: [cluster.yaml]\n"),
        ("edge/live/kustomization.yaml", "resources: [../base]\npatches:\n- path: private.yaml\n"),
        ("edge/live/private.yaml", patch),
        ("charts/eks/Chart.yaml", "apiVersion: v2\nname: eks\n"),
        ("charts/eks/values.yaml", "kind: small\n"),
        ("charts/eks/templates/cluster.yaml", &build_cluster("{{ .Values.name }}", "{{ .Values.version }}")),
        (".github/workflows/ci.yml", "on: [push]\njobs: {test: {steps: [{run: make}]}}\n"),
        ("ansible/site.yaml", "- hosts: {{ hosts }}\n  tasks: [\n"),
        ("stack.yaml", "Resources:\n  Bucket: {Name: !Ref Name}\n"),
        ("tsconfig.json", "{ // not JSON\n"),
        (".gitignore", "rendered/\n"),
        ("rendered/all.yaml", &build_open_cluster("rendered")),
        ("cubfn.yaml", "exclude: [archive, charts]\n"),
        ("infra/archive/old.yaml", &build_open_cluster("old")),
    ]);
    let skew = ["node-skew infra/eks/prod/nodes/web.yaml"];
    assert_eq!(summarize_findings(fleet.run("findings").assert_output_contains("ansible/site.yaml")), skew);
    fleet.commit();
    assert_eq!(summarize_findings(fleet.run("findings")), skew);
}

#[test]
fn space_is_nearest_declared_directory_or_parent_directory() {
    let fleet = TempFleet::with_files(&[
        ("top.yaml", &build_cluster("top", "1.36")),
        ("eu/prod/space.yaml", "labels: {Environment: prod, Release: 1.30}\n"),
        ("eu/prod/nodes/web.yaml", &build_node_group("a", "top")),
        ("eu/prod/nodes/web.yml", &build_node_group("b", "top")),
        ("eu/prod/web.yaml", &build_node_group("c", "top")),
        (".hidden/space.yaml", &build_node_group("d", "top")),
    ]);
    let prod = ["eu/prod nodes/web.yaml a", "eu/prod nodes/web.yml b", "eu/prod web c"];
    assert_eq!(parse_inventory(fleet.run(INVENTORY)), [&["fleet top top", ".hidden space d"][..], &prod].concat());
    assert_eq!(parse_inventory(fleet.run(&format!("{INVENTORY} --where \"Space.Labels.Release = '1.30'\""))), prod);
    assert_eq!(parse_inventory(fleet.run(&format!("{INVENTORY} --dir eu/prod/nodes/web.yml"))), ["prod nodes/web b"]);
    fleet.write("cubfn.yaml", "");
    assert_eq!(parse_inventory(fleet.run(&format!("{INVENTORY} --dir eu/prod"))), prod);
}

#[test]
fn a_misspelt_key_in_a_space_file_is_an_error() {
    let fleet = TempFleet::with_files(&[
        ("a/space.yaml", "# prod\nlables: {}\n"),
        ("a/cluster.yaml", &build_cluster("a", "1.36")),
    ]);
    fleet
        .run("findings -o table")
        .assert_exit_code(2)
        .assert_output_contains("a/space.yaml:2: unknown field `lables`, expected one of `labels`");
}

#[test]
fn a_reference_dangles_only_if_the_whole_fleet_was_read() {
    let fleet = TempFleet::with_files(&[
        ("cubfn.yaml", ""),
        ("a/sg.yaml", SECURITY_GROUP),
        ("b/c.yaml", &build_cluster("b", "1.36")),
    ]);
    let check = "findings --only dangling-ref";
    assert_eq!(summarize_findings(fleet.run(check)).len(), 1);
    for part in ["a", "a/sg.yaml"] {
        assert_eq!(summarize_findings(fleet.run(&format!("{check} --dir {part}"))), EMPTY);
    }
    let mut piped = fleet.create_command(&["findings", "--only", "dangling-ref", "--dir", "-"]);
    assert_eq!(summarize_findings(RunOutput::capture_with_input(&mut piped, SECURITY_GROUP.as_bytes())), EMPTY);
    fleet.write("b/kustomization.yaml", "resources: [c.yaml, 'https://example.com/network']\n");
    assert_eq!(summarize_findings(fleet.run(check).assert_output_contains("outside the fleet")), EMPTY);
}

#[test]
fn an_unreadable_manifest_is_an_error_and_the_rest_is_still_reported() {
    let fleet = TempFleet::with_files(&[
        ("a/cluster.yaml", &build_cluster("a", "1.36").replace("PublicAccess: false", "PublicAccess: true")),
        ("a/twice.yaml", &format!("{VPC}metadata: {{}}\n")),
        ("a/web.yaml", &build_node_group("web", "b")),
    ]);
    fleet.write("a/encrypted.yaml", b"\0GITCRYPT\0\xff\x9c");
    fleet.write("notes.yaml", b"author: Ren\xe9\n");
    let report = fleet.run("findings").assert_exit_code(2).json();
    let errors: Vec<_> = report["errors"]
        .as_array()
        .unwrap()
        .iter()
        .map(|error| format!("{}:{}", error["file"], error["line"]))
        .collect();
    assert_eq!(errors, ["\"a/encrypted.yaml\":1", "\"a/twice.yaml\":5"]);
    assert!(
        report["findings"].as_array().unwrap().iter().map(|finding| &finding["file"]).eq(["a/cluster.yaml"].iter()),
        "{report}"
    );
    fleet.run("findings --dir notes.yaml").assert_exit_code(2).assert_output_contains("not valid UTF-8");
    fleet.run("findings --dir missing").assert_exit_code(2).assert_output_contains("cannot read missing");
}

#[test]
fn reported_paths_resolve_from_the_working_directory() {
    let fleet =
        TempFleet::with_files(&[("a/b/web.yaml", &build_node_group("web", "a").replace("maxSize: 3", "maxSize: 9"))]);
    let absolute = fleet.path("a").display().to_string();
    for (dir, file) in [
        ("a", "a/b/web.yaml"),
        ("./a/", "a/b/web.yaml"),
        ("a/b/..", "a/b/../b/web.yaml"),
        (&absolute, &format!("{absolute}/b/web.yaml")),
    ] {
        assert_eq!(
            fleet.run_with_args(&["findings", "--only", "autoscaler-conflict", "--dir", dir]).findings()[0].file,
            file
        );
    }
}

#[test]
fn symlinks_cause_no_duplicates_or_infinite_loops() {
    let outside = TempFleet::with_files(&[("web.yaml", &build_node_group("web", "a"))]);
    let fleet = TempFleet::with_files(&[("a/cluster.yaml", &build_cluster("a", "1.36"))]);
    for (target, link) in
        [("cluster.yaml", "a/again.yaml"), ("..", "a/up"), ("self", "self"), ("nowhere", "a/.#cluster.yaml")]
    {
        symlink(target, fleet.path(link)).unwrap();
    }
    symlink(outside.path("web.yaml"), fleet.path("a/web.yaml")).unwrap();
    symlink(outside.path(""), fleet.path("elsewhere")).unwrap();
    assert_eq!(
        parse_inventory(
            fleet.run(INVENTORY).assert_output_contains("elsewhere: not checked: it links to a directory outside")
        ),
        ["a cluster a", "a web web"]
    );
    symlink("loop.yaml", fleet.path("loop.yaml")).unwrap();
    fleet.run("findings").assert_exit_code(2).assert_output_contains("cannot follow the symbolic link");
}

#[test]
fn a_pipe_is_read_like_standard_input() {
    let fleet = TempFleet::new();
    let run = RunOutput::capture_with_input(
        &mut fleet.create_command(&["do", "get-eks-inventory", "--dir", "/dev/stdin"]),
        VPC.as_bytes(),
    );
    assert_eq!(parse_inventory(run), ["fleet stdin shared"]);
}
