//! A chart with in-scope templates is unchecked, and so is a change to any input of those templates.

use cubfn_testkit::TempFleet;

use crate::verdict::*;

const TEMPLATE: &str = "charts/nodes/templates/pool.yaml";

fn commit_chart() -> TempFleet {
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: n}\n\
                   spec:\n  chart:\n    spec:\n      chart: ./charts/nodes\n  values: {pool: {name: a}}\n";
    commit_fleet(&[
        ("charts/nodes/Chart.yaml", "apiVersion: v2\nname: nodes\n"),
        ("charts/nodes/README.md", "Nodes.\n"),
        ("charts/nodes/values.yaml", "pool: {name: a}\n"),
        ("charts/nodes/files/user-data.sh", "echo a\n"),
        ("charts/nodes/templates/_helpers.tpl", "{{- define \"name\" }}a{{ end }}\n"),
        ("charts/nodes/templates/app.yaml", &DEPLOYMENT.replace("shop", "{{ .Values.app }}")),
        (TEMPLATE, &NODE_POOL.replace("batch", "{{ .Values.pool.name }}")),
        ("charts/shop/Chart.yaml", "apiVersion: v2\nname: shop\n"),
        ("charts/shop/values.yaml", "image: a\n"),
        ("environments/prod.yaml", "pool: {name: a}\n"),
        ("clusters/release.yaml", release),
        (".github/workflows/ci.yml", "name: a\non: [push]\njobs: {}\n"),
    ])
}

#[test]
fn change_that_can_affect_an_in_scope_template_is_incomplete() {
    let fleet = commit_chart();
    assert_eq!(list_unchecked(&fleet.run("findings").assert_exit_code(2).json()), [TEMPLATE]);
    for (path, expected) in [
        (TEMPLATE, "incomplete"),
        ("charts/nodes/values.yaml", "incomplete"),
        ("charts/nodes/files/user-data.sh", "incomplete"),
        ("charts/nodes/templates/_helpers.tpl", "incomplete"),
        ("environments/prod.yaml", "incomplete"),
        ("clusters/release.yaml", "incomplete"),
        ("charts/nodes/README.md", "safe"),
        ("charts/nodes/templates/app.yaml", "safe"),
        ("charts/shop/values.yaml", "safe"),
        (".github/workflows/ci.yml", "safe"),
    ] {
        append_text(&fleet, path, "more: b\n");
        assert_eq!(fleet.run("plan").json()["verdict"], expected, "{path}");
        reset_worktree(&fleet);
    }
    remove_path(&fleet, "charts/nodes");
    assert_verdict(&fleet, "incomplete");
}

#[test]
fn a_template_with_a_computed_api_version_is_in_scope() {
    let fleet = commit_chart();
    fleet.replace(TEMPLATE, "karpenter.sh/v1", "{{ include \"api\" . }}");
    fleet.commit();
    assert_eq!(list_unchecked(&fleet.run("findings").assert_exit_code(2).json()), [TEMPLATE]);
}
