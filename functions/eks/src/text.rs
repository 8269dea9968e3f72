//! Formatting helpers for messages and advice.

pub use cubfn_managed::text::*;

use crate::{Cluster, KubeVersion};

/// Advice to upgrade a control plane to `target`, with the command for the first step.
pub fn format_upgrade_advice(cluster: Cluster, from: KubeVersion, target: KubeVersion) -> String {
    let (name, next, space) = (quote_for_shell(cluster.name()), from.next(), format_space_option(cluster.resource));
    let step_note = if next < target { ", one minor at a time. The first step" } else { "" };
    format!("Upgrade to {target}{step_note}: cubfn upgrade cluster {name} --to {next} {space}")
}
