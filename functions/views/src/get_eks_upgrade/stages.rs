//! Computes the upgrade stage of each resource of a cluster.

use cubfn_eks::grading::format_node_group_arguments;
use cubfn_eks::{Action, Addon, Cluster, Fleet, KubeVersion, Link, Managed, NodeGroup, Typed, checks, text};
use cubfn_reports::upgrade::{Disruption, Stage, StageKind, Status};
use cubfn_sdk::{Input, Severity};

fn create_stage(stage: StageKind, resource: Managed, from: Option<impl ToString>, to: Option<KubeVersion>) -> Stage {
    let is_node_group = matches!(stage, StageKind::NodegroupCatchup | StageKind::Nodegroup);
    Stage {
        order: 0,
        stage,
        space: resource.resource.unit.space.slug.as_str().into(),
        unit: resource.resource.unit.slug.as_str().into(),
        resource: resource.name().into(),
        from: from.map(|from| from.to_string()),
        to: to.map(|to| to.to_string()),
        disruption: if is_node_group { Disruption::Rolling } else { Disruption::InPlaceDisruptive },
        status: Status::Due,
        note: String::new(),
        command: None,
    }
}

fn with_status(stage: Stage, status: Status, note: impl Into<String>) -> Stage {
    Stage { status, note: note.into(), ..stage }
}

/// `to` is `from`, or one minor from it.
pub fn plan_stages(
    input: &'static Input,
    fleet: &Fleet,
    cluster: Cluster,
    from: KubeVersion,
    to: KubeVersion,
) -> Vec<Stage> {
    let planner = NodeGroupPlanner { fleet, cluster };
    let mut stages = Vec::new();
    if from != to {
        stages.extend(fleet.node_groups(cluster).filter_map(|group| planner.plan_catch_up(group, from, to)));
        stages.extend(plan_removals(input, cluster, from.min(to)));
    }
    stages.push(plan_control_plane(fleet, cluster, from, to));
    stages.extend(fleet.addons(cluster).filter_map(|addon| plan_addon(addon, to)));
    if to >= from {
        stages.extend(fleet.node_groups(cluster).filter_map(|group| planner.plan_upgrade(group, from, to)));
    }
    (1..).zip(&mut stages).for_each(|(order, stage)| stage.order = order);
    stages
}

fn plan_control_plane(fleet: &Fleet, cluster: Cluster, from: KubeVersion, to: KubeVersion) -> Stage {
    let status = match (cluster.version() == Some(to), from == to) {
        (true, true) => Status::Done,
        (true, false) => Status::Unreleased,
        (false, _) => Status::Due,
    };
    let notes = [
        (to < from, "This is a rollback, which EKS allows only within 7 days of the upgrade."),
        (to > from && cluster.is_auto_mode(), "Auto Mode replaces its own nodes afterwards."),
        (
            !fleet.is_complete_for(cubfn_eks::kinds::NODE_GROUP),
            "Only part of the fleet was read, so there may be other node groups.",
        ),
    ];
    let note = notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| *note).collect::<Vec<_>>().join(" ");
    with_status(create_stage(StageKind::ControlPlane, *cluster, Some(from), Some(to)), status, note)
}

fn plan_addon(addon: Addon, to: KubeVersion) -> Option<Stage> {
    let name = addon.addon_name().unwrap_or(addon.name());
    let is_kube_proxy = name == "kube-proxy";
    if is_kube_proxy && addon.version().and_then(|version| version.to_kube_version()) == Some(to) {
        return None;
    }
    let expected = if is_kube_proxy { format!("a v{to} build") } else { "a version".into() };
    let list_command = format!(
        "aws eks describe-addon-versions --kubernetes-version {to} --addon-name {}",
        text::quote_for_shell(name)
    );
    let stage = create_stage(StageKind::Addon, *addon, addon.get("addonVersion").str(), None);
    Some(with_status(stage, Status::Advice, format!("Set addonVersion to {expected} from `{list_command}`.")))
}

/// The stages of node groups that are removed from the files, are still in the baseline and are not on
/// `required_version`.
fn plan_removals(input: &'static Input, cluster: Cluster, required_version: KubeVersion) -> Vec<Stage> {
    let removed = input.removed.iter().filter_map(|&resource| NodeGroup::from_resource(resource));
    let lagging: Vec<_> =
        removed.filter(|group| group.version() != Some(required_version) && group.is_deleted_with_object()).collect();
    if lagging.is_empty() {
        return Vec::new();
    }
    let baseline = Fleet::from_baseline(input);
    let stage = |group: NodeGroup| {
        let stage = create_stage(StageKind::NodegroupCatchup, *group, group.version(), None);
        Stage { disruption: Disruption::Replace, ..with_status(stage, Status::Unreleased, "It is being removed.") }
    };
    lagging.into_iter().filter(|group| baseline.cluster_of(**group) == Some(cluster)).map(stage).collect()
}

