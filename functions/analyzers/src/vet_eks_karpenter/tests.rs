//! Compares the budget and requirement checks with brute-force implementations.

use cubfn_sdk::testing::{TestFinding, TestInput};
use fastrand::Rng;

fn collect_findings(pool_spec: &str, check: &str) -> Vec<TestFinding> {
    let yaml = format!("{{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {{name: a}}, spec: {pool_spec}}}");
    let mut findings = TestInput::new(&yaml).run(&super::FUNCTION).unwrap().findings;
    findings.retain(|finding| finding.check == check);
    findings
}

fn is_unsatisfiable(requirements: &[String]) -> bool {
    let spec = format!("{{template: {{spec: {{requirements: [{}]}}}}}}", requirements.join(", "));
    !collect_findings(&spec, "karpenter-requirements").is_empty()
}

#[test]
fn reports_budget_schedules_that_leave_an_hour_uncovered() {
    let mut rng = Rng::with_seed(2);
    let mut reported_count = 0;
    for _ in 0..200 {
        let mut is_covered = [false; 168];
        let budgets = [(); 3].map(|()| {
            let (hour, duration_hours, first_day) = (rng.usize(..24), rng.usize(1..40), rng.usize(..3));
            let last_day = rng.usize(4..7);
            for day in first_day..=last_day {
                (0..duration_hours).for_each(|offset| is_covered[(day * 24 + hour + offset) % 168] = true);
            }
            format!("{{nodes: '1', schedule: '0 {hour} * * {first_day}-{last_day}', duration: {duration_hours}h}}")
        });
        let findings =
            collect_findings(&format!("{{disruption: {{budgets: [{}]}}}}", budgets.join(", ")), "karpenter-budget");
        assert_eq!(findings.len(), usize::from(is_covered.contains(&false)), "{budgets:?}");
        reported_count += findings.len();
    }
    assert!((10..190).contains(&reported_count));
}

#[test]
fn reports_numeric_requirements_that_no_value_meets() {
    let mut rng = Rng::with_seed(3);
    let mut reported_count = 0;
    for _ in 0..500 {
        let mut allowed: Vec<u32> = (0..20).collect();
        let mut require = |operator: &str, values: &[u32]| {
            allowed.retain(|value| match operator {
                "In" => values.contains(value),
                "NotIn" => !values.contains(value),
                "Gt" => *value > values[0],
                "Gte" => *value >= values[0],
                "Lt" => *value < values[0],
                _ => *value <= values[0],
            });
            let values: Vec<_> = values.iter().map(u32::to_string).collect();
            format!("{{key: karpenter.k8s.aws/instance-generation, operator: {operator}, values: {values:?}}}")
        };
        let mut requirements = vec![
            require(["Gt", "Gte"][rng.usize(..2)], &[rng.u32(1..7)]),
            require(["Lt", "Lte"][rng.usize(..2)], &[rng.u32(3..9)]),
        ];
        // `NotIn` is compared only with the values of an `In`.
        if rng.bool() {
            requirements.extend(["In", "NotIn"].map(|operator| require(operator, &[rng.u32(1..9), rng.u32(1..9)])));
        }
        rng.shuffle(&mut requirements);
        assert_eq!(is_unsatisfiable(&requirements), allowed.is_empty(), "{requirements:#?}");
        reported_count += usize::from(allowed.is_empty());
    }
    assert!((50..450).contains(&reported_count));
}

#[test]
fn instance_type_implies_its_other_labels() {
    let require = |key: &str, value: &str| format!("{{key: {key}, operator: In, values: ['{value}']}}");
    for (key, implied, other) in [
        ("kubernetes.io/arch", "arm64", "amd64"),
        ("karpenter.k8s.aws/instance-category", "m", "c"),
        ("karpenter.k8s.aws/instance-family", "m7g", "m7i"),
        ("karpenter.k8s.aws/instance-generation", "7", "6"),
        ("eks.amazonaws.com/instance-size", "large", "xlarge"),
    ] {
        let instance_type = require("node.kubernetes.io/instance-type", "m7g.large");
        assert!(!is_unsatisfiable(&[instance_type.clone(), require(key, implied)]), "{key}");
        assert!(is_unsatisfiable(&[instance_type, require(key, other)]), "{key}");
    }
}
