//! The labels that a pool may put on its nodes, or require of them.

use cubfn_eks::{Managed, schema};
use cubfn_sdk::{Field, Output, Severity};

use super::values::KARPENTER_VALUE;
use crate::fields::{is_unresolved, quote_value, read_string};

/// Every label in the domain `karpenter.k8s.aws`.
#[rustfmt::skip]
const AWS_LABELS: &[&str] = &[
    "capacity-reservation-id", "capacity-reservation-interruptible", "capacity-reservation-type", "ec2nodeclass",
    "instance-accelerator-count", "instance-accelerator-manufacturer", "instance-accelerator-name",
    "instance-capability-flex", "instance-category", "instance-cpu", "instance-cpu-manufacturer",
    "instance-cpu-sustained-clock-speed-mhz", "instance-ebs-bandwidth", "instance-encryption-in-transit-supported",
    "instance-family", "instance-generation", "instance-gpu-count", "instance-gpu-manufacturer", "instance-gpu-memory",
    "instance-gpu-name", "instance-hypervisor", "instance-local-nvme", "instance-memory", "instance-network-bandwidth",
    "instance-size", "instance-tenancy", "nitro-sandbox", "placement-group-id", "placement-group-partition",
];

pub fn check(pool: Managed, output: &mut Output) {
    for (key, value) in pool.get("template.metadata.labels").entries().filter(|(key, _)| !is_unresolved(key)) {
        check_key(key, &value, output);
    }
    for field in pool.get("template.spec.requirements").items().map(|requirement| requirement.get("key")) {
        let Some(key) = read_string(&field) else { continue };
        if let Some(suggestion) = find_intended_label(key) {
            let message = "Karpenter does not select instances by this label";
            output.report(&KARPENTER_VALUE, &field, message, format!("Use {suggestion}."));
        } else {
            check_key(key, &field, output);
        }
    }
}

/// The intended label, if `key` is a common mistake for it.
fn find_intended_label(key: &str) -> Option<String> {
    Some(match key.split_once('/')? {
        ("karpenter.sh" | "karpenter.k8s.aws", "instance-type") => "node.kubernetes.io/instance-type".into(),
        ("karpenter.k8s.aws" | "eks.amazonaws.com", "capacity-type" | "capacityType") => {
            "karpenter.sh/capacity-type".into()
        }
        ("karpenter.sh", label) if label.starts_with("instance-") => format!("karpenter.k8s.aws/{label}"),
        _ => return None,
    })
}

fn check_key(key: &str, field: &Field, output: &mut Output) {
    let custom_domain_advice = || "Use a domain of your own.".to_owned();
    let (advice, severity) = match key.split_once('/') {
        Some(("karpenter.sh", "capacity-type")) => return,
        Some(("karpenter.sh", _) | ("kubernetes.io", "hostname")) => (custom_domain_advice(), Severity::High),
        Some(("karpenter.k8s.aws", label)) if !AWS_LABELS.contains(&label) => {
            match schema::find_near_miss(label, AWS_LABELS.iter().copied()) {
                Some(suggestion) => (format!("Did you mean karpenter.k8s.aws/{suggestion}?"), Severity::High),
                // A newer Karpenter may support it.
                None => (custom_domain_advice(), Severity::Medium),
            }
        }
        _ => match schema::find_key_violation(key) {
            Some(expected) => (format!("Use {expected}."), Severity::High),
            None => return,
        },
    };
    output
        .report(&KARPENTER_VALUE, field, format!("Karpenter rejects the label {}", quote_value(key)), advice)
        .severity(severity);
}
