//! Flux Kustomizations and Argo CD Applications.

use cubfn_testkit::TempFleet;

use crate::verdict::*;

const FLUX: &str = "clusters/nodes.yaml";
const VARIABLES: &str =
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {size: m6i.large, count: '3'}\n";

fn create_flux_kustomization(post_build: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: nodes}}\n\
         spec:\n  path: ./prod\n  prune: true\n  postBuild: {post_build}\n"
    )
}

fn commit_with_variables(post_build: &str) -> TempFleet {
    let group = NODE_GROUP.replace("[m6i.large]", "\n    - ${size}").replace(
        "{minSize: 3, desiredSize: 3, maxSize: 3}",
        "\n      minSize: 3\n      desiredSize: 3\n      maxSize: ${count}",
    );
    commit_fleet(&[
        ("prod/web.yaml", &group),
        (FLUX, &create_flux_kustomization(post_build)),
        ("clusters/settings.yaml", VARIABLES),
    ])
}

#[test]
fn a_variable_with_a_known_value_is_checked_and_graded() {
    for (post_build, source) in [
        ("{substitute: {size: m6i.large, count: '3'}}", FLUX),
        ("{substituteFrom: [{kind: ConfigMap, name: settings}]}", "clusters/settings.yaml"),
    ] {
        let fleet = commit_with_variables(post_build);
        fleet.run("findings").assert_exit_code(0);
        fleet.replace(source, "m6i", "m7i");
        assert_eq!(list_changes(&assert_verdict(&fleet, "blocked")), ["prod web refused"]);
        reset_worktree(&fleet);
        fleet.replace(source, "'3'", "'2'");
        fleet.run("findings").assert_exit_code(1);
    }
}

#[test]
fn external_variable_passes_and_undefined_variable_is_reported() {
    let fleet = commit_with_variables("{substituteFrom: [{kind: Secret, name: external}]}");
    fleet.run("findings").assert_exit_code(0);
    fleet.write("clusters/secret.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: external}\n");
    assert_verdict(&fleet, "incomplete");
    let fleet = commit_with_variables("{substitute: {size: m6i.large}}");
    assert_eq!(list_failing(&fleet.run("findings")), ["unrendered prod/web.yaml"]);
}

#[test]
fn each_deployer_of_a_directory_is_graded_with_its_own_values() {
    let fleet = commit_with_variables("{substitute: {size: m6i.large, count: '3'}}");
    fleet.write("staging/nodes.yaml", create_flux_kustomization("{substitute: {size: m6i.xlarge, count: '3'}}"));
    assert_eq!(
        list_changes(&assert_verdict(&fleet, "safe")),
        ["staging/nodes prod created", "staging/nodes web created"]
    );
    fleet.commit();
    fleet.replace("staging/nodes.yaml", "m6i", "m7i");
    assert_eq!(list_changes(&assert_verdict(&fleet, "blocked")), ["staging/nodes web refused"]);
}

#[test]
fn removing_a_pruning_deployer_deletes_its_resources() {
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\n\
                       metadata: {name: eks, finalizers: [resources-finalizer.argocd.argoproj.io]}\nspec: {source: {path: prod}}\n";
    let flux = create_flux_kustomization("{}");
    for (deployer, expected) in
        [(&*flux, "blocked"), (application, "blocked"), (&flux.replace("prune: true", "prune: false"), "safe")]
    {
        for files in [&[][..], &[("prod/kustomization.yaml", "resources: [cluster.yaml, web.yaml]\n")]] {
            let fleet = commit_fleet(files);
            fleet.write(FLUX, deployer);
            assert_verdict(&fleet, "safe");
            fleet.commit();
            remove_path(&fleet, FLUX);
            assert_verdict(&fleet, expected);
        }
    }
}

#[test]
fn deployer_patches_are_applied() {
    let fleet = commit_fleet(&[(FLUX, &create_flux_kustomization("{}"))]);
    append_text(
        &fleet,
        FLUX,
        "  patches: [{target: {kind: NodeGroup}, patch: '[{op: add, path: /spec/forProvider/instanceTypes/-, value: m7i.large}]'}]\n",
    );
    assert_verdict(&fleet, "blocked");
    reset_worktree(&fleet);
    let patch = "[{op: add, path: /spec/postBuild, value: {substitute: {a: b}}}]";
    fleet.write(
        "clusters/kustomization.yaml",
        format!("resources: [nodes.yaml]\npatches: [{{target: {{kind: Kustomization}}, patch: '{patch}'}}]\n"),
    );
    assert_verdict(&fleet, "incomplete");
}

#[test]
fn unlisting_a_deployer_removes_it() {
    let flux = create_flux_kustomization("{}");
    let fleet = commit_fleet(&[(FLUX, &flux), ("clusters/kustomization.yaml", "resources: [nodes.yaml]\n")]);
    remove_path(&fleet, "clusters/kustomization.yaml");
    assert_verdict(&fleet, "safe");
    fleet.write("clusters/kustomization.yaml", "resources: []\n");
    assert_eq!(list_changes(&assert_verdict(&fleet, "blocked")), ["prod prod deleted", "prod web deleted"]);
}

#[test]
fn change_to_generated_variable_source_is_incomplete() {
    let fleet = commit_with_variables("{substituteFrom: [{kind: ConfigMap, name: generated}]}");
    let generator = "resources: [nodes.yaml]\nconfigMapGenerator: [{name: generated, envs: [sizes.env]}]\n";
    fleet.write("clusters/kustomization.yaml", generator);
    fleet.write("clusters/sizes.env", "size=m6i.large\n");
    fleet.commit();
    assert_verdict(&fleet, "safe");
    fleet.replace("clusters/sizes.env", "m6i", "m7i");
    assert_verdict(&fleet, "incomplete");
}

#[test]
fn a_patch_for_another_repositorys_resources_is_unchecked() {
    let patch = "  patches: [{target: {kind: NodePool}, patch: '[{op: add, path: /spec/weight, value: 1}]'}]\n";
    let fleet = commit_fleet(&[(FLUX, &(create_flux_kustomization("{}").replace("./prod", "./elsewhere") + patch))]);
    assert_eq!(list_unchecked(&assert_verdict(&fleet, "safe")), [FLUX]);
    remove_path(&fleet, FLUX);
    assert_verdict(&fleet, "incomplete");
}

#[test]
fn a_field_that_becomes_an_external_variable_needs_review() {
    let flux = create_flux_kustomization("{substituteFrom: [{kind: Secret, name: external}]}");
    for (from, to) in [("PublicAccess: false", "PublicAccess: ${public:=true}"), ("1.36", "${version}")] {
        let fleet = commit_fleet(&[(FLUX, &flux)]);
        fleet.replace("prod/cluster.yaml", from, to);
        assert_eq!(list_changes(&assert_verdict(&fleet, "needs-review")), ["prod prod unknown"]);
    }
}
