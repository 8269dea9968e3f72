//! Rewrites the region, account, CIDR block and environment of a variant's resources.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;

use cubfn_eks::{Cluster, Dialect, KubeVersion, Link, Locator, Managed, PLACEHOLDER, has_placeholder, kinds};
use cubfn_sdk::{Result, invalid, json};
use ipnet::Ipv4Net;

use super::super::arguments::Arguments;
use super::super::control_plane::{ADMIN_SUFFIX, AUTO_NODE_ROLE_SUFFIX, build_auto_node_role_arn};
use super::super::network::parse_vpc_cidr;
use super::copy::ResourceCopy;
use crate::generator::names::{Arn, require};
use crate::generator::region::{self, Zone};
use crate::generator::{MissingValue, Target};

const ZONE_FIELDS: [&str; 2] = ["availabilityZoneId", "availabilityZone"];
const KEY_ARN_PATH: &str = "encryptionConfig.provider.keyArn";

pub struct Placement<'a> {
    arguments: &'a Arguments,
    pub region: &'a str,
    /// The base's region, if it differs from `region`.
    old_region: Option<&'static str>,
    old_account: Option<&'static str>,
    /// The subnet ids of the base's control plane.
    old_subnets: BTreeSet<&'static str>,
    /// The requested version, if it differs from the base's.
    version: Option<KubeVersion>,
    /// Pairs of base zone and variant zone.
    zone_mapping: Vec<(&'static str, Zone)>,
    cidr_mapping: Option<(Ipv4Net, Ipv4Net)>,
    kms_key: Option<Target>,
    admin: Option<(Managed, Target)>,
    creates_node_role: bool,
}

impl<'a> Placement<'a> {
    pub fn new(arguments: &'a Arguments, cluster: Cluster, base: &[Managed]) -> Result<Self> {
        let region = arguments.region.as_deref().or(cluster.region());
        let region = region.ok_or_else(|| invalid("--region is required, because the base has no region"))?;
        let old_region = cluster.region().filter(|&old| old != region);
        let has_ids = matches!(
            cluster.links_at("vpcConfig.subnetIds").first().map(|link| link.locator),
            Some(Locator::Literal(_))
        );
        if !has_ids {
            arguments.reject_flags(&["subnet-ids"], "here: the base refers to Subnet objects")?;
        }
        if cluster.dialect() == Dialect::Ack {
            arguments.reject_flags(&["provider-config"], "in ACK")?;
        }
        let node_role = format!("{}-{AUTO_NODE_ROLE_SUFFIX}", cluster.name());
        Ok(Self {
            arguments,
            region,
            old_region,
            old_account: find_account_id(cluster),
            old_subnets: cluster.get("vpcConfig.subnetIds").strings().collect(),
            version: arguments.parse_version()?.filter(|&version| Some(version) != cluster.version()),
            zone_mapping: map_zones(arguments, region, cluster.region() != Some(region), base)?,
            cidr_mapping: arguments.vpc_cidr.as_deref().map(|range| map_vpc_cidr(range, base)).transpose()?,
            kms_key: arguments.resolve_kms_key(region)?,
            admin: find_admin_entry_to_update(arguments, base)?
                .map(|entry| Ok((entry, arguments.resolve_admin(region)?)))
                .transpose()?,
            creates_node_role: base.iter().any(|managed| managed.is(kinds::ROLE) && managed.name() == node_role),
        })
    }

    pub fn zones(&self) -> Vec<String> {
        self.zone_mapping.iter().map(|(_, zone)| zone.0.clone()).collect()
    }

    pub fn apply(&self, resource: Managed, copy: &mut ResourceCopy) {
        self.rewrite_strings(copy);
        self.rewrite_ids(resource, copy);
        if resource.dialect() == Dialect::Ack && (self.arguments.region.is_some() || resource.region().is_some()) {
            copy.set("metadata.annotations.services~1k8s~1aws/region", self.region);
        } else if resource.dialect().is_crossplane() {
            if resource.get("region").is_set() {
                copy.set(resource.get("region").path(), self.region);
            }
            self.arguments.provider_config.iter().for_each(|name| set_provider_config(resource, name, copy));
        }
        if let Some(version) = self.version.filter(|_| matches!(resource.kind(), "Cluster" | "NodeGroup")) {
            copy.set(resource.get("version").path(), version.to_string());
            copy.unset(resource.get("releaseVersion").path());
        }
        match (resource.kind(), &self.admin) {
            ("Cluster", _) => self.rewrite_cluster(resource, copy),
            ("Subnet", _) => self.rewrite_subnet(resource, copy),
            (_, Some((entry, admin))) if *entry == resource => {
                copy.set_target(resource.get("principalArn").path(), admin)
            }
            _ => {}
        }
    }

