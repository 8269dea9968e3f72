//! Checks the limit on unavailable nodes during an update.

use cubfn_eks::NodeGroup;
use cubfn_sdk::{Check, Field, Output, Severity};

use crate::fields::{find_specified, get_leaf_key, is_specified, read_integer};

pub static UPDATE_CONFIG: Check = Check {
    id: "update-config",
    severity: Severity::High,
    finds: "An updateConfig with both or neither of maxUnavailable and maxUnavailablePercentage, or with one outside \
            1 to 100.",
    why: "EKS requires exactly one of the two, and rejects the whole request otherwise.",
    bad: crossplane!(NodeGroup, "web", "updateConfig: {maxUnavailable: 1, maxUnavailablePercentage: 10}"),
    good: crossplane!(NodeGroup, "web", "updateConfig: {maxUnavailablePercentage: 10}"),
    before: None,
    source: "NodegroupUpdateConfig in the EKS API model (botocore 1.45.11)",
};

pub fn check(group: NodeGroup, output: &mut Output) {
    let Some(update_config) =
        find_specified(*group, "updateConfig").filter(|update_config| update_config.json().is_object())
    else {
        return;
    };
    let limits = ["updateConfig.maxUnavailable", "updateConfig.maxUnavailablePercentage"].map(|path| group.get(path));
    // Crossplane does not send a zero.
    let is_sent = |limit: &Field| is_specified(limit) || (limit.is_set() && !group.dialect().is_crossplane());
    let sent: Vec<&Field> = limits.iter().map(|limit| &**limit).filter(|&limit| is_sent(limit)).collect();
    let advice = "Set exactly one of maxUnavailable and maxUnavailablePercentage, from 1 to 100.";
    let (field, message) = match sent[..] {
        [] if group.may_be_adopted() => return,
        [] => (&update_config, "updateConfig sets no limit on unavailable nodes".into()),
        [limit] => match read_integer(limit).filter(|value| !(1..=100).contains(value)) {
            Some(value) => (limit, format!("{} is {value}, outside 1 to 100", get_leaf_key(limit))),
            None => return,
        },
        _ => (&update_config, "updateConfig sets both maxUnavailable and maxUnavailablePercentage".into()),
    };
    output.report(&UPDATE_CONFIG, field, message, advice);
}
