//! Showing and creating clusters.

mod added_resources;
mod cub_eks_bugs;
mod generated;
mod hub;
mod invalid_input;
mod promotion;
mod variants;
mod views;

use cubfn_testkit::TempFleet;
use serde_json::Value;

const ACCOUNT: &str = "111122223333";
const ADMIN: &str = "arn:aws:iam::111122223333:role/platform";
const SUBNETS: &str = "subnet-0a1b2c3d4e5f60001,subnet-0a1b2c3d4e5f60002";

/// Formats the flags needed to create a cluster in `region` without placeholders.
fn format_required_flags(region: &str) -> String {
    format!("--region {region} --account-id {ACCOUNT} --admin-arn {ADMIN} --kms-key-arn {}", format_key_arn(region))
}

fn format_key_arn(region: &str) -> String {
    format!("arn:aws:kms:{region}:{ACCOUNT}:key/1234abcd-12ab-34cd-56ef-1234567890ab")
}

/// Creates a directory containing the cluster `demo` in us-east-1.
#[track_caller]
fn create_demo_fleet(flags: &str) -> TempFleet {
    let fleet = TempFleet::new();
    run_create(&fleet, &format!("cluster demo {} {flags}", format_required_flags("us-east-1")));
    fleet
}

#[track_caller]
fn run_create(fleet: &TempFleet, line: &str) -> Value {
    fleet.run(&format!("create {line} --commit")).assert_exit_code(0).json()
}

/// Reads the first resource of the Unit `name`, given as `SPACE/UNIT`.
#[track_caller]
fn read_unit(fleet: &TempFleet, name: &str) -> Value {
    parse_resources(&fleet.read(&format!("{name}.yaml"))).remove(0)
}

/// Reads `spec.forProvider` of the Unit `name`, given as `SPACE/UNIT`.
#[track_caller]
fn read_for_provider(fleet: &TempFleet, name: &str) -> Value {
    read_unit(fleet, name)["spec"]["forProvider"].take()
}

fn parse_resources(text: &str) -> Vec<Value> {
    cubfn_yaml::read(text).unwrap().iter().map(|resource| serde_json::from_str(&resource.json).unwrap()).collect()
}

fn read_resources(fleet: &TempFleet) -> Vec<Value> {
    fleet.read_files().into_values().flat_map(|bytes| parse_resources(&String::from_utf8(bytes).unwrap())).collect()
}

fn find_by_kind(fleet: &TempFleet, kind: &str) -> Vec<Value> {
    read_resources(fleet).into_iter().filter(|resource| resource["kind"] == kind).collect()
}

/// Returns the string at `key` in each item of `list`.
#[track_caller]
fn get_column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}

/// Asserts that no check reports a finding of medium or higher severity.
#[track_caller]
fn assert_no_significant_findings(fleet: &TempFleet) {
    assert_eq!(fleet.run("findings --severity medium").findings(), []);
}
