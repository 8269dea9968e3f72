use cubfn_sdk::{Check, Field, Output, Severity};

use crate::{Dialect, NodeGroup, node_group_yaml};

pub static SCALING_RANGE: Check = Check {
    id: "scaling-range",
    severity: Severity::High,
    finds: "A node group whose sizes violate 0 <= minSize <= desiredSize <= maxSize, or whose maxSize is below 1. A \
            new Crossplane node group that omits desiredSize requests 0.",
    why: "The CRD accepts any numbers. AWS rejects these, and the controller retries indefinitely.",
    bad: node_group_yaml!("scalingConfig: {minSize: 3, desiredSize: 2, maxSize: 3}"),
    good: node_group_yaml!("scalingConfig: {minSize: 3, desiredSize: 3, maxSize: 3}"),
    before: None,
    source: "Amazon EKS API Reference, NodegroupScalingConfig",
};

pub fn check_scaling_range(group: NodeGroup, output: &mut Output) {
    let (min, max, desired) = (group.min_size(), group.max_size(), group.desired_size());
    let mut report = |field: &Field, message: String, advice: String| {
        output.report(&SCALING_RANGE, field, message, advice);
    };
    // If an autoscaler manages `desiredSize`, ACK sends it only when it creates the group.
    let is_sent = group.dialect() != Dialect::Ack || !group.is_desired_size_external() || group.is_new();
    match (min.int(), desired.int().filter(|_| is_sent), max.int()) {
        (Some(min_size), ..) if min_size < 0 => {
            report(&min, format!("minSize is {min_size}"), "Set minSize to 0 or more.".into())
        }
        (.., Some(max_size)) if max_size < 1 => report(
            &max,
            format!("maxSize is {max_size}, and AWS requires at least 1"),
            "Set maxSize to 1 or more. To run no nodes, set minSize and desiredSize to 0.".into(),
        ),
        (Some(min_size), _, Some(max_size)) if min_size > max_size => report(
            &min,
            format!("minSize {min_size} is above maxSize {max_size}"),
            "Lower minSize or raise maxSize, and keep desiredSize between them.".into(),
        ),
        (Some(min_size), Some(size), _) if size < min_size => report(
            &desired,
            format!("desiredSize {size} is below minSize {min_size}"),
            format!("Raise desiredSize to {min_size}, or lower minSize."),
        ),
        (_, Some(size), Some(max_size)) if size > max_size => report(
            &desired,
            format!("desiredSize {size} is above maxSize {max_size}"),
            format!("Raise maxSize to {size}, or lower desiredSize."),
        ),
        (Some(min_size @ 1..), None, _)
            if desired.is_missing() && group.is_new() && group.dialect().is_crossplane() =>
        {
            report(
                &group.get("scalingConfig"),
                format!("with no desiredSize, Crossplane creates the group with 0, below minSize {min_size}"),
                "Set desiredSize. If an autoscaler owns it, put the whole scalingConfig in spec.initProvider.".into(),
            )
        }
        _ => {}
    }
}
