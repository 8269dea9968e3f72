//! Every input is checked, out of scope, or listed as unchecked.

use cubfn_testkit::{RunOutput, TempFleet};

use crate::verdict::*;

const ENCRYPTED: &str = "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]";
const COMPOSITION: &str = "\
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: eks}
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: XPlatform}
  resources: [{base: {apiVersion: iam.aws.upbound.io/v1beta1, kind: Role}}]
";
const ATTACHMENT: &str = "\
apiVersion: iam.aws.upbound.io/v1beta1
kind: RolePolicyAttachment
metadata: {name: mailer}
spec: {forProvider: {policyArn: 'arn:aws:iam::aws:policy/AmazonSESFullAccess', roleRef: {name: mailer-role}}}
";

fn wrap_in_object(manifest: &str) -> String {
    let head = "apiVersion: kubernetes.crossplane.io/v1alpha2\nkind: Object\nmetadata: {name: o}\n";
    format!("{head}spec:\n  forProvider:\n    manifest:\n{}", indent(manifest, 6))
}

fn list_uncheckable_inputs() -> Vec<(&'static str, String)> {
    let cluster = create_open_cluster();
    let config_map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  cluster.yaml: |\n";
    let graph = "apiVersion: kro.run/v1alpha1\nkind: ResourceGraphDefinition\nmetadata: {name: g}\nspec:\n  resources:\n  - template:\n";
    vec![
        ("eksctl.yaml", "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: {name: shop}\n".into()),
        ("community.yaml", cluster.replace("eks.aws.upbound.io", "eks.aws.crossplane.io")),
        ("composition.yaml", COMPOSITION.into()),
        ("graph.yaml", format!("{graph}{}", indent(&cluster, 6))),
        ("config-map.yaml", format!("{config_map}{}", indent(&cluster, 4))),
        ("values.yaml", format!("extraObjects:\n-\n{}", indent(&cluster, 2))),
        ("list.yaml", format!("-\n{}", indent(&cluster, 2))),
        ("second-document.yaml", format!("{NODE_CLASS}---\ncluster:\n{}", indent(&cluster, 2))),
        ("capitals.yaml", cluster.replace("apiVersion", "ApiVersion").replace("kind", "Kind")),
        ("patched-object.yaml", wrap_in_object(&cluster) + "  references: [{patchesFrom: {name: a}}]\n"),
        ("lfs.yaml", "version https://git-lfs.github.com/spec/v1\noid sha256:01\nsize 900\n".into()),
        ("sops.yaml", format!("apiVersion: {ENCRYPTED}\nkind: {ENCRYPTED}\nspec: {{a: '{ENCRYPTED}'}}\n")),
        ("broken.yaml", cluster.replace("spec:", "spec: [")),
        ("cluster.yaml.j2", cluster.replace("two", "{{ name }}")),
        ("pool.jsonnet", "{apiVersion: 'karpenter.sh/v1', kind: 'NodePool', spec: {}}\n".into()),
    ]
}

#[test]
fn an_input_that_cannot_be_checked_is_listed_until_it_is_excluded() {
    for (name, text) in list_uncheckable_inputs() {
        let (fleet, path) = (commit_fleet(&[]), format!("more/{name}"));
        fleet.write(&path, &text);
        let report = fleet.run("findings").assert_exit_code(2).json();
        assert_eq!(list_unchecked(&report), [&*path]);
        assert!(list_column(&report["coverage"]["unchecked"], "remediation")[0].contains("`exclude`"));
        assert_verdict(&fleet, "incomplete");

        // The unchecked input fails a pull request only if the pull request changes it.
        fleet.commit();
        append_text(&fleet, "prod/web.yaml", "    tags: {team: web}\n");
        assert_eq!(list_unchecked(&assert_verdict(&fleet, "safe")), [&*path]);
        fleet.run("findings --against HEAD").assert_exit_code(0);
        remove_path(&fleet, &path);
        assert_verdict(&fleet, "incomplete");

        reset_worktree(&fleet);
        fleet.write("cubfn.yaml", format!("exclude: [{name}]\n"));
        assert_eq!(list_unchecked(&fleet.run("findings").assert_exit_code(0).json()), NONE, "{name}");
    }
}

#[test]
fn every_format_names_every_unchecked_input() {
    let fleet = commit_fleet(&[]);
    let names: Vec<_> = (0..12).map(|index| format!("apis/eks-{index}.yaml")).collect();
    names.iter().for_each(|name| drop(fleet.write(name, COMPOSITION)));
    for format in ["json", "markdown", "sarif", "github", "junit"] {
        let run = fleet.run_with_args(&["findings", "-o", format]).assert_exit_code(2);
        assert!(names.iter().all(|name| run.stdout.contains(name)), "{format}: {}", run.stdout);
    }
    fleet
        .run("findings -o table")
        .assert_exit_code(2)
        .assert_output_contains("in 2 resources")
        .assert_output_contains("Not checked: 12 inputs")
        .assert_output_contains(&names[11]);
    fleet
        .run("plan -o markdown")
        .assert_exit_code(2)
        .assert_output_contains("### ❓")
        .assert_output_contains(&names[11]);
}

