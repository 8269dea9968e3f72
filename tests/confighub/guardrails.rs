//! Installing and maintaining the Triggers, with no bot running.

use cubfn_fake_server::{Fault, Kind};
use cubfn_testkit::RunOutput;
use serde_json::{Value, json};

use crate::confighub::organisation::{CHANNEL, CLUSTER, Organisation, PROD, format_rows};

const INSTALL: &str = "guardrails install --commit";
const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: notes\n";

fn parse_steps(run: RunOutput) -> Vec<String> {
    format_rows(&run.assert_exit_code(0).json()["steps"], &["action", "kind", "name"])
}

fn list_status_issues(org: &Organisation) -> Vec<String> {
    format_rows(&org.run("guardrails status").json()["troubles"], &["check", "subject"])
}

fn get_trigger(org: &Organisation, slug: &str) -> Value {
    org.hub.get_entity(Kind::Trigger, &format!("cubfn-policy/{slug}"))
}

fn create_user_trigger(org: &Organisation, name: &str, channel_id: Option<String>) {
    let mut fields = json!({ "Event": "Mutation", "ToolchainType": "Kubernetes/YAML", "FunctionName": "vet-cel" });
    fields["ChannelID"] = json!(channel_id);
    org.hub.upsert(Kind::Trigger, name, &fields);
}

#[test]
fn install_defaults_to_dry_run_applies_listed_steps_and_is_idempotent() {
    let org = Organisation::prod();
    org.hub.configure(|settings| settings.page_size = 3);
    org.hub.write_unit("apps/notes", CONFIG_MAP);
    let listed = parse_steps(org.run("guardrails install"));
    assert_eq!(org.count_write_requests(), 0);
    assert_eq!(parse_steps(org.run(INSTALL).assert_output_contains("cubfn serve cubfn-policy/cubfn")), listed);
    assert_eq!(listed.iter().filter(|step| step.starts_with("wire")).collect::<Vec<_>>(), ["wire Space prod-usw2"]);

    let commands = org.directory.run("serve --print-commands").assert_exit_code(0).json();
    assert_eq!(org.hub.get_entity(Kind::Channel, CHANNEL)["Commands"], commands);
    let (gate, warning) = (get_trigger(&org, "eks-disruption"), get_trigger(&org, "eks-private-endpoint"));
    assert_eq!([&gate["Warn"], &warning["Warn"]], [&json!(null), &json!(true)]);
    let gates = &org.hub.get_entity(Kind::Unit, CLUSTER)["ValidationErrors"];
    assert_eq!(gates, &json!({ "awaiting/triggers": true }));

    let writes = org.count_write_requests();
    assert_eq!(parse_steps(org.run(INSTALL)), [""; 0]);
    assert_eq!(org.count_write_requests(), writes);
}

#[test]
fn triggers_and_selections_are_limited_to_function_kinds() {
    let org = Organisation::example();
    org.run("guardrails install --commit -o table")
        .assert_exit_code(0)
        .assert_output_contains("cubfn-policy/eks-version-skew");
    let excludes_unit = |expression: &Value, unit: &str| {
        let filter: cubfn_model::filter::Filter = expression.as_str().unwrap().parse().unwrap();
        !filter.matches_resource(&cubfn_yaml::read(&org.hub.get_unit_data(unit)).unwrap()[0])
    };
    let (endpoint, skew) = (get_trigger(&org, "eks-private-endpoint"), get_trigger(&org, "eks-version-skew"));
    for expression in [&endpoint["WhereResource"], &skew["OtherUnitSelections"]["fleet"]["WhereResource"]] {
        assert!(excludes_unit(expression, "staging-use1/route-public") && !excludes_unit(expression, CLUSTER));
    }
    assert_eq!(endpoint["OtherUnitSelections"], json!(null));
}

#[test]
fn policy_change_updates_only_affected_triggers() {
    let org = Organisation::prod();
    org.run(INSTALL).assert_exit_code(0);
    org.directory.write(
        "cubfn.yaml",
        "functions:\n  private-endpoint: mandatory\n  no-latinit: off\n\
         rules:\n  - {name: named, expression: has(r.metadata.name), whereResource: \"kind = 'Cluster'\"}\n",
    );
    assert!(list_status_issues(&org).contains(&"outdated cubfn-policy".to_owned()));
    assert_eq!(
        parse_steps(org.run(INSTALL)),
        [
            "update Channel cubfn-policy/cubfn",
            "update Trigger cubfn-policy/eks-private-endpoint",
            "create Trigger cubfn-policy/named",
            "delete Trigger cubfn-policy/eks-no-latinit",
            "refresh Space prod-usw2",
        ]
    );
    assert_eq!(get_trigger(&org, "eks-private-endpoint")["Warn"], json!(null));
    assert_eq!(get_trigger(&org, "named")["WhereResource"], "kind = 'Cluster'");
    assert_eq!(list_status_issues(&org), ["unclaimed-channel cubfn-policy/cubfn"]);
}

