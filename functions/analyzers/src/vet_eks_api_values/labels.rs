//! Labels, taints, tags and the other maps that AWS restricts.

use std::collections::HashSet;

use cubfn_eks::{Managed, schema};
use cubfn_sdk::{Field, Output};

use super::checks::API_VALUE;
use crate::fields::{is_specified, is_unresolved, list_tags, quote_value, read_string};

const MAX_TAGS: usize = 50;
const MAX_SELECTOR_LABELS: usize = 5;
/// Applies to the whole key of a label or taint. Kubernetes itself does not count the prefix.
const MAX_KEY_LENGTH: usize = 63;

/// The subdomains of `kubernetes.io` in which a kubelet may label its own node.
const KUBELET_DOMAINS: [&str; 4] = ["node", "kubelet", "topology", "beta"];

pub fn check_node_labels(_group: Managed, labels: &Field, output: &mut Output) {
    for (key, value) in labels.entries().filter(|(key, _)| !is_unresolved(key)) {
        if is_reserved(key) {
            let message = format!("the label {} is in a domain that EKS or the kubelet reserves", quote_value(key));
            output.report(&API_VALUE, &value, message, "Use a domain of your own, or none.");
        } else if value.str() == Some("") {
            let message = format!("the label {} is empty, which Kubernetes allows and EKS does not", quote_value(key));
            output.report(&API_VALUE, &value, message, "Give it a value, such as \"true\".");
        } else {
            check_key("label", key, &value, output);
            check_value("label", &value, output);
        }
    }
}

fn is_reserved(key: &str) -> bool {
    let Some((domain, _name)) = key.split_once('/') else { return false };
    let is_for_kubelets =
        |subdomain: &str| subdomain.rsplit('.').next().is_some_and(|last| KUBELET_DOMAINS.contains(&last));
    matches!(domain, "kubernetes.io" | "k8s.io" | "eks.amazonaws.com")
        || domain.ends_with(".k8s.io")
        || domain.strip_suffix(".kubernetes.io").is_some_and(|subdomain| !is_for_kubelets(subdomain))
}

pub fn check_taints(_group: Managed, taints: &Field, output: &mut Output) {
    let mut seen = HashSet::new();
    for taint in taints.items().filter(|taint| taint.json().is_object()) {
        let (key, effect) = (taint.get("key"), taint.get("effect"));
        for absent in [&key, &effect].into_iter().filter(|field| !is_specified(field)) {
            output.report(&API_VALUE, absent, "a taint needs a key and an effect", format!("Set {}.", absent.path()));
        }
        check_value("taint", &taint.get("value"), output);
        let Some(name) = read_string(&key).filter(|name| !name.is_empty()) else { continue };
        check_key("taint", name, &key, output);
        if !seen.insert((name, effect.str())) {
            let message = format!("a node cannot have the taint {} twice with the same effect", quote_value(name));
            output.report(&API_VALUE, &taint, message, "Remove one of the two.");
        }
    }
}

fn check_key(noun: &str, key: &str, field: &Field, output: &mut Output) {
    let length_violation = (key.len() > MAX_KEY_LENGTH).then_some("at most 63 characters, the domain included");
    if let Some(expected) = schema::find_key_violation(key).or(length_violation) {
        output.report(
            &API_VALUE,
            field,
            format!("EKS rejects the {noun} key {}", quote_value(key)),
            format!("Use {expected}."),
        );
    }
}

fn check_value(noun: &str, field: &Field, output: &mut Output) {
    if let Some(value) = read_string(field)
        && let Some(expected) = schema::find_label_value_violation(value)
    {
        let message = format!("EKS rejects the {noun} value {}", quote_value(value));
        output.report(&API_VALUE, field, message, format!("Use {expected}."));
    }
}

pub fn check_fargate_selectors(_profile: Managed, selectors: &Field, output: &mut Output) {
    for selector in selectors.items().filter(|selector| selector.json().is_object()) {
        let namespace = selector.get("namespace");
        if !is_specified(&namespace) {
            let advice = "Name a namespace, or \"*\" for all.";
            output.report(&API_VALUE, &namespace, "a Fargate selector needs a namespace", advice);
        }
        let labels = selector.get("labels");
        if labels.entries().count() > MAX_SELECTOR_LABELS {
            let message = format!("a Fargate selector accepts at most {MAX_SELECTOR_LABELS} labels");
            output.report(&API_VALUE, &labels, message, "Remove some labels: a pod must match all of them.");
        }
        for (key, value) in labels.entries().filter(|(key, _)| !is_unresolved(key)) {
            let replace_wildcards = |pattern: &str| pattern.replace(['*', '?'], "x");
            let violation = schema::find_key_violation(&replace_wildcards(key))
                .or_else(|| schema::find_label_value_violation(&replace_wildcards(read_string(&value)?)));
            if let Some(expected) = violation {
                let message = format!("no pod can have the label {} as it is written here", quote_value(key));
                output.report(&API_VALUE, &value, message, format!("Use {expected}; `*` and `?` are wildcards."));
            }
        }
    }
}

pub fn check_required_claims(_provider: Managed, claims: &Field, output: &mut Output) {
    for (key, value) in claims.entries() {
        if key.len() > 63 || read_string(&value).is_some_and(|value| !(1..=253).contains(&value.len())) {
            let advice = "Use a name of at most 63 characters and a value of 1 to 253.";
            output.report(&API_VALUE, &value, format!("EKS rejects the required claim {}", quote_value(key)), advice);
        }
    }
}

pub fn check_tags(resource: Managed, tags: &Field, output: &mut Output) {
    let is_iam = resource.resource.group.starts_with("iam.");
    let mut count = 0;
    for (key, value) in list_tags(tags) {
        count += 1;
        if let Some(expected) =
            find_tag_violation(key, read_string(&value).unwrap_or_default(), is_iam).filter(|_| !is_unresolved(key))
        {
            output.report(
                &API_VALUE,
                &value,
                format!("AWS rejects the tag {}", quote_value(key)),
                format!("Use {expected}."),
            );
        }
    }
    if count > MAX_TAGS {
        let message = format!("there are {count} tags, and AWS accepts at most {MAX_TAGS}");
        output.report(&API_VALUE, tags, message, format!("Keep at most {MAX_TAGS}."));
    }
}

fn find_tag_violation(key: &str, value: &str, is_iam: bool) -> Option<&'static str> {
    let has_iam_charset =
        |text: &str| text.chars().all(|character| character.is_alphanumeric() || " _.:/=+-@".contains(character));
    if key.get(..4).is_some_and(|prefix| prefix.eq_ignore_ascii_case("aws:")) {
        Some("a key that does not start with aws:")
    } else if !(1..=128).contains(&key.chars().count()) || value.chars().count() > 256 {
        Some("a key of 1 to 128 characters and a value of at most 256")
    } else {
        (is_iam && !(has_iam_charset(key) && has_iam_charset(value)))
            .then_some("only letters, digits, spaces and `_.:/=+-@`")
    }
}