#[test]
fn a_near_miss_of_a_type_is_a_schema_finding() {
    let fleet = commit_fleet(&[]);
    for (from, to) in [
        ("apiVersion", "apiversion"),
        ("kind", "Kind"),
        ("kind", "knid"),
        ("apiVersion: eks.aws.upbound.io/v1beta2\n", ""),
        ("kind: Cluster\n", ""),
        ("/v1beta2", ""),
        ("eks.aws.upbound.io/", ""),
        ("upbound.io", "upbound.com"),
        ("upbound.io", "upbond.io"),
        ("eks.aws", "eks"),
        ("eks.aws", "EKS.aws"),
        ("eks.aws", "ekss.aws"),
        ("eks.aws.upbound.io", "rds.aws.upbound.com"),
        (": Cluster", ": EKSCluster"),
    ] {
        fleet.write("prod/two.yaml", create_open_cluster().replacen(from, to, 1));
        assert_eq!(
            list_failing(&fleet.run("findings").assert_exit_code(1)),
            ["schema prod/two.yaml"],
            "{from} to {to}"
        );
        assert_verdict(&fleet, "blocked");
    }
}

#[test]
fn out_of_scope_input_neither_fails_a_run_nor_disables_a_check() {
    let build_manifest = |api_version: &str, kind: &str| {
        format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\nspec: {{}}\n")
    };
    let fleet = commit_fleet(&[("prod/class.yaml", NODE_CLASS)]);
    for (path, text) in [
        ("app/duplicate-key.yaml", format!("{DEPLOYMENT}spec: {{}}\n")),
        ("app/template.yaml", DEPLOYMENT.replace("2", "{{ .replicas }}: [")),
        ("app/typo.yaml", DEPLOYMENT.replace("kind", "Kind")),
        (
            "app/kustomization.yaml",
            "resources: [duplicate-key.yaml, 'https://example.com/app']\nvars: [{name: A}]\n".into(),
        ),
        ("broken/kustomization.yaml", "resources: [a.yaml\n".into()),
        ("secret.yaml", format!("apiVersion: {ENCRYPTED}\nkind: {ENCRYPTED}\ndata: {{a: '{ENCRYPTED}'}}\n")),
        ("chart/Chart.yaml", "apiVersion: v2\nname: app\n".into()),
        (
            "chart/templates/role.yaml",
            "apiVersion: {{ template \"rbac.apiVersion\" . }}\nkind: Role\nrules: []\n".into(),
        ),
        ("others/postgres.yaml", build_manifest("postgresql.cnpg.io/v1", "Cluster")),
        ("others/robot.yaml", build_manifest("iam.upbound.io/v1alpha1", "Robot")),
        ("others/azure.yaml", build_manifest("karpenter.azure.com/v1beta1", "AKSNodeClass")),
        ("others/binding.yaml", build_manifest("elbv2.k8s.aws/v1beta1", "TargetGroupBinding")),
        ("others/anywhere.yaml", build_manifest("anywhere.eks.amazonaws.com/v1alpha1", "Cluster")),
        (
            "others/owned.yaml",
            DEPLOYMENT.replace("shop}", "shop, ownerReferences: [{apiVersion: karpenter.sh/v1, kind: NodePool}]}"),
        ),
    ] {
        fleet.write(path, text);
    }
    assert_eq!(fleet.run("findings").assert_exit_code(0).json()["coverage"]["checkedResources"], 3);
    assert_verdict(&fleet, "safe");
    fleet.run("scale nodegroup prod/web --nodes 4 --commit").assert_exit_code(0);
    fleet.write("prod/attachment.yaml", ATTACHMENT);
    assert_eq!(list_failing(&fleet.run("findings")), ["reference prod/attachment.yaml"]);
}

#[test]
fn a_run_with_nothing_in_scope_fails() {
    let fleet = TempFleet::with_files(&[("app.yaml", DEPLOYMENT)]);
    fleet.commit();
    for command in ["findings", "findings --against HEAD", "plan", "do private-endpoint"] {
        fleet.run(command).assert_exit_code(2).assert_output_contains("nothing is in scope");
    }
}

#[test]
fn a_rule_puts_the_kinds_that_it_reads_in_scope() {
    let fleet =
        commit_fleet(&[("app/broken.yaml", &format!("{DEPLOYMENT}spec: {{}}\n")), ("app/web.yaml", DEPLOYMENT)]);
    for (filter, status) in [("kind = 'NodeGroup'", 0), ("kind = 'Deployment'", 2), ("metadata.name != 'x'", 2)] {
        fleet.write("cubfn.yaml", format!("rules: [{{name: r, expression: 'true', whereResource: \"{filter}\"}}]\n"));
        fleet.run("findings").assert_exit_code(status);
    }
}

