//! Karpenter's and Auto Mode's node pools and node classes.

mod budgets;
mod class;
mod class_reference;
mod images;
mod kubelet;
mod labels;
mod requirements;
mod safety;
mod schedule;
mod subnets;
#[cfg(test)]
mod tests;
mod values;

use cubfn_eks::{Managed, kinds};
use cubfn_sdk::{Function, Input, Output, Reach, Result};

use crate::fields::read_string;

pub static FUNCTION: Function = Function::analyzer("vet-eks-karpenter", run)
    .short_name("karpenter")
    .summary("Checks Karpenter's and Auto Mode's node pools and node classes")
    .checks(&[
        &class_reference::KARPENTER_WIRING,
        &requirements::KARPENTER_REQUIREMENTS,
        &budgets::KARPENTER_BUDGET,
        &values::KARPENTER_VALUE,
        &safety::KARPENTER_SAFETY,
        &images::AMI_AL2,
    ])
    .rejecting_checks(&[&budgets::KARPENTER_BUDGET, &values::KARPENTER_VALUE, &images::AMI_AL2])
    .kinds(&[kinds::NODE_POOL, kinds::EC2_NODE_CLASS, kinds::NODE_CLASS])
    .related(
        Reach::Fleet,
        &[kinds::CLUSTER, kinds::NODE_POOL, kinds::EC2_NODE_CLASS, kinds::NODE_CLASS, kinds::SUBNET, subnets::TAG],
    );

fn run(input: &'static Input, output: &mut Output) -> Result {
    cubfn_eks::analyze(input, output, |fleet, output| {
        let has_unused_class = class_reference::make_unused_class_predicate(fleet);
        let subnet_tags = subnets::SubnetTags::new(fleet);
        for resource in fleet.under_test::<Managed>() {
            let cluster = fleet.cluster_of(resource);
            class_reference::check_built_in_name(resource, cluster, output);
            if !resource.is(kinds::NODE_POOL) {
                images::check(resource, cluster, output);
                class::check(resource, output);
                kubelet::check(resource, output);
                subnet_tags.check(resource, cluster, output);
            } else if is_on_aws(resource) {
                class_reference::check(fleet, resource, cluster, &has_unused_class, output);
                requirements::check(resource, cluster, output);
                budgets::check(resource, output);
                labels::check(resource, output);
                values::check_pool(resource, output);
                safety::check_pool(resource, output);
            }
        }
    })
}

/// Karpenter's providers for other clouds share the NodePool kind.
fn is_on_aws(pool: Managed) -> bool {
    let class = pool.get("template.spec.nodeClassRef");
    let is_aws_group = |key| read_string(&class.get(key)).is_some_and(|group| group.contains("aws"));
    matches!(read_string(&class.get("kind")), None | Some("EC2NodeClass" | "NodeClass"))
        || is_aws_group("group")
        || is_aws_group("apiVersion")
}