#[test]
fn install_preserves_custom_space_trigger_configuration() {
    let org = Organisation::example();
    create_user_trigger(&org, "demo-use1/ours", None);
    org.hub.upsert(Kind::Space, "staging-use1", &json!({ "WhereTrigger": "Labels.Pack = 'ours'" }));
    org.hub.upsert(
        Kind::Space,
        PROD,
        &json!({ "WhereTrigger": format!("SpaceID = '{}'", org.hub.get_id(Kind::Space, PROD)) }),
    );
    let before = ["demo-use1", "staging-use1"].map(|space| org.hub.get_entity(Kind::Space, space));

    let steps = parse_steps(org.run(INSTALL));
    assert_eq!(steps[steps.len() - 3..], ["skip Space demo-use1", "wire Space prod-usw2", "skip Space staging-use1"]);
    assert_eq!(["demo-use1", "staging-use1"].map(|space| org.hub.get_entity(Kind::Space, space)), before);
    assert_eq!(list_status_issues(&org)[1..], ["unguarded-space demo-use1", "unguarded-space staging-use1"]);

    let both = "Space.Slug IN ('cubfn-policy', 'demo-use1')";
    org.run(INSTALL).assert_output_contains(both);
    org.hub.upsert(Kind::Space, "demo-use1", &json!({ "WhereTrigger": both }));
    assert_eq!(list_status_issues(&org)[1..], ["unguarded-space staging-use1"]);
}

#[test]
fn invalid_install_fails_before_any_write() {
    let org = Organisation::prod();
    create_user_trigger(&org, "cubfn-policy/eks-schema", None);
    org.run(INSTALL).assert_exit_code(2).assert_output_contains("cubfn-policy/eks-schema is not managed by cubfn");
    org.run(&format!("{INSTALL} --policy-space \"a' OR\""))
        .assert_exit_code(2)
        .assert_output_contains("is not a valid Space slug");
    org.run(&format!("{INSTALL} --policy-space other --service-account nobody"))
        .assert_exit_code(2)
        .assert_output_contains("nobody");
    org.run(&format!("{INSTALL} --policy-space other --fleet-where 'Colour = 1'"))
        .assert_exit_code(2)
        .assert_output_contains("--fleet-where");
    org.run("guardrails pause --commit").assert_exit_code(2).assert_output_contains("no guardrails are installed");
    assert_eq!(org.count_write_requests(), 0);
}

#[test]
fn large_fleet_requires_fleet_where() {
    let org = Organisation::prod();
    let vpc = "apiVersion: ec2.aws.upbound.io/v1beta1\nkind: VPC\nmetadata:\n  name: spare\n";
    (org.read_hub_units().len()..1000).for_each(|index| drop(org.hub.write_unit(&format!("network/vpc-{index}"), vpc)));
    org.run("guardrails install").assert_exit_code(0);
    org.hub.write_unit("network/one-more", vpc);
    org.run("guardrails install")
        .assert_exit_code(2)
        .assert_output_contains("1001 Units")
        .assert_output_contains("--fleet-where");
    org.run(&format!("{INSTALL} --space prod-usw2 --fleet-where \"Slug = 'one-more'\"")).assert_exit_code(0);
    assert_eq!(parse_steps(org.run("guardrails install --space prod-usw2")), [""; 0]);
}

#[test]
fn interrupted_install_reports_progress_and_can_resume() {
    let org = Organisation::prod();
    org.hub.inject_fault("POST /filter", 1, Fault::Status(500));
    let report = org.run(INSTALL).assert_exit_code(2).assert_output_contains("Filter cubfn-policy/cubfn").json();
    assert_eq!(report["steps"].as_array().unwrap().len(), 2 + org.hub.list_entities(Kind::Trigger).len());
    assert_eq!(parse_steps(org.run(INSTALL)), ["create Filter cubfn-policy/cubfn", "wire Space prod-usw2"]);
}

