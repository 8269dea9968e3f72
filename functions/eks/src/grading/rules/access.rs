//! Rules for trust policies, access policies and security group protocols.

use std::collections::HashSet;

use cubfn_managed::grading::{Grade, as_items, contains_all};
use cubfn_sdk::{Value, json};

use super::FieldChange;

pub(super) fn is_principal_removed(change: &FieldChange) -> bool {
    !contains_all(&list_principals(&change.to), &list_principals(&change.from))
}

/// Each `[type, principal]` that a trust policy allows.
fn list_principals(policy: &Value) -> Vec<Value> {
    let mut principals = Vec::new();
    for statement in as_items(&policy["Statement"]).iter().filter(|statement| statement["Effect"] != "Deny") {
        match &statement["Principal"] {
            Value::Object(by_type) => {
                let entries = by_type
                    .iter()
                    .flat_map(|(kind, names)| as_items(names).iter().map(move |name| json!([kind, name])));
                principals.extend(entries);
            }
            other => principals.push(json!(["AWS", other])),
        }
    }
    principals
}

/// Cluster-wide access includes every namespace.
pub(super) fn is_access_removed(change: &FieldChange) -> bool {
    let remaining: HashSet<_> = list_grants(&change.to).collect();
    list_grants(&change.from).any(|grant| !remaining.contains(&grant) && !remaining.contains(&(grant.0, None)))
}

/// Returns each policy of an ACK access entry with its namespace, or with None if it is cluster-wide.
fn list_grants(policies: &Value) -> impl Iterator<Item = (&Value, Option<&Value>)> {
    as_items(policies).iter().flat_map(|policy| {
        let namespaces = as_items(&policy["accessScope"]["namespaces"]);
        let whole_cluster = (policy["accessScope"]["type"] != "namespace").then_some(None);
        namespaces.iter().map(Some).chain(whole_cluster).map(|namespace| (&policy["policyARN"], namespace))
    })
}

pub(super) fn grade_protocol(change: &FieldChange) -> Grade {
    let get_number = |protocol: &Value| {
        let name = protocol.as_str().map_or_else(|| protocol.to_string(), str::to_ascii_lowercase);
        let numbers = [("all", "-1"), ("icmp", "1"), ("tcp", "6"), ("udp", "17"), ("icmpv6", "58")];
        numbers.iter().find(|(known, _)| *known == name).map_or(name, |(_, number)| (*number).into())
    };
    match get_number(&change.from) == get_number(&change.to) {
        true => Grade::equivalent("A protocol's name and its number are the same."),
        false => change.row.grade(),
    }
}
