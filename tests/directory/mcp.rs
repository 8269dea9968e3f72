//! The arguments, errors and replies of the MCP tools.

use std::collections::HashMap;
use std::process::Command;

use cubfn_testkit::{RunOutput, TempFleet};
use serde_json::{Value, json};

use crate::directory::mcp_client::McpClient;
use crate::directory::{build_cluster, build_node_group};

const NODE_GROUP_COUNT: usize = 25;

/// A committed cluster `prod` with the node groups `web0` to `web24`, each in its own Unit.
fn create_fleet() -> TempFleet {
    let fleet = TempFleet::with_files(&[("prod/cluster.yaml", &build_cluster("prod", "1.36"))]);
    for index in 0..NODE_GROUP_COUNT {
        fleet.write(&format!("prod/web{index}.yaml"), build_node_group(&format!("web{index}"), "prod"));
    }
    fleet.commit();
    fleet
}

fn count_items(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

#[test]
fn baseline_that_is_a_stream_is_rejected() {
    let fleet = TempFleet::with_files(&[("prod/cluster.yaml", &build_cluster("prod", "1.36"))]);
    fleet.commit();
    RunOutput::capture(Command::new("mkfifo").arg(fleet.path("pipe"))).assert_exit_code(0);
    for flag in ["--dir", "--against", "--config", "--crds"] {
        fleet.run_with_args(&[flag, "-", "mcp"]).assert_exit_code(2).assert_output_contains("carries the protocol");
        fleet
            .run_with_args(&[flag, "pipe", "mcp"])
            .assert_exit_code(2)
            .assert_output_contains("must be a regular file or a directory");
    }

    let mut client = McpClient::start(&fleet, &["mcp"]);
    let failures = ["-", "/dev/stdin", "pipe", "HEAD"]
        .map(|against| client.call_tool("plan", json!({"against": against})).is_err());
    assert_eq!(failures, [true, true, true, false]);
}

#[test]
fn argument_has_the_same_type_in_every_tool() {
    let fleet = create_fleet();
    let listing = McpClient::start(&fleet, &["mcp", "--allow-writes"]).send_request("tools/list", json!({}));
    assert_eq!(count_items(&listing["tools"]), 20);
    let mut types = HashMap::new();
    for tool in listing["tools"].as_array().unwrap() {
        for (name, property) in tool["inputSchema"]["properties"].as_object().unwrap() {
            assert_eq!(
                *types.entry(name).or_insert(&property["type"]),
                &property["type"],
                "{name} of {}",
                tool["name"]
            );
            assert!(property["description"].is_string(), "{name} of {}", tool["name"]);
        }
    }
}

#[test]
fn each_spelling_of_a_call_returns_the_report_of_its_command() {
    let fleet = create_fleet();
    let mut client = McpClient::start(&fleet, &["mcp"]);
    let cases = [
        ("get prod", "get", [json!({"name": "prod"}), json!({"cluster": "prod"})]),
        (
            "function explain exposure",
            "function_explain",
            [json!({"name": "exposure"}), json!({"function": "exposure"})],
        ),
        (
            "list --kind Cluster,NodeGroup",
            "list",
            [json!({"kind": ["Cluster", "NodeGroup"]}), json!({"kind": "Cluster,NodeGroup"})],
        ),
        (
            "upgrade cluster prod --to 1.37",
            "upgrade_cluster",
            [json!({"name": "prod", "to": "1.37"}), json!({"cluster": ["prod"], "version": "1.37"})],
        ),
        (
            "upgrade nodegroup prod/web1 --to 1.35",
            "upgrade_nodegroup",
            [json!({"target": "prod/web1", "to": "1.35"}), json!({"unit": "prod/web1", "version": "1.35"})],
        ),
        (
            "scale nodegroup prod/web1 --nodes-max 50",
            "scale_nodegroup",
            [json!({"target": "prod/web1", "nodes_max": 50}), json!({"unit": "prod/web1", "nodes_max": "50"})],
        ),
        (
            "replace-nodegroup prod/web1 --instance-types m7i.large",
            "replace_nodegroup",
            [
                json!({"target": "prod/web1", "instance_types": ["m7i.large"]}),
                json!({"unit": "prod/web1", "instance_types": "m7i.large"}),
            ],
        ),
        (
            "fleet-edit --kind NodeGroup --path scalingConfig.maxSize --value 50",
            "fleet_edit",
            [
                json!({"kind": "NodeGroup", "path": "scalingConfig.maxSize", "value": "50"}),
                json!({"kind": ["NodeGroup"], "path": "scalingConfig.maxSize", "value": 50}),
            ],
        ),
        (
            "create addon prod metrics-server",
            "create_addon",
            [
                json!({"cluster_name": "prod", "name": "metrics-server"}),
                json!({"cluster": "prod", "name": "metrics-server"}),
            ],
        ),
        (
            "create cluster new --region us-east-1 --auto-mode=false",
            "create_cluster",
            [
                json!({"name": "new", "region": ["us-east-1"], "auto_mode": false}),
                json!({"name": "new", "region": "us-east-1", "auto_mode": "false"}),
            ],
        ),
    ];
    for (command, tool, spellings) in cases {
        let expected = fleet.run(command).json();
        for mut arguments in spellings {
            arguments["detail"] = true.into();
            assert_eq!(client.get_report(tool, arguments.clone()), expected, "{tool} {arguments}");
        }
    }
}

#[test]
fn invalid_call_names_its_argument_and_has_no_usage_text() {
    let fleet = create_fleet();
    let mut client = McpClient::start(&fleet, &["mcp"]);
    let cases = [
        ("get", json!({}), "argument `cluster` is required"),
        ("get", json!({"cluster": ["a", "b"]}), "argument `cluster`: expected one value"),
        ("do", json!({}), "argument `function` is required"),
        ("findings", json!({"severty": "low"}), "did you mean severity?"),
        ("findings", json!({"severity": "urgent"}), "argument `severity`"),
        ("findings", json!({"fix": "yes"}), "argument `fix`: expected true or false"),
        ("findings", json!({"limit": -1}), "argument `limit`: expected at least 0"),
        ("findings", json!({"today": "tomorrow"}), "argument `today`"),
        ("findings", json!({"where_resource": "kind ="}), "argument `where_resource`"),
        ("findings", json!({"space_label": "Environment=dev"}), "no argument is named `space_label`"),
        ("upgrade_cluster", json!({"cluster": "prod", "version": 1.30}), "must be given as a string"),
        ("scale_nodegroup", json!({"unit": "prod/web1"}), "one of `nodes`"),
        ("fleet_edit", json!({"path": "version", "value": "1.37", "unset": true}), "exactly one of"),
        ("promote", json!({"commit": "true", "change_desc": "Promote"}), "read-only"),
    ];
    for (tool, arguments, expected) in cases {
        let error = client.call_tool(tool, arguments).unwrap_err();
        assert!(error.contains(expected) && !error.contains("Usage") && !error.contains("--help"), "{tool}: {error}");
    }
}

#[test]
fn long_list_is_limited_and_reports_its_total() {
    let fleet = create_fleet();
    let mut client = McpClient::start(&fleet, &["mcp"]);
    let text = client.call_tool("list", json!({})).unwrap();
    assert!(!text.contains('\n'), "{text}");
    let report: Value = text.parse().unwrap();
    assert_eq!(count_items(&report["resources"]), 20);
    assert_eq!(report["truncated"]["lists"], json!({"resources": {"shown": 20, "total": NODE_GROUP_COUNT + 1}}));
    assert_eq!(client.get_report("list", json!({"limit": 100})), fleet.run("list").json());

    let functions = client.get_report("function_list", json!({}))["functions"].take();
    assert_eq!(count_items(&functions), count_items(&fleet.run("function list").json()["functions"]));
    assert_eq!(Vec::from_iter(functions[0].as_object().unwrap().keys()), ["name", "role", "description"]);
}

#[test]
fn limited_plan_keeps_its_blocking_change() {
    let fleet = create_fleet();
    let edit = "fleet-edit --kind NodeGroup --path scalingConfig.maxSize --value 50 --commit";
    fleet.run(edit).assert_exit_code(0);
    fleet.replace("prod/web9.yaml", "m6i.large", "m7i.large");
    let plan = McpClient::start(&fleet, &["mcp"]).get_report("plan", json!({"limit": 1}));
    assert_eq!((&plan["verdict"], &plan["units"][0]["unit"]), (&json!("blocked"), &json!("web9")));
    assert_eq!(plan["truncated"]["lists"]["units"], json!({"shown": 1, "total": NODE_GROUP_COUNT}));
}

#[test]
fn limit_never_drops_refusals_errors_or_unchecked_inputs() {
    let fleet = create_fleet();
    let mut client = McpClient::start(&fleet, &["mcp"]);
    let edit = json!({"kind": "NodeGroup", "path": "instanceTypes", "value": "m7i.large", "limit": 1});
    let report = client.get_report("fleet_edit", edit);
    let expected = fleet.run("fleet-edit --kind NodeGroup --path instanceTypes --value m7i.large").json();
    assert!(count_items(&report["units"]) == 1 && count_items(&report["refusals"]) >= NODE_GROUP_COUNT);
    assert_eq!((&report["verdict"], &report["refusals"]), (&json!("blocked"), &expected["refusals"]));

    for index in 0..NODE_GROUP_COUNT {
        fleet.write(&format!("prod/broken{index}.yaml"), build_node_group("broken", "prod") + "  - [");
    }
    let report: Value = client.call_tool("findings", json!({"limit": 1})).unwrap_err().parse().unwrap();
    let counts = [&report["coverage"]["unchecked"], &report["errors"]].map(count_items);
    assert_eq!(counts, [NODE_GROUP_COUNT; 2]);
}

#[test]
fn short_cluster_report_keeps_only_unresolved_references() {
    let fleet = create_fleet();
    let dangling = build_node_group("lost", "prod").replace(
        "    region:",
        "    launchTemplate: {idRef: {name: absent}}\n    subnetIdRefs: [{name: absent}]\n    region:",
    );
    fleet.write("prod/lost.yaml", dangling);
    let list_unresolved = |graph: &Value| -> Vec<_> {
        let edges = graph["edges"].as_array().unwrap().iter().filter(|edge| edge["state"] != "found");
        let get_node = |index: &Value| &graph["nodes"][index.as_u64().unwrap() as usize];
        edges.map(|edge| json!([get_node(&edge["from"]), edge["field"], get_node(&edge["to"])])).collect()
    };
    let short = McpClient::start(&fleet, &["mcp"]).get_report("get", json!({"cluster": "prod"}))["graph"].take();
    let complete = fleet.run("get prod").json()["graph"].take();
    assert_eq!(list_unresolved(&short), list_unresolved(&complete));
    assert!((1..count_items(&complete["edges"])).contains(&count_items(&short["edges"])), "{short}");
}