    /// Returns warnings for values that depend on the base's region, account or version and cannot be rewritten.
    pub fn collect_warnings(&self, copy: &ResourceCopy) -> impl Iterator<Item = String> {
        copy.collect_strings().into_iter().filter_map(|(path, text)| {
            let previous = copy.original.get(&path).str().and_then(Arn::parse);
            let is_account_change = |(previous, current): (Arn, Arn)| {
                previous.resource == current.resource && previous.account != current.account
            };
            if let Some(old) = self.old_region.filter(|old| text.contains(old) && !path.starts_with("metadata.")) {
                Some(format!("{path} still contains {old}"))
            } else if previous.zip(Arn::parse(&text)).is_some_and(is_account_change) {
                Some(format!("{text} must exist"))
            } else {
                let is_pinned = self.version.is_some() && path.ends_with(".addonVersion");
                is_pinned.then(|| format!("check that {text} is compatible with the new Kubernetes version"))
            }
        })
    }

    fn rewrite_strings(&self, copy: &mut ResourceCopy) {
        for (path, text) in copy.collect_strings() {
            let key = path.rsplit('.').next().unwrap_or_default();
            if let Some(mut arn) = Arn::parse(&text) {
                let account = self.arguments.account_id.as_deref().filter(|_| self.old_account == Some(arn.account));
                arn.partition = region::get_partition(self.region);
                arn.account = account.filter(|_| arn.service == "iam").unwrap_or(arn.account);
                copy.set(&path, arn.to_string());
            } else if let Some(environment) = self.arguments.environment.as_deref().filter(|_| is_environment_key(key))
            {
                copy.set(&path, environment);
            } else if let Some((old, new)) = self.cidr_mapping
                && let Some(range) = text.parse::<Ipv4Net>().ok().filter(|range| old.contains(range))
            {
                let start = range.addr().to_bits() - old.network().to_bits() + new.network().to_bits();
                copy.set(&path, format!("{}/{}", Ipv4Addr::from_bits(start), range.prefix_len()));
            }
        }
    }

    /// A subnet or security group id is invalid in another region or account.
    fn rewrite_ids(&self, resource: Managed, copy: &mut ResourceCopy) {
        let is_id = |link: &Link| {
            matches!(link.locator, Locator::Literal(id) if id.contains('-') && !id.contains('/'))
                && link.reference.target[0].group.starts_with("ec2.")
                && !link.reference.by_aws_name
        };
        for link in resource.links().filter(|link| is_id(link) || has_placeholder(link.field.json())) {
            let (reference, mut path) = (link.reference, link.field.path());
            if reference.is_list {
                path = path.rsplit_once('.').map_or(path, |(list, _)| list);
            }
            let is_subnets = kinds::name(reference.target) == "Subnet" && matches!(link.locator, Locator::Literal(_));
            let specified_ids = self.arguments.subnet_ids.as_deref().filter(|_| is_subnets);
            // A subset of the base's subnets cannot be mapped to the new ones, so only a complete list is replaced.
            let list = resource.resource.get(path);
            let is_complete_list =
                has_placeholder(list.json()) || list.strings().collect::<BTreeSet<_>>() == self.old_subnets;
            if let Some(ids) = specified_ids.filter(|_| reference.is_list && is_complete_list) {
                copy.set(path, ids);
            } else if is_id(&link) && (specified_ids.is_some() || self.changes_region_or_account()) {
                let (placeholder, example) = if reference.is_list {
                    (json!([PLACEHOLDER]), r#"["ID","ID"]"#)
                } else {
                    (json!(PLACEHOLDER), "ID")
                };
                let missing_value = MissingValue {
                    description: "ids in the variant's own region and account",
                    example: example.into(),
                };
                copy.set_placeholder(path, placeholder, missing_value);
            }
        }
    }

    fn changes_region_or_account(&self) -> bool {
        let accounts = self.old_account.zip(self.arguments.account_id.as_deref());
        self.old_region.is_some() || accounts.is_some_and(|(old, new)| old != new)
    }

    fn rewrite_cluster(&self, cluster: Managed, copy: &mut ResourceCopy) {
        let key = cluster.get(KEY_ARN_PATH);
        let is_stale = key.is_set() && (key.str().is_none() || self.changes_region_or_account());
        match &self.kms_key {
            None => copy.unset(cluster.get("encryptionConfig").path().trim_end_matches(".0")),
            Some(target) if is_stale || self.arguments.kms_key_arn.is_some() => {
                copy.set_target(key.path(), target);
                copy.set(cluster.get("encryptionConfig.resources").path(), ["secrets"]);
            }
            Some(_) => {}
        }
        let role = cluster.get("computeConfig.nodeRoleArn");
        if self.creates_node_role && role.is_set() && role.str().is_none() {
            copy.set_target(role.path(), &build_auto_node_role_arn(self.arguments, region::get_partition(self.region)));
        }
    }

    fn rewrite_subnet(&self, subnet: Managed, copy: &mut ResourceCopy) {
        if let Some((_, zone)) = self.zone_mapping.iter().find(|(old, _)| Some(*old) == get_zone(subnet)) {
            ZONE_FIELDS.into_iter().for_each(|field| copy.unset(subnet.get(field).path()));
            copy.set(subnet.get(zone.field_name()).path(), zone.0.as_str());
        }
    }
}

/// Returns the account id from the cluster's role ARNs, if one of them is a literal.
pub fn find_account_id(cluster: Cluster) -> Option<&'static str> {
    ["roleArn", "computeConfig.nodeRoleArn"]
        .into_iter()
        .find_map(|path| Some(Arn::parse(cluster.get(path).str()?)?.account))
}

