//! `vet-cel` on a directory and through the bot. `make interop` compares its libraries with Kubernetes' own.

use cubfn_testkit::{RunOutput, TempFleet};
use serde_json::json;

use crate::bot::fixture::{BotFixture, build_invocation, build_request, decode_verdicts};

const WORKLOAD: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 3
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: 'nginx:1.27', resources: {limits: {memory: 1.5Gi}}}]}
";

fn run_vet_cel(expression: &str) -> RunOutput {
    TempFleet::with_files(&[("shop/web.yaml", WORKLOAD)]).run_with_args(&["do", "vet-cel", expression, "most=5"])
}

#[test]
fn variables_and_libraries_are_available() {
    let expressions = [
        "r == object && resources == [r] && r.spec.replicas <= int(params.most) && r.spec.replicas / 2.0 == 1.5",
        "functionContext.UnitSlug == 'web' && functionContext.SpaceSlug == 'shop' && size(other) + size(otherOrigins) == 0",
        "r.?spec.?paused.orValue(false) == false && type(r.kind) == string",
        "r.spec.template.spec.containers.all(c, quantity(c.resources.limits.memory) == quantity('1536Mi'))",
        "quantity('100m').add(1).isLessThan(quantity('1.2')) && !isQuantity('1GB') && quantity('2e3').asInteger() == 2000",
        "url('https://[::1]:8443/a b?k=1&k=2').getQuery() == {'k': ['1', '2']} && !isURL('example.com')",
        "cidr('10.0.0.0/8').containsIP('10.1.2.3') && ip('::1').family() == 6",
        "'a1b22'.findAll('[0-9]+') == ['1', '22'] && 'abc'.find('x') == '' && 'a,b'.split(',').join('-') == 'a-b'",
        "[3, 1, 2].min() == 1 && [1, 2].sum() == 3 && [1, 2, 1].lastIndexOf(1) == 2 && ['a', 'b'].isSorted()",
        "format.dns1123Label().validate('Web').hasValue() && !format.named('date').value().validate('2028-02-29').hasValue()",
        "sets.contains([1, 2], [1]) && base64.decode('aGk=') == b'hi'",
        "selects({'matchExpressions': [{'key': 'app', 'operator': 'In', 'values': ['web']}]}, podLabels(r))",
        "selects({}, null) && !selects(null, {}) && !selects({'matchLabels': {'app': 'db'}}, podLabels(r))",
        "podLabels({'kind': 'Service'}) == null && namespaceLabels([], 'shop') == {'kubernetes.io/metadata.name': 'shop'}",
    ];
    for expression in expressions {
        run_vet_cel(expression).assert_exit_code(0);
    }
    run_vet_cel(&format!("!({})", expressions.join(" && ")))
        .assert_exit_code(1)
        .assert_output_contains("the rule is violated");
}

#[test]
fn each_result_type_has_same_verdict_in_cli_and_bot() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let attribute = "{'Path': 'spec.replicas', 'Value': r.spec.replicas, 'Score': 'Critical', 'Issues': [{'Identifier': 'n', 'Message': 'few'}]}";
    for (expression, passes, expected_text) in [
        ("false", false, ""),
        ("{'details': ['fine']}", true, ""),
        ("{'passed': false, 'details': ['too few']}", false, "too few"),
        ("{'passed': false, 'issues': [{'Identifier': 'n', 'Message': 'too few'}]}", false, "too few"),
        (&format!("{{'passed': false, 'failed_attributes': [{attribute}]}}"), false, "spec.replicas"),
        (&format!("{{'failed_attributes': [{attribute}]}}"), true, "spec.replicas"),
        ("{'passed': 'false'}", false, "must return a bool"),
        ("'yes'", false, "must return a bool"),
        ("r.spec.gone > 1", false, "gone"),
    ] {
        run_vet_cel(expression).assert_exit_code(i32::from(!passes)).assert_output_contains(expected_text);
        let response = fixture.send_request(&build_request(WORKLOAD, [build_invocation("vet-cel", &[expression])]));
        let verdict = decode_verdicts(&response).remove(0);
        assert_eq!((&response["Success"], &verdict["Passed"]), (&json!(true), &json!(passes)), "{expression}");
        assert!(verdict.to_string().contains(expected_text), "{verdict}");
    }
}

