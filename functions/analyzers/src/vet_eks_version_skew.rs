use cubfn_eks::checks::{
    NODE_SKEW, VERSION_STEP, VERSION_TYPE, check_node_skew, check_version_step, check_version_type,
};
use cubfn_eks::{Cluster, Fleet, KubeVersion, Link, NodeGroup, analyze, kinds, text};
use cubfn_sdk::{Check, Function, Output, Reach, Severity};

pub static FUNCTION: Function =
    Function::analyzer("vet-eks-version-skew", |input, output| analyze(input, output, check_versions))
        .short_name("version-skew")
        .summary("Finds version skew between node groups and their control plane, and version changes that EKS rejects")
        .kinds(&[kinds::CLUSTER, kinds::NODE_GROUP])
        .related(Reach::Fleet, &[kinds::CLUSTER, kinds::NODE_GROUP])
        .reads_previous()
        .checks(&[&NODE_SKEW, &NODE_LEFT_BEHIND, &VERSION_STEP, &VERSION_TYPE])
        .rejecting_checks(&[&NODE_SKEW, &VERSION_STEP, &VERSION_TYPE]);

static NODE_LEFT_BEHIND: Check = Check {
    id: "node-left-behind",
    severity: Severity::Medium,
    finds: "A control plane that is upgraded while one of its node groups is behind the old version, or is unpinned.",
    why: "EKS requires node groups to match the control plane's version before an upgrade. One with no version stays \
          on the version it was created with, and nothing in the files shows its skew.",
    bad: concat!(cluster_yaml!("version: '1.36'"), node_group_yaml!("version: '1.34'")),
    good: concat!(cluster_yaml!("version: '1.35'"), node_group_yaml!("version: '1.35'")),
    before: Some(concat!(cluster_yaml!("version: '1.35'"), node_group_yaml!("version: '1.34'"))),
    source: "Amazon EKS API Reference, UpdateClusterVersion",
};

fn check_versions(fleet: &Fleet, output: &mut Output) {
    for cluster in fleet.under_test::<Cluster>() {
        check_version_type(*cluster, output);
        check_version_step(cluster, output);
        check_lagging_node_groups(fleet, cluster, output);
    }
    for group in fleet.under_test::<NodeGroup>() {
        check_version_type(*group, output);
        if let Some(cluster) = fleet.cluster_of(*group) {
            check_node_skew(fleet, group, cluster, output);
        }
    }
}

fn check_lagging_node_groups(fleet: &Fleet, cluster: Cluster, output: &mut Output) {
    let Some((from, to)) = cluster.version_change().filter(|(from, to)| from < to) else { return };
    let lagging: Vec<_> = fleet.node_groups(cluster).filter_map(|group| describe_if_lagging(group, from)).collect();
    if !lagging.is_empty() {
        let message =
            format!("the control plane goes from {from} to {to} and leaves behind {}", text::format_list(lagging));
        let advice = format!("Keep the control plane on {from} until each of those has `version: \"{from}\"`.");
        output.report(&NODE_LEFT_BEHIND, &cluster.get("version"), message, advice);
    }
}

/// The name and version of `group`, unless it is known to have reached `required_version`.
fn describe_if_lagging(group: NodeGroup, required_version: KubeVersion) -> Option<String> {
    if let Some(version) = group.version() {
        return (version < required_version).then(|| format!("{} ({version})", group.name()));
    }
    // A launch template may specify a custom image, and AWS then accepts no version.
    let may_have_custom_image =
        group.get("launchTemplate").is_set() && group.get("amiType").str().is_none_or(|ami_type| ami_type == "CUSTOM");
    let tracks_cluster = group.links_at("version").iter().any(Link::always_resolves);
    let is_unpinned = group.get("version").is_missing() && !may_have_custom_image && !tracks_cluster && !group.is_new();
    is_unpinned.then(|| format!("{} (no version)", group.name()))
}
