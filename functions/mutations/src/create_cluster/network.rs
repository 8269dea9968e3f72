//! A VPC with a public and a private subnet in each zone.

use cubfn_eks::cidr::ranges_overlap;
use cubfn_eks::kinds;
use cubfn_reports::create::NatMode;
use cubfn_sdk::{Result, escape_key, invalid};
use ipnet::Ipv4Net;

use super::arguments::Arguments;
use crate::generator::names::require;
use crate::generator::region::{self, Zone};
use crate::generator::{Target, UnitBuilder};

/// The VPC is always split into four public and four private blocks, so adding a zone changes no subnet's CIDR.
const MAX_ZONES: usize = 4;
const SUBNET_BITS: u8 = 3;
/// A /24 VPC has /27 subnets, the minimum size for a load balancer.
const MAX_VPC_PREFIX_LENGTH: u8 = 24;
const RESERVED_CIDRS: [&str; 4] = ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3"];

pub struct Network {
    pub zones: Vec<Zone>,
    pub nat: NatMode,
    cidr: Ipv4Net,
}

pub fn parse_vpc_cidr(text: &str) -> Result<Ipv4Net> {
    let cidr: Ipv4Net = text
        .parse()
        .map_err(|_| invalid(format!("--vpc-cidr {text:?} is not an IPv4 CIDR block such as 10.20.0.0/16")))?;
    require(cidr == cidr.trunc(), || format!("--vpc-cidr {cidr} has host bits set; use {}", cidr.trunc()))?;
    require(cidr.prefix_len() >= 16, || format!("--vpc-cidr {cidr} is too large: a VPC is at most a /16"))?;
    require(cidr.prefix_len() <= MAX_VPC_PREFIX_LENGTH, || {
        format!("--vpc-cidr {cidr} is too small: its eight subnets need at least a /{MAX_VPC_PREFIX_LENGTH}")
    })?;
    let is_reserved = RESERVED_CIDRS
        .iter()
        .filter_map(|block| block.parse().ok())
        .any(|reserved| ranges_overlap(reserved, cidr.into()));
    require(!is_reserved, || format!("--vpc-cidr {cidr} overlaps a reserved range that AWS does not allow in a VPC"))?;
    Ok(cidr)
}

impl Network {
    pub fn from_arguments(arguments: &Arguments, region: &str) -> Result<Self> {
        let count = arguments.zone_count.map(|count| usize::try_from(count.max(0)).unwrap_or(usize::MAX));
        let zones = region::resolve_zones(region, arguments.zones.as_deref(), count)?;
        require(count.is_none_or(|count| count == zones.len()), || "--zone-count and --zones disagree".into())?;
        require(zones.len() <= MAX_ZONES, || {
            format!("the VPC supports at most {MAX_ZONES} zones, got {}", zones.len())
        })?;
        let cidr = parse_vpc_cidr(arguments.vpc_cidr.as_deref().unwrap_or("10.20.0.0/16"))?;
        Ok(Self { zones, nat: arguments.nat.unwrap_or(NatMode::Single), cidr })
    }

    /// Adds the network resources, and returns the subnets for the control plane and the nodes.
    pub fn add_resources(&self, builder: &mut UnitBuilder) -> Vec<Target> {
        self.add_warnings(builder);
        let vpc = builder.add(kinds::VPC, "vpc", "vpc").set_default_tags().set("cidrBlock", self.cidr.to_string());
        vpc.set("enableDnsSupport", true).set("enableDnsHostnames", true);
        let vpc = build_ref(builder, "vpc");
        builder.add(kinds::INTERNET_GATEWAY, "igw", "igw").set_default_tags().set_reference("vpcId", vpc);
        add_route_table(builder, "public");
        add_default_route(builder, "public", "igw", ("gatewayId", "igw"));

        let blocks: Vec<_> = self.cidr.subnets(self.cidr.prefix_len() + SUBNET_BITS).into_iter().flatten().collect();
        for (index, zone) in self.zones.iter().enumerate() {
            let private = format!("private-{}", zone.suffix());
            add_subnet(builder, "public", zone, blocks[index], "public");
            add_subnet(builder, "private", zone, blocks[MAX_ZONES + index], &private);
            // One route table per zone even with a single gateway, so that adding gateways later changes only routes.
            add_route_table(builder, &private);
            let gateway_zone = match self.nat {
                NatMode::Single => &self.zones[0],
                NatMode::PerAz => zone,
                NatMode::None => continue,
            };
            if gateway_zone == zone {
                add_nat_gateway(builder, zone);
            }
            add_default_route(builder, &private, "nat", ("natGatewayId", &format!("nat-{}", gateway_zone.suffix())));
        }
        let tier = if self.nat == NatMode::None { "public" } else { "private" };
        self.zones.iter().map(|zone| build_ref(builder, &format!("{tier}-{}", zone.suffix()))).collect()
    }

