//! IPv4 ranges of VPCs, subnets, services and hybrid nodes.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use cubfn_eks::{Cluster, Fleet, Managed, Typed, cidr, kinds};
use cubfn_sdk::{Check, Field, Output, Severity};
use ipnet::Ipv4Net;

use super::zones::Placement;
use crate::fields::{find_fields, find_specified, get_leaf_key, quote_value, read_string};

macro_rules! subnet_at {
    ($range:literal) => {
        concat!(
            crossplane!(VPC, "main", "cidrBlock: 10.0.0.0/16"),
            crossplane!(Subnet, "private-a", "vpcIdRef: {name: main}", concat!("cidrBlock: ", $range))
        )
    };
}

pub static CIDR: Check = Check {
    id: "cidr",
    severity: Severity::High,
    finds: "A VPC, subnet, service or hybrid-node range that is malformed or of a size that AWS does not accept; a \
            subnet outside its VPC or overlapping another; a service or hybrid range that is not private, or overlaps \
            the VPC; an ipv6 cluster with an IPv4 service range or a subnet without IPv6.",
    why: "AWS refuses to create the resource, and what depends on it waits indefinitely.",
    bad: subnet_at!("10.1.0.0/20"),
    good: subnet_at!("10.0.0.0/20"),
    before: None,
    source: "CreateCluster, CreateVpc and CreateSubnet in the EKS and EC2 API models (botocore 1.45.11)",
};

const VPC_PREFIX_LENGTHS: RangeInclusive<u8> = 16..=28;
const SERVICE_PREFIX_LENGTHS: RangeInclusive<u8> = 12..=24;
const REMOTE_PREFIX_LENGTHS: RangeInclusive<u8> = 8..=32;

/// The CIDR blocks that the files declare for each VPC, keyed by the VPC's index.
pub type VpcRanges = HashMap<u32, RangeSet>;

/// Merged and sorted ranges, so that a lookup is a binary search.
#[derive(Default)]
pub struct RangeSet(Vec<Ipv4Net>);

impl RangeSet {
    fn new(ranges: Vec<Ipv4Net>) -> Self {
        Self(Ipv4Net::aggregate(&ranges))
    }

    fn find_overlap(&self, range: Ipv4Net) -> Option<Ipv4Net> {
        let candidate = self.0.get(self.0.partition_point(|block| block.broadcast() < range.network()));
        candidate.copied().filter(|&block| cidr::ranges_overlap(block.into(), range.into()))
    }
}

/// Parses the range in `field`, and reports it if it is malformed or its prefix length is outside `prefix_lengths`.
fn parse_range(field: &Field, prefix_lengths: RangeInclusive<u8>, output: &mut Output) -> Option<Ipv4Net> {
    let source_text = read_string(field).filter(|source_text| !source_text.is_empty())?;
    let range = source_text.parse::<Ipv4Net>().ok().filter(|range| prefix_lengths.contains(&range.prefix_len()));
    if range.is_none() && !Managed::from_resource(field.resource()).is_some_and(Managed::is_observe_only) {
        let expected = format!("an IPv4 range from /{} to /{}", prefix_lengths.start(), prefix_lengths.end());
        let message = format!("{} is {}, which is not {expected}", get_leaf_key(field), quote_value(source_text));
        output.report(&CIDR, field, message, format!("Use {expected}."));
    }
    range.as_ref().map(Ipv4Net::trunc)
}

pub fn check_vpcs(fleet: &Fleet, output: &mut Output) -> VpcRanges {
    let mut range_by_index = HashMap::new();
    for &resource in [kinds::SUBNET, kinds::VPC_CIDR_ASSOCIATION].into_iter().flat_map(|kind| fleet.of_kind(kind)) {
        range_by_index.extend(
            parse_range(&resource.get("cidrBlock"), VPC_PREFIX_LENGTHS, output)
                .map(|range| (resource.resource.index, range)),
        );
    }
    let range_of = |resource: &Managed| range_by_index.get(&resource.resource.index).copied();
    let mut ranges_by_vpc = VpcRanges::new();
    for &vpc in fleet.of_kind(kinds::VPC) {
        let primary = ["cidrBlock", "cidrBlocks.*"].into_iter().flat_map(|path| find_fields(vpc, path));
        let mut ranges: Vec<Option<Ipv4Net>> =
            primary.map(|field| parse_range(&field, VPC_PREFIX_LENGTHS, output)).collect();
        let has_primary = !ranges.is_empty();
        ranges.extend(fleet.referrers(vpc, kinds::VPC_CIDR_ASSOCIATION, "vpcId").iter().map(range_of));
        let is_complete = has_primary
            && ranges.iter().all(Option::is_some)
            && fleet.has_all_referrers(vpc, kinds::VPC_CIDR_ASSOCIATION, "vpcId");
        let ranges = RangeSet::new(ranges.into_iter().flatten().collect());

        let subnets = fleet.referrers(vpc, kinds::SUBNET, "vpcId").iter().filter(|subnet| !subnet.is_observe_only());
        let subnets = subnets.filter_map(|subnet| Some((range_of(subnet)?, *subnet))).collect();
        check_subnets(vpc, is_complete.then_some(&ranges), subnets, output);
        ranges_by_vpc.insert(vpc.resource.index, ranges);
    }
    ranges_by_vpc
}

