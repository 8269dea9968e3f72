//! Rules for the control plane.

use std::collections::BTreeSet;

use cubfn_managed::grading::{Disruption, Grade, Outcome};

use super::FieldChange;
use crate::calendar::{self, Support};
use crate::{Cluster, Fleet, KubeVersion, Managed, Typed, has_variable, text};

pub(super) fn grade_version(change: &FieldChange) -> Grade {
    let grade = change.row.grade();
    let Some(to) = change.to.as_str().and_then(KubeVersion::parse) else { return grade_malformed_version(change) };
    let Some(from) = KubeVersion::from_field(&change.before.get("version")) else {
        return grade.with_outcome(
            Outcome::Unknown,
            "The files do not show which version AWS chose, so the step is not known.",
        );
    };
    if let Some(reason) = find_skew_violation(change, from, to) {
        return grade
            .with_outcome(Outcome::Rejected, reason)
            .with_advice("Change the node group's version in an earlier change.");
    }
    let grade_downgrade = |outcome, reason| Grade::new(Disruption::ReplaceCluster, outcome, reason);
    match to.minors_ahead_of(from) {
        2.. if change.is_ack() => {
            let reason = format!("ACK upgrades one minor at a time, without waiting for the nodes. {}", grade.reason);
            grade.with_outcome(Outcome::Applies, reason)
        }
        2.. => {
            let command =
                format!("cubfn upgrade cluster {} --to {}", text::quote_for_shell(change.after.name()), from.next());
            let grade = grade.with_outcome(
                Outcome::Rejected,
                "EKS upgrades one minor at a time, and the provider does not split the step.",
            );
            grade.with_advice(format!("Revert the version, and upgrade by one minor: `{command}`."))
        }
        0 | 1 => grade
            .with_advice(format!("Upgrade the node groups to {from} first, and check for clients of removed APIs.")),
        _ if change.is_ack() => grade_downgrade(Outcome::Refused, "ACK stops at any downgrade until it is reverted."),
        -1 => grade
            .with_outcome(
                Outcome::Unknown,
                "This is a rollback, which EKS accepts only within 7 days of an in-place upgrade.",
            )
            .with_advice("Check the date of the upgrade. Node groups and add-ons are not rolled back with it."),
        _ => grade_downgrade(Outcome::Rejected, "EKS rolls back one minor at most."),
    }
}

/// Describes a node group that a step of one minor would leave ahead of its control plane, or too far behind it.
fn find_skew_violation(change: &FieldChange, from: KubeVersion, to: KubeVersion) -> Option<String> {
    let step = to.minors_ahead_of(from);
    let cluster = Cluster::from_managed(change.after).filter(|_| step == 1 || (step == -1 && !change.is_ack()))?;
    change.grader.fleet().node_groups(cluster).find_map(|group| {
        let version = group.version()?;
        let skew = to.minors_ahead_of(version);
        let is_violation = if step > 0 { skew > KubeVersion::MAX_SKEW } else { skew < 0 };
        is_violation.then(|| {
            format!("Node group {} is on {version}, which a control plane on {to} does not support.", group.name())
        })
    })
}

pub(super) fn grade_malformed_version(change: &FieldChange) -> Grade {
    let grade = change.row.grade();
    if change.to.as_str().is_some_and(has_variable) {
        return grade.with_outcome(Outcome::Unknown, "The version is a variable, so the step is not known.");
    }
    grade
        .with_outcome(Outcome::Rejected, "A version must be a string of the form \"1.35\".")
        .with_advice("Use that form, in quotes.")
}

/// EKS keeps a control plane in the VPC and the zones that it was created with.
pub(super) fn grade_subnets(change: &FieldChange) -> Grade {
    let (baseline, current) = (change.grader.baseline(), change.grader.current());
    let (Some(before), Some(after)) = (baseline.find_subnets(change.before), current.find_subnets(change.after)) else {
        return change.row.grade().with_advice("Check that the subnets are in the same VPC and the same set of zones.");
    };
    let differs_by = |get_property: &dyn Fn(&Fleet, Managed) -> Option<String>| {
        let collect_properties = |fleet, subnets: &[Managed]| {
            subnets.iter().map(|&subnet| get_property(fleet, subnet)).collect::<Option<BTreeSet<_>>>()
        };
        collect_properties(&baseline.fleet, &before)
            .zip(collect_properties(&current.fleet, &after))
            .is_some_and(|(before, after)| before != after)
    };
    let read_field = |path| move |_: &Fleet, subnet: Managed| subnet.get(path).str().map(String::from);
    let get_vpc_name = |fleet: &Fleet, subnet| Some(fleet.resolve_target(subnet, "vpcId")?.name().to_owned());
    let baseline_zones: Option<BTreeSet<_>> =
        before.iter().map(|subnet| subnet.get("availabilityZone").str()).collect();
    if baseline_zones.is_some_and(|zones| zones.len() == 1) {
        let reason = "The baseline's subnets are in one zone, so EKS cannot have created the cluster from them.";
        return change.row.grade().with_outcome(Outcome::Unknown, reason);
    }
    let reason = if differs_by(&read_field("availabilityZone")) || differs_by(&read_field("availabilityZoneId")) {
        "EKS keeps a control plane in the set of zones that it was created with."
    } else if differs_by(&read_field("vpcId")) || differs_by(&get_vpc_name) {
        "EKS keeps a control plane in the VPC that it was created in."
    } else {
        return change.row.grade();
    };
    Grade::new(Disruption::ReplaceCluster, Outcome::Rejected, reason)
}

