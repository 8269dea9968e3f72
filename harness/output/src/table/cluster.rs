//! One cluster, as a table per category of resource.

use std::collections::BTreeMap;

use cubfn_reports::cluster::{
    ClusterDetails, ControlPlane, Graph, InstalledAddon, NodeGroupDetails, NodePool, ReferenceState, SupportingResource,
};

use super::layout::Table;
use super::values::{CellValue, format_cell};
use crate::style::{BOLD, apply_style};

/// A heading, and the accessor of its value.
type Column<T> = (&'static str, fn(&T) -> &dyn CellValue);

const CONTROL_PLANE: &[Column<ControlPlane>] = &[
    ("AWS name", |control| &control.external_name),
    ("API version", |control| &control.identity.api_version),
    ("version", |control| &control.version),
    ("region", |control| &control.identity.region),
    ("Auto Mode", |control| &control.auto_mode.compute_enabled),
    ("built-in node pools", |control| &control.auto_mode.node_pools),
    ("private endpoint", |control| &control.endpoint_private_access),
    ("public endpoint", |control| &control.endpoint_public_access),
    ("open to", |control| &control.public_access_cidrs),
    ("logging", |control| &control.enabled_cluster_log_types),
    ("customer key", |control| &control.encryption_key),
    ("auth mode", |control| &control.authentication_mode),
    ("support type", |control| &control.upgrade_support_type),
    ("deletion protection", |control| &control.deletion_protection),
    ("deletion policy", |control| &control.policies.deletion_policy),
    ("management policies", |control| &control.policies.management_policies),
    ("Space", |control| &control.identity.origin.space),
    ("Unit", |control| &control.identity.origin.unit_slug),
];
const NODE_GROUPS: &[Column<NodeGroupDetails>] = &[
    ("NODE GROUP", |group| &group.identity.name),
    ("VERSION", |group| &group.version),
    ("INSTANCE TYPES", |group| &group.instance_types),
    ("CAPACITY", |group| &group.capacity_type),
    ("MIN", |group| &group.min_size),
    ("MAX", |group| &group.max_size),
    ("DESIRED", |group| &group.desired_size),
    ("AT CREATION ONLY", |group| &group.desired_size_in_init_provider),
    ("UNIT", |group| &group.identity.origin.unit_slug),
];
const ADDONS: &[Column<InstalledAddon>] = &[
    ("ADD-ON", |addon| &addon.addon_name),
    ("VERSION", |addon| &addon.addon_version),
    ("ON UPDATE", |addon| &addon.resolve_conflicts_on_update),
    ("PRESERVE", |addon| &addon.preserve),
    ("UNIT", |addon| &addon.identity.origin.unit_slug),
];
const NODE_POOLS: &[Column<NodePool>] = &[
    ("NODE POOL", |pool| &pool.identity.name),
    ("CLASS KIND", |pool| &pool.node_class_kind),
    ("CLASS", |pool| &pool.node_class),
    ("LIMITS", |pool| &pool.limits),
    ("UNIT", |pool| &pool.identity.origin.unit_slug),
];

pub fn render(cluster: &ClusterDetails, max_width: Option<usize>) -> String {
    let tables = [
        build_entity_table(&cluster.node_groups, NODE_GROUPS),
        build_entity_table(&cluster.addons, ADDONS),
        build_entity_table(&cluster.node_pools, NODE_POOLS),
        build_table_by_kind("NETWORK", &cluster.network),
        build_table_by_kind("IAM", &cluster.iam),
        build_table_by_kind("OTHER", &cluster.other_eks),
        build_dangling_table(&cluster.graph),
    ];
    let mut sections = vec![format_control_plane(cluster, max_width)];
    sections.extend(tables.iter().flatten().map(|table| table.render(max_width)));
    sections.join("\n")
}

fn format_control_plane(cluster: &ClusterDetails, max_width: Option<usize>) -> String {
    let name = format_cell(&cluster.cluster) + if cluster.base { " (base)" } else { "" };
    let Some(control) = &cluster.control else {
        return format!("{} has no control plane in these files.\n", apply_style(BOLD, name));
    };
    let mut table = Table::new(&["CLUSTER", &name]);
    table.add_row(["environment", &format_cell(&cluster.environment)]);
    CONTROL_PLANE.iter().for_each(|(heading, get_value)| table.add_row([*heading, &format_cell(get_value(control))]));
    table.render(max_width)
}

fn build_entity_table<T>(entities: &[T], columns: &[Column<T>]) -> Option<Table> {
    let mut table = Table::new(&columns.iter().map(|(heading, _)| *heading).collect::<Vec<_>>());
    for entity in entities {
        table.add_row(columns.iter().map(|(_, get_value)| format_cell(get_value(entity))));
    }
    (!entities.is_empty()).then_some(table)
}

fn build_table_by_kind(heading: &str, resources: &[SupportingResource]) -> Option<Table> {
    let mut names = BTreeMap::<_, Vec<_>>::new();
    for resource in resources {
        names.entry(format_cell(&resource.kind)).or_default().push(format_cell(&resource.identity.name));
    }
    let mut table = Table::new(&[heading, "COUNT", "NAMES"]);
    for (kind, names) in names {
        table.add_row([kind, names.len().to_string(), names.join(", ")]);
    }
    (!resources.is_empty()).then_some(table)
}

fn build_dangling_table(graph: &Graph) -> Option<Table> {
    let edges: Vec<_> = graph.edges.iter().filter(|edge| edge.state == ReferenceState::Dangling).collect();
    // The indexes come from a guest, so they may be out of range.
    let describe_node = |index: usize| {
        let node = graph.nodes.get(index);
        format_cell(&node.map(|node| format!("{} {}", format_cell(&node.kind), format_cell(&node.name))))
    };
    let mut table = Table::new(&["DANGLING REFERENCE", "FIELD", "TO"]);
    for edge in &edges {
        table.add_row([describe_node(edge.from), format_cell(&edge.field), describe_node(edge.to)]);
    }
    (!edges.is_empty()).then_some(table)
}
