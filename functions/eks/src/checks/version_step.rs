use cubfn_sdk::{Check, Output, Severity};

use crate::text::format_count;
use crate::{Action, Cluster, Dialect, cluster_yaml};

pub static VERSION_STEP: Check = Check {
    id: "version-step",
    severity: Severity::High,
    finds: "A control plane raised by more than one minor through Crossplane, or lowered. One minor down through \
            Crossplane is medium.",
    why: "EKS upgrades one minor at a time, and Crossplane forwards a larger step unchanged; ACK applies each step \
          itself. EKS rolls back one minor, and only within 7 days of an upgrade; ACK stops on any downgrade. A \
          failed version update blocks every other change to the cluster.",
    bad: cluster_yaml!("version: '1.36'"),
    good: cluster_yaml!("version: '1.35'"),
    before: Some(cluster_yaml!("version: '1.34'")),
    source: "Amazon EKS User Guide, on updating a cluster; the ACK EKS controller",
};

pub fn check_version_step(cluster: Cluster, output: &mut Output) {
    let Some((from, to)) = cluster.version_change().filter(|_| cluster.allows(Action::Update)) else { return };
    let is_ack = cluster.dialect() == Dialect::Ack;
    let revert_advice = || format!("Revert the version to {from}.");
    let (severity, message, advice) = match to.minors_ahead_of(from) {
        step @ 2.. if !is_ack => (
            Severity::High,
            format!("{from} to {to} is {}, and EKS upgrades one at a time", format_count(step, "minor")),
            format!("Set the version to {}, and continue once that upgrade has finished.", from.next()),
        ),
        0.. => return,
        _ if is_ack => (Severity::High, format!("ACK stops on a downgrade, here from {from} to {to}"), revert_advice()),
        -1 => (
            Severity::Medium,
            format!("{from} to {to} is a rollback, which EKS allows only within 7 days of the upgrade"),
            revert_advice(),
        ),
        _ => (Severity::High, format!("EKS cannot downgrade a control plane from {from} to {to}"), revert_advice()),
    };
    output.report(&VERSION_STEP, &cluster.get("version"), message, advice).severity(severity);
}
