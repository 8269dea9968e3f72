use cubfn_sdk::{Check, Output, Severity};

use crate::grading::format_node_group_arguments;
use crate::text::format_count;
use crate::{Action, Cluster, Fleet, KubeVersion, NodeGroup, cluster_yaml, node_group_yaml};

pub static NODE_SKEW: Check = Check {
    id: "node-skew",
    severity: Severity::High,
    finds: "A node group whose version differs from its control plane's: low at one minor behind, medium at two or three, \
            high beyond that or when it is ahead. One that is new since the baseline is high at any gap, or at least \
            medium if its control plane is new or changing too.",
    why: "Node groups are not upgraded with the control plane. A kubelet may be older than the API server by three \
          minors and never newer, and EKS requires matching versions before the next upgrade. It creates \
          a node group only at its cluster's version.",
    bad: concat!(cluster_yaml!("version: '1.35'"), node_group_yaml!("version: '1.36'")),
    good: concat!(cluster_yaml!("version: '1.35'"), node_group_yaml!("version: '1.35'")),
    before: None,
    source: "Kubernetes version skew policy; Amazon EKS User Guide, on updating a cluster",
};

pub fn check_node_skew(fleet: &Fleet, group: NodeGroup, cluster: Cluster, output: &mut Output) {
    let (Some(node_version), Some(control_plane)) = (group.version(), cluster.version()) else { return };
    let field = group.version_field();
    let skew = control_plane.minors_ahead_of(node_version);
    if skew < 0 {
        let message = format!("the node group is on {node_version}, ahead of its control plane on {control_plane}");
        let advice =
            format!("Upgrade the control plane to {node_version} first, or revert the node group to {control_plane}.");
        output.report(&NODE_SKEW, &field, message, advice);
    } else if skew > 0 && group.is_new() && group.allows(Action::Create) && !group.may_be_adopted() {
        // Files added in the same change may describe an existing cluster.
        let is_certain = skew > KubeVersion::MAX_SKEW || !(cluster.is_new() || cluster.version_change().is_some());
        let message = format!(
            "this new node group is on {node_version}, and EKS creates one only at the cluster's {control_plane}"
        );
        let advice = format!("Set the version to {control_plane}.");
        output.report(&NODE_SKEW, &field, message, advice).severity(if is_certain {
            Severity::High
        } else {
            Severity::Medium
        });
    } else if skew > 0 {
        let (severity, consequence) = match skew {
            1 => (Severity::Low, ""),
            2..=KubeVersion::MAX_SKEW => (Severity::Medium, ""),
            _ => (Severity::High, ", which is more than Kubernetes supports"),
        };
        let gap = format_count(skew, "minor");
        let message = format!(
            "the node group is on {node_version}, {gap} behind its control plane on {control_plane}{consequence}"
        );
        let command =
            format!("cubfn upgrade nodegroup {} --to {control_plane}", format_node_group_arguments(fleet, *group));
        let advice = format!("Upgrade it, which rolls its nodes: {command}");
        output.report(&NODE_SKEW, &field, message, advice).severity(severity);
    }
}
