//! Checks that a role has the policies that its usage requires.

use cubfn_eks::aws::roles::{CNI, PolicyAlternatives};
use cubfn_eks::text::{format_list, get_arn_name};
use cubfn_eks::{Fleet, Locator, Managed, kinds};
use cubfn_sdk::{Check, Output, Severity};

use super::usage::RoleUsage;
use crate::fields::{find_specified, grade_unlisted, is_misspelt, is_unresolved};

macro_rules! cluster_and_role {
    () => {
        concat!(crossplane!(Cluster, "prod", "roleArnRef: {name: prod}"), crossplane!(Role, "prod", "path: /"))
    };
}

pub static ROLE_POLICIES: Check = Check {
    id: "role-policies",
    severity: Severity::High,
    finds: "A role of a control plane, of nodes or of Fargate pods that lacks an AWS managed policy it needs. Nodes \
            need AmazonEKS_CNI_Policy too, unless the VPC CNI has a role of its own. A role with any custom policy is \
            skipped, since that may be a substitute. Medium if it has an EKS policy that is newer than cubfn.",
    why: "The resources are created but do not work: nodes do not join, images are not pulled, or pods get no address.",
    bad: cluster_and_role!(),
    good: concat!(
        cluster_and_role!(),
        crossplane!(
            RolePolicyAttachment,
            "prod",
            "roleRef: {name: prod}",
            "policyArn: arn:aws:iam::aws:policy/AmazonEKSClusterPolicy"
        )
    ),
    before: None,
    source: "The Amazon EKS User Guide, on the IAM roles of clusters, nodes, Auto Mode, Fargate and the VPC CNI",
};

/// These include every permission that any of the roles requires.
const ADMIN_POLICIES: [&str; 2] = ["AdministratorAccess", "PowerUserAccess"];

/// The attachable AWS managed policies for EKS and ECR, from moto 5.2.7, as of 2026-12-01.
#[rustfmt::skip]
const KNOWN_POLICIES: &[&str] = &[
    "AmazonEC2ContainerRegistryFullAccess", "AmazonEC2ContainerRegistryPowerUser", "AmazonEC2ContainerRegistryPullOnly",
    "AmazonEC2ContainerRegistryReadOnly", "AmazonEKSBlockStoragePolicy", "AmazonEKSBlockStoragePolicyV2",
    "AmazonEKSClusterPolicy", "AmazonEKSComputePolicy", "AmazonEKSDashboardConsoleReadOnly",
    "AmazonEKSFargatePodExecutionRolePolicy", "AmazonEKSLoadBalancingPolicy", "AmazonEKSLocalOutpostClusterPolicy",
    "AmazonEKSMCPReadOnlyAccess", "AmazonEKSNetworkingPolicy", "AmazonEKSServicePolicy",
    "AmazonEKSVPCResourceController", "AmazonEKSWorkerNodeMinimalPolicy", "AmazonEKSWorkerNodePolicy",
    "AmazonEKS_CNI_Policy",
];

pub fn check(fleet: &Fleet, usage: &RoleUsage, output: &mut Output) {
    let requirements =
        usage.purposes.iter().flat_map(|purpose| purpose.policies).copied().chain(usage.runs_cni.then_some(CNI));
    let Some(attached) = requirements.clone().next().and_then(|_| list_managed_policies(fleet, usage.role)) else {
        return;
    };
    let is_met = |requirement: &PolicyAlternatives| {
        attached.iter().any(|policy| requirement.contains(policy) || ADMIN_POLICIES.contains(policy))
    };
    let mut missing: Vec<&str> =
        requirements.filter(|requirement| !is_met(requirement)).map(|requirement| requirement[0]).collect();
    missing.sort_unstable();
    missing.dedup();
    if missing.is_empty() {
        return;
    }
    let users = format_list(
        usage.purposes.iter().filter(|purpose| !purpose.policies.is_empty()).map(|purpose| purpose.assumed_by),
    );
    let policy_list = usage.role.get("managedPolicyArns");
    let advice = if policy_list.is_set() || !usage.role.dialect().is_crossplane() {
        format!("Add the ARN of each to {}.", policy_list.path())
    } else {
        "Add a RolePolicyAttachment for each.".into()
    };
    output
        .report(
            &ROLE_POLICIES,
            &policy_list,
            format!("this is the role of {users}, and it lacks {}", format_list(missing)),
            advice,
        )
        .severity(grade_unlisted(!attached.iter().any(|policy| may_be_newer(policy))));
}

/// Whether `policy` may be a successor of a required policy that is newer than [`KNOWN_POLICIES`].
fn may_be_newer(policy: &str) -> bool {
    let is_related = policy.starts_with("AmazonEKS") || policy.starts_with("AmazonEC2ContainerRegistry");
    // A known policy is its own nearest match.
    is_related && !is_misspelt(policy, KNOWN_POLICIES)
}

/// The names of `role`'s AWS managed policies. `None` if it may have permissions from any other source.
fn list_managed_policies(fleet: &Fleet, role: Managed) -> Option<Vec<&'static str>> {
    let knows_all = |kind| fleet.has_all_referrers(role, kind, "role");
    if ["inlinePolicy", "inlinePolicies"].iter().any(|path| find_specified(role, path).is_some())
        || role.get("managedPolicyArns").json().is_string()
        || !fleet.referrers(role, kinds::ROLE_POLICY, "role").is_empty()
        || !(knows_all(kinds::ROLE_POLICY_ATTACHMENT) && knows_all(kinds::ROLE_POLICY))
    {
        return None;
    }
    let attachments = fleet.referrers(role, kinds::ROLE_POLICY_ATTACHMENT, "role");
    let attached = attachments.iter().flat_map(|attachment| attachment.links_at("policyArn"));
    let links = role.links_at("managedPolicyArns").into_iter().chain(attached);
    links
        .map(|link| match link.locator {
            Locator::Literal(arn) if arn.contains(":iam::aws:policy/") => {
                Some(get_arn_name(arn)).filter(|name| !is_unresolved(name))
            }
            _ => None,
        })
        .collect()
}
