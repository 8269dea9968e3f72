//! Seeded random inputs.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use cubfn_testkit::TempFleet;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::checks::scenario::{ALL, Dialect, render_resource};
use crate::checks::{CLUSTER_CHECKS, collect_findings};

/// Generates shuffled CIDRs that contain every IPv4 address exactly once.
fn generate_partition(rng: &mut Rng) -> Vec<String> {
    let mut ranges = vec![(0_u32, 0_u32)];
    for _ in 0..rng.usize(1..30) {
        let (start, length) = ranges.swap_remove(rng.usize(..ranges.len()));
        ranges.extend([(start, length + 1), (start | 1 << (31 - length), length + 1)]);
    }
    rng.shuffle(&mut ranges);
    ranges.into_iter().map(|(start, length)| format!("{}/{length}", Ipv4Addr::from(start))).collect()
}

#[test]
fn endpoint_is_open_only_if_cidrs_cover_all_of_ipv4() {
    let (mut rng, fleet) = (Rng::with_seed(1), TempFleet::new());
    for index in 0..50 {
        let ranges = generate_partition(&mut rng);
        for (name, ranges) in [("whole", &ranges[..]), ("holed", &ranges[1..])] {
            let cluster = format!("&public_cluster | /metadata.name={name} | &public_cidrs={ranges:?}");
            fleet.write(&format!("{index}/{name}.yaml"), render_resource(ALL[index % ALL.len()], &cluster));
        }
    }
    let names: Vec<_> = collect_findings(&fleet, "private-endpoint").into_iter().map(|finding| finding.name).collect();
    assert_eq!(names, ["whole"; 50]);
}

/// Returns the resource lines of a cluster and its node group.
fn generate_cluster(rng: &mut Rng) -> [String; 2] {
    let mut generate_flag = || ["null", "false", "true"][rng.usize(..3)];
    let mut cluster = String::from("&cluster");
    for path in ["&compute", "&load_balancing", "&block_storage"] {
        cluster.extend(Some(generate_flag()).filter(|&flag| flag != "null").map(|flag| format!(" | {path}={flag}")));
    }
    for path in ["&public_access", "&private_access", "deletionProtection", "&bootstrap"] {
        cluster += &format!(" | {path}={}", generate_flag());
    }
    let [cluster, group] = [&*cluster, "&node_group"].map(|line| format!("{line} | version='1.{}'", rng.u8(29..39)));
    let sizes = ["&min_size", "&desired_size", "&max_size"].map(|path| format!(" | {path}={}", rng.i32(0..4)));
    [cluster, group + &sizes.concat()]
}

#[test]
fn findings_match_across_dialects_when_spaces_reuse_names() {
    let collect_findings = |dialect| -> BTreeSet<_> {
        let (mut rng, fleet) = (Rng::with_seed(2), TempFleet::new());
        for space in 0..60 {
            for (index, line) in generate_cluster(&mut rng).iter().enumerate() {
                fleet.write(&format!("{space}/{index}.yaml"), render_resource(dialect, line));
            }
        }
        collect_findings(&fleet, CLUSTER_CHECKS)
            .into_iter()
            .map(|finding| (finding.file, finding.check, finding.severity, finding.message))
            .collect()
    };
    let expected = collect_findings(Dialect::Object);
    assert!(expected.len() > 200, "{}", expected.len());
    for &dialect in ALL {
        assert_eq!(collect_findings(dialect), expected, "{dialect:?}");
    }
}

fn corrupt_value(value: &mut Value, rng: &mut Rng) {
    let invalid_values = [
        json!(null),
        json!(true),
        json!(-1.5),
        json!(""),
        json!("1.65535"),
        json!([]),
        json!([[null]]),
        json!({"0": {}}),
    ];
    match value {
        _ if rng.u8(..8) == 0 => *value = invalid_values[rng.usize(..invalid_values.len())].clone(),
        Value::Object(map) => map.values_mut().for_each(|value| corrupt_value(value, rng)),
        Value::Array(items) => items.iter_mut().for_each(|value| corrupt_value(value, rng)),
        _ => {}
    }
}

#[test]
fn wrongly_typed_values_cause_no_function_errors() {
    let (mut rng, fleet) = (Rng::with_seed(3), TempFleet::new());
    for index in 0..200 {
        let [cluster, group] = generate_cluster(&mut rng);
        for (name, line) in
            [("cluster", cluster), ("group", group), ("addon", "&kube_proxy | addonVersion=v1.3.0".into())]
        {
            let mut document = cubfn_yaml::read_value(&render_resource(ALL[index % ALL.len()], &line)).unwrap();
            corrupt_value(&mut document["spec"], &mut rng);
            fleet.write(&format!("{index}/{name}.yaml"), document.to_string());
        }
    }
    let run = fleet.run_with_args(&["findings", "--only", CLUSTER_CHECKS]).assert_exit_code(1);
    assert_eq!(run.json()["errors"], json!([]));
}