#[test]
fn the_manifest_in_an_object_is_checked_and_graded() {
    let fleet = commit_fleet(&[("more/pool.yaml", &wrap_in_object(NODE_POOL)), ("more/class.yaml", NODE_CLASS)]);
    fleet.replace("more/pool.yaml", "[amd64]", "[x86_64]");
    let finding = fleet.run("findings --against HEAD").assert_exit_code(1).findings().remove(0);
    assert_eq!((&*finding.kind, &*finding.file, finding.line), ("NodePool", "more/pool.yaml", 17));
    remove_path(&fleet, "more/pool.yaml");
    assert_eq!(list_changes(&fleet.run("plan").json()), ["more batch deleted"]);
}

#[test]
fn a_claim_is_unchecked_if_its_composition_produces_aws_resources() {
    let definition = "apiVersion: apiextensions.crossplane.io/v1\nkind: CompositeResourceDefinition\nmetadata: {name: x}\n\
                      spec: {names: {kind: XPlatform}, claimNames: {kind: Platform}}\n";
    let claim = "apiVersion: example.org/v1\nkind: Platform\nmetadata: {name: shop}\nspec: {version: '1.35'}\n";
    let fleet =
        commit_fleet(&[("apis/eks.yaml", COMPOSITION), ("apis/xrd.yaml", definition), ("shop/claim.yaml", claim)]);
    append_text(&fleet, "shop/claim.yaml", "# A comment.\n");
    assert_verdict(&fleet, "safe");
    fleet.replace("shop/claim.yaml", "1.35", "1.38");
    assert_verdict(&fleet, "incomplete");
}

#[test]
fn reference_checks_skip_only_externally_defined_kinds() {
    let terraform = format!(
        "resource \"kubectl_manifest\" \"class\" {{\n  yaml_body = <<-EOT\n{}  EOT\n}}\n",
        indent(NODE_CLASS, 4)
    );
    let other_class = NODE_CLASS.replace("name: shop", "name: other");
    let fleet = commit_fleet(&[
        ("prod/pool.yaml", NODE_POOL),
        ("prod/class.yaml", &other_class),
        ("prod/iam.yaml", ATTACHMENT),
    ]);
    let (wiring, reference) = ("karpenter-wiring prod/pool.yaml", "reference prod/iam.yaml");
    assert_eq!(list_failing(&fleet.run("findings")), [reference, wiring]);
    fleet.write("infra/class.tf", &terraform);
    fleet.commit();
    assert_eq!(
        list_failing(&fleet.run("findings").assert_exit_code(1).assert_output_contains("infra/class.tf")),
        [reference]
    );
    fleet.replace("infra/class.tf", "shop-nodes", "other-nodes");
    assert_verdict(&fleet, "incomplete");

    reset_worktree(&fleet);
    fleet.write("prod/worker.yaml", "apiVersion: example.org/v1\nkind: XWorker\nmetadata: {name: mailer}\nspec: {}\n");
    fleet.run("findings").assert_exit_code(0);
}

#[test]
fn a_test_assertion_is_not_a_resource_unless_it_is_deployed() {
    let assertion =
        "apiVersion: eks.aws.upbound.io/v1beta2\nkind: NodeGroup\nspec: {forProvider: {instanceTypes: [m7i.large]}}\n";
    let test = "apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test\nmetadata: {name: t}\nspec: {steps: [{try: [{assert: {file: 'nodes*.yaml'}}]}]}\n";
    let fleet = commit_fleet(&[("e2e/scale/01-assert.yaml", assertion)]);
    fleet.run("findings").assert_exit_code(0);
    fleet.write("checks/nodes-ready.yaml", assertion);
    fleet.run("findings").assert_exit_code(1);
    fleet.write("checks/chainsaw-test.yaml", test);
    fleet.run("findings").assert_exit_code(0);
    fleet.write("e2e/scale/kustomization.yaml", "resources: [01-assert.yaml]\n");
    fleet.run("findings").assert_exit_code(1);
}

#[test]
fn coverage_applies_to_krm_resource_lists() {
    let fleet = TempFleet::new();
    let run = |item: &str| {
        let list = format!("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n-\n{}", indent(item, 2));
        RunOutput::capture_with_input(&mut fleet.create_command(&["krm"]), list.as_bytes())
    };
    run(DEPLOYMENT).assert_exit_code(0);
    run(COMPOSITION).assert_exit_code(2).assert_output_contains("not checked");
    run(&CLUSTER.replace("upbound.io", "upbound.com")).assert_exit_code(1).assert_output_contains("[schema]");
    run(&wrap_in_object(&create_open_cluster())).assert_exit_code(1).assert_output_contains("[endpoint-open]");
}
