//! Findings as verdicts, under the bot's policy.

use cubfn_testkit::{build_misbehaving_guardrail, build_misbehaving_mutation};
use serde_json::json;

use crate::bot::TWO_CONFIG_MAPS;
use crate::bot::fixture::{
    BotFixture, CLUSTER, SIX_GUARDRAILS, build_invocation, build_public_cluster, build_request, decode_pass_flags,
    decode_verdicts, join_error_messages, merge_fields,
};

#[test]
fn finding_becomes_scored_attribute_matching_cli_output() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let build_invocations = || SIX_GUARDRAILS.map(|name| build_invocation(name, &[]));
    assert_eq!(decode_pass_flags(&fixture.send_request(&build_request(CLUSTER, build_invocations()))), [true; 6]);

    fixture.directory.write("cluster.yaml", build_public_cluster());
    let local = fixture.directory.run("do vet-eks-private-endpoint").findings().remove(0);
    let response = fixture.send_request(&build_request(&build_public_cluster(), build_invocations().into_iter().rev()));
    assert_eq!(decode_pass_flags(&response), [true, true, true, true, true, false]);
    let verdict = decode_verdicts(&response).remove(5);
    let attribute = &verdict["FailedAttributes"][0];
    assert_eq!(attribute["ResourceType"], "eks.aws.upbound.io/v1beta2/Cluster");
    assert_eq!((&attribute["ResourceName"], &attribute["Index"]), (&json!("/prod"), &json!(5)));
    assert_eq!((&attribute["Path"], &attribute["Issues"][0]["Identifier"]), (&json!(local.path), &json!(local.check)));
    assert_eq!(verdict["MaxScore"].as_str().unwrap().to_lowercase(), local.severity);
    let message = attribute["Issues"][0]["Message"].as_str().unwrap();
    assert!(message.contains(&local.message) && message.contains(&local.advice), "{message}");
}

#[test]
fn rules_thresholds_and_exceptions_come_from_the_policy() {
    let fixture = BotFixture::new();
    let policy = "
rules:
  - {name: small, expression: \"r.data.size == 'small'\", whereResource: \"kind = 'ConfigMap'\", severity: medium, message: too big}
exceptions:
  - {check: small, kind: ConfigMap, name: second, space: lab, reason: a load test}
";
    fixture.directory.write("policy.yaml", policy);
    let _bot = fixture.start_bot(&["--config=policy.yaml"]);
    let data = format!("{TWO_CONFIG_MAPS}---\n{CLUSTER}");
    let thresholds = [&[][..], &["Medium"], &["--score-threshold=High"]];
    let response =
        fixture.send_request(&build_request(&data, thresholds.map(|arguments| build_invocation("small", arguments))));
    assert_eq!(decode_pass_flags(&response), [false, false, true]);
    let listed = &decode_verdicts(&response)[2]["FailedAttributes"];
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["Score"]), (1, &json!("Medium")));
    assert!(listed[0]["Issues"][0]["Message"].as_str().unwrap().starts_with("too big"));

    assert_eq!(
        decode_pass_flags(&fixture.send_request(&merge_fields(
            build_request(&data, [build_invocation("small", &[])]),
            json!({"SpaceSlug": "lab"})
        ))),
        [true]
    );
    assert!(
        join_error_messages(
            &fixture.send_request(&build_request(&data, [build_invocation("small", &["--expression=true"])]))
        )
        .contains("no parameter")
    );
    assert!(
        join_error_messages(&fixture.send_request(&build_request(&data, [build_invocation("small", &["Severe"])])))
            .contains("Critical, High")
    );

    let annotated =
        TWO_CONFIG_MAPS.replace("{name: second}", "{name: second, annotations: {cubfn/except.cel: a load test}}");
    let expression = build_invocation("vet-cel", &["r.data.size == 'small'"]);
    assert_eq!(decode_pass_flags(&fixture.send_request(&build_request(&annotated, [expression]))), [true]);
}

#[test]
fn serves_custom_components_with_policy_arguments() {
    let fixture = BotFixture::new();
    fixture.directory.write("guardrail.wasm", build_misbehaving_guardrail());
    fixture.directory.write("mutation.wasm", build_misbehaving_mutation());
    let policy = "
components: [{path: guardrail.wasm}, {path: mutation.wasm}]
overrides:
  - {spaceLabels: {env: strict}, functions: {misbehaving-guardrail: {arguments: {how: complain}}}}
";
    fixture.directory.write("cubfn.yaml", policy);
    let _bot = fixture.start_bot(&[]);
    let calls =
        [build_invocation("misbehaving-guardrail", &[]), build_invocation("misbehaving-guardrail", &["nothing"])];
    assert_eq!(decode_pass_flags(&fixture.send_request(&build_request(TWO_CONFIG_MAPS, calls.clone()))), [true, true]);
    assert_eq!(
        decode_pass_flags(&fixture.send_request(&merge_fields(
            build_request(TWO_CONFIG_MAPS, calls),
            json!({"SpaceLabels": {"env": "strict"}})
        ))),
        [false, true]
    );

    let trapped =
        fixture.send_request(&build_request(TWO_CONFIG_MAPS, [build_invocation("misbehaving-guardrail", &["panic"])]));
    assert!(join_error_messages(&trapped).contains("panicked") && decode_pass_flags(&trapped) == [false], "{trapped}");
    let edit = merge_fields(
        build_request(TWO_CONFIG_MAPS, [build_invocation("misbehaving--mutation", &["edit"])]),
        json!({"OtherData": {"siblings": ""}}),
    );
    assert_eq!(
        fixture.send_request(&edit)["ConfigData"],
        TWO_CONFIG_MAPS.replace("{size: small}", "{size: small, key: edited}")
    );
}

#[test]
fn unreadable_unit_fails_unless_unrelated() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let composition = "apiVersion: apiextensions.crossplane.io/v1\nkind: Composition\nmetadata: {name: eks}\n\
                       spec: {resources: [{base: {apiVersion: eks.aws.upbound.io/v1beta2, kind: Cluster}}]}\n";
    for (data, expected) in [
        (&*CLUSTER.replace("kind:", "Kind:"), false),
        (&CLUSTER.replace("upbound.io", "upbound.com"), false),
        ("YXBpVmVyc2lvbjogdjE=", false),
        (composition, false),
        ("# Empty.\n", true),
        ("apiVersion: v1\nkind: ConfigMap\ndata: {a: b, a: c}\n", true),
    ] {
        assert_eq!(
            decode_pass_flags(&fixture.send_request(&build_request(data, [build_invocation("vet-eks-schema", &[])]))),
            [expected],
            "{data}"
        );
    }
}

#[test]
fn annotation_does_not_suppress_mandatory_function() {
    let annotated = build_public_cluster()
        .replace("metadata:\n", "metadata:\n  annotations: {cubfn/except.endpoint-open: A demo.}\n");
    for (level, expected) in [("advisory", true), ("mandatory", false)] {
        let fixture = BotFixture::new();
        fixture.directory.write("policy.yaml", format!("functions: {{private-endpoint: {level}}}"));
        let _bot = fixture.start_bot(&["--config=policy.yaml"]);
        assert_eq!(
            decode_pass_flags(
                &fixture.send_request(&build_request(&annotated, [build_invocation("vet-eks-private-endpoint", &[])]))
            ),
            [expected]
        );
    }
}
