//! Which zones and VPC a cluster's subnets are in.

use std::collections::BTreeSet;

use cubfn_eks::aws::UNSUPPORTED_ZONE_IDS;
use cubfn_eks::text::format_list;
use cubfn_eks::{Cluster, Fleet, Link, Locator, Managed, kinds};
use cubfn_sdk::{Check, Field, Output, Severity};

use crate::fields::{find_specified, is_unresolved, read_string};

macro_rules! second_subnet_in {
    ($zone:literal) => {
        concat!(
            crossplane!(Cluster, "prod", "vpcConfig: {subnetIdRefs: [{name: one}, {name: two}]}"),
            crossplane!(Subnet, "one", "availabilityZone: eu-west-1a"),
            crossplane!(Subnet, "two", concat!("availabilityZone: ", $zone))
        )
    };
}

pub static SUBNET_ZONES: Check = Check {
    id: "subnet-zones",
    severity: Severity::High,
    finds: "A cluster whose subnets are in fewer than two zones, in a zone that EKS does not support, on an Outpost, \
            in several VPCs, or in other zones than before; a node group or Fargate profile in another VPC than its \
            cluster.",
    why: "EKS refuses to create the cluster, node group or profile, or to make the change.",
    bad: second_subnet_in!("eu-west-1a"),
    good: second_subnet_in!("eu-west-1b"),
    before: None,
    source: "The Amazon EKS User Guide, on VPC and subnet requirements",
};

/// The subnets that a resource references.
pub struct Placement {
    links: Vec<Link>,
    /// The subnets that are in the files, each with the field that references it.
    pub subnets: Vec<(Managed, Field)>,
    /// Whether `subnets` contains every referenced subnet.
    is_complete: bool,
    /// The VPC of the first subnet whose VPC is in the files.
    pub vpc: Option<Managed>,
}

impl Placement {
    pub fn resolve(fleet: &Fleet, resource: Managed, path: &str) -> Self {
        let links = resource.links_at(path);
        let (mut subnets, mut is_complete) = (Vec::new(), !links.is_empty());
        for link in &links {
            let found = fleet.resolve(link).found();
            // If the fleet is partly loaded, a Selector may also match subnets that are not loaded.
            is_complete &= !found.is_empty()
                && (fleet.is_complete_for(kinds::SUBNET) || !matches!(link.locator, Locator::Selector(_)));
            subnets.extend(found.iter().map(|&subnet| (subnet, link.field.clone())));
        }
        let vpc = subnets.iter().find_map(|&(subnet, _)| fleet.resolve_target(subnet, "vpcId"));
        Self { links, subnets, is_complete, vpc }
    }

    /// The field that contains the list or the Selector.
    fn field(&self) -> Option<Field> {
        let first = &self.links.first()?.field;
        Some(first.resource().get(first.path().strip_suffix(".0").unwrap_or(first.path())))
    }

    /// Every subnet's zone, all by name or all by id, since a name and an id cannot be compared.
    fn collect_zones(&self, path: &str) -> Option<BTreeSet<&'static str>> {
        self.is_complete.then(|| self.subnets.iter().map(|(subnet, _)| read_string(&subnet.get(path))).collect())?
    }
}

const ZONE_PATHS: [&str; 2] = ["availabilityZone", "availabilityZoneId"];

pub fn check(fleet: &Fleet, cluster: Cluster, placement: &Placement, output: &mut Output) {
    // A local cluster on an Outpost is in one zone by design.
    let Some(list) = placement.field().filter(|_| find_specified(*cluster, "outpostConfig").is_none()) else { return };
    let is_one_subnet = matches!(&placement.links[..], [Link { locator: Locator::Literal(name) | Locator::Name(name), .. }] if !is_unresolved(name));
    let is_one_zone =
        || ZONE_PATHS.iter().any(|path| placement.collect_zones(path).is_some_and(|zones| zones.len() < 2));
    if is_one_subnet || is_one_zone() {
        let message = "the cluster's subnets are all in one zone, and EKS needs two";
        output.report(&SUBNET_ZONES, &list, message, "Add a subnet in another zone.");
    }
    for (subnet, link) in &placement.subnets {
        let unsupported_zone = subnet.get("availabilityZoneId").str().filter(|id| UNSUPPORTED_ZONE_IDS.contains(id));
        if let Some(location) = unsupported_zone.or_else(|| find_specified(*subnet, "outpostArn").map(|_| "an Outpost"))
        {
            let message = format!("the subnet {} is in {location}, where EKS accepts no cluster subnet", subnet.name());
            output.report(&SUBNET_ZONES, link, message, "Use a subnet in another zone.");
        }
    }
    let Some(vpc) = placement.vpc else { return };
    check_vpc(fleet, placement, vpc, output);
    for &child in [kinds::NODE_GROUP, kinds::FARGATE_PROFILE].into_iter().flat_map(|kind| fleet.children(cluster, kind))
    {
        if !child.is_observe_only() {
            check_vpc(fleet, &Placement::resolve(fleet, child, "subnetIds"), vpc, output);
        }
    }
}

fn check_vpc(fleet: &Fleet, placement: &Placement, vpc: Managed, output: &mut Output) {
    for (subnet, link) in &placement.subnets {
        if let Some(other) = fleet.resolve_target(*subnet, "vpcId").filter(|&other| other != vpc) {
            let message = format!(
                "the subnet {} is in the VPC {}, and the cluster is in {}",
                subnet.name(),
                other.name(),
                vpc.name()
            );
            output.report(&SUBNET_ZONES, link, message, format!("Use only subnets of {}.", vpc.name()));
        }
    }
}

pub fn check_change(baseline: &Fleet, cluster: Cluster, placement: &Placement, output: &mut Output) {
    let Some((previous, list)) = cluster.previous().zip(placement.field()) else { return };
    let previous_placement = Placement::resolve(baseline, *previous, "vpcConfig.subnetIds");
    let zones =
        ZONE_PATHS.iter().find_map(|path| previous_placement.collect_zones(path).zip(placement.collect_zones(path)));
    // A cluster in one zone cannot have been created.
    if let Some((previous_zones, current_zones)) =
        zones.filter(|(previous_zones, current_zones)| previous_zones != current_zones && previous_zones.len() > 1)
    {
        let previous_zones = format_list(previous_zones);
        let message = format!(
            "the cluster's zones change from {previous_zones} to {}, and EKS keeps the original set",
            format_list(current_zones)
        );
        output.report(
            &SUBNET_ZONES,
            &list,
            message,
            format!("Keep subnets in exactly {previous_zones}. Nodes may use other zones."),
        );
    }
}
