//! The same commands on a ConfigHub organisation.

use cubfn_fake_server::{FakeServer, Kind};
use cubfn_testkit::RunOutput;
use serde_json::json;

use crate::clusters::*;

fn run_on_hub(hub: &FakeServer, line: &str) -> RunOutput {
    let arguments = shlex::split(line).unwrap();
    let directory = TempFleet::new();
    let mut command = directory.create_command(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
    RunOutput::capture(command.args((!line.contains("--hub")).then_some("--hub")).envs(hub.admin_env()))
}

#[track_caller]
fn create_on_hub(hub: &FakeServer, line: &str) -> Value {
    run_on_hub(hub, &format!("create {line} --commit --change-desc new")).assert_exit_code(0).json()
}

#[test]
fn hub_and_directory_produce_the_same_cluster_and_views() {
    let (hub, directory) = (FakeServer::start(), create_demo_fleet("--auto-mode=false"));
    let line = format!("cluster demo --auto-mode=false {}", format_required_flags("us-east-1"));
    run_on_hub(&hub, &format!("create {line} --commit")).assert_exit_code(2).assert_output_contains("--change-desc");
    assert_eq!(hub.find_id(Kind::Space, "eks-demo"), None);

    let identity = "pod-identity demo app --namespace app --policy-arn arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess";
    create_on_hub(&hub, &line);
    for line in ["nodegroup demo batch", "addon demo metrics-server", identity] {
        create_on_hub(&hub, line);
        run_create(&directory, line);
    }
    for file in directory.read_files().keys().filter(|file| !file.ends_with("space.yaml")) {
        assert_eq!(hub.get_unit_data(file.trim_end_matches(".yaml")), directory.read(file));
    }
    assert_eq!(hub.get_entity(Kind::Space, "eks-demo")["Labels"]["Cluster"], "demo");
    for (view, key) in [("versions", "clusters"), ("list", "resources"), ("get demo", "control")] {
        assert_eq!(
            run_on_hub(&hub, view).assert_exit_code(0).json()[key],
            directory.run(view).assert_exit_code(0).json()[key],
            "{view}"
        );
    }
}

#[test]
fn a_unit_is_unreleased_until_its_space_is_released() {
    let hub = FakeServer::start();
    let created =
        create_on_hub(&hub, &format!("cluster demo {}", format_required_flags("us-east-1")))["created"].take();
    let count_unreleased =
        || run_on_hub(&hub, "snapshot").assert_exit_code(0).json()["totals"]["unreleasedUnits"].take();
    assert_eq!(count_unreleased(), created);
    hub.release("eks-demo").unwrap();
    assert_eq!(count_unreleased(), 0);
    hub.write_unit("eks-demo/vpc", &hub.get_unit_data("eks-demo/vpc").replace("Name: demo-vpc", "Name: main"));
    assert_eq!(count_unreleased(), 1);
}

#[test]
fn variant_is_a_clone_with_resolvable_placeholders() {
    let hub = FakeServer::start();
    create_on_hub(&hub, "cluster base --region us-east-1");
    let report =
        create_on_hub(&hub, &format!("cluster prod --from eks-base --region us-west-2 --account-id {ACCOUNT}"));
    let upstream = &hub.get_entity(Kind::Unit, "eks-prod/cluster")["UpstreamUnitID"];
    assert_eq!(upstream, &json!(hub.get_id(Kind::Unit, "eks-base/cluster")));

    let commands = get_column(&report["toFill"], "command");
    assert_eq!(commands.len(), 2);
    for command in commands {
        run_on_hub(&hub, &command["cubfn ".len()..].replace("KEY_ID", "1234abcd-12ab-34cd-56ef-1234567890ab"))
            .assert_exit_code(0);
    }
    assert_eq!(run_on_hub(&hub, "findings --severity medium --space eks-prod").findings(), []);
}

#[test]
fn gated_unit_count_comes_from_the_hub() {
    let hub = FakeServer::start();
    create_on_hub(&hub, "cluster demo --region us-east-1");
    let count_gated = || run_on_hub(&hub, "snapshot").assert_exit_code(0).json()["totals"]["gatedUnits"].take();
    assert_eq!(count_gated(), 0, "placeholders must not gate a Unit before Triggers are installed");
    run_on_hub(&hub, "guardrails install --commit").assert_exit_code(0);
    // No bot is running, so the Unit's Triggers remain pending.
    hub.write_unit("eks-demo/vpc", &hub.get_unit_data("eks-demo/vpc").replace("Name: demo-vpc", "Name: main"));
    let is_gated = |unit: &&Value| unit["ValidationErrors"].as_object().is_some_and(|gates| !gates.is_empty());
    assert!(hub.is_awaiting_triggers("eks-demo/vpc"));
    assert_eq!(count_gated(), hub.list_entities(Kind::Unit).iter().filter(is_gated).count());
}
