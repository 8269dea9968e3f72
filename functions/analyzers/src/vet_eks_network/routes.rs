//! Determines each subnet's egress route to the internet.

use std::collections::HashMap;

use cubfn_eks::kinds::{self, Kinds};
use cubfn_eks::{Dialect, Fleet, Managed};
use cubfn_sdk::{Field, Kind};

use crate::fields::is_specified;

/// The kinds that change where a subnet with no association is routed.
pub const MAIN_TABLE: Kinds = &[
    Kind::new("ec2.aws.upbound.io", "MainRouteTableAssociation"),
    Kind::new("ec2.aws.m.upbound.io", "MainRouteTableAssociation"),
    Kind::new("ec2.aws.upbound.io", "DefaultRouteTable"),
    Kind::new("ec2.aws.m.upbound.io", "DefaultRouteTable"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Egress {
    InternetGateway,
    NatGateway,
    /// No route leaves the VPC.
    None,
    /// The files do not determine the route, or its target is a transit gateway, a firewall or similar.
    Unknown,
}

pub struct Routes<'a> {
    fleet: &'a Fleet,
    /// Results for subnets and route tables, keyed by resource index.
    cache: HashMap<u32, Egress>,
    has_main_tables: bool,
}

impl<'a> Routes<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        let has_main_tables =
            !fleet.is_complete_for(MAIN_TABLE) || fleet.all::<Managed>().any(|resource| resource.is(MAIN_TABLE));
        Self { fleet, cache: HashMap::new(), has_main_tables }
    }

    /// `from` is a subnet or a route table.
    pub fn resolve_egress(&mut self, from: Managed) -> Egress {
        if let Some(&egress) = self.cache.get(&from.resource.index) {
            return egress;
        }
        let egress =
            if from.is(kinds::SUBNET) { self.resolve_subnet_egress(from) } else { self.resolve_table_egress(from) };
        self.cache.insert(from.resource.index, egress);
        egress
    }

    fn resolve_subnet_egress(&mut self, subnet: Managed) -> Egress {
        let fleet = self.fleet;
        let table = match fleet.referrers(subnet, kinds::ROUTE_TABLE_ASSOCIATION, "subnetId") {
            [association] => fleet.resolve_target(*association, "routeTableId"),
            [] if !subnet.links_at("routeTables").is_empty() => fleet.resolve_target(subnet, "routeTables"),
            [] if self.uses_default_main_table(subnet) => return Egress::None,
            _ => None,
        };
        table.map_or(Egress::Unknown, |table| self.resolve_egress(table))
    }

    /// Whether `subnet` uses an unmodified main route table. The files are assumed to define all routing if they
    /// contain a route table of the subnet's VPC.
    fn uses_default_main_table(&self, subnet: Managed) -> bool {
        let fleet = self.fleet;
        let has_tables =
            |vpc: Managed| !vpc.may_be_adopted() && !fleet.referrers(vpc, kinds::ROUTE_TABLE, "vpcId").is_empty();
        !self.has_main_tables
            && fleet.has_all_referrers(subnet, kinds::ROUTE_TABLE_ASSOCIATION, "subnetId")
            && fleet.resolve_target(subnet, "vpcId").is_some_and(has_tables)
    }

    fn resolve_table_egress(&self, table: Managed) -> Egress {
        let standalone = self.fleet.referrers(table, kinds::ROUTE, "routeTableId").iter();
        let standalone = standalone.map(|route| route.resource.get(route.dialect().root()));
        let routes: Vec<Field> = standalone.chain(table.get("routes").items()).collect();
        let is_complete = || match table.dialect() {
            Dialect::Ack => !table.may_be_adopted(),
            _ => self.fleet.has_all_referrers(table, kinds::ROUTE, "routeTableId"),
        };
        match routes.iter().find(|route| get_destination(route) == Some("0.0.0.0/0")) {
            Some(default) => classify_target(default),
            None if routes.is_empty() && is_complete() => Egress::None,
            None => Egress::Unknown,
        }
    }
}

// A route is a Crossplane resource's `forProvider` or an item of ACK's list. Their keys have the same prefixes.

fn get_destination(route: &Field) -> Option<&'static str> {
    route.entries().find(|(key, _)| key.eq_ignore_ascii_case("destinationCidrBlock"))?.1.str()
}

fn classify_target(route: &Field) -> Egress {
    let mut targets = route.entries().filter(|(_, field)| is_specified(field));
    let egress = targets.find_map(|(key, field)| match field.str() {
        _ if key.starts_with("natGateway") => Some(Egress::NatGateway),
        // A Ref or Selector can resolve only to an internet gateway. A literal may also be a VPN gateway.
        None if key.starts_with("gateway") => Some(Egress::InternetGateway),
        Some(id) if key.starts_with("gateway") && id.starts_with("igw-") => Some(Egress::InternetGateway),
        _ => None,
    });
    egress.unwrap_or(Egress::Unknown)
}
