use std::collections::BTreeMap;

use cubfn_eks::calendar::{self, Date, Support};
use cubfn_eks::{Cluster, Fleet, KubeVersion, NodeGroup, kinds};
use cubfn_reports::Text;
use cubfn_reports::versions::{NodeGroupVersion, Row, SupportPhase, Totals, Versions};
use cubfn_sdk::{Function, Input, Output, Reach, Result};

use crate::cluster_group::{find_environment, get_region, get_space_slug, read_source_text};

pub static FUNCTION: Function = Function::view("get-eks-versions", run)
    .summary("Shows each cluster's version, days of support left, node group skew and add-ons")
    .documentation(
        "Backs `cubfn versions`. `daysLeft` counts to `supportEnds`, the day on which AWS upgrades the control plane: \
         the end of standard support for a STANDARD cluster, and of extended support for any other. `skew` is in \
         minor versions behind the control plane, and negative for a node group that is ahead. Base Spaces are \
         excluded.",
    )
    .kinds(&[kinds::CLUSTER, kinds::NODE_GROUP, kinds::ADDON])
    .related(Reach::Fleet, &[]);

fn run(input: &'static Input, output: &mut Output) -> Result {
    let (fleet, today) = (Fleet::new(input), calendar::parse_today(input)?);
    let is_in_scope = |&cluster: &Cluster| {
        let children = [kinds::NODE_GROUP, kinds::ADDON].into_iter().flat_map(|kind| fleet.children(cluster, kind));
        children.chain([&*cluster]).any(|managed| managed.resource.under_test)
    };
    let deployed = fleet.all::<Cluster>().filter(|cluster| !cluster.is_in_base());
    let mut clusters: Vec<_> = deployed.filter(is_in_scope).map(|cluster| build_row(&fleet, cluster, today)).collect();
    clusters.sort_by(|left, right| (&left.cluster, &left.space).cmp(&(&right.cluster, &right.space)));

    let mut version_counts = BTreeMap::new();
    for version in clusters.iter().filter_map(|row| row.version.clone()) {
        *version_counts.entry(version).or_default() += 1;
    }
    let totals = Totals {
        clusters: clusters.len(),
        distinct_versions: version_counts.len(),
        skewed_clusters: clusters.iter().filter(|row| row.node_groups.iter().any(|group| group.skew != 0)).count(),
        support_type_risk: clusters.iter().filter(|row| row.support_type_risk).count(),
    };
    output.show(&Versions { clusters, version_counts, totals })
}

fn build_row(fleet: &Fleet, cluster: Cluster, today: Date) -> Row {
    let version = cluster.version();
    let support_type = cluster.get("upgradePolicy.supportType").str();
    let is_standard = support_type == Some("STANDARD");
    let release = version.and_then(calendar::find_release);
    let ends = release.map(|release| if is_standard { release.standard_ends } else { release.extended_ends });
    let mut node_groups: Vec<_> = fleet.node_groups(cluster).map(|group| describe_node_group(group, version)).collect();
    node_groups.sort_by(|left, right| left.name.cmp(&right.name));
    let addons = fleet.addons(cluster).map(|addon| {
        (
            addon.addon_name().unwrap_or(addon.name()).into(),
            read_source_text(*addon, "addonVersion").unwrap_or_default(),
        )
    });
    Row {
        cluster: cluster.name().into(),
        space: get_space_slug(*cluster).into(),
        version: read_source_text(*cluster, "version"),
        region: get_region(*cluster).map(Text::from),
        environment: find_environment(*cluster).map(Text::from),
        support_type: support_type.map(Text::from),
        support: match version.map(|version| calendar::get_support(version, today)) {
            Some(Support::Standard { .. }) => SupportPhase::Standard,
            Some(Support::Extended { .. }) => SupportPhase::Extended,
            Some(Support::Ended { .. }) => SupportPhase::Ended,
            Some(Support::Unknown) | None => SupportPhase::Unknown,
        },
        standard_support_ends: release.map(|release| release.standard_ends.to_string()),
        support_ends: ends.map(|day| day.to_string()),
        days_left: ends.map(|day| calendar::days_until(day, today).max(0)),
        support_type_risk: is_standard && version.is_some(),
        auto_mode: cluster.is_auto_mode(),
        max_skew: node_groups.iter().map(|group| group.skew).fold(0, i32::max),
        node_groups,
        addons: addons.collect(),
    }
}

fn describe_node_group(group: NodeGroup, control_plane: Option<KubeVersion>) -> NodeGroupVersion {
    let version = group.version();
    let skew = control_plane.zip(version).map_or(0, |(control_plane, nodes)| control_plane.minors_ahead_of(nodes));
    NodeGroupVersion {
        name: group.name().into(),
        version: version.map(|version| version.to_string()),
        skew,
        unpinned: !group.version_field().is_set(),
    }
}
