//! An EC2NodeClass's kubelet settings, which its CRD does not check.

use cubfn_eks::Managed;
use cubfn_sdk::{Field, Output};

use super::values::KARPENTER_VALUE;
use crate::fields::{
    find_specified, grade_unlisted, is_misspelt, is_unresolved, quote_value, read_integer, suggest_choice,
};

const RESERVABLE: &[&str] = &["cpu", "memory", "ephemeral-storage", "pid"];
const SIGNALS: &[&str] = &[
    "memory.available",
    "nodefs.available",
    "nodefs.inodesFree",
    "imagefs.available",
    "imagefs.inodesFree",
    "containerfs.available",
    "containerfs.inodesFree",
    "pid.available",
];

/// Each map, its valid keys, and the map that must have the same keys.
const MAPS: [(&str, &[&str], Option<&str>); 5] = [
    ("kubeReserved", RESERVABLE, None),
    ("systemReserved", RESERVABLE, None),
    ("evictionHard", SIGNALS, None),
    ("evictionSoft", SIGNALS, Some("evictionSoftGracePeriod")),
    ("evictionSoftGracePeriod", SIGNALS, Some("evictionSoft")),
];

pub fn check(class: Managed, output: &mut Output) {
    let Some(kubelet) = find_specified(class, "kubelet") else { return };
    for (map, valid_keys, paired_map) in MAPS {
        for (key, field) in kubelet.get(map).entries().filter(|(key, _)| !is_unresolved(key)) {
            if !valid_keys.contains(&key) {
                let message = format!("{} is not a known key of {map}", quote_value(key));
                let severity = grade_unlisted(is_misspelt(key, valid_keys));
                output.report(&KARPENTER_VALUE, &field, message, suggest_choice(key, valid_keys)).severity(severity);
            } else if let Some(paired_map) = paired_map.filter(|paired_map| lacks_key(&kubelet.get(paired_map), key)) {
                let message = format!("{key} is in {map} and not in {paired_map}");
                output.report(&KARPENTER_VALUE, &field, message, "Set it in both or in neither.");
            }
        }
    }
    let [low, high] = ["imageGCLowThresholdPercent", "imageGCHighThresholdPercent"].map(|key| kubelet.get(key));
    if read_integer(&low).zip(read_integer(&high)).is_some_and(|(low, high)| low >= high) {
        let message = "the image garbage collection high threshold must exceed the low threshold";
        output.report(&KARPENTER_VALUE, &high, message, "Make it greater than imageGCLowThresholdPercent.");
    }
}

/// A variable in place of `map` may expand to any keys.
fn lacks_key(map: &Field, key: &str) -> bool {
    !map.json().is_string() && !map.key(key).is_set()
}
