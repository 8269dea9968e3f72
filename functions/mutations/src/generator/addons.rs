//! Generates EKS add-ons.

use cubfn_eks::{AddonVersion, kinds};
use cubfn_sdk::Result;

use super::names::{require, slugify};
use super::{Target, UnitBuilder};

/// The add-ons that nodes outside Auto Mode need to join the cluster and run pods.
pub const CORE: [&str; 3] = ["vpc-cni", "coredns", "kube-proxy"];
pub const POD_IDENTITY_AGENT: &str = "eks-pod-identity-agent";

/// The add-ons that call AWS APIs, each with its service account and managed policy.
const REQUIRED_PERMISSIONS: [(&str, &str, &str); 2] = [
    ("aws-ebs-csi-driver", "ebs-csi-controller-sa", "service-role/AmazonEBSCSIDriverPolicy"),
    ("aws-efs-csi-driver", "efs-csi-controller-sa", "service-role/AmazonEFSCSIDriverPolicy"),
];

/// If `version` is `None`, EKS selects the default for the cluster's Kubernetes version.
pub fn add(builder: &mut UnitBuilder, name: &str, version: Option<&str>) -> Result {
    let is_name = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte));
    require(is_name && !slugify(name).is_empty(), || {
        format!("{name:?} is not the name of an add-on, such as vpc-cni")
    })?;
    let cluster = builder.context.cluster.clone();
    let suffix = format!("addon-{}", slugify(name));
    let addon = builder.add(kinds::ADDON, &suffix, &suffix);
    addon.set_reference("clusterName", Target::from_name(&cluster)).set("addonName", name).set_default_tags();
    addon.set("resolveConflictsOnCreate", "OVERWRITE").set("resolveConflictsOnUpdate", "OVERWRITE");
    if !addon.is_ack() {
        // Deleting the object must not remove cluster DNS or pod networking.
        addon.set("preserve", true);
    }
    if let Some(version) = version {
        require(AddonVersion::parse(version).is_some(), || {
            format!("{version:?} is not a version of {name}, such as v1.19.0-eksbuild.1")
        })?;
        addon.set("addonVersion", version);
    }
    if let Some((_, account, policy)) = REQUIRED_PERMISSIONS.into_iter().find(|(addon, ..)| *addon == name) {
        let (cluster, partition) = (cubfn_eks::text::quote_for_shell(&cluster), builder.context.partition);
        builder.warn(format!(
            "{name} needs AWS permissions. Grant them with: cubfn create pod-identity {cluster} {account} \
             --namespace kube-system --policy-arn arn:{partition}:iam::aws:policy/{policy}"
        ));
    }
    Ok(())
}

/// Warns if Auto Mode already provides the add-on `name`. Call only for a cluster without node groups.
pub fn warn_if_built_in(builder: &mut UnitBuilder, name: &str) {
    if CORE.contains(&name) || [POD_IDENTITY_AGENT, "aws-ebs-csi-driver"].contains(&name) {
        builder.warn(format!("Auto Mode provides {name} on its own nodes; the add-on applies only to other nodes"));
    }
}
