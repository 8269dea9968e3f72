//! Mutations through the bot: the write pipeline and the mutation record.

use cubfn_fake_server::Kind;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::bot::fixture::{
    BotFixture, CHANNEL, CLUSTER, build_invocation, build_public_cluster, build_request, decode_output,
    decode_pass_flags, join_error_messages, merge_fields,
};
use crate::bot::{NODE_GROUP, TWO_CONFIG_MAPS};

fn run_mutations(fixture: &BotFixture, data: &str, calls: impl IntoIterator<Item = Value>) -> Value {
    let response =
        fixture.send_request(&merge_fields(build_request(data, calls), json!({"OtherData": {"siblings": ""}})));
    assert_eq!(response["DataHash"], hex::encode(Sha256::digest(response["ConfigData"].as_str().unwrap_or(data))));
    response
}

#[test]
fn sequence_edits_in_place_and_records_mutators() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let data = format!("{CLUSTER}---\n{NODE_GROUP}");
    let filter_node_groups = |invocation| merge_fields(invocation, json!({"WhereResource": "kind = 'NodeGroup'"}));
    let calls = [
        build_invocation("scale", &["4"]),
        filter_node_groups(build_invocation("vet-cel", &["r.spec.forProvider.scalingConfig.desiredSize == 4"])),
        build_invocation("scale", &["4"]),
        filter_node_groups(build_invocation("set-version", &["1.35"])),
    ];
    let response = run_mutations(&fixture, &data, calls);
    assert_eq!(
        response["ConfigData"],
        data.replace("desiredSize: 3", "desiredSize: 4").replace("1.34", "1.35"),
        "{response}"
    );
    assert_eq!(
        (decode_pass_flags(&response), &response["Mutators"], &response["HasNewMutations"]),
        (vec![true], &json!([0, 3]), &json!(true))
    );
    assert_eq!(response["Mutations"][0]["ResourceMutationInfo"]["MutationType"], "None");
    let expected = json!({
        "Resource": {"ResourceType": "eks.aws.upbound.io/v1beta2/NodeGroup", "ResourceName": "/web",
                     "ResourceNameWithoutScope": "web", "ResourceCategory": "Resource"},
        "ResourceMutationInfo": {"MutationType": "Update", "Index": 3, "Value": ""},
        "PathMutationMap": {
            "spec.forProvider.scalingConfig.desiredSize": {"MutationType": "Update", "Index": 0, "Value": "4\n"},
            "spec.forProvider.version": {"MutationType": "Update", "Index": 3, "Value": "\"1.35\"\n"},
        },
        "Aliases": {"/web": {}}, "AliasesWithoutScopes": {"web": {}},
    });
    assert_eq!(response["Mutations"][1], expected);
    let review = decode_output(&response["Outputs"]["YAML"]);
    assert!(review["Payload"].as_str().unwrap().contains("disruption: rolling"), "{review}");

    let undone = run_mutations(&fixture, &data, [build_invocation("scale", &["4"]), build_invocation("scale", &["3"])]);
    assert_eq!((&undone["ConfigData"], &undone["Mutations"]), (&Value::Null, &json!([])));
}

#[test]
fn blocking_or_violating_change_is_rejected_unless_allowed() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let open_endpoint_arguments = ["spec.forProvider.vpcConfig.endpointPublicAccess", "true"];
    let rejected = run_mutations(&fixture, CLUSTER, [build_invocation("set-field", &open_endpoint_arguments)]);
    assert!(
        join_error_messages(&rejected).contains("--allow=endpoint-open") && rejected["ConfigData"].is_null(),
        "{rejected}"
    );
    let allow =
        ["--path=spec.forProvider.vpcConfig.endpointPublicAccess", "--value=true", "--allow=other, endpoint-open"];
    assert_eq!(
        run_mutations(&fixture, CLUSTER, [build_invocation("set-field", &allow)])["ConfigData"],
        build_public_cluster()
    );

    let released = json!({"OtherData": {"siblings": "", "LastReleasedRevisionNum": CLUSTER.replace("1.35", "1.34")}});
    let skip = fixture
        .send_request(&merge_fields(build_request(CLUSTER, [build_invocation("set-version", &["1.36"])]), released));
    assert!(join_error_messages(&skip).contains("refused by") && skip["ConfigData"].is_null(), "{skip}");
}

