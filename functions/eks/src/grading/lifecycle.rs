//! What identifies, creates and deletes the resources of a cluster.

use cubfn_managed::grading::{Change, Disruption, Grade, Outcome, describe_link};
use cubfn_sdk::Value;

use super::Grader;
use super::tables::get_equivalent_kind;
use crate::{Action, Managed, NodeGroup, Typed};

/// These kinds have no name or id: their parameters identify them.
pub(super) fn get_identifying_parameters(resource: Managed) -> Option<String> {
    let get_link = |path| describe_link(resource, path);
    match resource.kind() {
        "AccessEntry" => get_link("principalArn"),
        "AccessPolicyAssociation" => {
            Some(format!("{} {}", get_link("principalArn")?, resource.get("policyArn").str()?))
        }
        "RolePolicyAttachment" => Some(format!("{} {}", get_link("role")?, get_link("policyArn")?)),
        "ClusterAuth" => get_link("clusterName"),
        _ => None,
    }
}

pub(super) fn describe_deletion(resource: Managed) -> Option<&'static str> {
    Some(match get_equivalent_kind(resource) {
        "Cluster" if resource.resource.group == "eksctl.io" => "leaves the cluster without a definition.",
        "Cluster" if resource.get("deletionProtection").bool() == Some(true) => {
            "asks AWS to delete the control plane, which only deletionProtection prevents."
        }
        "Cluster" => "deletes the control plane, and all that runs on it.",
        "NodeGroup" | "NodePool" => "drains and deletes its nodes.",
        "EC2NodeClass" | "NodeClass" => "waits until every NodePool that names it has been changed, which rolls them.",
        _ => return None,
    })
}

/// EKS creates a node group only at its control plane's version. Skips a new cluster, which may be an import.
pub(super) fn find_creation_rejection(grader: &Grader, resource: Managed) -> Option<Change> {
    let group = NodeGroup::from_managed(resource).filter(|group| group.allows(Action::Create))?;
    let cluster = grader.fleet().cluster_of(resource)?;
    let (version, current, previous) = (group.version()?, cluster.version()?, cluster.previous()?.version());
    (version != current && Some(version) != previous).then(|| {
        let reason = format!("A node group can be created only at its control plane's version, {current}.");
        let grade =
            Grade::new(Disruption::None, Outcome::Rejected, reason).with_advice(format!("Create it at {current}."));
        let field = group.version_field();
        Change { from: Value::Null, to: field.to_value(), field, grade }
    })
}
