//! Checks and grades apply to the rendered output of kustomizations.

use cubfn_testkit::TempFleet;

use crate::verdict::*;

const LISTING: &str = "resources:\n- cluster.yaml\n- web.yaml\n";
const INCLUDE_BASE: &str = "resources: [../prod]\n";

fn create_endpoint_patch(is_public: bool) -> String {
    let operation =
        format!("{{op: replace, path: /spec/forProvider/vpcConfig/endpointPublicAccess, value: {is_public}}}");
    format!("patches: [{{target: {{kind: Cluster}}, patch: '[{operation}]'}}]\n")
}

/// `prod` is the base of the overlays `dev` and `live`.
fn commit_overlays(files: &[(&str, &str)]) -> TempFleet {
    let overlays = [
        ("prod/kustomization.yaml", LISTING),
        ("dev/kustomization.yaml", INCLUDE_BASE),
        ("live/kustomization.yaml", INCLUDE_BASE),
    ];
    commit_fleet(&[&overlays, files].concat())
}

#[test]
fn resource_removed_from_rendered_output_is_deleted() {
    let fleet = commit_fleet(&[("prod/kustomization.yaml", LISTING), ("kustomization.yaml", "resources: [prod]\n")]);
    let local_config = "commonAnnotations: {config.kubernetes.io/local-config: 'true'}";
    let deletion = "patches: [{target: {kind: Cluster}, patch: '{$patch: delete, kind: Cluster}'}]";
    for (path, text) in [
        ("prod/kustomization.yaml", "resources: [web.yaml]\n".into()),
        ("prod/kustomization.yaml", format!("{LISTING}{deletion}\n")),
        ("prod/kustomization.yaml", format!("{LISTING}{local_config}\n")),
        ("prod/kustomization.yaml", format!("{LISTING}namePrefix: eu-\n")),
        ("kustomization.yaml", "resources: [prod]\nnameSuffix: -eu\n".into()),
        ("kustomization.yaml", "resources: []\n".into()),
    ] {
        fleet.write(path, &text);
        let changes = list_changes(&assert_verdict(&fleet, "blocked"));
        assert!(
            changes.iter().any(|change| change.contains("prod") && change.ends_with("deleted")),
            "{text}: {changes:?}"
        );
        assert_run_verdict(fleet.run("plan --dir prod"), "blocked");
        fleet.run("findings --against HEAD").assert_exit_code(1);
        reset_worktree(&fleet);
    }
}

#[test]
fn a_restructuring_with_the_same_output_is_safe() {
    let fleet = commit_fleet(&[]);
    for (path, text) in [
        ("prod/kustomization.yaml", LISTING),
        ("kustomization.yaml", "resources: [prod]\n"),
        ("prod/kustomization.yaml", "resources: [web.yaml, ./cluster.yaml]\nimages: [{name: a, newTag: b}]\n"),
        ("kustomization.yaml", "resources: [prod]\nnamespace: infra\ncommonLabels: {team: web}\n"),
    ] {
        fleet.write(path, text);
        assert_verdict(&fleet, "safe");
        fleet.commit();
    }
    for path in ["kustomization.yaml", "prod/kustomization.yaml"] {
        remove_path(&fleet, path);
        assert_verdict(&fleet, "safe");
        fleet.commit();
    }
}

#[test]
fn an_overlay_that_drops_its_base_or_is_removed_deletes_it() {
    let fleet = commit_overlays(&[]);
    fleet.write("live/kustomization.yaml", "resources: []\n");
    assert_eq!(list_changes(&assert_verdict(&fleet, "blocked")), ["live prod deleted", "live web deleted"]);
    remove_path(&fleet, "live");
    fleet.commit();
    remove_path(&fleet, "dev");
    assert_eq!(list_changes(&assert_verdict(&fleet, "blocked")), ["dev prod deleted", "dev web deleted"]);
}

#[test]
fn one_overlay_does_not_hide_a_finding_from_another() {
    let closed = format!("{INCLUDE_BASE}{}", create_endpoint_patch(false));
    let fleet = commit_overlays(&[("prod/cluster.yaml", &open_endpoint(CLUSTER))]);
    assert_eq!(list_failing(&fleet.run("findings")), ["endpoint-open prod/cluster.yaml"]);
    fleet.write("dev/kustomization.yaml", &closed);
    assert_eq!(
        list_column(&fleet.run("findings --only private-endpoint").assert_exit_code(1).json()["findings"], "space"),
        ["live"]
    );
    fleet.write("live/kustomization.yaml", &closed);
    fleet.run("findings").assert_exit_code(0);

    // The base has the finding in the baseline, but `live` does not.
    fleet.commit();
    fleet.write("live/kustomization.yaml", INCLUDE_BASE);
    fleet.run("findings --against HEAD").assert_exit_code(1);
}

#[test]
fn patched_fields_are_checked_and_graded() {
    let patch = "apiVersion: eks.aws.upbound.io/v1beta2\nkind: NodeGroup\nmetadata: {name: web}\n\
                 spec: {forProvider: {instanceTypes: [m6i.large]}}\n";
    let kustomization = format!("{INCLUDE_BASE}patches: [{{path: patch.yaml}}]\n");
    let fleet = commit_overlays(&[("live/kustomization.yaml", &kustomization), ("live/patch.yaml", patch)]);
    fleet.replace("live/patch.yaml", "m6i", "m7i");
    assert_eq!(list_changes(&assert_verdict(&fleet, "blocked")), ["live web refused"]);
    assert_run_verdict(fleet.run("plan --dir live"), "blocked");
    assert_run_verdict(fleet.run("plan --space dev"), "safe");

    reset_worktree(&fleet);
    append_text(&fleet, "dev/kustomization.yaml", &create_endpoint_patch(true));
    fleet.run("findings --against HEAD").assert_exit_code(1).assert_output_contains("as rendered by dev");
}

