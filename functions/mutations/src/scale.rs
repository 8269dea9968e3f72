//! Sets a node group's sizes.

use cubfn_eks::checks::SCALING_RANGE;
use cubfn_eks::{Dialect, NodeGroup, Setting, kinds};
use cubfn_sdk::{Function, Input, Output, Parameter, Result, Severity, invalid};
use serde::Deserialize;

use crate::ineffective_edits::{self, NEVER_SENT};

pub static FUNCTION: Function = Function::mutation("scale", run)
    .summary("Sets a node group's desired, minimum and maximum size")
    .documentation(
        "Each size is edited where it is declared, so a desired size that `initProvider` delegates to an autoscaler \
         stays there. If all three sizes are equal, `nodes` alone sets all three. It rejects an edit that violates \
         `0 <= min <= desired <= max` or worsens a violation, a maximum size of 0, and a size that would never reach \
         AWS.",
    )
    .parameters(&[
        Parameter::integer("nodes", "The desired number of nodes"),
        Parameter::integer("nodes-min", "The minimum number of nodes"),
        Parameter::integer("nodes-max", "The maximum number of nodes"),
    ])
    .checks(&[&SCALING_RANGE, &NEVER_SENT])
    .kinds(&[kinds::NODE_GROUP])
    .reads_previous();

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Arguments {
    nodes: Option<i64>,
    nodes_min: Option<i64>,
    nodes_max: Option<i64>,
}

struct Size {
    name: &'static str,
    parameter: &'static str,
    setting: Setting,
    /// The value in the baseline.
    baseline: Option<i64>,
    /// The new value, or `None` if it is unchanged.
    requested: Option<i64>,
}

impl Size {
    fn new(group: NodeGroup, name: &'static str, parameter: &'static str, requested: Option<i64>) -> Self {
        let path = format!("scalingConfig.{name}");
        let (setting, baseline) = (group.get(&path), group.previous().and_then(|previous| previous.get(&path).int()));
        Self {
            name,
            parameter,
            requested: requested.filter(|&requested| setting.int() != Some(requested)),
            setting,
            baseline,
        }
    }

    fn effective_value(&self) -> Option<i64> {
        self.requested.or_else(|| self.setting.int())
    }
}

fn run(input: &'static Input, output: &mut Output) -> Result {
    let Arguments { nodes, nodes_min, nodes_max } = input.arguments()?;
    if [nodes, nodes_min, nodes_max] == [None; 3] {
        return Err(invalid("pass at least one of --nodes, --nodes-min and --nodes-max"));
    }
    cubfn_eks::judge_each(input, output, |group: NodeGroup, output| {
        let current = [group.min_size(), group.desired_size(), group.max_size()].map(|size| size.int());
        let is_fixed = current[0].is_some() && current.iter().all(|&size| size == current[0]);
        let (nodes_min, nodes_max) = match (nodes_min, nodes, nodes_max) {
            (None, Some(1..), None) if is_fixed => (nodes, nodes),
            _ => (nodes_min, nodes_max),
        };
        let sizes = [
            Size::new(group, "minSize", "nodes-min", nodes_min),
            Size::new(group, "desiredSize", "nodes", nodes),
            Size::new(group, "maxSize", "nodes-max", nodes_max),
        ];
        // ACK does not send a desired size that an autoscaler manages, so a stale value is harmless.
        let is_desired_sent = nodes.is_some() || group.dialect() != Dialect::Ack || !group.is_desired_size_external();
        check_range(&sizes, is_desired_sent, output);
        for size in &sizes {
            let Some(requested) = size.requested else { continue };
            if size.baseline != Some(requested) {
                ineffective_edits::check_init_provider_edit(
                    *group,
                    &format!("scalingConfig.{}", size.name),
                    &size.setting,
                    output,
                );
                ineffective_edits::check_updatable(*group, &size.setting, output);
            }
            output.edit(size.setting.set(requested));
        }
    })
}

fn check_range([min, desired, max]: &[Size; 3], is_desired_sent: bool, output: &mut Output) {
    for (size, minimum) in [(min, 0), (desired, 0), (max, 1)] {
        if let Some(requested) = size.requested.filter(|&requested| requested < minimum) {
            let message = format!("{} would be {requested}; the EKS minimum is {minimum}", size.name);
            output.report(
                &SCALING_RANGE,
                &size.setting,
                message,
                format!("Pass --{} {minimum} or more.", size.parameter),
            );
            return;
        }
    }
    let pairs = [(min, max, min), (min, desired, desired), (desired, max, desired)];
    let pairs = pairs.into_iter().take(if is_desired_sent { 3 } else { 1 });
    let violations = pairs.filter_map(|(low, high, reported)| {
        let (lower, higher) =
            low.effective_value().zip(high.effective_value()).filter(|(lower, higher)| lower > higher)?;
        let previous_values = [low.setting.int().zip(high.setting.int()), low.baseline.zip(high.baseline)];
        let is_existing = previous_values
            .into_iter()
            .flatten()
            .any(|(low, high)| low.saturating_sub(high) >= lower.saturating_sub(higher));
        Some((is_existing, (low, lower), (high, higher), reported))
    });
    if let Some((is_existing, (low, lower), (high, higher), reported)) =
        violations.min_by_key(|(is_existing, ..)| *is_existing)
    {
        let (changed, other, needed) = if low.requested.is_some() { (low, high, lower) } else { (high, low, higher) };
        let verb = if is_existing { "is still" } else { "would be" };
        let message = format!("{} {verb} {lower}, above {} {higher}", low.name, high.name);
        let advice = format!("Also pass --{} {needed}, or change --{}.", other.parameter, changed.parameter);
        let severity = if is_existing { Severity::Medium } else { Severity::High };
        output.report(&SCALING_RANGE, &reported.setting, message, advice).severity(severity);
    }
}
