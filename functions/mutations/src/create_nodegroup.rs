use cubfn_eks::aws::roles;
use cubfn_eks::{Cluster, Dialect, Fleet, KubeVersion, Link, Managed, kinds};
use cubfn_sdk::{Function, Input, Output, Parameter, Reach, Result, invalid, refused};
use serde::Deserialize;

use crate::generator::names::{check_subnet_ids, parse_kube_version};
use crate::generator::nodes::{self, InheritedSettings, NodeGroupArguments};
use crate::generator::{Target, UnitBuilder, addons, existing, iam};

pub static FUNCTION: Function = Function::mutation("create-nodegroup", run)
    .summary("Adds a managed node group to a cluster")
    .documentation(
        "The node group inherits the cluster's dialect, region, version, provider config and private subnets, and the \
         role of its other node groups. If there is no such role, one is created. For the first node group of an Auto \
         Mode cluster, the add-ons that its nodes require are added too.",
    )
    .parameters(&[
        existing::CLUSTER,
        Parameter::text("name", "The node group's name in AWS").required(),
        nodes::INSTANCE_TYPES,
        nodes::CAPACITY_TYPE,
        nodes::AMI_TYPE,
        nodes::DISK_SIZE,
        nodes::NODES,
        nodes::NODES_MIN,
        nodes::NODES_MAX,
        nodes::ROLE_ARN,
        Parameter::text_list("subnet-ids", "Subnets for the nodes [default: the cluster's private ones]"),
        Parameter::text(
            "version",
            "The Kubernetes version, which must match the control plane's [default: the control plane's]",
        ),
    ])
    .kinds(&[kinds::CLUSTER])
    .related(
        Reach::Fleet,
        &[kinds::NODE_GROUP, kinds::ADDON, kinds::POD_IDENTITY_ASSOCIATION, kinds::SUBNET, kinds::ROLE],
    )
    .creates_units();

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Arguments {
    cluster: String,
    name: String,
    subnet_ids: Option<Vec<String>>,
    version: Option<String>,
}

fn run(input: &'static Input, output: &mut Output) -> Result {
    let (arguments, nodes): (Arguments, NodeGroupArguments) = (input.arguments()?, input.arguments()?);
    let (fleet, name) = (Fleet::new(input), &arguments.name);
    let cluster = fleet.find_cluster_by_name(&arguments.cluster)?;
    if fleet.node_groups(cluster).any(|group| group.aws_name() == Some(name)) {
        return Err(refused(format!("{} already has a node group named {name}", cluster.name())));
    }

    let mut builder = existing::create_builder(&fleet, cluster);
    let role = match &nodes.node_role_arn {
        Some(arn) => iam::parse_role_arn(&builder.context, "node-role-arn", arn)?,
        None => resolve_role(&mut builder, &fleet, cluster)?,
    };
    let subnets = match arguments.subnet_ids {
        Some(ids) => check_subnet_ids(&ids, 1).map(|()| ids.into_iter().map(Target::Literal).collect())?,
        None => resolve_subnets(&fleet, cluster)?,
    };
    let version = resolve_version(cluster, arguments.version.as_deref())?;
    nodes.add_node_group(&mut builder, name, InheritedSettings { version, role, subnets })?;
    for addon in find_missing_addons(&fleet, cluster) {
        addons::add(&mut builder, addon, None)?;
    }
    existing::emit_units(builder, cluster, output)
}

fn resolve_version(cluster: Cluster, requested: Option<&str>) -> Result<Option<KubeVersion>> {
    let Some(requested) = requested else { return Ok(cluster.version()) };
    let version = parse_kube_version(requested)?;
    match cluster.version() {
        Some(control_plane) if control_plane != version => {
            Err(refused(format!("EKS creates node groups only at the control plane's version, {control_plane}")))
        }
        _ => Ok(Some(version)),
    }
}

/// Returns the role of another node group, or else the role that `create-cluster` would generate.
fn resolve_role(builder: &mut UnitBuilder, fleet: &Fleet, cluster: Cluster) -> Result<Target> {
    let mut links = fleet.node_groups(cluster).flat_map(|group| group.links_at("nodeRoleArn"));
    let suffix = iam::node_group_role_suffix(cluster.is_auto_mode());
    let name = builder.context.format_name(suffix);
    let find_role_by_name = || fleet.in_space_of(*cluster, kinds::ROLE).iter().find(|role| role.name() == name);
    let shared = links.find_map(|link| existing::convert_link_to_target(&link, cluster));
    match shared.or_else(|| existing::build_target(*find_role_by_name()?, cluster)) {
        Some(role) => Ok(role),
        None if cluster.dialect() == Dialect::Ack => {
            Ok(iam::build_role_arn(builder.context.partition, None, &name, "the ARN of an existing role for the nodes"))
        }
        None => iam::add_role(builder, &roles::NODE, suffix, &[]),
    }
}

/// Returns the control plane's subnets, only the private ones if there are any. Falls back to another node group's
/// subnets, because an observe-only cluster may declare none.
fn resolve_subnets(fleet: &Fleet, cluster: Cluster) -> Result<Vec<Target>> {
    let found = fleet.resolve_targets(*cluster, "vpcConfig.subnetIds").unwrap_or_default();
    let private: Vec<_> = found.iter().copied().filter(|&subnet| !is_public(subnet)).collect();
    let chosen = if private.is_empty() { found } else { private };
    let subnet_refs: Option<Vec<_>> =
        chosen.into_iter().map(|subnet| existing::build_target(subnet, cluster)).collect();

    let copy_targets =
        |links: Vec<Link>| links.iter().map(|link| existing::convert_link_to_target(link, cluster)).collect();
    let node_group_subnets = fleet.node_groups(cluster).map(|group| copy_targets(group.links_at("subnetIds")));
    let candidates =
        [subnet_refs, copy_targets(cluster.links_at("vpcConfig.subnetIds"))].into_iter().chain(node_group_subnets);
    let subnets = candidates.flatten().find(|subnets: &Vec<Target>| !subnets.is_empty());
    subnets.ok_or_else(|| invalid(format!("{} declares no subnets; pass --subnet-ids", cluster.name())))
}

fn is_public(subnet: Managed) -> bool {
    subnet.get("mapPublicIpOnLaunch").bool() == Some(true) || subnet.get("tags").key("kubernetes.io/role/elb").is_set()
}

/// Returns the add-ons that the first node group of an Auto Mode cluster needs: Auto Mode provides them only on its own
/// nodes. Empty for other clusters, which already provide them.
fn find_missing_addons(fleet: &Fleet, cluster: Cluster) -> Vec<&'static str> {
    if !cluster.is_auto_mode() || fleet.node_groups(cluster).next().is_some() {
        return Vec::new();
    }
    let lacks_default_addons = cluster.get("bootstrapSelfManagedAddons").bool() == Some(false);
    let has_identities = !fleet.children(cluster, kinds::POD_IDENTITY_ASSOCIATION).is_empty();
    let needed = addons::CORE
        .into_iter()
        .filter(|_| lacks_default_addons)
        .chain(has_identities.then_some(addons::POD_IDENTITY_AGENT));
    needed.filter(|addon| !existing::has_addon(fleet, cluster, addon)).collect()
}
