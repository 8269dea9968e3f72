//! The services that a running cluster requires, and the clusters that still have them after the change.

use std::collections::{HashMap, HashSet};

use cubfn_managed::grading::Pair;
use cubfn_sdk::Field;

use super::scope::{ClusterSet, Membership, Scope};
use crate::grading::Grader;
use crate::grading::rules::find_enforced_desired_size;
use crate::grading::tables::get_equivalent_kind;
use crate::{Fleet, Locator, Managed, text};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Service {
    /// A node group, a NodePool, a Fargate profile or Auto Mode's built-in pools.
    Nodes,
    /// Nodes that Auto Mode does not manage.
    StandardNodes,
    AutoMode,
    Administrator,
}

impl Service {
    const ALL: [Self; 4] = [Self::Nodes, Self::StandardNodes, Self::AutoMode, Self::Administrator];

    pub fn is_provided_by(self, resource: Managed) -> bool {
        match (self, get_equivalent_kind(resource)) {
            (Self::Nodes | Self::StandardNodes, "NodeGroup") => {
                resource.get("scalingConfig.maxSize").int() != Some(0)
                    && find_enforced_desired_size(resource) != Some(0)
            }
            (Self::Nodes | Self::StandardNodes, "FargateProfile") => true,
            (Self::Nodes, "NodePool") => resource.get("replicas").int() != Some(0),
            (Self::StandardNodes, "NodePool") => {
                resource.get("template.spec.nodeClassRef.kind").str() != Some("NodeClass")
            }
            (Self::Nodes, "Cluster") => {
                Self::AutoMode.is_provided_by(resource)
                    && resource.get("computeConfig.nodePools").items().next().is_some()
            }
            (Self::AutoMode, "Cluster") => resource.get("computeConfig.enabled").bool() == Some(true),
            (Self::Administrator, "Cluster") => {
                resource.get("accessConfig.bootstrapClusterCreatorAdminPermissions").bool() == Some(true)
            }
            (Self::Administrator, "AccessPolicyAssociation") => {
                is_admin_policy(&resource.get("policyArn"), &resource.get("accessScope.type"))
            }
            (Self::Administrator, "AccessEntry") => {
                // RBAC bindings are not in the request, so only its name shows that a group is for administrators.
                let is_admin_group =
                    |group: &str| group.to_ascii_lowercase().contains("admin") || group.ends_with("masters");
                let mut policies = resource.resource.get("spec.accessPolicies").items();
                policies.any(|policy| is_admin_policy(&policy.get("policyARN"), &policy.get("accessScope.type")))
                    || resource.get("kubernetesGroups").strings().any(is_admin_group)
            }
            _ => false,
        }
    }

    /// Whether an edit of the field at `path` can stop a remaining resource from providing the service.
    pub fn is_set_by_path(self, path: &str) -> bool {
        let keys: &[&str] = match self {
            Self::Administrator => &["accessPolicies", "kubernetesGroups"],
            _ => &["scalingConfig", "replicas", "computeConfig"],
        };
        path.split('.').any(|step| keys.contains(&step))
    }

    pub fn noun(self) -> &'static str {
        if self == Self::Administrator { "administrator" } else { "nodes" }
    }

    pub fn describe_loss(self) -> &'static str {
        match self {
            Self::Administrator => "It removes the last administrator that the files define for this cluster.",
            _ => "It removes the last nodes that the files define for this cluster.",
        }
    }

    pub fn advice(self) -> &'static str {
        match self {
            Self::Administrator => "Revert it, and add another administrator in an earlier change.",
            _ => "Revert it, and add other nodes in an earlier change.",
        }
    }
}

fn is_admin_policy(policy_arn: &Field, scope_type: &Field) -> bool {
    policy_arn.str().is_some_and(|arn| arn.ends_with("/AmazonEKSClusterAdminPolicy"))
        && scope_type.str() != Some("namespace")
}

/// A cluster, and the name of an IAM role or user.
type Principal = (Scope, &'static str);

pub(in crate::grading) struct Services {
    clusters_by_service: HashMap<Service, ClusterSet>,
    /// The principals of the remaining AccessPolicyAssociations that grant cluster administration.
    admin_principals: HashSet<Principal>,
}

impl Services {
    pub fn new(grader: &Grader, retained: impl Iterator<Item = Pair<Managed>>, deleted: &[Managed]) -> Self {
        let fleet = &grader.baseline().fleet;
        let deleted_entries = deleted.iter().filter(|resource| resource.kind() == "AccessEntry");
        let deleted_principals: HashSet<_> =
            deleted_entries.filter_map(|&entry| find_principal(fleet, entry)).collect();
        let mut services = Self { clusters_by_service: HashMap::new(), admin_principals: HashSet::new() };
        for revisions in retained {
            for service in
                Service::ALL.into_iter().filter(|service| revisions.both(|&side| service.is_provided_by(side)))
            {
                let association =
                    Some(revisions.before).filter(|resource| resource.kind() == "AccessPolicyAssociation");
                let principal = association.and_then(|association| find_principal(fleet, association));
                services.admin_principals.extend(principal);
                // EKS deletes an access entry's policy associations with it.
                if principal.is_none_or(|principal| !deleted_principals.contains(&principal)) {
                    services.clusters_by_service.entry(service).or_default().insert_cluster_of(fleet, revisions.before);
                }
            }
        }
        services
    }

    /// Whether the cluster of `resource`, which is a baseline revision, has `service` throughout the change.
    pub(super) fn is_available(&self, grader: &Grader, service: Service, resource: Managed) -> bool {
        let clusters = self.clusters_by_service.get(&service);
        clusters.is_some_and(|clusters| clusters.contains_cluster_of(&grader.baseline().fleet, resource))
    }

    pub fn has_admin_policy(&self, grader: &Grader, entry: Managed) -> bool {
        find_principal(&grader.baseline().fleet, entry)
            .is_some_and(|principal| self.admin_principals.contains(&principal))
    }
}

fn find_principal(fleet: &Fleet, resource: Managed) -> Option<Principal> {
    Some((Membership::new(fleet, resource).scope, find_principal_name(fleet, resource)?))
}

fn find_principal_name(fleet: &Fleet, resource: Managed) -> Option<&'static str> {
    let link = resource.links_at("principalArn").into_iter().next()?;
    match link.locator {
        Locator::Literal(arn) => Some(text::get_arn_name(arn)),
        Locator::Name(_) | Locator::Selector(_) => match fleet.resolve(&link).single()? {
            entry if entry.kind() == "AccessEntry" => find_principal_name(fleet, entry),
            role => role.aws_name(),
        },
    }
}
