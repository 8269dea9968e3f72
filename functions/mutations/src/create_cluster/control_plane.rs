//! The control plane, its roles, and its first administrator.

use cubfn_eks::aws::roles;
use cubfn_eks::cidr::IpNet;
use cubfn_eks::{Cluster, Dialect, KubeVersion, kinds, text};
use cubfn_sdk::{Result, json};

use super::arguments::Arguments;
use crate::generator::names::require;
use crate::generator::{Object, Target, UnitBuilder, iam};

const LOG_TYPES: [&str; 3] = ["api", "audit", "authenticator"];
const NODE_POOLS: [&str; 2] = ["general-purpose", "system"];
const MIN_AUTO_MODE_VERSION: KubeVersion = KubeVersion::new(29);
pub const AUTO_NODE_ROLE_SUFFIX: &str = "node-role";
pub const ADMIN_SUFFIX: &str = "access-admin";

pub fn add_resources(
    builder: &mut UnitBuilder,
    arguments: &Arguments,
    region: &str,
    version: KubeVersion,
    subnets: &[Target],
) -> Result {
    let purpose = if arguments.auto_mode() { &roles::AUTO_MODE_CLUSTER } else { &roles::CLUSTER };
    let role = match &arguments.cluster_role_arn {
        Some(arn) => iam::parse_role_arn(&builder.context, "cluster-role-arn", arn)?,
        None => add_or_reference_role(builder, arguments, purpose, "cluster-role", "cluster-role-arn")?,
    };
    let pools = resolve_node_pools(arguments, version)?;
    let node_role = if pools.is_empty() { None } else { Some(resolve_auto_node_role(builder, arguments)?) };
    if arguments.auto_mode() && pools.is_empty() {
        builder.warn("with no built-in node pool, nothing runs until you add a NodeClass and a NodePool");
    }

    let cluster = builder.add(kinds::CLUSTER, "cluster", "").set_aws_name(&arguments.name).set_default_tags();
    cluster
        .set("version", version.to_string())
        .set_reference("roleArn", role)
        .set_references("vpcConfig.subnetIds", subnets);
    // With STANDARD, AWS upgrades the cluster at the end of standard support, and the file then specifies a downgrade.
    cluster.set("upgradePolicy.supportType", "EXTENDED").set("deletionProtection", true);
    // Required by Auto Mode, and immutable. Add-ons are generated as separate resources instead.
    cluster.set("bootstrapSelfManagedAddons", false);
    // The creator is the controller's IAM role, which needs no access inside the cluster.
    cluster.set("accessConfig.authenticationMode", "API");
    cluster.set("accessConfig.bootstrapClusterCreatorAdminPermissions", false);
    match cluster.is_ack() {
        true => cluster.set("logging.clusterLogging", json!([{"enabled": true, "types": LOG_TYPES}])),
        false => cluster.set("enabledClusterLogTypes", LOG_TYPES),
    };
    set_endpoint(cluster, arguments)?;
    if let Some(key) = arguments.resolve_kms_key(region)? {
        cluster.set_reference("encryptionConfig.provider.keyArn", key).set("encryptionConfig.resources", ["secrets"]);
    }
    for switch in Cluster::AUTO_MODE_SWITCHES.into_iter().filter(|_| arguments.auto_mode()) {
        cluster.set(switch, true);
    }
    if let Some(role) = node_role {
        cluster.set("computeConfig.nodePools", pools).set_reference("computeConfig.nodeRoleArn", role);
    }
    add_admin(builder, arguments.resolve_admin(region)?);
    Ok(())
}

/// Returns a role named after the cluster. Adds it for Crossplane; for ACK, warns that it must already exist.
pub fn add_or_reference_role(
    builder: &mut UnitBuilder,
    arguments: &Arguments,
    purpose: &roles::RoleRequirements,
    suffix: &str,
    flag: &str,
) -> Result<Target> {
    if builder.context.dialect != Dialect::Ack {
        return iam::add_role(builder, purpose, suffix, &[]);
    }
    let name = builder.context.format_name(suffix);
    builder.warn(format!("the IAM role {name} must exist; to use another, pass --{flag}"));
    let description = "the ARN of an existing role (--account-id)";
    Ok(iam::build_role_arn(builder.context.partition, arguments.account_id.as_deref(), &name, description))
}

