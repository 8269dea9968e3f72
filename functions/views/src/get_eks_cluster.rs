mod entities;
mod graph;

use cubfn_eks::{Addon, Fleet, NodeGroup, Typed, kinds, text};
use cubfn_reports::Text;
use cubfn_reports::cluster::ClusterDetails;
use cubfn_sdk::{Function, Input, Output, Parameter, Reach, Result, invalid};
use serde::Deserialize;

use crate::cluster_group::{Category, ClusterGroup};

pub static FUNCTION: Function = Function::view("get-eks-cluster", run)
    .summary("Assembles one cluster: control plane, node groups, add-ons, node pools, network, IAM and references")
    .documentation(
        "Backs `cubfn get`. Settings are shown as they take effect, with AWS's default for a field that is omitted; \
         one that the files do not determine is null. `graph` has the cluster's resources and the references between \
         them, each `found`, `dangling`, `ambiguous` or `undecided`.",
    )
    .parameters(&[
        Parameter::text("cluster", "The cluster's name, its AWS name or its Space's Cluster label").required()
    ])
    .kinds(kinds::ALL)
    .related(Reach::Fleet, &[]);

#[derive(Deserialize)]
struct Arguments {
    cluster: String,
}

fn run(input: &'static Input, output: &mut Output) -> Result {
    let Arguments { cluster: name } = input.arguments()?;
    let fleet = Fleet::new(input);
    let cluster_group = find_cluster_group(&fleet, &name)?;
    let supporting =
        |category| cluster_group.filter_members(category).map(entities::describe_supporting_resource).collect();
    let node_groups = cluster_group.filter_members(Category::NodeGroup).filter_map(NodeGroup::from_managed);
    let addons = cluster_group.filter_members(Category::Addon).filter_map(Addon::from_managed);
    output.show(&ClusterDetails {
        cluster: cluster_group.name.into(),
        space: cluster_group.space.into(),
        environment: cluster_group.environment().map(Text::from),
        base: cluster_group.is_base(),
        control: cluster_group.control_plane.map(entities::describe_control_plane),
        node_groups: node_groups.map(entities::describe_node_group).collect(),
        addons: addons.map(entities::describe_addon).collect(),
        node_pools: cluster_group.filter_members(Category::NodePool).map(entities::describe_node_pool).collect(),
        network: supporting(Category::Network),
        iam: supporting(Category::Iam),
        other_eks: supporting(Category::Other),
        graph: graph::build_graph(&fleet, &cluster_group),
    })
}

/// Finds the cluster `name`, or else the group without a control plane that `snapshot` lists under that name.
fn find_cluster_group(fleet: &Fleet, name: &str) -> Result<ClusterGroup> {
    let cluster = fleet.find_cluster_by_name(name);
    let is_match = |group: &ClusterGroup| match &cluster {
        Ok(cluster) => group.control_plane == Some(*cluster),
        Err(_) => group.name == name && group.is_in_scope(fleet),
    };
    let mut matches: Vec<_> = ClusterGroup::group_fleet(fleet).into_iter().filter(is_match).collect();
    match matches.len() {
        0 => Err(cluster.err().expect("every cluster has a group")),
        1 => Ok(matches.remove(0)),
        _ => {
            let spaces = text::format_list(matches.iter().take(5).map(|group| group.space));
            Err(invalid(format!("{name} is in {spaces}; choose one with --space or --region")))
        }
    }
}