#[test]
fn invalid_expression_fails_with_reason() {
    let (fixture, _bot) = BotFixture::with_running_bot();
    let nested = |open: &str, close: &str| format!("{}1{} == 1", open.repeat(3000), close.repeat(3000));
    for (expression, reason) in [
        ("r.kind ==", "column 10"),
        ("", "failed to compile"),
        ("true || r.kind.shout()", "unsupported function `shout`"),
        ("true || [1].all(x, math.abs(x) > 0)", "unsupported function `abs`"),
        ("true || oldObject.kind == ''", "unknown variable `oldObject`"),
        ("[1].all(x, true) || x", "unknown variable `x`"),
        ("true || r.kind.startsWith()", "not a method of 0 arguments"),
        (&nested("(", ")"), "limit"),
        (&nested("[", "]"), "limit"),
        (&nested("{1:", "}"), "limit"),
        (&nested("dyn(", ")"), "limit"),
        (&nested("true?1:", ""), "limit"),
        (&nested("1+", ""), "limit"),
        (&nested("", ".a"), "limit"),
        (&nested("", "[0]"), "limit"),
        (&" ".repeat(100_001), "longer than"),
    ] {
        run_vet_cel(expression).assert_exit_code(2).assert_output_contains(reason);
        let response = fixture.send_request(&build_request(WORKLOAD, [build_invocation("vet-cel", &[expression])]));
        let verdict = decode_verdicts(&response).remove(0);
        assert_eq!((&response["Success"], &verdict["Passed"]), (&json!(true), &json!(false)), "{response}");
        assert!(verdict["Details"][0].as_str().unwrap().contains(reason), "{verdict}");
    }
}

#[test]
fn expressions_within_limits_do_not_overflow_stack() {
    let nested = |open: &str, close: &str| format!("{}true{}", open.repeat(94), close.repeat(94));
    for expression in [
        nested("(", ")"),
        nested("[1].all(x, ", ")"),
        nested("{'a': ", "}.a"),
        nested("[", "][0]"),
        nested("false ? false : ", ""),
        format!("{}true", "!".repeat(2000)),
        vec!["r.kind != 'x'"; 300].join(" && "),
    ] {
        run_vet_cel(&expression).assert_exit_code(0);
    }
}

#[test]
fn random_nested_invalid_expressions_do_not_overflow_stack() {
    const DELIMITERS: [(&str, &str); 8] = [
        ("[", "]"),
        ("[", "]"),
        ("(", ")"),
        ("{1:", "}"),
        ("dyn(", ")"),
        ("r[", "]"),
        ("true?1:", ""),
        ("[1].map(x,", ")"),
    ];
    let (fixture, _bot) = BotFixture::with_running_bot();
    let mut rng = fastrand::Rng::with_seed(5);
    let mut expression = || {
        let (delimiter_count, depth) = (rng.usize(1..=DELIMITERS.len()), rng.usize(90..140));
        let innermost = ["1", "", ",", "]", "1 1", "r.a.b.c"][rng.usize(..6)].to_owned();
        (0..depth)
            .map(|_| DELIMITERS[rng.usize(..delimiter_count)])
            .fold(innermost, |inner, (open, close)| format!("{open}{inner}{close}"))
    };
    let response =
        fixture.send_request(&build_request(WORKLOAD, (0..100).map(|_| build_invocation("vet-cel", &[&expression()]))));
    assert_eq!((&response["ErrorMessages"], decode_verdicts(&response).len()), (&json!([]), 100));
}