fn check_subnets(
    vpc: Managed,
    vpc_ranges: Option<&RangeSet>,
    mut subnets: Vec<(Ipv4Net, Managed)>,
    output: &mut Output,
) {
    // In this order a range follows every range that contains it.
    subnets.sort_by_key(|&(range, _)| (range.network(), range.prefix_len()));
    let mut widest: Option<(Ipv4Net, Managed, bool)> = None;
    for (range, subnet) in subnets {
        let mut report = |subnet: Managed, violation: String| {
            let advice = format!("Use a free range inside the VPC {}.", vpc.name());
            output.report(&CIDR, &subnet.get("cidrBlock"), violation, advice);
        };
        if vpc_ranges.is_some_and(|ranges| !ranges.find_overlap(range).is_some_and(|block| block.contains(&range))) {
            report(subnet, format!("{range} is outside the VPC's ranges"));
        }
        match &mut widest {
            Some((outer, other, is_reported)) if outer.contains(&range) => {
                if !std::mem::replace(is_reported, true) {
                    report(*other, format!("{outer} overlaps {range} of the subnet {}", subnet.name()));
                }
                report(subnet, format!("{range} overlaps {outer} of the subnet {}", other.name()));
            }
            _ => widest = Some((range, subnet, false)),
        }
    }
}

pub fn check_cluster(cluster: Cluster, placement: &Placement, ranges_by_vpc: &VpcRanges, output: &mut Output) {
    let service = find_specified(*cluster, "kubernetesNetworkConfig.serviceIpv4Cidr");
    if cluster.get("kubernetesNetworkConfig.ipFamily").str() == Some("ipv6") {
        return check_ipv6(service, placement, output);
    }
    let vpc = placement.vpc.and_then(|vpc| ranges_by_vpc.get(&vpc.resource.index));
    let check = |field: &Field, prefix_lengths, services: Option<Ipv4Net>, output: &mut Output| {
        let range = parse_range(field, prefix_lengths, output)?;
        let is_shared = get_leaf_key(field) == "cidrs" && SHARED_ADDRESSES.contains(&range);
        let violation = if !is_private(range) && !is_shared {
            "is not inside 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16".into()
        } else if let Some(block) = vpc.and_then(|ranges| ranges.find_overlap(range)) {
            format!("overlaps the VPC's {block}")
        } else if let Some(services) = services.filter(|&services| cidr::ranges_overlap(services.into(), range.into()))
        {
            format!("overlaps the service range {services}")
        } else {
            return Some(range);
        };
        output.report(
            &CIDR,
            field,
            format!("{range} {violation}"),
            "Use a private range that nothing else in the cluster uses.",
        );
        Some(range)
    };
    let services = service.and_then(|service| check(&service, SERVICE_PREFIX_LENGTHS, None, output));
    for path in ["remoteNetworkConfig.remoteNodeNetworks.cidrs.*", "remoteNetworkConfig.remotePodNetworks.cidrs.*"] {
        for remote in find_fields(*cluster, path) {
            check(&remote, REMOTE_PREFIX_LENGTHS, services, output);
        }
    }
}

/// The carrier-grade NAT range. It is not publicly routable, as EKS requires of hybrid ranges.
const SHARED_ADDRESSES: Ipv4Net = Ipv4Net::new_assert(std::net::Ipv4Addr::new(100, 64, 0, 0), 10);

fn is_private(range: Ipv4Net) -> bool {
    range.network().is_private() && range.broadcast().is_private()
}

fn check_ipv6(service: Option<Field>, placement: &Placement, output: &mut Output) {
    if let Some(service) = service {
        output.report(
            &CIDR,
            &service,
            "an ipv6 cluster accepts no IPv4 service range",
            format!("Remove {}.", service.path()),
        );
    }
    for (subnet, link) in &placement.subnets {
        if !subnet.may_be_adopted()
            && ["ipv6CidrBlock", "ipv6IpamPoolId"].iter().all(|path| find_specified(*subnet, path).is_none())
        {
            let message =
                format!("the subnet {} has no IPv6 range, and an ipv6 cluster needs one in each", subnet.name());
            output.report(&CIDR, link, message, "Give the subnet an ipv6CidrBlock.");
        }
    }
}