#[test]
fn externally_created_unit_makes_selections_stale_until_refresh() {
    let org = Organisation::example();
    org.run(INSTALL).assert_exit_code(0);
    org.run("create addon prod-usw2 metrics-server --commit --change-desc Metrics").assert_exit_code(0);
    org.hub.write_unit("prod-usw2/notes", CONFIG_MAP);
    assert_eq!(list_status_issues(&org).len(), 1);

    org.hub.write_unit("network/vpc", &org.hub.get_unit_data("staging-use1/vpc").replace("staging-use1", "shared"));
    let stale = [
        "stale-selection demo-use1",
        "unguarded-space network",
        "stale-selection prod-usw2",
        "stale-selection staging-use1",
    ];
    assert_eq!(list_status_issues(&org)[1..], stale);
    assert_eq!(parse_steps(org.run("guardrails refresh --space demo-use1 --commit")), ["refresh Space demo-use1"]);
    org.run("guardrails refresh").assert_exit_code(0);
    assert_eq!(list_status_issues(&org)[1..], stale[1..]);
    org.run("guardrails refresh --commit").assert_exit_code(0);
    assert_eq!(list_status_issues(&org)[1..], ["unguarded-space network"]);
}

#[test]
fn each_failed_item_of_a_bulk_refresh_is_reported() {
    let org = Organisation::example();
    org.run(INSTALL).assert_exit_code(0);
    org.hub.configure(|settings| settings.page_size = 2);
    let operator = org.hub.create_service_account("operator");
    for space in ["cubfn-policy", "demo-use1", PROD, "staging-use1"] {
        org.hub.grant(&operator, &["View", "ViewChildren"], Kind::Space, space);
    }
    ["demo-use1", "staging-use1"].iter().for_each(|space| org.hub.grant(&operator, &["Edit"], Kind::Space, space));
    let previous_patch_count = org.hub.count_requests("PATCH /space/*");

    let report = org
        .run_as(&operator, "guardrails refresh --commit")
        .assert_exit_code(2)
        .assert_output_contains("Edit permission")
        .json();
    assert_eq!(format_rows(&report["steps"], &["name"]), ["demo-use1", "staging-use1"]);
    assert_eq!(format_rows(&report["errors"], &["file"]), [PROD]);
    assert_eq!(org.hub.count_requests("PATCH /space/*"), previous_patch_count + 1);
}

#[test]
fn pause_allows_releases_while_no_bot_runs() {
    let org = Organisation::prod();
    org.run(INSTALL).assert_exit_code(0);
    org.run("guardrails pause").assert_exit_code(0);
    org.run("guardrails pause --space prod-usw2 --commit").assert_exit_code(2).assert_output_contains("takes no scope");
    assert!(org.hub.release(PROD).unwrap_err().contains("awaiting/triggers"));

    org.run("guardrails pause --commit").assert_exit_code(0);
    org.directory.write("cubfn.yaml", "rules: [{name: named, expression: has(r.metadata.name)}]");
    org.run(INSTALL).assert_exit_code(0);
    org.hub.release(PROD).unwrap();
    assert_eq!(list_status_issues(&org), ["paused cubfn-policy"]);

    org.run("guardrails resume --commit").assert_exit_code(0);
    assert!(org.hub.release(PROD).is_err());
}

#[test]
fn uninstall_removes_only_installed_entities() {
    let org = Organisation::example();
    org.run(&format!("{INSTALL} --space prod-usw2")).assert_exit_code(0);
    org.run(&format!("{INSTALL} --policy-space second --space '*-use1'")).assert_exit_code(0);
    create_user_trigger(&org, "apps/ours", org.hub.find_id(Kind::Channel, "second/cubfn"));

    org.run("guardrails uninstall --policy-space cubfn-policy --commit").assert_exit_code(0);
    assert_eq!(org.hub.find_id(Kind::Space, "cubfn-policy"), None);
    org.hub.release(PROD).unwrap();
    assert!(org.hub.release("demo-use1").is_err());

    assert_eq!(parse_steps(org.run("guardrails uninstall --commit")).last().unwrap(), "skip Channel second/cubfn");
    assert_eq!(format_rows(&org.hub.list_entities(Kind::Trigger).into(), &["Slug"]), ["ours"]);
    org.hub.release("demo-use1").unwrap();
    assert_eq!(org.read_hub_units(), org.read_directory_units());
}
