use std::collections::HashSet;

use cubfn_eks::{Fleet, Managed, kinds};
use cubfn_reports::Text;
use cubfn_reports::snapshot::{ClusterSummary, Counts, Row, Snapshot, Totals};
use cubfn_sdk::{Function, Input, Output, Reach, Result};

use crate::cluster_group::{Category, ClusterGroup, read_source_text};

pub static FUNCTION: Function = Function::view("get-eks-snapshot", run)
    .summary("Counts each cluster's node groups, add-ons, network and IAM resources, and Units")
    .documentation(
        "Backs `cubfn snapshot`, which adds how many Units are gated or unreleased. A resource shared by clusters \
         counts for each of them, and once in the totals. Resources that belong to no cluster get a row with \
         `noControlPlane`. Base Spaces are templates: they are named under `bases` and not counted.",
    )
    .kinds(kinds::ALL)
    .related(Reach::Fleet, &[]);

fn run(input: &'static Input, output: &mut Output) -> Result {
    let fleet = Fleet::new(input);
    let in_scope = ClusterGroup::group_fleet(&fleet).into_iter().filter(|group| group.is_in_scope(&fleet));
    let (bases, deployed): (Vec<_>, Vec<_>) = in_scope.partition(ClusterGroup::is_base);
    let counted: HashSet<_> =
        deployed.iter().flat_map(|group| &group.members).map(|member| member.resource.index).collect();
    let unique_resources: Vec<Managed> =
        fleet.all::<Managed>().filter(|managed| counted.contains(&managed.resource.index)).collect();
    output.show(&Snapshot {
        totals: Totals {
            clusters: deployed.iter().filter(|group| group.control_plane.is_some()).count(),
            counts: count_resources(&unique_resources),
        },
        clusters: deployed.iter().map(build_row).collect(),
        bases: bases.iter().map(|base| base.space.into()).collect(),
    })
}

fn build_row(group: &ClusterGroup) -> Row {
    let cluster = group.control_plane;
    let summary = ClusterSummary {
        cluster: group.name.into(),
        space: group.space.into(),
        version: cluster.and_then(|cluster| read_source_text(*cluster, "version")),
        region: group.region().map(Text::from),
        auto_mode: cluster.is_some_and(|cluster| cluster.is_auto_mode()),
        no_control_plane: cluster.is_none(),
        counts: count_resources(&group.members),
    };
    Row { summary, unit_resources: chunk_by_unit(&group.members).map(|unit| unit[0].resource.index).collect() }
}

fn count_resources(resources: &[Managed]) -> Counts {
    let mut counts = Counts { units: chunk_by_unit(resources).count(), ..Counts::default() };
    for &resource in resources {
        match Category::from_resource(resource) {
            Category::NodeGroup => counts.node_groups += 1,
            Category::Addon => counts.addons += 1,
            Category::Network => counts.network += 1,
            Category::Iam => counts.iam += 1,
            Category::ControlPlane | Category::NodePool | Category::Other => {}
        }
    }
    counts
}

fn chunk_by_unit(resources: &[Managed]) -> impl Iterator<Item = &[Managed]> {
    resources.chunk_by(|previous, next| std::ptr::eq(previous.resource.unit, next.resource.unit))
}