    fn add_warnings(&self, builder: &mut UnitBuilder) {
        if self.nat == NatMode::None {
            builder.warn(
                "with --nat none, nodes run in the public subnets with public addresses, since in the private ones \
                 they could not pull images. To use an existing VPC with endpoints, pass --subnet-ids",
            );
        }
        if let Some(unsupported_zone) =
            region::find_possible_unsupported_zone(builder.context.region.as_deref().unwrap_or_default(), &self.zones)
        {
            builder.warn(format!(
                "check that none of the zones is {unsupported_zone} in your account, which EKS cannot use"
            ));
        }
    }
}

fn build_ref(builder: &UnitBuilder, suffix: &str) -> Target {
    Target::from_name(builder.context.format_name(suffix))
}

fn add_subnet(builder: &mut UnitBuilder, tier: &str, zone: &Zone, cidr: Ipv4Net, table: &str) {
    let (name, is_public) = (format!("{tier}-{}", zone.suffix()), tier == "public");
    let (vpc, subnet_ref, table) =
        (build_ref(builder, "vpc"), build_ref(builder, &name), build_ref(builder, &format!("{table}-rt")));
    let load_balancer_tag = if is_public { "kubernetes.io/role/elb" } else { "kubernetes.io/role/internal-elb" };
    let subnet = builder.add(kinds::SUBNET, &format!("subnet-{name}"), &name).set_label("tier", tier);
    subnet.set_reference("vpcId", vpc).set(zone.field_name(), zone.0.as_str()).set("cidrBlock", cidr.to_string());
    subnet
        .set("mapPublicIpOnLaunch", is_public)
        .set_default_tags()
        .set(&format!("tags.{}", escape_key(load_balancer_tag)), "1");
    let association = builder.add(kinds::ROUTE_TABLE_ASSOCIATION, &format!("rta-{name}"), &format!("{name}-assoc"));
    association.set_reference("subnetId", subnet_ref).set_reference("routeTableId", table);
}

fn add_route_table(builder: &mut UnitBuilder, name: &str) {
    let vpc = build_ref(builder, "vpc");
    builder
        .add(kinds::ROUTE_TABLE, &format!("rt-{name}"), &format!("{name}-rt"))
        .set_default_tags()
        .set_reference("vpcId", vpc);
}

fn add_default_route(builder: &mut UnitBuilder, table: &str, gateway_type: &str, (field, gateway): (&str, &str)) {
    let (table_target, gateway) = (build_ref(builder, &format!("{table}-rt")), build_ref(builder, gateway));
    let route = builder.add(kinds::ROUTE, &format!("route-{table}-{gateway_type}"), &format!("{table}-default"));
    route
        .set_reference("routeTableId", table_target)
        .set_reference(field, gateway)
        .set("destinationCidrBlock", "0.0.0.0/0");
}

fn add_nat_gateway(builder: &mut UnitBuilder, zone: &Zone) {
    let name = format!("nat-{}", zone.suffix());
    let (address, subnet) = (format!("{name}-eip"), build_ref(builder, &format!("public-{}", zone.suffix())));
    builder.add(kinds::EIP, &format!("eip-{name}"), &address).set_default_tags().set("domain", "vpc");
    let address = build_ref(builder, &address);
    let gateway = builder.add(kinds::NAT_GATEWAY, &name, &name).set_default_tags().set("connectivityType", "public");
    gateway.set_reference("allocationId", address).set_reference("subnetId", subnet);
}
