//! Sequences, filters, `WhereResource` and outputs.

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::bot::TWO_CONFIG_MAPS;
use crate::bot::fixture::{
    BotFixture, CLUSTER, build_invocation, build_request, decode_output, decode_pass_flags, decode_verdicts,
    join_error_messages, make_uuid, merge_fields,
};

#[test]
fn unchanged_response_has_hash_and_no_data() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    for data in [TWO_CONFIG_MAPS, "", "# only a comment\n", "\u{feff}apiVersion: v1\r\nkind: Namespace\r\n"] {
        let ids = json!({"RevisionID": make_uuid(3), "TargetID": "", "NewInSomeRelease": [1]});
        let mut response =
            fixture.send_request(&merge_fields(build_request(data, [build_invocation("vet-cel", &["true"])]), ids));
        assert_eq!(decode_verdicts(&response), [json!({"Passed": true, "Index": 0, "FunctionName": "vet-cel"})]);
        response["Outputs"].take();
        let expected = json!({
            "SpaceID": make_uuid(1), "SpaceSlug": "prod", "UnitID": make_uuid(2), "UnitSlug": "cluster", "RevisionID": make_uuid(3),
            "DataHash": hex::encode(Sha256::digest(data)), "Outputs": null,
            "HasNewMutations": false, "Mutations": [], "Mutators": [], "Success": true, "ErrorMessages": [],
        });
        assert_eq!(response, expected);
    }
}

#[test]
fn failed_check_is_not_error_and_errors_stop_only_with_stop_on_error() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let checks = fixture.send_request(&merge_fields(
        build_request(TWO_CONFIG_MAPS, ["false", "true"].map(|expression| build_invocation("vet-cel", &[expression]))),
        json!({"StopOnError": true}),
    ));
    assert_eq!((&checks["Success"], decode_pass_flags(&checks)), (&json!(true), vec![false, true]));

    let bad_filter = merge_fields(build_invocation("vet-cel", &["true"]), json!({"WhereResource": "kind ="}));
    for (invalid_invocation, reason) in [
        (build_invocation("vet-cell", &[]), "did you mean vet-cel"),
        (build_invocation("vet-cel", &[]), "missing argument expression"),
        (build_invocation("create-cluster", &[]), "creates Units"),
        (bad_filter, "WhereResource"),
    ] {
        for stop_on_error in [false, true] {
            let sequence =
                build_request(TWO_CONFIG_MAPS, [invalid_invocation.clone(), build_invocation("vet-cel", &["true"])]);
            let response = fixture.send_request(&merge_fields(sequence, json!({"StopOnError": stop_on_error})));
            assert!(join_error_messages(&response).contains(reason), "{response}");
            let indexes: Vec<_> = decode_verdicts(&response).iter().map(|verdict| verdict["Index"].clone()).collect();
            assert_eq!(indexes, if stop_on_error { vec![] } else { vec![json!(1)] });
        }
    }
}

#[test]
fn failing_filter_ends_sequence_without_error() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    for (filters, expected) in [(0, &[true, false, true][..]), (1, &[true, false, true]), (2, &[true]), (9, &[true])] {
        let sequence = build_request(
            TWO_CONFIG_MAPS,
            ["true", "false", "true"].map(|expression| build_invocation("vet-cel", &[expression])),
        );
        let response = fixture.send_request(&merge_fields(sequence, json!({"NumFilters": filters})));
        assert_eq!((&response["Success"], &decode_pass_flags(&response)[..]), (&json!(true), expected), "{filters}");
    }
}

#[test]
fn both_resource_filters_apply_without_restricting_resources_variable() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let names = "{'details': [r.metadata.name + ' of ' + string(size(resources))]}";
    for (request_filter, invocation_filter, expected) in [
        ("", "", json!(["first of 2", "second of 2"])),
        ("ConfigHub.ResourceName = 'shop/first'", "", json!(["first of 2"])),
        ("ConfigHub.ResourceType = 'v1/ConfigMap'", "data.size != 'small'", json!(["second of 2"])),
        ("ConfigHub.ResourceNameWithoutScope = 'first'", "ConfigHub.ResourceName LIKE '/%'", json!(null)),
    ] {
        let invocation =
            merge_fields(build_invocation("vet-cel", &[names]), json!({"WhereResource": invocation_filter}));
        let verdict = decode_verdicts(&fixture.send_request(&merge_fields(
            build_request(TWO_CONFIG_MAPS, [invocation]),
            json!({"WhereResource": request_filter}),
        )))
        .remove(0);
        assert_eq!(
            (&verdict["Passed"], &verdict["Details"]),
            (&json!(true), &expected),
            "{request_filter} AND {invocation_filter}"
        );
    }
}

#[test]
fn outputs_are_merged_by_type_or_kept_by_invocation() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let calls = [
        build_invocation("get-eks-versions", &[]),
        build_invocation("made-up", &[]),
        build_invocation("vet-cel", &["true"]),
        build_invocation("get-eks-snapshot", &[]),
    ];
    let sequence = merge_fields(build_request(CLUSTER, calls), json!({"OtherData": {"siblings": ""}}));

    let merged = fixture.send_request(&sequence);
    assert!(join_error_messages(&merged).contains("get-eks-snapshot: its output is omitted"), "{merged}");
    let per_invocation = fixture.send_request(&merge_fields(sequence, json!({"OutputsPerInvocation": true})));
    let outputs = &per_invocation["InvocationOutputs"];
    assert_eq!((&per_invocation["Outputs"], &outputs[1]), (&json!({}), &json!(null)));
    assert!(decode_output(&outputs[0]["JSON"]).to_string().contains("1.35"));
    assert_eq!(outputs[0]["JSON"], merged["Outputs"]["JSON"]);
    assert_eq!(outputs[2]["ValidationResult"], merged["Outputs"]["ValidationResult"]);
    assert!(outputs[3]["JSON"].is_string() && outputs[3] != outputs[0]);
}
