//! Values that Karpenter rejects, and limits with an unintended effect.

use std::collections::HashSet;

use cubfn_eks::Managed;
use cubfn_sdk::{Check, Field, Output, Severity};

use super::schedule;
use crate::fields::{find_specified, quote_value, read_integer, read_string, suggest_choice};

pub static KARPENTER_VALUE: Check = Check {
    id: "karpenter-value",
    severity: Severity::High,
    finds: "A value that Karpenter rejects or misinterprets: a repeated taint, a reserved or malformed label, a \
            requirement with the wrong key or number of values, a reserved tag, a malformed or contradicted AMI alias, \
            kubelet settings that conflict, selector terms or volumes that its CRD's rules forbid, a weight or limit \
            on a pool with replicas, a limit too small for any node. Medium: a limit on a resource that no node has, a \
            startup taint listed as a permanent one, or an Auto Mode node's lifetime set above 21 days.",
    why: "The pool or class is rejected or never becomes ready, so pods stay pending. A memory limit without a unit \
          counts bytes and lets no node launch; a misspelt limit limits nothing.",
    bad: karpenter!(NodePool, "general", "limits: {cpu: '400', memory: '1600'}"),
    good: karpenter!(NodePool, "general", "limits: {cpu: '400', memory: 1600Gi}"),
    before: None,
    source: "Karpenter, pkg/apis/v1/nodepool_validation.go and nodeclaim_validation.go; the validation rules in the \
             CRDs of Karpenter's AWS provider; https://github.com/aws/karpenter-provider-aws/issues/628",
};

/// Extended resources, such as `nvidia.com/gpu`, have a domain.
const STANDARD_RESOURCES: [&str; 5] = ["cpu", "memory", "nodes", "pods", "ephemeral-storage"];
/// In bytes. Less than the memory of the smallest instance type.
const MIN_MEMORY_LIMIT_BYTES: f64 = 1e8;
const MAX_AUTO_MODE_LIFETIME_MINUTES: u32 = 21 * 24 * 60;

pub fn check_pool(pool: Managed, output: &mut Output) {
    check_taints(pool, output);
    pool.get("template.spec.requirements").items().for_each(|requirement| check_requirement(&requirement, output));
    check_static(pool, output);
    check_lifetime(pool, output);
    for (resource, limit) in pool.get("limits").entries() {
        check_limit(resource, &limit, output);
    }
}

fn check_requirement(requirement: &Field, output: &mut Output) {
    let values = requirement.get("values");
    let count = values.items().count();
    let is_number = |value: Field| value.as_written().is_some_and(|digits| digits.parse::<u64>().is_ok());
    let min_values = read_integer(&requirement.get("minValues")).map_or(1, |min_values| min_values.max(1));
    let expected = match requirement.get("operator").str() {
        // A variable may expand to several values.
        Some("In")
            if !cubfn_eks::is_unresolved(values.json()) && values.str().is_none() && (count as i64) < min_values =>
        {
            format!("at least {}", cubfn_eks::text::format_count(min_values, "value"))
        }
        Some("Gt" | "Lt" | "Gte" | "Lte")
            if !cubfn_eks::is_unresolved(values.json()) && (count != 1 || !values.items().all(is_number)) =>
        {
            "exactly one integer".into()
        }
        _ => return,
    };
    output.report(&KARPENTER_VALUE, &values, format!("this requirement needs {expected}"), format!("List {expected}."));
}

/// A pool with `replicas` has a fixed size.
fn check_static(pool: Managed, output: &mut Output) {
    if pool.get("replicas").is_set() {
        let limits = pool.get("limits").entries().filter(|(resource, _)| *resource != "nodes");
        for (key, field) in limits.chain(find_specified(pool, "weight").map(|weight| ("weight", weight))) {
            let message = format!("a pool with replicas does not accept {}", quote_value(key));
            output.report(&KARPENTER_VALUE, &field, message, "Remove it. Such a pool accepts only limits.nodes.");
        }
    }
}

fn check_lifetime(pool: Managed, output: &mut Output) {
    let lifetime = pool.get("template.spec.expireAfter");
    let is_too_long = |source_text| {
        source_text == "Never" || schedule::parse_minutes(source_text) > Some(MAX_AUTO_MODE_LIFETIME_MINUTES)
    };
    if read_string(&lifetime).is_some_and(is_too_long)
        && pool.get("template.spec.nodeClassRef.kind").str() == Some("NodeClass")
    {
        let message = "the maximum lifetime of an Auto Mode node is 21 days";
        output
            .report(&KARPENTER_VALUE, &lifetime, message, "Use 480h or less, which leaves a day to drain.")
            .severity(Severity::Medium);
    }
}

fn check_taints(pool: Managed, output: &mut Output) {
    for key in pool.get("template.spec.taints").items().map(|taint| taint.get("key")) {
        if read_string(&key).is_some_and(|key| key.ends_with("/agent-not-ready")) {
            let message =
                "an agent removes this taint, but under taints it blocks launches for pods with no toleration";
            output.report(&KARPENTER_VALUE, &key, message, "Move it to startupTaints.").severity(Severity::Medium);
        }
    }
    let mut seen = HashSet::new();
    for taint in ["taints", "startupTaints"].into_iter().flat_map(|list| pool.get("template.spec").get(list).items()) {
        if let Some(key) = read_string(&taint.get("key")).filter(|&key| !seen.insert((key, taint.get("effect").str())))
        {
            let message = format!("the taint {} is listed twice with the same effect", quote_value(key));
            output.report(&KARPENTER_VALUE, &taint, message, "Keep it once, in taints or in startupTaints.");
        }
    }
}

fn check_limit(resource: &str, limit: &Field, output: &mut Output) {
    if resource == "memory" {
        // The suffix `m` is a thousandth of a byte.
        let bytes = limit.as_written().and_then(|source_text| source_text.trim_end_matches('m').parse::<f64>().ok());
        if bytes.is_some_and(|bytes| bytes > 0.0 && bytes < MIN_MEMORY_LIMIT_BYTES) {
            let message = "the memory limit is a few bytes, so no node fits under it";
            output.report(&KARPENTER_VALUE, limit, message, "Give it a unit, such as Gi.");
        }
    } else if resource == "cpu" {
        let millicores = read_string(limit).and_then(|source_text| source_text.strip_suffix('m')?.parse::<u32>().ok());
        if millicores.is_some_and(|millicores| (1..=1000).contains(&millicores)) {
            let message = "`m` counts thousandths, so the whole pool is limited to one CPU or less";
            output.report(&KARPENTER_VALUE, limit, message, "Write the number of CPUs, with no unit.");
        }
    } else if !(STANDARD_RESOURCES.contains(&resource) || resource.contains('/') || resource.starts_with("hugepages-"))
    {
        let advice = if resource.contains("gpu") {
            "Did you mean nvidia.com/gpu?".into()
        } else {
            suggest_choice(resource, &STANDARD_RESOURCES)
        };
        let message = format!("no node has the resource {}, so this limits nothing", quote_value(resource));
        output.report(&KARPENTER_VALUE, limit, message, advice).severity(Severity::Medium);
    }
}
