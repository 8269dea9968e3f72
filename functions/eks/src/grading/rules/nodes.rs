//! Rules for managed node groups and their launch templates.

use cubfn_managed::grading::{Disruption, Grade, Outcome, as_items, contains_all};
use cubfn_sdk::Value;

use super::FieldChange;
use super::cluster::grade_malformed_version;
use crate::{Action, Dialect, KubeVersion, Managed, NodeGroup, Typed, text};

pub(super) fn grade_version(change: &FieldChange) -> Grade {
    let to = change.to.as_str().and_then(KubeVersion::parse);
    if change.is_literal.after && to.is_none() {
        return grade_malformed_version(change);
    }
    let from =
        change.from.as_str().and_then(KubeVersion::parse).or_else(|| NodeGroup::from_managed(change.before)?.version());
    grade_rolling_update(change, from, to)
}

pub(super) fn grade_release(change: &FieldChange) -> Grade {
    let get_version = |group| NodeGroup::from_managed(group)?.version();
    grade_rolling_update(change, get_version(change.before), get_version(change.after))
}

fn grade_rolling_update(change: &FieldChange, from: Option<KubeVersion>, to: Option<KubeVersion>) -> Grade {
    let grade = change.row.grade();
    if NodeGroup::from_managed(change.after).is_some_and(|group| change.grader.fleet().has_custom_ami(group)) {
        let outcome = if change.is_ack() { Outcome::Ignored } else { Outcome::Rejected };
        let grade = grade.with_outcome(outcome, "The group's image comes from its launch template.");
        return grade.with_advice("Revert it, and move the group to a version of the template that has the new image.");
    }
    let Some(to) = to else { return grade };
    let release = NodeGroup::from_managed(change.after).and_then(NodeGroup::release_version);
    let control_plane = change.grader.fleet().cluster_of(change.after).and_then(|cluster| cluster.version());
    if let Some(release) = release.filter(|&release| release != to) {
        let outcome = if change.is_ack() { Outcome::Refused } else { Outcome::Rejected };
        let grade =
            grade.with_outcome(outcome, format!("releaseVersion is an image for {release}, and version is {to}."));
        return grade.with_advice("Change both together, or delete releaseVersion.");
    }
    if let Some(control_plane) = control_plane.filter(|&control_plane| to > control_plane) {
        let grade = grade.with_outcome(
            Outcome::Rejected,
            format!("Nodes cannot be newer than the control plane, on {control_plane}."),
        );
        return grade.with_advice("Upgrade the control plane first, with `cubfn upgrade cluster`.");
    }
    match from.map(|from| to.minors_ahead_of(from)) {
        Some(-1) => {
            grade.with_outcome(Outcome::Unknown, "EKS downgrades a node group one minor only as part of a rollback.")
        }
        Some(..-1) => Grade::new(Disruption::Replace, Outcome::Rejected, "EKS downgrades nodes by one minor at most.")
            .with_advice("Revert the change."),
        Some(0) if change.row.key == "version" => Grade::equivalent("The group is on that version already."),
        _ => grade,
    }
}

pub(super) fn grade_launch_template(change: &FieldChange) -> Grade {
    let replace = |outcome, reason| {
        Grade::new(Disruption::Replace, if change.is_ack() { Outcome::Rejected } else { outcome }, reason)
    };
    match change.has_block("launchTemplate") {
        (false, _) => replace(Outcome::Refused, "A node group cannot be given a launch template after creation."),
        (_, false) => replace(Outcome::Rejected, "EKS cannot detach a launch template, so the change never applies."),
        _ if change.row.key == "version" => match is_floating(&change.to) {
            true => (change.row.grade())
                .with_outcome(
                    Outcome::Applies,
                    "The nodes are replaced now, and again with every new version of the template.",
                )
                .with_advice("Specify a version number."),
            false => change.row.grade(),
        },
        _ if change.to.is_null() => Grade::no_op("AWS keeps both the template's id and its name."),
        _ if change.from.is_null() => change
            .row
            .grade()
            .with_outcome(Outcome::Unknown, "Nothing changes if the id and the name are of the same template."),
        _ => change.row.grade(),
    }
}

fn is_floating(version: &Value) -> bool {
    version == "$Latest" || version == "$Default"
}

/// Changing a launch template creates a version, which rolls the node groups that track `$Latest` or `$Default`.
pub(super) fn grade_template_version(change: &FieldChange) -> Grade {
    let changes_default =
        change.row.key == "defaultVersion" || change.after.get("updateDefaultVersion").bool() == Some(true);
    let tracks_new_version = |group: &&Managed| match group.get("launchTemplate.version").str() {
        Some("$Latest") => change.row.key != "defaultVersion",
        Some("$Default") => changes_default,
        _ => false,
    };
    let node_groups = change.grader.find_node_groups_using(change.after);
    let affected_groups: Vec<_> =
        node_groups.iter().filter(tracks_new_version).filter(|group| group.allows(Action::Update)).collect();
    if affected_groups.is_empty() {
        return Grade::in_place()
            .with_outcome(Outcome::Applies, "Nodes change only when their group is moved to the new version.");
    }
    let names = text::format_list(affected_groups.iter().take(5).map(|group| group.name()));
    let groups = text::format_count(affected_groups.len() as i64, "node group");
    Grade::new(Disruption::Rolling, Outcome::Applies, format!("It rolls {groups} that follow the template: {names}."))
}