struct NodeGroupPlanner<'a> {
    fleet: &'a Fleet,
    cluster: Cluster,
}

impl NodeGroupPlanner<'_> {
    /// Before an upgrade, nodes must be on the control plane's version. Before a rollback, they must not be newer than
    /// `to`.
    fn plan_catch_up(&self, group: NodeGroup, from: KubeVersion, to: KubeVersion) -> Option<Stage> {
        let required_version = from.min(to);
        let is_ready = |candidate: NodeGroup| {
            candidate.version().map_or(to < from, |version| version == required_version || (to < from && version < to))
        };
        let is_pending_creation = group.is_new() && !self.cluster.is_new();
        let is_done = is_ready(get_released(group)) && is_ready(group) && !is_pending_creation;
        // The upgrade itself resolves the skew of a node group that is ahead of the control plane.
        let is_ahead =
            to > from && [get_released(group), group].iter().all(|candidate| candidate.version() == Some(to));
        let is_written_early = to > from && is_ready(get_released(group)) && group.version() == Some(to);
        if is_done || is_ahead || is_written_early || tracks_cluster_version(group) {
            return None;
        }
        let stage =
            self.build_stage(StageKind::NodegroupCatchup, group, get_released(group).version(), required_version);
        Some(if is_ready(group) {
            Stage { command: None, ..with_status(stage, Status::Unreleased, "") }
        } else {
            stage
        })
    }

    fn plan_upgrade(&self, group: NodeGroup, from: KubeVersion, to: KubeVersion) -> Option<Stage> {
        if get_released(group).version() == Some(to) && group.version() == Some(to) {
            return None;
        }
        let has_caught_up = from != to && !self.fleet.has_custom_ami(group);
        let stage = self.build_stage(
            StageKind::Nodegroup,
            group,
            if has_caught_up { Some(from) } else { get_released(group).version() },
            to,
        );
        Some(match group.version() == Some(to) {
            true => Stage { command: None, ..with_status(stage, Status::Unreleased, "") },
            false => stage,
        })
    }

    fn build_stage(&self, kind: StageKind, group: NodeGroup, from: Option<KubeVersion>, to: KubeVersion) -> Stage {
        let stage = create_stage(kind, *group, from, Some(to));
        let target = format_node_group_arguments(self.fleet, *group);
        let upgrade = Some(format!("cubfn upgrade nodegroup {target} --to {to}"));
        let has_no_al2 = checks::get_al2_severity(Some(to)) == Severity::High;
        let successor = group.get("amiType").str().and_then(checks::get_al2_successor).filter(|_| has_no_al2);
        if self.fleet.has_custom_ami(group) {
            with_status(
                stage,
                Status::Advice,
                format!("It has a custom AMI: set an image for {to} in its launch template."),
            )
        } else if !group.allows(Action::Update) {
            let status = if from.is_some() { Status::Due } else { Status::Advice };
            with_status(
                stage,
                status,
                "It is only observed here: upgrade it where it is managed, then write its version.",
            )
        } else if tracks_cluster_version(group) {
            with_status(
                stage,
                Status::Advice,
                "Its version is resolved from the cluster's, so it is upgraded automatically.",
            )
        } else if let Some(successor) = successor {
            let command = Some(format!("cubfn replace-nodegroup {target} --ami-type {successor}"));
            let note = format!("Amazon Linux 2 has no image for {to}, so the group is replaced.");
            Stage { command, disruption: Disruption::Replace, ..with_status(stage, Status::Due, note) }
        } else if from > Some(to) {
            let command = upgrade.map(|command| format!("{command} --allow {}", checks::VERSION_STEP.id));
            Stage {
                command,
                ..with_status(
                    stage,
                    Status::Due,
                    "Nodes must not be newer than their control plane, so they are rolled back first.",
                )
            }
        } else if from.is_none() {
            let note = "It is not pinned, so it stays on the version that it was created with.";
            Stage { command: upgrade, ..with_status(stage, Status::Due, note) }
        } else {
            Stage { command: upgrade, ..stage }
        }
    }
}

fn get_released(group: NodeGroup) -> NodeGroup {
    group.previous().unwrap_or(group)
}

fn tracks_cluster_version(group: NodeGroup) -> bool {
    !group.get("version").is_set() && group.links_at("version").iter().any(Link::always_resolves)
}
