//! The AWS APIs' constraints on each field, by canonical path. `*` matches each list item.

mod ec2;
mod eks;
mod iam;

use cubfn_eks::Managed;

use super::formats::*;
use super::rule::Rule;

type Rules = &'static [(&'static str, Rule)];

pub fn get_rules(resource: Managed) -> Rules {
    eks::get_rules(resource)
        .or_else(|| ec2::get_rules(resource))
        .or_else(|| iam::get_rules(resource))
        .unwrap_or_default()
}

/// The format of the AWS name of `kind`, if the name is user-defined.
pub fn get_name_format(kind: &str) -> Option<StringFormat> {
    Some(match kind {
        "Cluster" | "Capability" => EKS_NAME,
        "FargateProfile" => FARGATE_PROFILE_NAME,
        "NodeGroup" => NODE_GROUP_NAME,
        "LaunchTemplate" => LAUNCH_TEMPLATE_NAME,
        "Role" => ROLE_NAME,
        "Policy" => POLICY_NAME,
        _ => return None,
    })
}
