use std::collections::HashMap;

use cubfn_eks::{Fleet, Managed, kinds};
use cubfn_reports::Text;
use cubfn_reports::inventory::{Inventory, Row};
use cubfn_sdk::{Function, Input, Membership, Output, Reach, Result};

use crate::cluster_group::{ClusterGroup, find_environment, get_region, get_space_slug};

pub static FUNCTION: Function = Function::view("get-eks-inventory", run)
    .summary("Lists each resource with the clusters that it belongs to")
    .documentation(
        "Backs `cubfn list`, and decides what `--cluster`, `--region` and `--environment` select. A resource belongs \
         to the clusters that it names, and those whose references lead to it. `cluster` is empty for one that belongs \
         to none or several.",
    )
    .inventory(list_memberships)
    .kinds(kinds::ALL)
    .related(Reach::Fleet, &[]);

/// The attributes that a resource inherits from its cluster.
struct ClusterAttributes {
    name: &'static str,
    aliases: Vec<&'static str>,
    region: Option<&'static str>,
    environment: Option<&'static str>,
}

fn run(input: &'static Input, output: &mut Output) -> Result {
    output.show(&Inventory { resources: build_rows(input) })
}

fn list_memberships(input: &'static Input) -> Result<Vec<Membership>> {
    let to_option = |text: Text| (!text.is_empty()).then(|| text.into());
    let to_membership = |row: Row| Membership {
        resource: row.index,
        clusters: row.clusters.into_iter().map(Into::into).collect(),
        region: to_option(row.region),
        environment: to_option(row.environment),
    };
    Ok(build_rows(input).into_iter().map(to_membership).collect())
}

fn build_rows(input: &'static Input) -> Vec<Row> {
    let fleet = Fleet::new(input);
    let clusters: Vec<_> =
        ClusterGroup::group_fleet(&fleet).into_iter().filter(|group| group.control_plane.is_some()).collect();
    let attributes: Vec<_> = clusters.iter().map(|cluster| ClusterAttributes::new(&fleet, cluster)).collect();
    let mut clusters_by_resource = HashMap::<u32, Vec<&ClusterAttributes>>::new();
    for (cluster, attributes) in clusters.iter().zip(&attributes) {
        for member in cluster.members.iter().filter(|member| member.resource.under_test) {
            clusters_by_resource.entry(member.resource.index).or_default().push(attributes);
        }
    }
    let row = |resource: Managed| {
        build_row(resource, clusters_by_resource.get(&resource.resource.index).map_or(&[], Vec::as_slice))
    };
    fleet.under_test().map(row).collect()
}

impl ClusterAttributes {
    fn new(fleet: &Fleet, cluster_group: &ClusterGroup) -> Self {
        let aliases = cluster_group.control_plane.into_iter().flat_map(|cluster| {
            let is_only_cluster = fleet.in_space_of(*cluster, kinds::CLUSTER).len() == 1;
            [cluster.aws_name(), cluster.fleet_label("Cluster").filter(|_| is_only_cluster)]
        });
        let mut aliases: Vec<_> = aliases.flatten().filter(|&alias| alias != cluster_group.name).collect();
        aliases.dedup();
        Self {
            name: cluster_group.name,
            aliases,
            region: cluster_group.region(),
            environment: cluster_group.environment(),
        }
    }
}

fn build_row(managed: Managed, clusters: &[&ClusterAttributes]) -> Row {
    let find_common_value = |get_attribute: fn(&ClusterAttributes) -> Option<&'static str>| {
        get_attribute(clusters.first()?)
            .filter(|&first| clusters.iter().all(|cluster| get_attribute(cluster) == Some(first)))
    };
    let declared = if clusters.is_empty() { managed.declared_parent_name() } else { None };
    let names = clusters.iter().flat_map(|cluster| [&cluster.name].into_iter().chain(&cluster.aliases).copied());
    let environment = managed.fleet_label("Environment").or_else(|| find_common_value(|cluster| cluster.environment));
    let resource = managed.resource;
    Row {
        index: resource.index,
        cluster: if let [only] = clusters { only.name } else { declared.unwrap_or_default() }.into(),
        clusters: names.chain(declared).map(Text::from).collect(),
        region: managed
            .region()
            .or_else(|| find_common_value(|cluster| cluster.region))
            .or_else(|| get_region(managed))
            .unwrap_or("")
            .into(),
        environment: environment.or_else(|| find_environment(managed)).unwrap_or("").into(),
        group: resource.group.into(),
        kind: resource.kind.into(),
        name: resource.name.into(),
        space: get_space_slug(managed).into(),
        unit: resource.unit.slug.as_str().into(),
        base: managed.is_in_base(),
    }
}
