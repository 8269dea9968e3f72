//! A moved resource counts as deleted only if its deployer no longer applies it.

use crate::verdict::*;

const LISTING: &str = "resources: [cluster.yaml, web.yaml]\n";
const FLUX: &str = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: eks}\n\
                    spec: {path: ./prod, prune: true, sourceRef: {name: fleet}}\n";
const APPLICATION: &str = "apiVersion: argoproj.io/v1alpha1\nkind: Application\n\
                           metadata: {name: eks, finalizers: [resources-finalizer.argocd.argoproj.io]}\n\
                           spec: {destination: {name: hub}, source: {path: prod, targetRevision: main, directory: {exclude: 'old-*'}}}\n";

#[test]
fn file_moved_outside_the_deployed_paths_is_deleted() {
    for (deployer_path, text, destination, expected) in [
        ("prod/kustomization.yaml", LISTING, "archive/cluster.yaml", "blocked"),
        ("apps/eks.yaml", FLUX, "archive/cluster.yaml", "blocked"),
        ("apps/eks.yaml", &FLUX.replace("true", "false"), "archive/cluster.yaml", "safe"),
        ("apps/eks.yaml", FLUX, "prod/eks/cluster.yaml", "safe"),
        ("apps/eks.yaml", APPLICATION, "prod/eks/cluster.yaml", "blocked"),
        ("apps/eks.yaml", APPLICATION, "prod/old-cluster.yaml", "blocked"),
        ("apps/eks.yaml", APPLICATION, "prod/new-cluster.yaml", "safe"),
    ] {
        let fleet = commit_fleet(&[(deployer_path, text)]);
        remove_path(&fleet, "prod/cluster.yaml");
        fleet.write(destination, CLUSTER);
        fleet.write(deployer_path, text.replace("cluster.yaml, ", ""));
        assert_verdict(&fleet, expected);
    }
}

#[test]
fn renaming_a_file_of_a_base_changes_nothing_and_deleting_it_is_listed_once() {
    let fleet =
        commit_fleet(&[("prod/kustomization.yaml", LISTING), ("live/kustomization.yaml", "resources: [../prod]\n")]);
    remove_path(&fleet, "prod/cluster.yaml");
    fleet.write("prod/eks.yaml", CLUSTER);
    fleet.replace("prod/kustomization.yaml", "cluster", "eks");
    assert_eq!(list_changes(&assert_verdict(&fleet, "safe")), [""; 0]);
    reset_worktree(&fleet);
    remove_path(&fleet, "prod/web.yaml");
    fleet.replace("prod/kustomization.yaml", ", web.yaml", "");
    assert_eq!(list_changes(&assert_verdict(&fleet, "blocked")), ["live web deleted"]);
}

#[test]
fn a_change_to_the_source_or_the_destination_of_a_deployer_is_incomplete() {
    for (text, from, to) in [
        (FLUX, "name: fleet", "name: other"),
        (FLUX, "prune: true", "prune: true, kubeConfig: {secretRef: {name: other}}"),
        (FLUX, "name: eks", "name: renamed"),
        (APPLICATION, "name: hub", "name: other"),
        (APPLICATION, "main", "old"),
        (APPLICATION, "old-*", "cluster.yaml"),
    ] {
        let fleet = commit_fleet(&[("apps/eks.yaml", text)]);
        fleet.replace("apps/eks.yaml", from, to);
        assert_verdict(&fleet, "incomplete");
    }
}

#[test]
fn an_ignore_file_that_drops_an_in_scope_file_is_incomplete() {
    let template = NODE_POOL.replace("batch", "{{ .Values.name }}");
    let fleet = commit_fleet(&[
        ("apps/eks.yaml", FLUX),
        ("chart/Chart.yaml", "apiVersion: v2\nname: nodes\n"),
        ("chart/templates/pool.yaml", &template),
    ]);
    for (path, pattern, expected) in [
        (".sourceignore", "docs/", "safe"),
        (".sourceignore", "/prod/", "incomplete"),
        ("prod/.sourceignore", "cluster.yaml", "incomplete"),
        ("chart/.helmignore", "templates/pool.yaml", "incomplete"),
    ] {
        fleet.write(path, pattern);
        assert_verdict(&fleet, expected);
        remove_path(&fleet, path);
    }
}

#[test]
fn a_missing_or_repeated_entry_of_a_kustomization_is_incomplete() {
    for entry in ["gpu.yaml", "web.yaml"] {
        let fleet = commit_fleet(&[("prod/kustomization.yaml", LISTING)]);
        fleet.replace("prod/kustomization.yaml", "]", &format!(", {entry}]"));
        assert_verdict(&fleet, "incomplete");
    }
}

#[test]
fn a_node_group_that_no_kustomization_lists_does_not_count_as_remaining_nodes() {
    let fleet =
        commit_fleet(&[("prod/kustomization.yaml", LISTING), ("prod/spare.yaml", &NODE_GROUP.replace("web", "spare"))]);
    remove_path(&fleet, "prod/web.yaml");
    fleet.replace("prod/kustomization.yaml", ", web.yaml", "");
    assert_verdict(&fleet, "blocked");
}
