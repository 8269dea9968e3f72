//! Patches are not treated as complete resources, and a finding that every overlay fixes is not reported.

use cubfn_testkit::TempFleet;

use crate::directory::{EMPTY, INVENTORY, build_cluster, parse_inventory, summarize_findings};

const PATCH: &str = "apiVersion: eks.aws.upbound.io/v1beta2\nkind: Cluster\nmetadata: {name: prod}\n\
                     spec: {forProvider: {vpcConfig: {endpointPublicAccess: false}}}\n";
const OPERATIONS: &str = "[{op: replace, path: /spec/forProvider/vpcConfig/endpointPublicAccess, value: false}]";
const CHECK: &str = "findings --only private-endpoint";

/// Creates a base with an open endpoint, and an overlay with `kustomization` appended to its kustomization file.
fn create_overlay(kustomization: &str) -> TempFleet {
    let base = build_cluster("prod", "1.36").replace("PublicAccess: false", "PublicAccess: true");
    let fleet = TempFleet::with_files(&[
        ("base/cluster.yaml", &base.replace("name: prod", "name: prod\n  labels: {tier: web}")),
        (
            "base/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [cluster.yaml]",
        ),
        ("live/kustomization.yml", &format!("resources: [../base]\n{kustomization}\n")),
    ]);
    let files = [
        ("patch.yaml", PATCH.to_owned()),
        ("operations.yaml", OPERATIONS.into()),
        ("transformer.yaml", "apiVersion: builtin\nkind: PatchTransformer\npath: parts/patch.yaml\n".into()),
        ("Kustomization", "kind: Component\npatches: [{path: ./patch.yaml}]\n".into()),
    ];
    let is_used = |name: &str| {
        kustomization.contains(name)
            || ["transformers", "components"].iter().any(|key| kustomization.contains(key))
                && name != "transformer.yaml"
                && (name != "Kustomization" || kustomization.contains("components"))
    };
    for (name, text) in files.iter().filter(|(name, _)| is_used(name)) {
        fleet.write(&format!("live/parts/{name}"), text);
    }
    fleet
}

#[test]
fn every_patch_declaration_form_is_applied() {
    let format_targeted_patch = |target: &str| format!("patches: [{{target: {{{target}}}, patch: {OPERATIONS:?}}}]");
    for kustomization in [
        "patches: [{path: parts/patch.yaml}]".into(),
        "patches: [parts/patch.yaml]".into(),
        "patchesStrategicMerge: [./parts/../parts/patch.yaml]".into(),
        format!("patchesStrategicMerge: [{PATCH:?}]"),
        format!("patches: [{{patch: {PATCH:?}}}]"),
        "patchesJson6902: [{target: {kind: Cluster, name: prod}, path: parts/operations.yaml}]".into(),
        "components: [parts]".into(),
        "transformers: [parts/transformer.yaml]".into(),
        format_targeted_patch("group: eks.aws.upbound.io"),
        format_targeted_patch("name: 'pr.*'"),
        format_targeted_patch("version: v1beta2, namespace: default"),
        format_targeted_patch("labelSelector: 'tier in (db, web),!old'"),
    ] {
        let fleet = create_overlay(&kustomization);
        assert_eq!(parse_inventory(fleet.run(INVENTORY)), ["base cluster prod"], "{kustomization}");
        assert_eq!(summarize_findings(fleet.run(CHECK)), EMPTY, "{kustomization}");
    }
    for target in ["kind: Deployment", "name: eu-prod", "version: v1", "labelSelector: tier!=web"] {
        assert_eq!(summarize_findings(create_overlay(&format_targeted_patch(target)).run(CHECK)).len(), 1, "{target}");
    }
}

#[test]
fn finding_that_no_patch_fixes_is_still_reported() {
    let fleet = create_overlay("patches: [{path: parts/patch.yaml}]");
    fleet.replace("live/parts/patch.yaml", "endpointPublicAccess: false", "endpointPrivateAccess: true");
    assert_eq!(fleet.run(CHECK).findings()[0].file, "base/cluster.yaml");
}

#[test]
fn replacement_resolves_its_placeholder() {
    let target =
        "{select: {kind: Cluster}, fieldPaths: [spec.forProvider.roleArn], options: {delimiter: ':', index: 4}}";
    let replacements =
        format!("replacements: [{{source: {{kind: ConfigMap, fieldPath: data.account}}, targets: [{target}]}}]");
    for (kustomization, count) in [("", 1), (&*replacements, 0)] {
        let fleet = create_overlay(kustomization);
        fleet.write(
            "base/values.yaml",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: v}, data: {account: '111122223333'}}",
        );
        fleet.replace("base/kustomization.yaml", "cluster.yaml", "cluster.yaml, values.yaml");
        fleet.replace("base/cluster.yaml", "iam::111122223333", "iam::confighubplaceholder");
        assert_eq!(summarize_findings(fleet.run("findings --only schema")).len(), count);
    }
}

#[test]
fn a_patch_is_neither_edited_nor_checked_on_its_own() {
    let fleet = create_overlay("patches: [{path: parts/patch.yaml}]");
    fleet.run("do set-field tags.team web --commit").assert_exit_code(0);
    assert!(fleet.read("base/cluster.yaml").contains("team: web"));
    assert_eq!(fleet.read("live/parts/patch.yaml"), PATCH);
    fleet.run("findings --dir live/parts/patch.yaml").assert_exit_code(2).assert_output_contains("no Units");
}
