//! Finds two resources that manage the same route, association, gateway or rule.

use cubfn_eks::{Fleet, Managed, kinds};
use cubfn_sdk::{Check, Field, Output, Severity};

use super::ports::{self, Traffic};
use crate::fields::{find_fields, find_specified, list_reconciled, read_string};
use crate::ownership::{Claims, Target};

macro_rules! second_route_in {
    ($table:literal) => {
        concat!(
            crossplane!(Route, "a", "routeTableId: rtb-0a", "destinationCidrBlock: 0.0.0.0/0", "natGatewayId: nat-0a"),
            crossplane!(Route, "b", $table, "destinationCidrBlock: 0.0.0.0/0", "natGatewayId: nat-0b")
        )
    };
}

pub static NETWORK_OWNER: Check = Check {
    id: "network-owner",
    severity: Severity::High,
    finds: "Two routes for one destination in a table, two route tables for one subnet, two internet gateways for one \
            VPC, two NAT gateways on one Elastic IP, two security groups of one name in a VPC, or one security group \
            rule declared twice, in the same kind or in two.",
    why: "EC2 allows one of each. The second resource fails on every reconcile or takes over the first one's, and \
          deleting either can remove what the other relies on.",
    bad: second_route_in!("routeTableId: rtb-0a"),
    good: second_route_in!("routeTableId: rtb-0b"),
    before: None,
    source: "The EC2 API model (botocore 1.45.11); the Terraform provider's page on aws_route; \
             https://github.com/hashicorp/terraform-provider-aws/issues/1089",
};

#[derive(PartialEq, Eq, Hash)]
enum ClaimKey {
    Route { table: Target, destination: &'static str },
    RouteTable { subnet: Target },
    InternetGateway { vpc: Target },
    NatGateway { address: Target },
    GroupName { vpc: Target, name: &'static str },
    Rule { group: Target, is_egress: bool, traffic: (i16, i64, i64), peer: Peer },
}

#[derive(PartialEq, Eq, Hash)]
enum Peer {
    Range(&'static str),
    Group(Target),
}

pub fn check(fleet: &Fleet, output: &mut Output) {
    let mut claims = Claims::new();
    let mut claim_routes = |resource, table: Option<Target>, paths: &[&str]| {
        for field in paths.iter().flat_map(|path| find_fields(resource, path)) {
            if let Some((table, destination)) =
                table.zip(read_string(&field).filter(|destination| !destination.is_empty()))
            {
                claims.claim(ClaimKey::Route { table, destination }, field);
            }
        }
    };
    for route in list_reconciled(fleet, kinds::ROUTE) {
        let table = Target::resolve(fleet, route, "routeTableId");
        claim_routes(route, table, &["destinationCidrBlock", "destinationIpv6CidrBlock", "destinationPrefixListId"]);
    }
    for table in list_reconciled(fleet, kinds::ROUTE_TABLE) {
        claim_routes(
            table,
            Some(Target::Loaded(table.resource.index)),
            &["routes.*.destinationCidrBlock", "routes.*.destinationIpv6CidrBlock"],
        );
    }
    let mut claim_targets = |kind, path, make_key: fn(Target) -> ClaimKey| {
        for resource in list_reconciled(fleet, kind) {
            if let Some((target, field)) = Target::resolve(fleet, resource, path).zip(find_specified(resource, path)) {
                claims.claim(make_key(target), field);
            }
        }
    };
    claim_targets(kinds::ROUTE_TABLE_ASSOCIATION, "subnetId", |subnet| ClaimKey::RouteTable { subnet });
    claim_targets(kinds::INTERNET_GATEWAY, "vpcId", |vpc| ClaimKey::InternetGateway { vpc });
    claim_targets(kinds::NAT_GATEWAY, "allocationId", |address| ClaimKey::NatGateway { address });
    for group in list_reconciled(fleet, kinds::SECURITY_GROUP) {
        if let Some(field) = find_specified(group, "name")
            && let Some((vpc, name)) = Target::resolve(fleet, group, "vpcId").zip(read_string(&field))
        {
            claims.claim(ClaimKey::GroupName { vpc, name }, field);
        }
    }
    for rule in ports::list_rules(fleet) {
        let Some((group, traffic)) =
            Target::resolve(fleet, rule, "securityGroupId").zip(Traffic::from_rule(rule).make_key())
        else {
            continue;
        };
        let is_egress = rule.is(kinds::SECURITY_GROUP_EGRESS_RULE) || rule.get("type").str() == Some("egress");
        for (peer, field) in list_peers(fleet, rule, group) {
            claims.claim(ClaimKey::Rule { group, is_egress, traffic, peer }, field);
        }
    }
    for (field, other_owner) in claims.into_conflicts() {
        let conflict = match field.resource().kind {
            "Route" | "RouteTable" => "routes this destination in the same table",
            "RouteTableAssociation" => "gives this subnet a route table",
            "InternetGateway" => "is attached to this VPC",
            "NATGateway" => "uses this Elastic IP",
            "SecurityGroup" => "has this name in the same VPC",
            _ => "defines this rule",
        };
        output.report(&NETWORK_OWNER, &field, format!("{other_owner} also {conflict}"), "Keep one of the two.");
    }
}

fn list_peers(fleet: &Fleet, rule: Managed, own_group: Target) -> Vec<(Peer, Field)> {
    let ranges = ["cidrBlocks.*", "ipv6CidrBlocks.*", "cidrIpv4", "cidrIpv6"]
        .into_iter()
        .flat_map(|path| find_fields(rule, path));
    let ranges =
        ranges.filter_map(|field| Some((Peer::Range(read_string(&field).filter(|range| !range.is_empty())?), field)));
    let groups = ["sourceSecurityGroupId", "referencedSecurityGroupId"]
        .into_iter()
        .filter_map(|path| Some((Peer::Group(Target::resolve(fleet, rule, path)?), find_specified(rule, path)?)));
    ranges.chain(groups).chain(find_specified(rule, "self").map(|field| (Peer::Group(own_group), field))).collect()
}
