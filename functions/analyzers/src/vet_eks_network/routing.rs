//! Checks that the subnets of nodes, Fargate pods and NAT gateways have the required routes.

use std::collections::HashMap;

use cubfn_eks::{Fleet, Managed, kinds};
use cubfn_sdk::{Check, Output, Severity};

use super::routes::{Egress, Routes};
use super::zones::Placement;
use crate::fields::{find_specified, is_unspecified, list_reconciled};

macro_rules! nodes_in_public_subnet {
    ($line:literal) => {
        concat!(
            crossplane!(NodeGroup, "web", "subnetIdRefs: [{name: public-a}]"),
            crossplane!(Subnet, "public-a", $line),
            crossplane!(
                RouteTableAssociation,
                "public-a",
                "subnetIdRef: {name: public-a}",
                "routeTableIdRef: {name: public}"
            ),
            crossplane!(RouteTable, "public", "vpcId: vpc-0a1b2c3d"),
            crossplane!(
                Route,
                "out",
                "routeTableIdRef: {name: public}",
                "destinationCidrBlock: 0.0.0.0/0",
                "gatewayId: igw-0a1b2c3d"
            )
        )
    };
}

pub static SUBNET_ROUTING: Check = Check {
    id: "subnet-routing",
    severity: Severity::High,
    finds: "Nodes in a public subnet that gives them no public address; Fargate pods in a public subnet; either in a \
            subnet with no egress route, in a VPC with no endpoints; a public NAT gateway outside a public subnet.",
    why: "The nodes reach neither the registry nor the EC2 API, so they never join. EKS rejects the Fargate profile. \
          The NAT gateway is created and forwards no traffic.",
    bad: nodes_in_public_subnet!("mapPublicIpOnLaunch: false"),
    good: nodes_in_public_subnet!("mapPublicIpOnLaunch: true"),
    before: None,
    source: "The Amazon EKS User Guide, on VPC and subnet requirements; CreateFargateProfile in the EKS API model \
             (botocore 1.45.11)",
};

pub fn check(fleet: &Fleet, routes: &mut Routes, output: &mut Output) {
    let mut lacks_endpoints_cache = HashMap::new();
    for resource in list_reconciled(fleet, kinds::NODE_GROUP).chain(list_reconciled(fleet, kinds::FARGATE_PROFILE)) {
        let is_fargate = resource.is(kinds::FARGATE_PROFILE);
        for (subnet, link) in Placement::resolve(fleet, resource, "subnetIds").subnets {
            let mut has_no_endpoints = || {
                *lacks_endpoints_cache.entry(subnet.resource.index).or_insert_with(|| lacks_endpoints(fleet, subnet))
            };
            // A launch template can request a public address itself.
            let gets_no_address = || {
                subnet.get("mapPublicIpOnLaunch").bool() == Some(false) && is_unspecified(resource, "launchTemplate")
            };
            let (violation, advice) = match routes.resolve_egress(subnet) {
                Egress::InternetGateway if is_fargate => {
                    ("is public, and Fargate accepts only private ones", "Use private subnets.")
                }
                Egress::InternetGateway if gets_no_address() && has_no_endpoints() => (
                    "is public and gives nodes no public address, so they have no internet access",
                    "Use a private subnet, or set the subnet's mapPublicIpOnLaunch to true.",
                ),
                Egress::None if has_no_endpoints() => (
                    "has no egress route, and its VPC has no endpoints",
                    "Associate it with a route table that leads to a NAT gateway, or add VPC endpoints.",
                ),
                _ => continue,
            };
            output.report(&SUBNET_ROUTING, &link, format!("the subnet {} {violation}", subnet.name()), advice);
        }
    }
    for gateway in list_reconciled(fleet, kinds::NAT_GATEWAY)
        .filter(|gateway| gateway.get("connectivityType").str() == Some("public"))
    {
        if let Some((subnet, link)) = fleet.resolve_target(gateway, "subnetId").zip(find_specified(gateway, "subnetId"))
            && matches!(routes.resolve_egress(subnet), Egress::NatGateway | Egress::None)
        {
            let message = format!("the subnet {} has no route to an internet gateway", subnet.name());
            output.report(&SUBNET_ROUTING, &link, message, "Put a public NAT gateway in a public subnet.");
        }
    }
}

fn lacks_endpoints(fleet: &Fleet, subnet: Managed) -> bool {
    match fleet.resolve_target(subnet, "vpcId") {
        Some(vpc) => {
            fleet.referrers(vpc, kinds::VPC_ENDPOINT, "vpcId").is_empty()
                && fleet.has_all_referrers(vpc, kinds::VPC_ENDPOINT, "vpcId")
        }
        None => fleet.is_complete_for(kinds::VPC_ENDPOINT) && fleet.in_space_of(subnet, kinds::VPC_ENDPOINT).is_empty(),
    }
}
