//! The tables that describe the kinds of EKS, of the services that a cluster uses, and of Karpenter.

mod defaults;
mod references;
mod shapes;

use cubfn_managed::{Dialect, Model, NameSource, Parent};

use crate::kinds;

pub static MODEL: Model = Model {
    services: &["eks", "ec2", "iam", "kms"],
    plain_kinds: kinds::ANY_KARPENTER,
    shapes: shapes::SHAPES,
    references: references::REFERENCES,
    parent: Some(Parent { kinds: kinds::CLUSTER, path: "clusterName" }),
    get_name_source,
    get_default: defaults::get_default,
    is_creation_default: defaults::is_creation_default,
};

fn get_name_source(kind: &str, dialect: Dialect) -> Option<NameSource> {
    let ack_path = match kind {
        "Addon" => return Some(NameSource::Setting("addonName")),
        "Capability" => return Some(NameSource::Setting("capabilityName")),
        "LaunchTemplate" => return Some(NameSource::Setting("name")),
        "IdentityProviderConfig" => "oidc.identityProviderConfigName",
        "Cluster" | "NodeGroup" | "FargateProfile" | "Role" | "Policy" | "InstanceProfile" => "name",
        _ => return None,
    };
    Some(if dialect == Dialect::Ack { NameSource::Setting(ack_path) } else { NameSource::Metadata })
}
