//! The rules that an EC2NodeClass's tags, selector terms and volumes must meet.

use cubfn_eks::Managed;
use cubfn_sdk::{Field, Output};

use super::values::KARPENTER_VALUE;
use crate::fields::{is_specified, quote_value};

const RESERVED_TAGS: [&str; 4] =
    ["eks:eks-cluster-name", "karpenter.sh/nodepool", "karpenter.sh/nodeclaim", "karpenter.k8s.aws/ec2nodeclass"];

/// Each list of selector terms, and the keys that cannot be combined with another key in a term.
const SELECTORS: [(&str, &[&str]); 4] = [
    ("amiSelectorTerms", &["id"]),
    ("capacityReservationSelectorTerms", &["id"]),
    ("securityGroupSelectorTerms", &["id", "name"]),
    ("subnetSelectorTerms", &["id"]),
];

pub fn check(class: Managed, output: &mut Output) {
    if class.kind() != "EC2NodeClass" {
        return;
    }
    let is_reserved = |key: &str| RESERVED_TAGS.contains(&key) || key.starts_with("kubernetes.io/cluster");
    for (key, value) in class.get("tags").entries().filter(|(key, _)| is_reserved(key)) {
        output.report(
            &KARPENTER_VALUE,
            &value,
            format!("Karpenter sets the tag {} itself", quote_value(key)),
            "Remove it.",
        );
    }
    for (path, exclusive) in SELECTORS {
        class
            .get(path)
            .items()
            .filter(|term| term.json().is_object())
            .for_each(|term| check_term(&term, exclusive, output));
    }
    check_volumes(&class.get("blockDeviceMappings"), output);
}

fn check_term(term: &Field, exclusive: &[&str], output: &mut Output) {
    let keys: Vec<&str> = term.entries().filter(|(_, field)| is_specified(field)).map(|(key, _)| key).collect();
    if keys.is_empty() {
        output.report(&KARPENTER_VALUE, term, "this selector term is empty", "Give it tags or an id.");
    } else if let Some(key) = exclusive.iter().find(|key| keys.len() > 1 && keys.contains(key)) {
        let message = format!("{key} cannot be combined with anything else in a term");
        output.report(&KARPENTER_VALUE, term, message, "Keep only one, or move each to a separate term.");
    }
    for (key, value) in term.get("tags").entries().filter(|(_, value)| value.str() == Some("")) {
        let message = format!("Karpenter rejects an empty value for the tag {}", quote_value(key));
        output.report(&KARPENTER_VALUE, &value, message, "Write \"*\" to match any value.");
    }
}

fn check_volumes(mappings: &Field, output: &mut Output) {
    for second in mappings.items().map(|mapping| mapping.get("rootVolume")).filter(is_specified).skip(1) {
        output.report(&KARPENTER_VALUE, &second, "only one volume can be the root volume", "Remove all but one.");
    }
    for volume in mappings.items().map(|mapping| mapping.get("ebs")).filter(|volume| volume.json().is_object()) {
        let size = volume.get("volumeSize");
        if !size.is_set() && !volume.get("snapshotID").is_set() {
            output.report(&KARPENTER_VALUE, &size, "a volume needs a size or a snapshot", "Set volumeSize.");
        }
    }
}
