//! Binding, casts and evaluators.

use serde_json::{Value, json};

use crate::bot::fixture::{
    BotFixture, build_invocation, build_request, decode_verdicts, join_error_messages, merge_fields,
};
use crate::bot::{NODE_GROUP, TWO_CONFIG_MAPS};

fn invoke_scale(fixture: &BotFixture, arguments: Value) -> Value {
    let invocation = json!({"FunctionName": "scale", "Arguments": arguments, "Params": {"size": 5}});
    fixture.send_request(&merge_fields(build_request(NODE_GROUP, [invocation]), json!({"OtherData": {"siblings": ""}})))
}

#[test]
fn arguments_bind_by_position_or_name_and_are_cast() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    for arguments in [
        json!([{"Value": 5}]),
        json!([{"Value": 5.9}]),
        json!([{"Value": "+5"}, {"ParameterName": "nodes-min", "Value": "2"}]),
        json!([{"ParameterName": "nodes-max", "Value": 6}, {"ParameterName": "nodes#1", "Value": "5"}]),
        json!([{"Value": "{{.Params.size}}", "Evaluator": "template"}]),
        json!([{"Value": "string(functionContext.RevisionNum - 2.0)", "Evaluator": "cel"}]),
        json!([{"Value": "string(params.size)", "Evaluator": "cel"}]),
    ] {
        let response = invoke_scale(&fixture, arguments.clone());
        assert_eq!(
            response["ConfigData"],
            NODE_GROUP.replace("desiredSize: 3", "desiredSize: 5"),
            "{arguments}: {response}"
        );
    }
}

#[test]
fn invalid_argument_fails_without_changes() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let named = |name: &str| json!({"ParameterName": name, "Value": "5"});
    for (arguments, reason) in [
        (json!([{"Value": "five"}]), "an integer"),
        (json!([{"Value": true}]), "an integer"),
        (json!([{"Value": null}]), "must be a string, a number or a bool"),
        (json!([{"Value": [5]}]), "must be a string, a number or a bool"),
        (json!(vec![json!({"Value": "5"}); 9]), "too many"),
        (json!([named("node")]), "did you mean nodes"),
        (json!([named("nodes"), named("nodes#2")]), "twice"),
        (json!([named("allow"), named("allow")]), "twice"),
        (json!([named("nodes-max"), {"Value": 5}]), "out of order"),
        (json!([{"Value": "5", "Evaluator": "jq"}]), "neither template nor cel"),
        (json!([{"Value": "{{.Params.gone}}", "Evaluator": "template"}]), "no key gone"),
        (json!([{"Value": "2 + 3", "Evaluator": "cel"}]), "must evaluate to a string"),
        (json!([{"Value": "params.gone", "Evaluator": "cel"}]), "gone"),
    ] {
        let response = invoke_scale(&fixture, arguments.clone());
        assert!(
            join_error_messages(&response).contains(reason) && response["ConfigData"].is_null(),
            "{arguments}: {response}"
        );
    }
}

#[test]
fn variadic_parameter_takes_remaining_arguments() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let expression = "{'details': [params.a + params.b]}";
    for arguments in [&[expression, "a=1", "b=2=3"], &[expression, "--param#1=a=1", "--param#2=b=2=3"]] {
        assert_eq!(
            decode_verdicts(
                &fixture.send_request(&build_request(TWO_CONFIG_MAPS, [build_invocation("vet-cel", arguments)]))
            )[0]["Details"][0],
            "12=3"
        );
    }
    assert!(
        join_error_messages(
            &fixture.send_request(&build_request(TWO_CONFIG_MAPS, [build_invocation("vet-cel", &["true", "a"])]))
        )
        .contains("key=value")
    );
}