/// Never returns an object reference, because `computeConfig.nodeRoleArn` has no Ref field.
fn resolve_auto_node_role(builder: &mut UnitBuilder, arguments: &Arguments) -> Result<Target> {
    const FLAG: &str = "auto-node-role-arn";
    let name = builder.context.format_name(AUTO_NODE_ROLE_SUFFIX);
    let specified_arn = arguments.auto_node_role_arn.as_deref();
    let is_generated = |arn| builder.context.dialect != Dialect::Ack && text::get_arn_name(arn) == name;
    if specified_arn.is_none_or(is_generated) {
        add_or_reference_role(builder, arguments, &roles::AUTO_MODE_NODE, AUTO_NODE_ROLE_SUFFIX, FLAG)?;
    }
    match specified_arn {
        Some(arn) => iam::parse_role_arn(&builder.context, FLAG, arn),
        None => Ok(build_auto_node_role_arn(arguments, builder.context.partition)),
    }
}

pub fn build_auto_node_role_arn(arguments: &Arguments, partition: &str) -> Target {
    let (name, description) =
        (format!("{}-{AUTO_NODE_ROLE_SUFFIX}", arguments.name), "the ARN of Auto Mode's node role (--account-id)");
    iam::build_role_arn(partition, arguments.account_id.as_deref(), &name, description)
}

fn resolve_node_pools(arguments: &Arguments, version: KubeVersion) -> Result<Vec<&'static str>> {
    if !arguments.auto_mode() {
        return arguments.reject_flags(&["node-pools", "auto-node-role-arn"], "without Auto Mode").map(|()| Vec::new());
    }
    require(version >= MIN_AUTO_MODE_VERSION, || format!("Auto Mode needs {MIN_AUTO_MODE_VERSION} or later"))?;
    let Some(requested_pools) = &arguments.node_pools else { return Ok(NODE_POOLS.into()) };
    for pool in requested_pools {
        require(NODE_POOLS.contains(&&**pool), || {
            format!("--node-pools: {pool:?} is not built in; the pools are {}", text::format_list(NODE_POOLS))
        })?;
    }
    if requested_pools.is_empty() {
        arguments.reject_flags(&["auto-node-role-arn"], "without a node pool")?;
    }
    Ok(NODE_POOLS.into_iter().filter(|pool| requested_pools.iter().any(|requested| requested == pool)).collect())
}

fn set_endpoint(cluster: &mut Object, arguments: &Arguments) -> Result {
    let is_public = arguments.public_endpoint.unwrap_or(arguments.public_access_cidrs.is_some());
    cluster.set("vpcConfig.endpointPrivateAccess", true).set("vpcConfig.endpointPublicAccess", is_public);
    let Some(ranges) = &arguments.public_access_cidrs else { return Ok(()) };
    require(is_public, || "--public-access-cidrs has no effect with --public-endpoint=false".into())?;
    require(!ranges.is_empty(), || "--public-access-cidrs is empty, which would allow every address".into())?;
    for range in ranges {
        let is_valid_cidr = range.parse::<IpNet>().is_ok_and(|range| range == range.trunc());
        require(is_valid_cidr, || {
            format!("--public-access-cidrs: {range:?} is not a CIDR block such as 203.0.113.0/24")
        })?;
    }
    cluster.set("vpcConfig.publicAccessCidrs", ranges.clone());
    Ok(())
}

fn add_admin(builder: &mut UnitBuilder, admin: Target) {
    let policy =
        format!("arn:{}:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy", builder.context.partition);
    let (cluster, entry_name) =
        (Target::from_name(&builder.context.cluster), builder.context.format_name(ADMIN_SUFFIX));
    let entry = builder.add(kinds::ACCESS_ENTRY, ADMIN_SUFFIX, ADMIN_SUFFIX).set_default_tags();
    entry.set_reference("clusterName", cluster.clone()).set_reference("principalArn", admin).set("type", "STANDARD");
    if entry.is_ack() {
        entry.set("accessPolicies.0.policyArn", policy).set("accessPolicies.0.accessScope.type", "cluster");
        return;
    }
    let suffix = format!("{ADMIN_SUFFIX}-policy");
    let association = builder.add(kinds::ACCESS_POLICY_ASSOCIATION, &suffix, &suffix);
    association.set_reference("clusterName", cluster).set_reference("principalArn", Target::from_name(entry_name));
    association.set("policyArn", policy).set("accessScope.type", "cluster");
}
