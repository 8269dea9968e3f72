//! The subnet tags that load balancers use for subnet discovery.

use cubfn_eks::{Fleet, kinds};
use cubfn_sdk::{Check, Output, Severity};

use super::routes::{Egress, Routes};
use crate::fields::{list_reconciled, list_tags, quote_value, read_string};

pub static BALANCER_SUBNET: Check = Check {
    id: "balancer-subnet",
    severity: Severity::Medium,
    finds: "A subnet whose kubernetes.io/role/elb or internal-elb tag is neither 1 nor empty; the tag for \
            internet-facing load balancers on a subnet that is routed through a NAT gateway.",
    why: "Discovery ignores any other value. A load balancer in a private subnet is created, and nothing from the \
          internet reaches it.",
    bad: crossplane!(Subnet, "public-a", "tags: {kubernetes.io/role/elb: 'true'}"),
    good: crossplane!(Subnet, "public-a", "tags: {kubernetes.io/role/elb: '1'}"),
    before: None,
    source: "The Amazon EKS User Guide, on subnet requirements and on load balancing",
};

const PUBLIC_TAG: &str = "kubernetes.io/role/elb";
const INTERNAL_TAG: &str = "kubernetes.io/role/internal-elb";

pub fn check(fleet: &Fleet, routes: &mut Routes, output: &mut Output) {
    for subnet in list_reconciled(fleet, kinds::SUBNET).filter(|subnet| subnet.resource.under_test) {
        for (key, field) in list_tags(&subnet.get("tags")).filter(|(key, _)| [PUBLIC_TAG, INTERNAL_TAG].contains(key)) {
            match read_string(&field) {
                Some("1" | "") if key == PUBLIC_TAG && routes.resolve_egress(subnet) == Egress::NatGateway => {
                    let message = "this private subnet is tagged for internet-facing load balancers";
                    output.report(&BALANCER_SUBNET, &field, message, format!("Use the tag {INTERNAL_TAG} instead."));
                }
                // The value 0 deliberately excludes a subnet from discovery.
                None | Some("1" | "" | "0") => {}
                Some(value) => {
                    let message =
                        format!("load balancers do not discover a subnet whose {key} is {}", quote_value(value));
                    output.report(&BALANCER_SUBNET, &field, message, "Set it to \"1\", or remove the tag.");
                }
            }
        }
    }
}
