//! Checks of ARNs, zones, CIDR ranges and names that depend on more than the string format.

use cubfn_eks::{Managed, aws, schema};
use cubfn_sdk::{Field, Output, Severity};
use ipnet::Ipv4Net;

use super::checks::API_VALUE;
use crate::fields::{is_node_entry, quote_value, read_string};

/// The add-ons that most clusters have. Any other name may be a newer or a third party's add-on.
const COMMON_ADDONS: [&str; 7] = [
    "vpc-cni",
    "coredns",
    "kube-proxy",
    "eks-pod-identity-agent",
    "aws-ebs-csi-driver",
    "aws-efs-csi-driver",
    "metrics-server",
];

pub fn get_partition(resource: Managed) -> Option<&'static str> {
    aws::get_partition(resource.region()?)
}

pub fn is_iam_arn(text: &str, partition: Option<&str>, types: &[&str]) -> bool {
    let parts: Vec<&str> = text.splitn(6, ':').collect();
    let ["arn", actual_partition, "iam", "", account, resource] = parts[..] else { return false };
    let kind = resource.split_once('/').map_or(resource, |(kind, _name)| kind);
    partition.is_none_or(|partition| partition == actual_partition) && !account.is_empty() && types.contains(&kind)
}

pub fn check_principal(resource: Managed, field: &Field, output: &mut Output) {
    let Some(arn) = read_string(field) else { return };
    let partition = get_partition(resource);
    let (violation, advice) = if arn.contains(":assumed-role/") {
        ("is a session, not a role", "Use the ARN of the IAM role that the session assumed.".into())
    } else if !is_iam_arn(arn, partition, &["role", "user", "root", "federated-user"]) {
        ("is not an IAM role or user", format!("Use arn:{}:iam::ACCOUNT:role/NAME.", partition.unwrap_or("aws")))
    } else if arn.contains(":role/aws-service-role/") {
        ("is a service-linked role, which can have no access entry", "Use a role that is not service-linked.".into())
    } else if arn.contains(":role/AWSReservedSSO_") {
        ("lacks the role's path", "Use the role's full ARN, with aws-reserved/sso.amazonaws.com/.".into())
    } else if !is_node_entry(resource) || arn.contains(":role/") {
        return;
    } else {
        ("is not a role, and an entry for nodes accepts only roles", "Use the nodes' role, or type STANDARD.".into())
    };
    output.report(&API_VALUE, field, format!("the principal {} {violation}", quote_value(arn)), advice);
}

pub fn check_key_region(cluster: Managed, field: &Field, output: &mut Output) {
    let key_region = read_string(field).filter(|key| key.starts_with("arn:")).and_then(|arn| arn.split(':').nth(3));
    if let Some((key_region, region)) = key_region.zip(cluster.region()).filter(|(key, cluster)| key != cluster) {
        let message =
            format!("the key is in {}, and EKS accepts only a key in the cluster's region", quote_value(key_region));
        output.report(&API_VALUE, field, message, format!("Use a key in {region}."));
    }
}

pub fn check_zone_region(subnet: Managed, field: &Field, output: &mut Output) {
    let Some((zone, region)) = read_string(field).zip(subnet.region()) else { return };
    if !zone.is_empty() && zone.strip_prefix(region).is_none_or(str::is_empty) {
        let advice = format!("Use a zone's name, such as {region}a. A zone id goes in availabilityZoneId.");
        output.report(&API_VALUE, field, format!("{} is not a zone of {region}", quote_value(zone)), advice);
    }
}

/// Medium, because the rejection is known from user reports and is not in the API model.
pub fn check_public_cidr(_cluster: Managed, field: &Field, output: &mut Output) {
    let range = read_string(field).and_then(|range| range.parse::<Ipv4Net>().ok());
    if let Some(range) = range.filter(|range| range.network().is_private() && range.broadcast().is_private()) {
        let message = format!("{range} is a private range, which EKS rejects for the public endpoint");
        let advice = "List the public addresses that callers come from. Private networks use the private endpoint.";
        output.report(&API_VALUE, field, message, advice).severity(Severity::Medium);
    }
}

/// AWS managed policies that EKS clusters use, with their paths.
const MANAGED_POLICIES: [&str; 8] = [
    "service-role/AmazonEBSCSIDriverPolicy",
    "service-role/AmazonEFSCSIDriverPolicy",
    "AmazonEC2ContainerRegistryPullOnly",
    "AmazonEC2ContainerRegistryReadOnly",
    "AmazonEKSClusterPolicy",
    "AmazonEKSWorkerNodePolicy",
    "AmazonEKS_CNI_Policy",
    "AmazonSSMManagedInstanceCore",
];

/// EKS access policies, which grant permissions inside a cluster and do not exist in IAM.
const ACCESS_POLICIES: [&str; 5] = [
    "AmazonEKSAdminPolicy",
    "AmazonEKSAdminViewPolicy",
    "AmazonEKSClusterAdminPolicy",
    "AmazonEKSEditPolicy",
    "AmazonEKSViewPolicy",
];

pub fn check_managed_policy(_resource: Managed, field: &Field, output: &mut Output) {
    let Some((account, policy_name)) = read_string(field).and_then(|arn| arn.split_once(":aws:policy/")) else {
        return;
    };
    if MANAGED_POLICIES.contains(&policy_name) {
        return;
    }
    let normalize = |name: &str| name.rsplit('/').next().unwrap_or(name).replace(['_', '-'], "").to_ascii_lowercase();
    let advice = match MANAGED_POLICIES.into_iter().find(|known| normalize(known) == normalize(policy_name)) {
        // IAM matches names case-insensitively.
        Some(suggestion) if suggestion.eq_ignore_ascii_case(policy_name) => return,
        Some(suggestion) => format!("Write {account}:aws:policy/{suggestion}."),
        None if ACCESS_POLICIES.contains(&policy_name) => {
            "It is an EKS access policy: associate it with an access entry.".into()
        }
        None => return,
    };
    output.report(&API_VALUE, field, format!("IAM has no AWS managed policy {}", quote_value(policy_name)), advice);
}

pub fn check_audiences(provider: Managed, field: &Field, output: &mut Output) {
    let is_for_cluster = provider.get("url").str().is_some_and(|url| url.contains("oidc.eks."));
    let lacks_sts =
        || provider.get("clientIdList").list().is_some_and(|ids| !ids.iter().any(|id| id.starts_with("sts.")));
    if is_for_cluster && lacks_sts() {
        let message = "service account tokens are for sts.amazonaws.com, so STS rejects them";
        output.report(&API_VALUE, field, message, "Add sts.amazonaws.com to the list.").severity(Severity::Medium);
    }
}

pub fn check_addon_name(_addon: Managed, field: &Field, output: &mut Output) {
    let Some(name) = read_string(field).filter(|name| !COMMON_ADDONS.contains(name)) else { return };
    let normalize = |name: &str| {
        let name = name.to_ascii_lowercase().replace(['-', '_', ' '], "");
        name.trim_start_matches("amazon").trim_start_matches("aws").trim_start_matches("eks").to_owned()
    };
    let find_near_miss = || schema::find_near_miss(name, COMMON_ADDONS[..3].iter().copied());
    if let Some(suggestion) =
        COMMON_ADDONS.into_iter().find(|known| normalize(known) == normalize(name)).or_else(find_near_miss)
    {
        let message = format!("EKS has no add-on named {}", quote_value(name));
        output.report(&API_VALUE, field, message, format!("Did you mean {suggestion}?"));
    }
}
