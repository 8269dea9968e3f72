//! Validates names, labels and annotations against Kubernetes' rules.

use cubfn_eks::schema::{
    find_key_violation, find_label_value_violation, find_name_violation, find_namespace_violation, is_placeholder,
};
use cubfn_eks::{has_placeholder_text, is_encrypted};
use cubfn_sdk::{Field, Output, Resource};

use super::checks::INVALID_NAME;
use super::variables::{report_if_key_unrendered, report_if_unrendered};

/// The maximum total size of a resource's annotations, including keys.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;

pub fn check(resource: &'static Resource, namespaced: bool, output: &mut Output) {
    let metadata = resource.json.get("metadata");
    let is_blank = |key| metadata.get(key).is_null() || metadata.get(key).as_str() == Some("");
    if is_blank("name") {
        if is_blank("generateName") {
            output.report(
                &INVALID_NAME,
                &resource.get("metadata.name"),
                "the resource has no name",
                "Set metadata.name.",
            );
        }
    } else if let Some(rule) = metadata.get("name").as_str().and_then(find_name_violation) {
        report_value(&resource.get("metadata.name"), "name", rule, output);
    }
    // The API server drops the namespace of a cluster-scoped resource.
    if let Some(rule) =
        resource.namespace.filter(|namespace| namespaced && !namespace.is_empty()).and_then(find_namespace_violation)
    {
        report_value(&resource.get("metadata.namespace"), "namespace", rule, output);
    }

    let entries = |map| metadata.get(map).iter_object().into_iter().flatten();
    for (key, value) in entries("labels") {
        let field = || resource.get("metadata.labels").key(key);
        if let Some(rule) = find_key_violation(key) {
            report_key(&field(), key, rule, output);
        } else if let Some(rule) = value.as_str().and_then(find_label_value_violation) {
            report_value(&field(), "label value", rule, output);
        }
    }
    let mut byte_count = 0;
    for (key, value) in entries("annotations") {
        byte_count += key.len() + value.as_str().map_or(0, str::len);
        if let Some(rule) = find_key_violation(&key.to_ascii_lowercase()) {
            report_key(&resource.get("metadata.annotations").key(key), key, rule, output);
        }
    }
    if byte_count > MAX_ANNOTATION_BYTES {
        let message = format!("the annotations total {byte_count} bytes; the maximum is {MAX_ANNOTATION_BYTES}");
        output.report(
            &INVALID_NAME,
            &resource.get("metadata.annotations"),
            message,
            "Shorten or remove some annotations.",
        );
    }
}

fn report_value(field: &Field, noun: &str, rule: &str, output: &mut Output) {
    if !is_placeholder(field.json()) && !field.str().is_some_and(is_encrypted) && !report_if_unrendered(field, output) {
        let message = format!("{:?} is not a valid {noun}", field.str().unwrap_or_default());
        output.report(&INVALID_NAME, field, message, format!("Use {rule}."));
    }
}

fn report_key(field: &Field, key: &str, rule: &str, output: &mut Output) {
    if !has_placeholder_text(key) && !report_if_key_unrendered(field, key, output) {
        output.report(&INVALID_NAME, field, format!("{key:?} is not a valid key"), format!("Use {rule}."));
    }
}
