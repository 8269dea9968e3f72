//! AWS constants and lookups shared by the checks and the generators.

mod families;
mod instances;
pub mod roles;

pub use instances::{Family, is_instance_type, may_be_newer_size};

/// The zones in which EKS rejects cluster subnets. Zone ids, unlike zone names, are the same in every account.
pub const UNSUPPORTED_ZONE_IDS: [&str; 3] = ["use1-az3", "usw1-az2", "cac1-az3"];

/// Whether an access entry of this type is for nodes, and not for people or workloads.
pub fn is_node_entry_type(entry_type: &str) -> bool {
    matches!(entry_type, "EC2" | "EC2_LINUX" | "EC2_WINDOWS" | "FARGATE_LINUX" | "HYBRID_LINUX" | "HYPERPOD_LINUX")
}

/// Returns the ARN partition of `region`, or None for the isolated and sovereign regions.
pub fn get_partition(region: &str) -> Option<&'static str> {
    if region.contains("-iso") || region.starts_with("eusc-") {
        None
    } else if region.starts_with("us-gov-") {
        Some("aws-us-gov")
    } else {
        Some(if region.starts_with("cn-") { "aws-cn" } else { "aws" })
    }
}
