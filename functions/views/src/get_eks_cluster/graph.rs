//! The references between a cluster's resources.

use std::collections::HashMap;

use cubfn_eks::{Fleet, Link, Locator, Managed, Resolved, kinds, text};
use cubfn_reports::cluster::{Edge, Graph, Node, ReferenceState};

use crate::cluster_group::ClusterGroup;

pub fn build_graph(fleet: &Fleet, cluster_group: &ClusterGroup) -> Graph {
    let mut builder = GraphBuilder::default();
    for resource in cluster_group.members.iter().copied().chain(find_dangling_members(fleet, cluster_group)) {
        builder.add_resource(fleet, resource);
    }
    builder.graph
}

#[derive(Default)]
struct GraphBuilder {
    graph: Graph,
    /// Indexes into the graph's nodes, keyed by kind, name and, for a resource in the files, its index.
    node_indexes: HashMap<(&'static str, String, Option<u32>), usize>,
}

impl GraphBuilder {
    fn add_resource(&mut self, fleet: &Fleet, resource: Managed) {
        let from = self.intern_resource(resource);
        for link in resource.links() {
            let (reference, kind) = (link.reference, kinds::name(link.reference.target));
            let resolved = match link.locator {
                Locator::Literal(arn) if kind == "Role" && !reference.by_aws_name => {
                    resolve_role_arn(fleet, resource, arn)
                }
                _ => fleet.resolve(&link),
            };
            self.add_edges(from, reference.path, resolved, (kind, describe_link(&link)));
        }
        if let Some(arn) = resource.get("computeConfig.nodeRoleArn").str() {
            self.add_edges(
                from,
                "computeConfig.nodeRoleArn",
                resolve_role_arn(fleet, resource, arn),
                ("Role", arn.into()),
            );
        }
        let class = resource.get("template.spec.nodeClassRef");
        if let Some(name) = class.get("name").str() {
            let kind = class.get("kind").str().unwrap_or("EC2NodeClass");
            self.add_edges(from, "nodeClassRef", fleet.resolve_node_class(resource), (kind, name.into()));
        }
    }

    fn add_edges(
        &mut self,
        from: usize,
        field: &'static str,
        resolved: Resolved,
        (kind, name): (&'static str, String),
    ) {
        let (state, targets): (_, Vec<_>) = match resolved {
            Resolved::Found(targets) => {
                (ReferenceState::Found, targets.iter().map(|&target| self.intern_resource(target)).collect())
            }
            Resolved::Ambiguous(targets) => {
                (ReferenceState::Ambiguous, targets.iter().map(|&target| self.intern_resource(target)).collect())
            }
            Resolved::Dangling => (ReferenceState::Dangling, vec![self.intern_node(kind, name, None)]),
            Resolved::Undecided => (ReferenceState::Undecided, vec![self.intern_node(kind, name, None)]),
        };
        self.graph.edges.extend(targets.into_iter().map(|to| Edge { from, to, field: field.into(), state }));
    }

    fn intern_resource(&mut self, managed: Managed) -> usize {
        self.intern_node(managed.resource.kind, managed.name().into(), Some(managed.resource.index))
    }

    fn intern_node(&mut self, kind: &'static str, name: String, index: Option<u32>) -> usize {
        *self.node_indexes.entry((kind, name.clone(), index)).or_insert_with(|| {
            self.graph.nodes.push(Node { kind: kind.into(), name, present: index.is_some() });
            self.graph.nodes.len() - 1
        })
    }
}

/// The resources in the Space of a sole cluster whose `clusterName` dangles. They are most likely intended for it.
fn find_dangling_members(fleet: &Fleet, cluster_group: &ClusterGroup) -> Vec<Managed> {
    let only_cluster =
        cluster_group.control_plane.filter(|&cluster| fleet.in_space_of(*cluster, kinds::CLUSTER).len() == 1);
    let Some(cluster) = only_cluster else { return Vec::new() };
    let is_in_same_space = |managed: &Managed| std::ptr::eq(managed.resource.unit.space, cluster.resource.unit.space);
    let is_dangling = |link: &Link| matches!(fleet.resolve(link), Resolved::Dangling);
    fleet
        .all::<Managed>()
        .filter(is_in_same_space)
        .filter(|managed| managed.links_at("clusterName").iter().any(is_dangling))
        .collect()
}

fn resolve_role_arn(fleet: &Fleet, from: Managed, arn: &'static str) -> Resolved {
    let role = fleet.find_by_aws_name(from, kinds::ROLE, text::get_arn_name(arn));
    role.map_or(Resolved::Undecided, |role| Resolved::Found(vec![role].leak()))
}

fn describe_link(link: &Link) -> String {
    match link.locator {
        Locator::Literal(name) | Locator::Name(name) => name.into(),
        Locator::Selector(labels) => {
            let labels = labels.iter_object().into_iter().flatten();
            let pairs: Vec<_> = labels.map(|(key, value)| format!("{key}={}", value.as_str().unwrap_or("?"))).collect();
            pairs.join(", ")
        }
    }
}
