use cubfn_eks::checks::{SCALING_RANGE, check_scaling_range};
use cubfn_eks::{Action, Dialect, NodeGroup, analyze, kinds};
use cubfn_sdk::{Check, Function, Input, Output, Reach, Result, Severity};

pub static FUNCTION: Function = Function::analyzer("vet-eks-autoscaler-conflict", run)
    .short_name("autoscaler-conflict")
    .summary("Finds node groups whose desired size conflicts with an autoscaler or is out of range")
    .kinds(&[kinds::NODE_GROUP])
    .related(Reach::Fleet, &[kinds::CLUSTER])
    .reads_previous()
    .checks(&[&DESIRED_SIZE_OWNER, &DESIRED_SIZE_INITIAL, &SCALING_RANGE])
    .rejecting_checks(&[&SCALING_RANGE]);

const AUTOSCALED_EXAMPLE: &str =
    concat!(node_group_yaml!(), "  initProvider:\n    scalingConfig: {minSize: 2, desiredSize: 3, maxSize: 10}\n");

static DESIRED_SIZE_OWNER: Check = Check {
    id: "desired-size-owner",
    severity: Severity::Medium,
    finds: "An enforced desiredSize on a node group whose minSize and maxSize differ.",
    why: "A range implies an autoscaler. The controller reverts each of its changes, and scaling down that way ignores \
          disruption budgets. For ACK, the fix adds the annotation that delegates the size to the autoscaler.",
    bad: node_group_yaml!("scalingConfig: {minSize: 2, desiredSize: 3, maxSize: 10}"),
    good: AUTOSCALED_EXAMPLE,
    before: None,
    source: "Crossplane documentation, on initProvider; the ACK EKS controller",
};

static DESIRED_SIZE_INITIAL: Check = Check {
    id: "desired-size-initial",
    severity: Severity::Low,
    finds: "A desiredSize in initProvider while the rest of scalingConfig is in forProvider.",
    why: "This is how Crossplane documents it, but provider-upjet-aws 2.6.0 still enforces the size. upjet fixed \
          that in August 2026; if your provider has the fix, make an exception for this check.",
    bad: concat!(
        node_group_yaml!("scalingConfig: {minSize: 2, maxSize: 10}"),
        "  initProvider:\n    scalingConfig: {desiredSize: 3}\n"
    ),
    good: AUTOSCALED_EXAMPLE,
    before: None,
    source: "crossplane/upjet, commit f6ae634",
};

const MOVE_SCALING_CONFIG_ADVICE: &str = "Move the whole scalingConfig to spec.initProvider, where it is used only at creation; later \
    changes to minSize and maxSize are then made in AWS.";

fn run(input: &'static Input, output: &mut Output) -> Result {
    analyze(input, output, |fleet, output| fleet.under_test().for_each(|group| check_node_group(group, output)))
}

fn check_node_group(group: NodeGroup, output: &mut Output) {
    check_scaling_range(group, output);
    let desired = group.desired_size();
    let (Some(min), Some(size), Some(max)) = (group.min_size().int(), desired.int(), group.max_size().int()) else {
        return;
    };
    if min >= max || !group.allows(Action::Update) {
        return;
    }
    if !group.is_desired_size_external() {
        let message = format!("desiredSize {size} is enforced, which reverts any autoscaling between {min} and {max}");
        let fixed_size_advice = format!("If nothing scales this group, set minSize and maxSize to {size} instead.");
        if group.dialect() == Dialect::Ack {
            let (key, value) = NodeGroup::ACK_AUTOSCALED;
            let advice = format!("Add the annotation {key}: {value}. {fixed_size_advice}");
            let annotate = group.resource.get("metadata.annotations").key(key).set(value);
            output.report(&DESIRED_SIZE_OWNER, &desired, message, advice).fix(annotate);
        } else {
            output.report(
                &DESIRED_SIZE_OWNER,
                &desired,
                message,
                format!("{MOVE_SCALING_CONFIG_ADVICE} {fixed_size_advice}"),
            );
        }
    } else if desired.is_initial() && group.enforced("scalingConfig").is_set() {
        let message =
            "provider-upjet-aws 2.6.0 still enforces this desiredSize, because forProvider has a scalingConfig";
        output.report(&DESIRED_SIZE_INITIAL, &desired, message, MOVE_SCALING_CONFIG_ADVICE);
    }
}
