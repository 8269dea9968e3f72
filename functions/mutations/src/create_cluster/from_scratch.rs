//! Creates a cluster without a base Space.

use cubfn_eks::aws::roles;
use cubfn_eks::{Cluster, Dialect, Fleet, KubeVersion, calendar};
use cubfn_reports::create::ClusterSettings;
use cubfn_sdk::{Input, Output, Result, Value, invalid, json};

use super::arguments::{Arguments, check_creatable};
use super::network::Network;
use super::{build_space_labels, check_name_is_unique, control_plane};
use crate::generator::names::{MAX_LABEL_LENGTH, check_name, require};
use crate::generator::nodes::{InheritedSettings, NodeGroupArguments};
use crate::generator::{ClusterContext, Report, Target, UnitBuilder, addons, iam, region};

pub fn create(input: &Input, fleet: &Fleet, arguments: &Arguments, output: &mut Output) -> Result<Report> {
    let region = arguments.region.as_deref().ok_or_else(|| invalid("--region is required"))?;
    let space = arguments.resolve_space_slug();
    let mut builder = UnitBuilder::new(build_cluster_context(fleet, arguments, region, &space)?);
    let today = calendar::parse_today(input)?;
    let version = arguments.parse_version()?.unwrap_or_else(|| calendar::find_newest_version(today));
    check_creatable(version, today)?.into_iter().for_each(|warning| builder.warn(warning));

    let network = if arguments.subnet_ids.is_none() { Some(Network::from_arguments(arguments, region)?) } else { None };
    let subnets = match &network {
        Some(network) => network.add_resources(&mut builder),
        None => arguments.subnet_ids.iter().flatten().cloned().map(Target::Literal).collect(),
    };
    control_plane::add_resources(&mut builder, arguments, region, version, &subnets)?;
    add_nodes_and_addons(&mut builder, arguments, input.arguments()?, version, subnets)?;

    check_name_is_unique(fleet, &arguments.name, builder.context.provider_config["name"].as_str())?;
    output.add_space(space.clone(), build_space_labels(arguments, region), None);
    Ok(builder.emit(output, &space, None)?.with_settings(ClusterSettings {
        region: region.into(),
        version: Some(version.to_string()),
        auto_mode: arguments.auto_mode(),
        zones: network.iter().flat_map(|network| &network.zones).map(|zone| zone.0.clone()).collect(),
        nat: network.map(|network| network.nat),
        from: None,
    }))
}

fn build_cluster_context(fleet: &Fleet, arguments: &Arguments, region: &str, space: &str) -> Result<ClusterContext> {
    let dialect = arguments.dialect();
    let namespace = arguments.namespace.as_deref().unwrap_or("default");
    check_name("--namespace", namespace, MAX_LABEL_LENGTH)?;
    let config = arguments.provider_config.as_deref().unwrap_or("default");
    config.split('.').try_for_each(|part| check_name("--provider-config", part, 253))?;
    let provider_config = match dialect {
        Dialect::Ack => {
            arguments.reject_flags(&["provider-config"], "with --api ack")?;
            require(arguments.subnet_ids.is_some(), || "--api ack requires an existing VPC: pass --subnet-ids".into())?;
            Value::Null
        }
        Dialect::Namespaced => json!({"kind": "ClusterProviderConfig", "name": config}),
        _ => {
            arguments.reject_flags(&["namespace"], "with --api crossplane, whose objects are cluster-scoped")?;
            json!({"name": config})
        }
    };
    Ok(ClusterContext {
        cluster: arguments.name.clone(),
        dialect,
        region: Some(region.into()),
        partition: region::get_partition(region),
        namespace: dialect.is_namespaced().then(|| namespace.into()),
        provider_config,
        orphan: arguments.orphan,
        environment: arguments.environment.clone(),
        shares_space: fleet.all::<Cluster>().any(|cluster| cluster.resource.unit.space.slug == space),
    })
}

fn add_nodes_and_addons(
    builder: &mut UnitBuilder,
    arguments: &Arguments,
    nodes: NodeGroupArguments,
    version: KubeVersion,
    subnets: Vec<Target>,
) -> Result {
    let requested = arguments.addons.iter().map(|addon| {
        addon.split_once('=').map_or((&**addon, None), |(name, addon_version)| (name, Some(addon_version)))
    });
    let mut selected_addons: Vec<_> = requested.collect();
    if !arguments.auto_mode() || arguments.node_group.is_some() || nodes != NodeGroupArguments::default() {
        if arguments.auto_mode() && arguments.node_group.is_none() {
            builder.warn("the node flags add a node group in addition to Auto Mode; for a node group only, pass --auto-mode=false");
        }
        let suffix = iam::node_group_role_suffix(arguments.auto_mode());
        let role = match &nodes.node_role_arn {
            Some(arn) => iam::parse_role_arn(&builder.context, "node-role-arn", arn)?,
            None => control_plane::add_or_reference_role(builder, arguments, &roles::NODE, suffix, "node-role-arn")?,
        };
        let name = arguments.node_group.as_deref().unwrap_or("system");
        nodes.add_node_group(builder, name, InheritedSettings { version: Some(version), role, subnets })?;
        let core: Vec<_> =
            addons::CORE.into_iter().filter(|core| selected_addons.iter().all(|(name, _)| name != core)).collect();
        selected_addons.extend(core.into_iter().map(|name| (name, None)));
    } else {
        selected_addons.iter().for_each(|(name, _)| addons::warn_if_built_in(builder, name));
    }
    selected_addons.into_iter().try_for_each(|(name, version)| addons::add(builder, name, version))
}
