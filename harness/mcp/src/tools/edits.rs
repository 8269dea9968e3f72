//! The tools that edit existing resources.

use anyhow::{Context, ensure};
use cubfn_commands::fleet_edit::{DEFAULT_KIND, FieldChange, FleetEditRequest};
use cubfn_commands::promote::PromoteRequest;
use cubfn_commands::replace::ReplaceRequest;
use cubfn_commands::scale::{NodeCounts, ScaleRequest};
use cubfn_commands::upgrade::{UpgradeClusterRequest, UpgradeNodeGroupRequest};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::arguments::{split_list, take_either, take_single};
use crate::tool::{CallContext, Tool, ToolResult};

pub fn declare_tools() -> Vec<Tool> {
    let tools = [
        Tool::new(
            "scale_nodegroup",
            "Set the desired, minimum or maximum size of the node group in `unit`",
            scale_node_group,
        ),
        Tool::new("fleet_edit", "Edit one field of every resource of a kind, in any dialect", edit_field),
        Tool::new(
            "upgrade_cluster",
            "List the stages of upgrading `cluster` by one minor version, and write the control plane stage",
            upgrade_cluster,
        ),
        Tool::new(
            "upgrade_nodegroup",
            "Upgrade the node group in `unit` to a version, which replaces its nodes",
            upgrade_node_group,
        ),
        Tool::new(
            "replace_nodegroup",
            "Create a blue/green replacement for the node group in `unit`, to change immutable fields",
            replace_node_group,
        ),
        Tool::new(
            "promote",
            "Merge a base Space's changes into the variants in scope, keeping their overrides",
            promote_variants,
        ),
    ];
    tools.map(Tool::with_edits).into()
}

#[derive(Deserialize, JsonSchema)]
struct ScaleArguments {
    /// Alias of `unit`
    target: Option<String>,
    /// The desired number of nodes
    nodes: Option<i64>,
    /// The minimum number of nodes
    nodes_min: Option<i64>,
    /// The maximum number of nodes
    nodes_max: Option<i64>,
}

fn scale_node_group(arguments: ScaleArguments, CallContext { mut options, write }: CallContext) -> ToolResult {
    let ScaleArguments { target, nodes: desired, nodes_min: minimum, nodes_max: maximum } = arguments;
    ensure!(desired.or(minimum).or(maximum).is_some(), "one of `nodes`, `nodes_min` and `nodes_max` is required");
    let unit = take_single("unit", target, &mut options.scope.units)?;
    Ok(ScaleRequest { unit, sizes: NodeCounts { desired, minimum, maximum }, write }.run(&options)?.into_any())
}

#[derive(Deserialize, JsonSchema)]
struct FieldArguments {
    /// One kind, such as NodeGroup, or resource type, such as eks.aws.upbound.io/v1beta2/NodeGroup [default: Cluster]
    kind: Option<Vec<String>>,
    /// The field's dotted path; spec.forProvider. and .0 may be omitted
    path: String,
    /// Set the field. A list is a,b or JSON; a mapping is key=value,key=value or JSON
    value: Option<String>,
    /// Remove the field
    #[serde(default)]
    unset: bool,
    /// Add an item to the list, unless it is already present
    add: Option<String>,
    /// Remove every matching item from the list
    remove: Option<String>,
}

fn edit_field(arguments: FieldArguments, CallContext { options, write }: CallContext) -> ToolResult {
    let FieldArguments { kind, path, value, unset, add, remove } = arguments;
    let changes = [
        value.map(FieldChange::Set),
        unset.then_some(FieldChange::Unset),
        add.map(FieldChange::AddItem),
        remove.map(FieldChange::RemoveItem),
    ];
    let mut changes = changes.into_iter().flatten();
    let change = changes.next().filter(|_| changes.next().is_none());
    let change = change.context("exactly one of `value`, `unset`, `add` and `remove` is required")?;
    let kind = take_single("kind", None, &mut kind.unwrap_or_else(|| vec![DEFAULT_KIND.into()]))?;
    Ok(FleetEditRequest { kind, path, change, write }.run(&options)?.into_any())
}

#[derive(Deserialize, JsonSchema)]
struct UpgradeClusterArguments {
    /// The Kubernetes version, such as 1.35. Required
    version: Option<String>,
    /// Alias of `version`
    to: Option<String>,
    /// Alias of `cluster`
    name: Option<String>,
}

fn upgrade_cluster(arguments: UpgradeClusterArguments, CallContext { mut options, write }: CallContext) -> ToolResult {
    let cluster = take_single("cluster", arguments.name, &mut options.scope.clusters)?;
    let version = take_either("version", arguments.version, arguments.to)?;
    Ok(UpgradeClusterRequest { cluster, version, write }.run(&options)?.into_any())
}

#[derive(Deserialize, JsonSchema)]
struct UpgradeNodeGroupArguments {
    /// The Kubernetes version, such as 1.35. Required
    version: Option<String>,
    /// Alias of `version`
    to: Option<String>,
    /// Alias of `unit`
    target: Option<String>,
}

fn upgrade_node_group(
    arguments: UpgradeNodeGroupArguments,
    CallContext { mut options, write }: CallContext,
) -> ToolResult {
    let unit = take_single("unit", arguments.target, &mut options.scope.units)?;
    let version = take_either("version", arguments.version, arguments.to)?;
    Ok(UpgradeNodeGroupRequest { unit, version, write }.run(&options)?.into_any())
}

#[derive(Deserialize, JsonSchema)]
struct ReplaceArguments {
    /// Alias of `unit`
    target: Option<String>,
    /// The replacement's instance types
    instance_types: Option<Vec<String>>,
    /// The replacement's capacity type, such as SPOT
    capacity_type: Option<String>,
    /// The replacement's AMI type
    ami_type: Option<String>,
    /// The replacement's disk size, in GiB
    #[schemars(range(min = 1))]
    node_disk_size: Option<u32>,
    /// The replacement's desired number of nodes
    nodes: Option<u32>,
    /// The replacement's minimum number of nodes
    nodes_min: Option<u32>,
    /// The replacement's maximum number of nodes
    nodes_max: Option<u32>,
    /// The replacement's name [default: the original's, with the next -vN]
    name: Option<String>,
}

fn replace_node_group(arguments: ReplaceArguments, CallContext { mut options, write }: CallContext) -> ToolResult {
    let counts = [arguments.nodes, arguments.nodes_min, arguments.nodes_max];
    let [desired, minimum, maximum] = counts.map(|count| count.map(i64::from));
    let request = ReplaceRequest {
        unit: take_single("unit", arguments.target, &mut options.scope.units)?,
        instance_types: arguments.instance_types.as_deref().map(split_list),
        capacity_type: arguments.capacity_type,
        ami_type: arguments.ami_type,
        disk_size_gib: arguments.node_disk_size,
        sizes: NodeCounts { desired, minimum, maximum },
        name: arguments.name,
        write,
    };
    Ok(request.run(&options)?.into_any())
}

#[derive(Deserialize, JsonSchema)]
struct PromoteArguments {}

fn promote_variants(_: PromoteArguments, CallContext { options, write }: CallContext) -> ToolResult {
    Ok(PromoteRequest { write }.run(&options)?.into_any())
}
