//! `vet-cel` and the argument evaluators against the Go libraries that ConfigHub's are built on.

mod expressions;
mod peer;
mod templates;

use serde_json::{Value, json};

use crate::bot::fixture::{
    BotFixture, CHANNEL, build_invocation, build_request, decode_verdicts, make_uuid, merge_fields, unwrap_response,
};

const WORKLOAD: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {app: web, tier: front}}
spec:
  replicas: 3
  paused: false
  selector: null
  containers: [{name: app, image: 'nginx:1.27', ports: [80, 443]}, {name: proxy, image: envoy}]
";

/// The fields that both implementations must agree on: success, the verdict, the reported values and the data hash.
fn extract_comparable_fields(response: &Value) -> Value {
    let verdict = decode_verdicts(response).pop().unwrap_or_default();
    let values =
        verdict["FailedAttributes"].as_array().into_iter().flatten().map(|attribute| attribute["Value"].clone());
    json!([response["Success"], verdict["Passed"], values.collect::<Value>(), response["DataHash"]])
}

/// Each invocation reports one value. At least `min_value_ratio` of them must succeed, so that the implementations do
/// not agree only on errors.
fn compare_with_peer(invocations: Vec<Value>, min_value_ratio: f64) {
    let params = json!({"Params": {"size": 3, "name": " Blue ", "on": true, "zones": ["a", "b"]}});
    let to_request = |(index, invocation)| {
        merge_fields(
            build_request(WORKLOAD, [merge_fields(invocation, params.clone())]),
            json!({"UnitID": make_uuid(index)}),
        )
    };
    let requests: Vec<_> = invocations.into_iter().enumerate().map(to_request).collect();
    let (fixture, _bot) = BotFixture::with_running_bot();
    let runs: Vec<_> = requests.iter().map(|request| fixture.hub.enqueue(CHANNEL, request)).collect();
    let peer_responses = peer::execute_requests(&requests);
    let (mut differences, mut value_count) = (Vec::new(), 0);
    for ((request, run), expected) in requests.iter().zip(runs).zip(peer_responses) {
        let actual = unwrap_response(run.wait());
        value_count += usize::from(extract_comparable_fields(&actual)[1] == true);
        if extract_comparable_fields(&actual) != extract_comparable_fields(&expected) {
            let format_response =
                |response: &Value| format!("{} {}", response["ErrorMessages"], Value::from(decode_verdicts(response)));
            let arguments = &request["FunctionInvocations"][0]["Arguments"];
            differences.push(format!(
                "{arguments}\n  cubfn: {}\n  Go:    {}",
                format_response(&actual),
                format_response(&expected)
            ));
        }
    }
    assert!(differences.is_empty(), "{} of {} differ:\n{}", differences.len(), requests.len(), differences.join("\n"));
    assert!(
        value_count as f64 >= min_value_ratio * requests.len() as f64,
        "only {value_count} of {} have a value",
        requests.len()
    );
}

fn build_expression_invocation(expression: &str) -> Value {
    build_invocation("vet-cel", &[&format!("{{'failed_attributes': [{{'Value': {expression}}}]}}")])
}

fn build_argument_invocation(evaluator: &str, text: String) -> Value {
    let mut invocation = build_expression_invocation("params.v");
    invocation["Arguments"].as_array_mut().unwrap().push(json!({"Value": text, "Evaluator": evaluator}));
    invocation
}

/// Replaces each `<name>` in `pattern` with a random production of that name, recursively.
fn expand_pattern(pattern: &str, grammar: &[(&str, &[&str])], rng: &mut fastrand::Rng) -> String {
    let mut text = pattern.to_owned();
    while let Some((name, choices)) = grammar.iter().find(|(name, _)| text.contains(name)) {
        text = text.replacen(name, choices[rng.usize(..choices.len())], 1);
    }
    text
}

fn generate_inputs(count: usize, pattern: &str, grammar: &[(&str, &[&str])]) -> impl Iterator<Item = String> + use<> {
    let mut rng = fastrand::Rng::with_seed(2027);
    (0..count)
        .map(|_| expand_pattern(pattern, grammar, &mut rng))
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
}

#[test]
#[ignore = "needs Go; run make interop"]
fn expression_values_match_cel_go() {
    compare_with_peer(
        generate_inputs(3000, "<any>", expressions::GRAMMAR)
            .map(|expression| build_expression_invocation(&expression))
            .collect(),
        0.6,
    );
}

#[test]
#[ignore = "needs Go; run make interop"]
fn template_output_matches_go() {
    compare_with_peer(
        generate_inputs(600, "v=<part><part>", templates::GRAMMAR)
            .map(|template| build_argument_invocation("template", template))
            .collect(),
        0.6,
    );
}

#[test]
#[ignore = "needs Go; run make interop"]
fn cel_argument_values_match_cel_go() {
    let values = [
        "functionContext.UnitSlug",
        "functionContext.SpaceLabels.env",
        "string(params.size)",
        "params.gone",
        "params.on",
    ];
    compare_with_peer(values.map(|value| build_argument_invocation("cel", format!("'v=' + {value}"))).into(), 0.6);
}
