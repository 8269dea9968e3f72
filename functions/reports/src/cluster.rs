//! The output of `get-eks-cluster`. A setting that the files do not determine is `None`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Text;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterDetails {
    pub cluster: Text,
    pub space: Text,
    pub environment: Option<Text>,
    pub base: bool,
    pub control: Option<ControlPlane>,
    pub node_groups: Vec<NodeGroupDetails>,
    pub addons: Vec<InstalledAddon>,
    pub node_pools: Vec<NodePool>,
    pub network: Vec<SupportingResource>,
    pub iam: Vec<SupportingResource>,
    pub other_eks: Vec<SupportingResource>,
    pub graph: Graph,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    pub name: Text,
    pub api_version: Text,
    pub region: Option<Text>,
    pub origin: Origin,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub space: Text,
    pub unit_slug: Text,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Policies {
    /// The effect of deleting the object, normalized across dialects.
    pub deletion_policy: Text,
    pub management_policies: Option<Vec<Text>>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ControlPlane {
    #[serde(flatten)]
    pub identity: Identity,
    pub external_name: Option<Text>,
    pub version: Option<String>,
    pub endpoint_public_access: Option<bool>,
    pub endpoint_private_access: Option<bool>,
    pub public_access_cidrs: Option<Vec<Text>>,
    pub enabled_cluster_log_types: Option<Vec<Text>>,
    /// Whether it has a customer key. Without one, AWS encrypts with a key of its own.
    pub encryption_configured: bool,
    pub encryption_key: Option<String>,
    pub deletion_protection: Option<bool>,
    pub authentication_mode: Option<Text>,
    pub upgrade_support_type: Option<Text>,
    pub bootstrap_self_managed_addons: Option<bool>,
    pub auto_mode: AutoMode,
    #[serde(flatten)]
    pub policies: Policies,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AutoMode {
    pub compute_enabled: Option<bool>,
    pub load_balancing_enabled: Option<bool>,
    pub block_storage_enabled: Option<bool>,
    pub node_pools: Option<Vec<Text>>,
    pub node_role_arn: Option<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeGroupDetails {
    #[serde(flatten)]
    pub identity: Identity,
    pub cluster_name: Option<Text>,
    pub external_name: Option<Text>,
    pub version: Option<String>,
    pub release_version: Option<Text>,
    pub ami_type: Option<Text>,
    pub capacity_type: Option<Text>,
    pub instance_types: Option<Vec<Text>>,
    pub disk_size: Option<i64>,
    pub min_size: Option<i64>,
    pub max_size: Option<i64>,
    pub desired_size: Option<i64>,
    /// Whether the desired size is only the size at creation, as it also is under ACK's autoscaler annotation.
    pub desired_size_in_init_provider: bool,
    pub launch_template_id: Option<Text>,
    pub launch_template_name: Option<Text>,
    pub launch_template_version: Option<String>,
    #[serde(flatten)]
    pub policies: Policies,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InstalledAddon {
    #[serde(flatten)]
    pub identity: Identity,
    pub cluster_name: Option<Text>,
    pub addon_name: Option<Text>,
    pub addon_version: Option<String>,
    pub resolve_conflicts_on_create: Option<Text>,
    pub resolve_conflicts_on_update: Option<Text>,
    pub preserve: Option<bool>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodePool {
    #[serde(flatten)]
    pub identity: Identity,
    pub node_class_kind: Option<Text>,
    pub node_class: Option<Text>,
    pub limits: Value,
}

#[derive(Deserialize, Serialize)]
pub struct SupportingResource {
    pub group: Text,
    pub version: Text,
    pub kind: Text,
    #[serde(flatten)]
    pub identity: Identity,
}

/// The cluster's resources and the references between them.
#[derive(Default, Deserialize, Serialize)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Node {
    pub kind: Text,
    pub name: String,
    /// Whether the resource is in the files. If not, `name` comes from a reference.
    pub present: bool,
}

/// `from` and `to` are indexes into `nodes`.
#[derive(Deserialize, Serialize)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub field: Text,
    pub state: ReferenceState,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ReferenceState {
    Found,
    Dangling,
    Ambiguous,
    /// The target may exist outside the files.
    Undecided,
}
