use std::collections::HashSet;

use cubfn_eks::kinds;
use cubfn_sdk::{Capability, Destination, Function, Input, Kind, Output, Parameter, Reach, Resource, Result, invalid};
use serde::Deserialize;

use crate::create_cluster::arguments::Arguments;
use crate::create_cluster::variant::{
    ClusterSpace, Copier, UPSTREAM_NAME, find_account_id, find_admin_entry, get_zone, list_zones,
};

pub static FUNCTION: Function = Function::mutation("copy-to-variant", run)
    .capability(Capability::VariantCopier)
    .summary("Copies resources of a base into one of its variants, with that variant's names, region and account")
    .documentation(
        "`cubfn promote` calls it for the resources that were added, changed or removed in a base. It applies the same \
         changes as `create-cluster` with `from`, and reads the name, region, zones, CIDR, account and version from \
         the variant's own resources.",
    )
    .parameters(&[
        Parameter::text("variant", "The variant's Space").required(),
        Parameter::boolean("again", "Also copy resources that the variant already has a copy of"),
        Parameter::boolean("keep-version", "Leave the copies on the base's Kubernetes version"),
    ])
    .kinds(&[&[Kind::ANY]])
    .related(Reach::Fleet, &[])
    .creates_units();

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct CopyArguments {
    variant: String,
    #[serde(default)]
    again: bool,
    #[serde(default)]
    keep_version: bool,
}

fn run(input: &'static Input, output: &mut Output) -> Result {
    let CopyArguments { variant, again, keep_version } = input.arguments()?;
    let variant = ClusterSpace::from_name(input, &variant)?;
    let is_outside = |resource: &&Resource| !std::ptr::eq(resource.unit.space, variant.space);
    let originals: Vec<_> = input.under_test().filter(is_outside).collect();
    let Some(first) = originals.first() else { return Ok(()) };
    let base = ClusterSpace::from_name(input, &first.unit.space.slug)?;
    if originals.iter().any(|resource| !std::ptr::eq(resource.unit.space, base.space)) {
        return Err(invalid("the resources to copy must be in one Space; choose them with --space and --unit"));
    }
    let get_upstream_key =
        |resource: &&'static Resource| Some((resource.group, resource.kind, resource.get(UPSTREAM_NAME).str()?));
    let copied: HashSet<_> = variant.resources.iter().filter_map(get_upstream_key).collect();
    let mut arguments = infer_arguments(&base, &variant);
    arguments.version.take_if(|_| keep_version);
    let copier = Copier::new(&base, &arguments)?;
    for resource in originals
        .into_iter()
        .filter(|resource| again || !copied.contains(&(resource.group, resource.kind, resource.name)))
    {
        let destination = Destination::NewUnit { space: variant.space.slug.clone(), unit: resource.unit.slug.clone() };
        output.copy(resource, copier.copy(resource).into_edits(), destination);
    }
    Ok(())
}

/// Reconstructs the `create-cluster` arguments that would produce `variant` from `base`.
fn infer_arguments(base: &ClusterSpace, variant: &ClusterSpace) -> Arguments {
    let cluster = variant.cluster;
    let get_vpc_cidr =
        |space: &ClusterSpace| space.managed.iter().find(|resource| resource.is(kinds::VPC))?.get("cidrBlock").str();
    let get_subnet_ids = |space: &ClusterSpace| space.cluster.get("vpcConfig.subnetIds").list();
    let subnet_ids =
        get_subnet_ids(variant).filter(|ids| !ids.is_empty() && Some(ids) != get_subnet_ids(base).as_ref());
    let provider_config = cluster.provider_config().filter(|&config| Some(config) != base.cluster.provider_config());
    Arguments {
        name: cluster.name().into(),
        region: cluster.region().map(Into::into),
        environment: cluster.fleet_label("Environment").map(Into::into),
        version: cluster.version().map(|version| version.to_string()),
        zones: infer_zones(base, variant),
        vpc_cidr: get_vpc_cidr(variant)
            .filter(|&cidr| get_vpc_cidr(base).is_some_and(|old| old != cidr))
            .map(Into::into),
        subnet_ids: subnet_ids.map(|ids| ids.into_iter().map(Into::into).collect()),
        provider_config: provider_config.map(Into::into),
        account_id: find_account_id(cluster).map(Into::into),
        admin_arn: find_admin_arn(base, variant),
        ..Arguments::default()
    }
}

/// Returns the principal of the variant's admin access entry, if it differs from the base's.
fn find_admin_arn(base: &ClusterSpace, variant: &ClusterSpace) -> Option<String> {
    let original = find_admin_entry(&base.managed)?;
    let principal = variant.find_copy(original)?.get("principalArn").str();
    principal.filter(|&arn| Some(arn) != original.get("principalArn").str()).map(Into::into)
}

/// Maps each zone of `base` to its zone in `variant`. Returns `None` if any has no counterpart.
fn infer_zones(base: &ClusterSpace, variant: &ClusterSpace) -> Option<Vec<String>> {
    let subnets = || base.managed.iter().copied().filter(|resource| resource.is(kinds::SUBNET));
    let map_zone = |zone| {
        get_zone(
            subnets()
                .filter(|&resource| get_zone(resource) == Some(zone))
                .find_map(|resource| variant.find_copy(resource))?,
        )
    };
    let zones: Option<Vec<_>> =
        list_zones(&base.managed).into_iter().map(|zone| map_zone(zone).map(Into::into)).collect();
    zones.filter(|zones| !zones.is_empty())
}
