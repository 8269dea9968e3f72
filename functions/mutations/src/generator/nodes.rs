//! Managed node groups.

use cubfn_eks::{KubeVersion, aws, kinds};
use cubfn_sdk::{Parameter, Result, invalid};
use serde::Deserialize;

use super::names::{MAX_LABEL_LENGTH, check_name, require};
use super::{Target, UnitBuilder};

pub const INSTANCE_TYPES: Parameter = Parameter::text_list("instance-types", "Instance types [default: m6i.large]");
pub const CAPACITY_TYPE: Parameter =
    Parameter::choice("capacity-type", &["ON_DEMAND", "SPOT"], "The EC2 capacity type [default: ON_DEMAND]");
pub const AMI_TYPE: Parameter =
    Parameter::text("ami-type", "The AMI type [default: the AL2023 for the instance types]");
pub const DISK_SIZE: Parameter = Parameter::integer("node-disk-size", "Each node's disk, in GiB [default: 80]");
pub const NODES: Parameter = Parameter::integer("nodes", "The number of nodes at creation [default: 2]");
pub const NODES_MIN: Parameter = Parameter::integer(
    "nodes-min",
    "The minimum node count, for an autoscaler [default: --nodes, or at most 2 with --nodes-max]",
);
pub const NODES_MAX: Parameter = Parameter::integer(
    "nodes-max",
    "The maximum node count, for an autoscaler [default: --nodes, or at least 6 with --nodes-min]",
);
pub const ROLE_ARN: Parameter = Parameter::text("node-role-arn", "An existing role for the node group's nodes");

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct NodeGroupArguments {
    instance_types: Option<Vec<String>>,
    capacity_type: Option<String>,
    ami_type: Option<String>,
    node_disk_size: Option<i64>,
    nodes: Option<i64>,
    nodes_min: Option<i64>,
    nodes_max: Option<i64>,
    pub node_role_arn: Option<String>,
}

/// The settings that a node group inherits from its cluster.
pub struct InheritedSettings {
    pub version: Option<KubeVersion>,
    pub role: Target,
    pub subnets: Vec<Target>,
}

impl NodeGroupArguments {
    pub fn add_node_group(&self, builder: &mut UnitBuilder, name: &str, inherited: InheritedSettings) -> Result {
        check_name("the node group's name", name, MAX_LABEL_LENGTH)?;
        let (min, desired, max) = self.resolve_sizes()?;
        let instance_types = self.instance_types.clone().unwrap_or_else(|| vec!["m6i.large".into()]);
        let default_ami_type = select_common_ami_type(&instance_types)?;
        if self.ami_type.is_none() && instance_types.iter().all(|name| find_architecture(name).is_none()) {
            let names = instance_types.join(", ");
            builder.warn(format!(
                "the architecture of {names} is unknown; if {default_ami_type} is wrong, pass --ami-type"
            ));
        }
        let disk_size = self.node_disk_size.unwrap_or(80);
        require(disk_size >= 1, || format!("--node-disk-size is {disk_size}, and must be at least 1"))?;

        let cluster = Target::from_name(&builder.context.cluster);
        let suffix = format!("nodegroup-{name}");
        let group = builder.add(kinds::NODE_GROUP, &suffix, name);
        group.set_aws_name(name).set_default_tags().disable_late_initialization();
        group.set_reference("clusterName", cluster).set_reference("nodeRoleArn", inherited.role);
        group.set_references("subnetIds", &inherited.subnets);
        group.set("instanceTypes", instance_types).set("diskSize", disk_size);
        group.set("amiType", self.ami_type.as_deref().unwrap_or(default_ami_type));
        group.set("capacityType", self.capacity_type.as_deref().unwrap_or("ON_DEMAND"));
        group.set_sizes(min, desired, max).set("updateConfig.maxUnavailablePercentage", 25);
        if let Some(version) = inherited.version {
            group.set("version", version.to_string());
        }
        Ok(())
    }

    /// Returns `(min, desired, max)`, with defaults adjusted to be consistent with the specified sizes. No autoscaler
    /// is generated, so the size is fixed unless `--nodes-min` or `--nodes-max` is specified.
    fn resolve_sizes(&self) -> Result<(i64, i64, i64)> {
        let default_desired = self.nodes_max.map_or(2, |max| max.min(2));
        let desired = self.nodes.unwrap_or(self.nodes_min.map_or(default_desired, |min| min.max(default_desired)));
        let (min, max) = match (self.nodes_min, self.nodes_max) {
            (None, None) if desired > 0 => (desired, desired),
            (min, max) => (min.unwrap_or(desired.min(2)), max.unwrap_or(desired.max(6))),
        };
        require(max >= 1, || format!("--nodes-max is {max}, and must be at least 1"))?;
        require(min >= 0 && desired >= 0, || "--nodes and --nodes-min cannot be negative".into())?;
        require(min <= max, || format!("--nodes-min {min} is above --nodes-max {max}"))?;
        require((min..=max).contains(&desired), || format!("--nodes {desired} is outside the range {min} to {max}"))?;
        Ok((min, desired, max))
    }
}

/// Selects one AMI type that supports all `instance_types`.
fn select_common_ami_type(instance_types: &[String]) -> Result<&'static str> {
    let architecture = instance_types.iter().find_map(|name| find_architecture(name));
    let ami_types = instance_types
        .iter()
        .map(|instance_type| select_ami_type(instance_type, architecture))
        .collect::<Result<Vec<_>>>()?;
    let first = *ami_types.first().ok_or_else(|| invalid("--instance-types is empty"))?;
    let is_arm = |ami_type: &str| ami_type.contains("_ARM_");
    require(ami_types.iter().all(|&ami_type| is_arm(ami_type) == is_arm(first)), || {
        "--instance-types mixes Arm and x86 instances, and a node group has one AMI".into()
    })?;
    Ok(ami_types.into_iter().find(|ami_type| !ami_type.ends_with("_STANDARD")).unwrap_or(first))
}

fn find_architecture(instance_type: &str) -> Option<&'static str> {
    aws::Family::parse(instance_type)?.architecture()
}

fn select_ami_type(instance_type: &str, default_architecture: Option<&'static str>) -> Result<&'static str> {
    require(aws::is_instance_type(instance_type), || {
        format!("--instance-types: {instance_type:?} is not a type such as m6i.large")
    })?;
    let family = aws::Family::parse(instance_type);
    let is_arm = find_architecture(instance_type).or(default_architecture) == Some("arm64");
    Ok(match (family.is_some_and(aws::Family::has_nvidia_gpu), is_arm) {
        (true, true) => "AL2023_ARM_64_NVIDIA",
        (true, false) => "AL2023_x86_64_NVIDIA",
        (false, true) => "AL2023_ARM_64_STANDARD",
        _ if family.is_some_and(|family| matches!(family.series, "inf" | "trn")) => "AL2023_x86_64_NEURON",
        _ => "AL2023_x86_64_STANDARD",
    })
}
