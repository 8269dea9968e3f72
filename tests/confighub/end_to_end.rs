//! End-to-end tests of the CLI, the fake server and the bot.

use std::collections::BTreeSet;

use cubfn_fake_server::Kind;
use cubfn_testkit::{TempFleet, get_repository_path};
use serde_json::{Value, json};

use crate::confighub::organisation::{APPS, CHANNEL, CLUSTER, Organisation, PROD};

#[test]
fn invalid_edit_is_gated_or_warned_until_invoked_fix() {
    let org = Organisation::prod();
    let _bot = org.install_and_start_bot("");
    org.wait_for_triggers();
    org.run("guardrails status").assert_exit_code(0);

    org.replace(CLUSTER, "version: \"1.33\"", "version: \"1.35\"");
    assert_eq!(org.hub.wait_for_gates(CLUSTER).errors, ["eks-disruption"]);
    assert!(org.hub.release(PROD).is_err());
    org.run("guardrails status -o table").assert_exit_code(1).assert_output_contains("eks-disruption");
    let fixed = org.hub.invoke(CHANNEL, CLUSTER, "set-version", &[("version", json!("1.34"))]);
    assert_eq!(fixed["Success"], true, "{fixed}");
    assert_eq!(org.hub.wait_for_gates(CLUSTER).errors, [""; 0]);

    let initial_gates = org.hub.wait_for_gates(APPS);
    org.replace(APPS, "maxSize: 30", "maxSize: 2");
    assert_ne!(org.hub.wait_for_gates(APPS), initial_gates);
    let fixed = org.hub.invoke(CHANNEL, APPS, "scale", &[("nodes-max", json!(20))]);
    assert_eq!(fixed["Success"], true, "{fixed}");
    assert_eq!(org.hub.wait_for_gates(APPS), initial_gates);

    org.wait_for_triggers();
    org.hub.release(PROD).unwrap();
}

#[test]
fn removing_cluster_from_unit_is_gated() {
    let org = Organisation::prod();
    let _bot = org.install_and_start_bot("");
    org.hub.write_unit(CLUSTER, "");
    assert_eq!(org.hub.wait_for_gates(CLUSTER).errors, ["eks-disruption"]);
    org.wait_for_triggers();
    org.run("guardrails status").assert_exit_code(1).assert_output_contains("eks-disruption");
}

const NEWER_CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: nodegroups.eks.aws.upbound.io}
spec:
  group: eks.aws.upbound.io
  names: {kind: NodeGroup, plural: nodegroups}
  scope: Cluster
  versions:
    - name: v1beta2
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
";

#[test]
fn schema_trigger_uses_crd_stored_as_unit() {
    let org = Organisation::prod();
    let _bot = org.install_and_start_bot("");
    org.replace(APPS, "diskSize: 100", "diskSize: 100\n    newerField: true");
    assert!(org.hub.wait_for_gates(APPS).errors.contains(&"eks-schema".to_owned()));

    org.hub.write_unit("platform/crds", NEWER_CRD);
    org.run("findings --only schema").assert_exit_code(0);
    org.run("guardrails refresh --commit").assert_exit_code(0);
    assert!(!org.hub.wait_for_gates(APPS).errors.contains(&"eks-schema".to_owned()));
}

const POLICY: &str = r#"
functions:
  control-plane-logging: mandatory
overrides:
  - spaceLabels: {Environment: prod}
    functions: {exposure: mandatory, secrets-encryption: off, team-label: mandatory}
  - spaceLabels: {Environment: demo}
    functions: {control-plane-logging: advisory}
rules:
  - name: team-label
    whereResource: kind = 'NodeGroup'
    expression: has(r.metadata.labels) && 'team' in r.metadata.labels
    message: It names no team.
exceptions:
  - {check: team-label, kind: NodeGroup, name: prod-usw2-apps, reason: Shared by all}
"#;

