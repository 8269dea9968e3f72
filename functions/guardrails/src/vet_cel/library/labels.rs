//! ConfigHub's functions for label selectors.

use cel::common::types::{DYN_TYPE, STRING_TYPE};
use cel::common::value::CowVal;
use cel::{Env, ExecutionError};
use cubfn_sdk::{Value, json};

use super::super::values::{argument_to_json, format_value, from_json};
use super::{CelResult, DeclarationResult};

type JsonFunction = fn(&[Value]) -> CelResult<Value>;

pub fn declare(env: &mut Env) -> DeclarationResult {
    let functions: [(_, _, JsonFunction); 3] = [
        ("selects", vec![DYN_TYPE, DYN_TYPE], |json_arguments| {
            matches_selector(&json_arguments[0], &json_arguments[1]).map(Value::Bool)
        }),
        ("podLabels", vec![DYN_TYPE], |json_arguments| Ok(get_pod_labels(&json_arguments[0]))),
        ("namespaceLabels", vec![DYN_TYPE, STRING_TYPE], |json_arguments| {
            Ok(get_namespace_labels(&json_arguments[0], &json_arguments[1]))
        }),
    ];
    functions.into_iter().try_for_each(|(name, parameters, function)| {
        env.add_overload_with(name, name, parameters, move |arguments| {
            let json_arguments: Vec<_> =
                arguments.iter().map(|argument| argument_to_json(&**argument)).collect::<CelResult<_>>()?;
            Ok(CowVal::Owned(from_json(&function(&json_arguments)?)))
        })
    })
}

/// An empty selector matches all labels; a null selector matches none.
fn matches_selector(selector: &Value, labels: &Value) -> CelResult<bool> {
    let invalid = |reason: &str| ExecutionError::function_error("selects", reason);
    if selector.is_null() {
        return Ok(false);
    }
    if !selector.is_object() || !(labels.is_object() || labels.is_null()) {
        return Err(invalid("expected a label selector and a map of labels"));
    }
    let label = |key: &str| labels.get(key).map(format_value);
    let mut selected = selector["matchLabels"]
        .as_object()
        .into_iter()
        .flatten()
        .all(|(key, value)| label(key) == Some(format_value(value)));
    for requirement in selector["matchExpressions"].as_array().into_iter().flatten() {
        let value = label(&format_value(&requirement["key"]));
        let values: Vec<_> = requirement["values"].as_array().into_iter().flatten().map(format_value).collect();
        selected &= match (requirement["operator"].as_str(), values.is_empty()) {
            (Some("In"), false) => value.is_some_and(|value| values.contains(&value)),
            (Some("NotIn"), false) => value.is_none_or(|value| !values.contains(&value)),
            (Some("Exists"), true) => value.is_some(),
            (Some("DoesNotExist"), true) => value.is_none(),
            _ => {
                return Err(invalid(
                    "operator must be In or NotIn with values, or Exists or DoesNotExist without values",
                ));
            }
        };
    }
    Ok(selected)
}

/// Returns null if `resource` is not a Pod and has no pod template.
fn get_pod_labels(resource: &Value) -> Value {
    let get_string = |key| resource[key].as_str().unwrap_or_default();
    let pod = match (get_string("apiVersion"), get_string("kind")) {
        ("v1", "Pod") => resource,
        ("batch/v1", "CronJob") => &resource["spec"]["jobTemplate"]["spec"]["template"],
        ("apps/v1", "Deployment" | "ReplicaSet" | "StatefulSet" | "DaemonSet")
        | ("batch/v1", "Job")
        | ("v1", "ReplicationController") => &resource["spec"]["template"],
        _ => return Value::Null,
    };
    get_labels(pod)
}

/// The API server labels every Namespace with its name.
fn get_namespace_labels(namespaces: &Value, name: &Value) -> Value {
    let is_named = |resource: &&Value| resource["kind"] == "Namespace" && resource["metadata"]["name"] == *name;
    let mut labels = get_labels(namespaces.as_array().into_iter().flatten().find(is_named).unwrap_or(&Value::Null));
    labels["kubernetes.io/metadata.name"] = name.clone();
    labels
}

fn get_labels(object: &Value) -> Value {
    Some(&object["metadata"]["labels"]).filter(|labels| labels.is_object()).cloned().unwrap_or_else(|| json!({}))
}