pub(super) fn grade_desired_size(change: &FieldChange) -> Grade {
    if change.is_ack() && is_autoscaled(change.after) {
        let grade = Grade::in_place().with_outcome(Outcome::Ignored, "An autoscaler owns the size, so ACK ignores it.");
        return grade.with_advice("Revert it, and change minSize or maxSize instead.");
    }
    grade_range_violation(change).unwrap_or_else(|| change.row_grade_if(change.is_lowered()))
}

/// With an autoscaler, the live size may be any value up to the old `maxSize`.
pub(super) fn grade_max_size(change: &FieldChange) -> Grade {
    let live_size = change.before.get("scalingConfig.desiredSize").int().filter(|_| !is_autoscaled(change.before));
    let is_below_live_size = live_size.zip(change.to.as_i64()).is_none_or(|(live_size, max)| max < live_size);
    let rejection = grade_range_violation(change).or_else(|| grade_against_live_size(change));
    rejection.unwrap_or_else(|| change.row_grade_if(change.is_lowered() && is_below_live_size))
}

pub(super) fn grade_min_size(change: &FieldChange) -> Grade {
    let desired = change.after.get("scalingConfig.desiredSize").int().filter(|_| !is_autoscaled(change.after));
    grade_range_violation(change).or_else(|| grade_against_live_size(change)).unwrap_or_else(|| match desired {
        None if !change.is_lowered() => change.row.grade().with_advice("AWS rejects a minSize above the running size."),
        _ => change.row.grade(),
    })
}

/// Grades a size range violation. It blocks only if this field changed in the direction of the violation.
fn grade_range_violation(change: &FieldChange) -> Option<Grade> {
    let size = |key| change.after.get(key).int();
    let (min, max) = (size("scalingConfig.minSize"), size("scalingConfig.maxSize"));
    let desired = size("scalingConfig.desiredSize").filter(|_| !is_autoscaled(change.after));
    let sizes = [("", Some(0)), ("minSize", min), ("desiredSize", desired), ("maxSize", max)];
    if sizes.iter().filter_map(|(_, size)| *size).is_sorted() && max != Some(0) {
        return None;
    }
    let (index, new_size) = (sizes.iter().position(|(key, _)| *key == change.row.key)?, change.to.as_i64()?);
    let is_too_low = sizes[..index].iter().any(|(_, size)| *size > Some(new_size)) || (index == 3 && new_size == 0);
    let is_too_high = sizes[index + 1..].iter().any(|(_, size)| size.is_some_and(|size| size < new_size));
    let causes_violation = match change.from.as_i64() {
        Some(from) => (is_too_low && new_size < from) || (is_too_high && new_size > from),
        None => is_too_low || is_too_high,
    };
    let grade = Grade::in_place()
        .with_outcome(Outcome::Rejected, "EKS needs minSize <= desiredSize <= maxSize, and maxSize >= 1.");
    let grade = grade.with_advice("Change the sizes together, with `cubfn scale nodegroup`.");
    Some(if causes_violation { grade } else { grade.non_blocking() })
}

/// Where the file does not set the desired size, the update keeps the live one, which is within the baseline's range.
/// EKS rejects a `minSize` or `maxSize` that excludes that whole range.
fn grade_against_live_size(change: &FieldChange) -> Option<Grade> {
    let desired = change.after.get("scalingConfig.desiredSize");
    if desired.is_set() && !is_autoscaled(change.after) {
        return None;
    }
    let get_baseline_size = |key: &str| change.before.enforced(&format!("scalingConfig.{key}")).int();
    let enforced_size = get_baseline_size("desiredSize").filter(|_| !is_autoscaled(change.before));
    let (key, size) = (change.row.key, change.to.as_i64()?);
    let bound = match key {
        "minSize" => enforced_size.or_else(|| get_baseline_size("maxSize")).filter(|&bound| size > bound)?,
        _ => enforced_size.or_else(|| get_baseline_size("minSize")).filter(|&bound| size < bound)?,
    };
    let relation = if size > bound { "at most" } else { "at least" };
    let reason = format!(
        "The live desiredSize is {relation} {bound}, and EKS rejects {key} {size} unless desiredSize changes with it."
    );
    let includes_size = |desired: i64| if size > bound { desired >= size } else { desired <= size };
    let grade = match find_enforced_desired_size(change.after).is_some_and(includes_size) {
        true => {
            let reason =
                format!("{reason} provider-upjet-aws 2.6.0 sends the one in initProvider; a later release may not.");
            change.row.grade().with_outcome(Outcome::Unknown, reason)
        }
        false => Grade::in_place().with_outcome(Outcome::Rejected, reason),
    };
    Some(grade.with_advice(format!("Widen the range and scale the group into the new range first; then set {key}.")))
}

/// Returns the `desiredSize` that the controller sends with an update. upjet sends the one in `initProvider` if
/// `forProvider` has a `scalingConfig`.
pub(in super::super) fn find_enforced_desired_size(group: Managed) -> Option<i64> {
    let is_sent =
        !is_autoscaled(group) || (group.dialect() != Dialect::Ack && group.enforced("scalingConfig").is_set());
    group.get("scalingConfig.desiredSize").int().filter(|_| is_sent)
}

fn is_autoscaled(group: Managed) -> bool {
    NodeGroup::from_managed(group).is_some_and(NodeGroup::is_desired_size_external)
}

pub(super) fn is_autoscaler_removed(change: &FieldChange) -> bool {
    is_autoscaled(change.before) && !is_autoscaled(change.after)
}

pub(super) fn is_no_execute_added(change: &FieldChange) -> bool {
    !contains_all(as_items(&change.from), as_items(&change.to).iter().filter(|taint| taint["effect"] == "NO_EXECUTE"))
}
