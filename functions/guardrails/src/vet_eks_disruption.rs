//! Declares the gate. The host evaluates it, so that it covers the changes of every planner.

use cubfn_eks::{kinds, node_group_yaml};
use cubfn_sdk::{Check, Function, Parameter, Reach, Severity};

pub static FUNCTION: Function = Function::gate("vet-eks-disruption")
    .short_name("disruption")
    .mandatory_by_default()
    .summary("Every change since the baseline can be applied, and none causes a cluster outage or data loss")
    .documentation(
        "Fails on the changes that a planner, such as `get-eks-plan`, marks as blocking. A resource with no baseline \
         is skipped.",
    )
    .parameters(&[Parameter::choice(
        "threshold",
        &["in-place", "in-place-disruptive", "rolling", "replace", "replace-cluster"],
        "Also fail on any change with this disruption level or higher",
    )])
    .checks(&[&DISRUPTION])
    .kinds(&[kinds::ANY_SUPPORTED, kinds::ANY_UNSUPPORTED])
    .related(Reach::Fleet, &[]);

pub static DISRUPTION: Check = Check {
    id: "disruption",
    severity: Severity::High,
    finds: "A change that will be refused, rejected, ignored or duplicated. A deletion of a control plane, of a \
            running cluster's last nodes, last administrator or core add-on, of a stateful resource, or of a resource \
            that is still referenced. With a threshold, also any change at or above that disruption level.",
    why: "No controller replaces a resource because a field changed. Crossplane accepts an edit to an immutable field \
          and then fails on every reconcile, so the change appears applied but never reaches AWS.",
    before: Some(node_group_yaml!("instanceTypes: [m6i.large]")),
    bad: node_group_yaml!("instanceTypes: [m7i.large]"),
    good: node_group_yaml!("instanceTypes: [m6i.large]", "labels: {tier: web}"),
    source: "The source of upjet, the ACK EKS controller and Karpenter, and offline plans of terraform-provider-aws",
};