#[test]
fn invoked_mutation_writes_same_data_as_cli() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    for (unit, data) in [("prod/cluster", CLUSTER), ("prod/web", NODE_GROUP)] {
        fixture.hub.write_unit(unit, data);
        fixture.directory.write(&format!("{unit}.yaml"), data);
    }
    fixture.hub.grant(&fixture.account, &["View", "ViewChildren"], Kind::Space, "prod");
    let skewed_response = fixture.hub.invoke(CHANNEL, "prod/web", "set-version", &[("version", json!("1.36"))]);
    fixture.directory.run("do set-version 1.36 --unit web").assert_exit_code(1);
    assert!(
        skewed_response.to_string().contains("refused by") && fixture.hub.get_unit_data("prod/web") == NODE_GROUP,
        "{skewed_response}"
    );

    fixture.hub.invoke(CHANNEL, "prod/web", "set-version", &[("version", json!("1.35"))]);
    fixture.directory.run("do set-version 1.35 --unit web --commit").assert_exit_code(0);
    assert_eq!(fixture.hub.get_unit_data("prod/web"), fixture.directory.read("prod/web.yaml"));
    assert_ne!(fixture.hub.get_unit_data("prod/web"), NODE_GROUP);
}

/// Replays `PathMutationMap` on the original, as a server that trusts it would.
fn replay_mutations(mut resource: Value, entry: &Value) -> Value {
    for (path, mutation) in entry["PathMutationMap"].as_object().unwrap() {
        let steps: Vec<_> = cubfn_yaml::path_steps(path).collect();
        let (last, parents) = steps.split_last().unwrap();
        let parent = parents.iter().fold(&mut resource, |value, step| match step.parse::<usize>() {
            Ok(index) => &mut value[index],
            Err(_) => &mut value[&**step],
        });
        let value = cubfn_yaml::read_value(mutation["Value"].as_str().unwrap()).unwrap();
        match (mutation["MutationType"].as_str().unwrap(), parent) {
            ("Add", Value::Array(items)) => items.push(value),
            ("Update", Value::Array(items)) => items[last.parse::<usize>().unwrap()] = value,
            ("Delete", Value::Array(items)) => assert_eq!(items.remove(last.parse().unwrap()), value),
            ("Delete", Value::Object(map)) => assert_eq!(map.remove(&**last), Some(value)),
            (kind, map) => {
                let replaced = map.as_object_mut().unwrap().insert(last.to_string(), value);
                assert_eq!(replaced.is_some(), kind == "Update", "{path}");
            }
        }
    }
    resource
}

#[test]
fn replaying_mutation_record_reproduces_new_data() {
    const EDITS: &[&[&str]] = &[
        &["set-field", "spec.forProvider.tags.example~1com/team", "core"],
        &["set-field", "spec.forProvider.tags.cost", "42"],
        &["set-field", "spec.forProvider.labels.tier", "web"],
        &["unset-field", "spec.forProvider.tags"],
        &["unset-field", "spec.forProvider.tags.cost"],
        &["add-item", "metadata.finalizers", "a"],
        &["add-item", "metadata.finalizers", "d"],
        &["add-item", "metadata.finalizers", "e"],
        &["remove-item", "metadata.finalizers", "a"],
        &["remove-item", "metadata.finalizers", "b"],
        &["scale", "5"],
    ];
    let (fixture, _bot) = BotFixture::with_running_bot();
    let original =
        NODE_GROUP.replace("  name: web\n", "  name: web\n  finalizers: [a, b, c]\n") + "    tags: {cost: \"7\"}\n";
    let (mut rng, mut changed_count) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..30 {
        let edits = (0..rng.usize(1..5)).map(|_| EDITS[rng.usize(..EDITS.len())]);
        let calls = edits.map(|edit| {
            merge_fields(build_invocation(edit[0], &edit[1..]), json!({"WhereResource": "kind = 'NodeGroup'"}))
        });
        let response = run_mutations(&fixture, &format!("{TWO_CONFIG_MAPS}---\n{original}"), calls);
        let Some(data) = response["ConfigData"].as_str() else { continue };
        let after = cubfn_yaml::read_value(data.strip_prefix(TWO_CONFIG_MAPS).unwrap()).unwrap();
        assert_eq!(
            replay_mutations(cubfn_yaml::read_value(&original).unwrap(), &response["Mutations"][2]),
            after,
            "{response}"
        );
        changed_count += 1;
    }
    assert!(changed_count > 20, "only {changed_count} sequences changed anything");
}
