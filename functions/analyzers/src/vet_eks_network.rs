//! The VPC, subnets, routes and security groups around a cluster.

mod balancers;
mod dns;
mod owners;
mod ports;
mod ranges;
mod routes;
mod routing;
#[cfg(test)]
mod tests;
mod zones;

use std::cell::LazyCell;
use std::collections::HashSet;

use cubfn_eks::kinds::{self, Kinds};
use cubfn_eks::{Cluster, Fleet};
use cubfn_sdk::{Function, Input, Output, Reach, Result};

const NETWORK_KINDS: &[Kinds] = &[
    kinds::CLUSTER,
    kinds::NODE_GROUP,
    kinds::FARGATE_PROFILE,
    kinds::VPC,
    kinds::VPC_CIDR_ASSOCIATION,
    kinds::VPC_ENDPOINT,
    kinds::SUBNET,
    kinds::INTERNET_GATEWAY,
    kinds::NAT_GATEWAY,
    kinds::ROUTE_TABLE,
    kinds::ROUTE,
    kinds::ROUTE_TABLE_ASSOCIATION,
    routes::MAIN_TABLE,
    kinds::SECURITY_GROUP,
    kinds::SECURITY_GROUP_RULE,
    kinds::SECURITY_GROUP_INGRESS_RULE,
    kinds::SECURITY_GROUP_EGRESS_RULE,
];

pub static FUNCTION: Function = Function::analyzer("vet-eks-network", run)
    .short_name("network")
    .summary("Checks a cluster's zones, address ranges, routes, VPC DNS and security group rules")
    .checks(&[
        &zones::SUBNET_ZONES,
        &routing::SUBNET_ROUTING,
        &balancers::BALANCER_SUBNET,
        &ranges::CIDR,
        &dns::VPC_DNS,
        &ports::PORT_RANGE,
        &owners::NETWORK_OWNER,
    ])
    .rejecting_checks(&[&zones::SUBNET_ZONES, &ranges::CIDR, &owners::NETWORK_OWNER])
    .kinds(NETWORK_KINDS)
    .related(Reach::Fleet, NETWORK_KINDS)
    .reads_previous();

fn run(input: &'static Input, output: &mut Output) -> Result {
    cubfn_eks::analyze(input, output, |fleet, output| {
        let baseline = LazyCell::new(|| Fleet::from_baseline(input));
        let vpc_ranges = ranges::check_vpcs(fleet, output);
        let mut seen_vpcs = HashSet::new();
        for cluster in fleet.all::<Cluster>().filter(|cluster| !cluster.is_observe_only()) {
            let placement = zones::Placement::resolve(fleet, *cluster, "vpcConfig.subnetIds");
            zones::check(fleet, cluster, &placement, output);
            if !cluster.resource.is_unchanged() && cluster.previous().is_some() {
                zones::check_change(&baseline, cluster, &placement, output);
            }
            ranges::check_cluster(cluster, &placement, &vpc_ranges, output);
            if let Some(vpc) = placement.vpc.filter(|vpc| seen_vpcs.insert(vpc.resource.index)) {
                dns::check(vpc, output);
            }
        }
        let mut routes = routes::Routes::new(fleet);
        routing::check(fleet, &mut routes, output);
        balancers::check(fleet, &mut routes, output);
        ports::check(fleet, output);
        owners::check(fleet, output);
    })
}