pub(super) fn grade_authentication_mode(change: &FieldChange) -> Grade {
    let get_mode_index = |mode| ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"].iter().position(|name| mode == name);
    match get_mode_index(&change.from).zip(get_mode_index(&change.to)) {
        Some((0, 1)) => {
            Grade::in_place().with_outcome(Outcome::Applies, "Access entries take effect. It cannot be undone.")
        }
        Some((0, 2)) => (change.row.grade())
            .with_outcome(Outcome::Rejected, "EKS moves the mode one step at a time.")
            .with_advice("Apply API_AND_CONFIG_MAP first."),
        Some((from, to)) if to < from => {
            Grade::new(Disruption::ReplaceCluster, Outcome::Rejected, "EKS moves the mode only towards API.")
        }
        _ => change.row.grade(),
    }
}

pub(super) fn grade_auto_mode_switch(change: &FieldChange) -> Grade {
    // A deleted switch keeps its previous value.
    let is_enabled = |path: &&str| {
        let switch = if change.after.get(path).is_set() { change.after.get(path) } else { change.before.get(path) };
        switch.bool() == Some(true)
    };
    let grade = change.row.grade();
    match Cluster::AUTO_MODE_SWITCHES.iter().filter(|path| is_enabled(path)).count() {
        0 => grade
            .with_outcome(
                Outcome::Applies,
                "Every Auto Mode node is terminated and its load balancers are deleted. Volumes are retained.",
            )
            .with_advice("Move the workloads and their load balancers off Auto Mode first."),
        3 => grade.with_outcome(Outcome::Applies, "Auto Mode takes over compute, load balancing and block storage."),
        _ => {
            let paths = Cluster::AUTO_MODE_SWITCHES.map(|path| change.after.written_path(path));
            let outcome = if change.is_ack() { Outcome::Rejected } else { Outcome::Refused };
            let grade = grade.with_outcome(outcome, "The three Auto Mode switches must agree.");
            grade.with_advice(format!("Give {} the same value.", text::format_list(paths)))
        }
    }
}

/// The role is immutable once set. It can be removed together with the built-in pools.
pub(super) fn grade_auto_mode_role(change: &FieldChange) -> Grade {
    let is_empty = |role: &cubfn_sdk::Value| role.as_str().is_none_or(str::is_empty);
    let has_pools = change.after.get("computeConfig.enabled").bool() == Some(true)
        && change.after.get("computeConfig.nodePools").items().next().is_some();
    change.row_grade_if(!is_empty(&change.from) && (!is_empty(&change.to) || has_pools))
}

pub(super) fn grade_encryption(change: &FieldChange) -> Grade {
    match change.has_block("encryptionConfig") {
        (false, _) => Grade::in_place()
            .with_outcome(Outcome::Applies, "Secrets are encrypted with your key. It cannot be undone."),
        (true, false) => Grade::new(Disruption::ReplaceCluster, Outcome::Refused, "Encryption cannot be turned off."),
        (true, true) => change.row.grade(),
    }
}

pub(super) fn grade_egress_mode(change: &FieldChange) -> Grade {
    match change.from == "CUSTOMER_ROUTED" {
        true => change.row.grade(),
        false => {
            let reason = "The control plane's traffic now follows your routes. It cannot be undone.";
            Grade::new(Disruption::InPlaceDisruptive, Outcome::Applies, reason)
        }
    }
}

pub(super) fn grade_support_type(change: &FieldChange) -> Grade {
    // The version is applied first, so one change can both upgrade out of extended support and set `STANDARD`.
    let version =
        [change.after, change.before].iter().find_map(|cluster| KubeVersion::from_field(&cluster.get("version")));
    match version.map(|version| (version, calendar::get_support(version, change.grader.today))) {
        Some((version, Support::Extended { .. } | Support::Ended { .. })) if change.to == "STANDARD" => {
            (change.row.grade())
                .with_outcome(
                    Outcome::Rejected,
                    format!("{version} is past standard support, so the cluster cannot leave extended."),
                )
                .with_advice("Upgrade to a version in standard support first.")
        }
        _ => change.row.grade(),
    }
}

/// ACK enables only the types of entries with `enabled: true`.
pub(super) fn grade_log_types(change: &FieldChange) -> Grade {
    let get_log_types =
        |cluster| Some(Cluster::from_managed(cluster)?.log_types()?.into_iter().collect::<BTreeSet<_>>());
    match get_log_types(change.before).zip(get_log_types(change.after)) {
        Some((before, after)) if before == after => Grade::equivalent("The same log types are enabled."),
        _ => change.row.grade(),
    }
}