/// The example fleet, with one cluster's VPC in a Space of its own.
fn create_org_with_shared_vpc() -> Organisation {
    let directory = TempFleet::copy_from(&get_repository_path("examples/fleet"));
    directory.write("network/vpc.yaml", directory.read("staging-use1/vpc.yaml"));
    directory.write("network/space.yaml", "labels: {Shared: \"true\"}\n");
    std::fs::remove_file(directory.path("staging-use1/vpc.yaml")).unwrap();
    directory.write("cubfn.yaml", POLICY);
    let org = Organisation::from_directory(directory);
    org.replace("staging-use1/subnet-private-a", "10.20.32.0/19", "10.99.32.0/19");
    org.replace("staging-use1/subnet-private-b", "      name: staging-use1\n", "      name: no-such-vpc\n");
    org
}

/// The Unit, check and path of each finding.
type FindingKeys = BTreeSet<[String; 3]>;

fn collect_reported_findings(report: &Value) -> FindingKeys {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let to_key = |finding: &Value| {
        [
            format!("{}/{}", text(&finding["space"]), text(&finding["unitSlug"])),
            text(&finding["check"]),
            text(&finding["path"]),
        ]
    };
    report["findings"].as_array().unwrap().iter().map(to_key).collect()
}

fn collect_trigger_findings(org: &Organisation) -> FindingKeys {
    let mut findings = FindingKeys::new();
    for name in org.read_hub_units().into_keys() {
        let unit = org.hub.get_entity(Kind::Unit, &name);
        let results = unit["ValidationResults"].as_object().into_iter().flat_map(|by_gate| by_gate.values());
        for result in results.flat_map(|results| results.as_array().unwrap()) {
            assert!(result["Details"].is_null(), "{name}: {result}");
            let attributes = result["FailedAttributes"].as_array().into_iter().flatten();
            for entry in attributes.chain([result]) {
                let path = entry["Path"].as_str().unwrap_or_default();
                let checks = entry["Issues"].as_array().into_iter().flatten().map(|issue| &issue["Identifier"]);
                findings.extend(checks.map(|check| [name.clone(), check.as_str().unwrap().into(), path.into()]));
            }
        }
    }
    findings
}

#[test]
fn directory_hub_and_bot_agree_on_findings_and_gates() {
    for flags in ["", "--fleet-where \"Space.Labels.Shared = 'true'\""] {
        let org = create_org_with_shared_vpc();
        let _bot = org.install_and_start_bot(flags);
        let directory_findings = collect_reported_findings(&org.directory.run("findings").assert_exit_code(1).json());
        let has_finding = |unit: &str, path: &str| {
            directory_findings
                .iter()
                .any(|[unit_name, _, field_path]| unit_name.ends_with(unit) && field_path.contains(path))
        };
        assert!(
            has_finding("subnet-private-b", "vpcIdRef") && !has_finding("subnet-private-c", "vpcIdRef"),
            "{directory_findings:?}"
        );
        assert_eq!(collect_reported_findings(&org.run("findings").assert_exit_code(1).json()), directory_findings);

        org.wait_for_triggers();
        let bot_findings = collect_trigger_findings(&org);
        assert_eq!(bot_findings, directory_findings, "{flags}");
        let (stored, computed) = (
            org.run("guardrails status").assert_exit_code(1),
            org.directory.run("guardrails status").assert_exit_code(1),
        );
        assert_eq!(stored.json()["units"], computed.json()["units"], "{flags}");
        assert_eq!(stored.json()["troubles"], json!([]));

        let prod = org.hub.wait_for_gates(CLUSTER);
        assert_eq!(prod.errors, ["eks-control-plane-logging-other-environment", "eks-exposure-prod"]);
        assert!(!prod.warnings.iter().any(|trigger| trigger.contains("secrets-encryption")), "{prod:?}");
        assert_eq!(org.hub.wait_for_gates("prod-usw2/nodegroup-system").errors, ["team-label-prod"]);
        assert_eq!(org.hub.wait_for_gates(APPS).errors, [""; 0]);
    }
}