#[test]
fn an_overlay_that_cannot_be_evaluated_is_unchecked() {
    let replacement = "[{source: {kind: ConfigMap, name: generated}, targets: [{select: {kind: Cluster}}]}]";
    for addition in [
        "vars: [{name: A}]".into(),
        "configurations: [references.yaml]".into(),
        "transformers: ['{apiVersion: builtin, kind: PrefixTransformer, prefix: a}']".into(),
        "components: ['https://example.com/component']".into(),
        "patches: [{path: missing.yaml}]".into(),
        "patches: [{target: {kind: Cluster}, patch: '[{op: remove, path: /spec/absent}]'}]".into(),
        "patches: [{target: {kind: NodePool}, patch: '[{op: add, path: /spec/weight, value: 1}]'}]".into(),
        format!("replacements: {replacement}"),
        "namePrefix: [".into(),
    ] {
        let fleet = commit_overlays(&[]);
        append_text(&fleet, "live/kustomization.yaml", &addition);
        assert_eq!(
            list_unchecked(&fleet.run("findings").assert_exit_code(2).json()),
            ["live/kustomization.yaml"],
            "{addition}"
        );
        assert_eq!(list_changes(&assert_verdict(&fleet, "incomplete")), NONE, "{addition}");
        fleet.commit();
        assert_verdict(&fleet, "safe");
    }
}

#[test]
fn an_edit_below_an_unchecked_overlay_is_incomplete() {
    let fleet = commit_overlays(&[("live/kustomization.yaml", "resources: [../prod]\nvars: [{name: A}]\n")]);
    let edit = "fleet-edit --kind NodeGroup --path tags.team --value web --commit";
    assert_run_verdict(fleet.run(edit), "incomplete");
    assert_eq!(fleet.read("prod/web.yaml"), NODE_GROUP);
    assert_run_verdict(fleet.run(&format!("{edit} --allow coverage")), "safe");
    assert_verdict(&fleet, "incomplete");
}

#[test]
fn write_to_a_base_is_checked_in_each_overlay() {
    let policy = "rules: [{name: small, whereResource: \"kind = 'NodeGroup'\", level: off, \
                  expression: 'r.spec.forProvider.scalingConfig.maxSize < 9'}]\n\
                  overrides: [{spaceLabels: {Environment: live}, functions: {small: mandatory}}]\n";
    let fleet = commit_overlays(&[("cubfn.yaml", policy), ("live/space.yaml", "labels: {Environment: live}\n")]);
    let refusals = assert_run_verdict(fleet.run("scale nodegroup prod/web --nodes 9"), "blocked")["refusals"].take();
    assert_eq!(list_column(&refusals, "space"), ["live"]);

    let report = fleet.run("replace-nodegroup prod/web --instance-types m7i.large --commit").assert_exit_code(0).json();
    assert_eq!(list_changes(&report["plan"]), ["dev web-v2 created", "live web-v2 created"]);
}

#[test]
fn a_listed_file_is_read_whatever_its_extension() {
    let fleet = commit_fleet(&[
        ("prod/kustomization.yaml", &format!("{LISTING}- two.k8s\n")),
        ("prod/two.k8s", &create_open_cluster()),
    ]);
    assert_eq!(list_failing(&fleet.run("findings")), ["endpoint-open prod/two.k8s"]);
    assert_verdict(&fleet, "safe");
    fleet.replace("prod/two.k8s", "role/cluster", "role/other");
    assert_verdict(&fleet, "blocked");
}

#[test]
fn cyclic_kustomizations_terminate() {
    let fleet = commit_overlays(&[]);
    append_text(&fleet, "prod/kustomization.yaml", "- ../dev\n");
    assert_verdict(&fleet, "incomplete");
}

#[test]
fn a_change_to_a_remote_resource_beside_in_scope_ones_is_incomplete() {
    let fleet =
        commit_fleet(&[("prod/kustomization.yaml", &format!("{LISTING}- https://example.com/network?ref=v1\n"))]);
    assert_verdict(&fleet, "safe");
    fleet.replace("prod/kustomization.yaml", "v1", "v2");
    assert_verdict(&fleet, "incomplete");
}

#[test]
fn advice_names_the_base_and_is_shown_once_for_all_overlays() {
    let fleet = commit_overlays(&[]);
    fleet.replace("prod/web.yaml", "m6i", "m7i");
    let table = fleet.run("plan -o table").assert_exit_code(1).assert_output_contains("live/prod/web").stdout;
    assert_eq!(table.matches("cubfn replace-nodegroup prod/web ").count(), 1, "{table}");
    fleet.replace("prod/web.yaml", "m7i.large", "confighubplaceholder");
    fleet.run("findings").assert_exit_code(1).assert_output_contains("--space prod --unit web ");
}

#[test]
fn a_kustomization_above_the_directory_may_use_a_patch_inside_it() {
    let patch = "apiVersion: eks.aws.upbound.io/v1beta2\nkind: NodeGroup\nmetadata: {name: web}\nspec: {forProvider: {diskSize: 50}}\n";
    let kustomization = "resources: [prod/cluster.yaml, prod/web.yaml]\npatches: [{path: prod/patch.yaml}]\n";
    let fleet = commit_fleet(&[("kustomization.yaml", kustomization), ("prod/patch.yaml", patch)]);
    fleet.replace("prod/patch.yaml", "50", "60");
    assert_eq!(list_changes(&assert_run_verdict(fleet.run("plan --dir prod"), "blocked")), ["prod web refused"]);
}