pub fn is_environment_key(key: &str) -> bool {
    matches!(key, "Environment" | "environment" | "env")
}

fn set_provider_config(resource: Managed, name: &str, copy: &mut ResourceCopy) {
    copy.set("spec.providerConfigRef.name", name);
    if resource.dialect() == Dialect::Namespaced && !resource.resource.get("spec.providerConfigRef.kind").is_set() {
        copy.set("spec.providerConfigRef.kind", "ClusterProviderConfig");
    }
}

pub fn get_zone(subnet: Managed) -> Option<&'static str> {
    ZONE_FIELDS.into_iter().find_map(|field| subnet.get(field).str())
}

/// Returns the distinct zones of the subnets, sorted. `--zones` replaces them in this order.
pub fn list_zones(base: &[Managed]) -> Vec<&'static str> {
    let subnets = base.iter().filter(|managed| managed.is(kinds::SUBNET));
    subnets.filter_map(|&subnet| get_zone(subnet)).collect::<BTreeSet<_>>().into_iter().collect()
}

fn map_zones(
    arguments: &Arguments,
    region: &str,
    changes_region: bool,
    base: &[Managed],
) -> Result<Vec<(&'static str, Zone)>> {
    let old = list_zones(base);
    if arguments.zones.is_none() && (!changes_region || old.is_empty()) {
        return Ok(old.into_iter().map(|zone| (zone, Zone(zone.into()))).collect());
    }
    let new = region::resolve_zones(region, arguments.zones.as_deref(), Some(old.len()))?;
    require(new.len() == old.len(), || {
        format!("the base has subnets in {} zones; --zones must list the same number", old.len())
    })?;
    Ok(old.into_iter().zip(new).collect())
}

/// Returns the VPC CIDR blocks of the base and the variant. Each subnet keeps its offset in the block.
fn map_vpc_cidr(vpc_cidr: &str, base: &[Managed]) -> Result<(Ipv4Net, Ipv4Net)> {
    let new = parse_vpc_cidr(vpc_cidr)?;
    let old: Vec<Ipv4Net> = base
        .iter()
        .filter(|managed| managed.is(kinds::VPC))
        .filter_map(|managed| managed.get("cidrBlock").str()?.parse().ok())
        .collect();
    match old[..] {
        [old] if old.prefix_len() == new.prefix_len() => Ok((old, new)),
        [old] => Err(invalid(format!("--vpc-cidr must be a /{}, to match the base's CIDR block", old.prefix_len()))),
        _ => Err(invalid("--vpc-cidr needs a base with one VPC")),
    }
}

/// Finds the admin access entry that `create-cluster` generated, or else one whose principal is a placeholder.
pub fn find_admin_entry(base: &[Managed]) -> Option<Managed> {
    let entries = || base.iter().copied().filter(|managed| managed.is(kinds::ACCESS_ENTRY));
    entries().find(|entry| entry.name().ends_with(ADMIN_SUFFIX)).or_else(|| entries().find(has_placeholder_principal))
}

fn has_placeholder_principal(entry: &Managed) -> bool {
    has_placeholder(entry.get("principalArn").json())
}

/// Returns the admin access entry if `--admin-arn` is specified or its principal is a placeholder.
fn find_admin_entry_to_update(arguments: &Arguments, base: &[Managed]) -> Result<Option<Managed>> {
    let entry = find_admin_entry(base);
    if entry.is_none() {
        arguments.reject_flags(&["admin-arn"], "here: the base has no access entry with a placeholder principal")?;
    }
    Ok(entry.filter(|entry| arguments.admin_arn.is_some() || has_placeholder_principal(entry)))
}
