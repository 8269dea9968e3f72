//! `cubfn scale` and `fleet-edit`.

use anyhow::Result;
use clap::{Args, Subcommand};
use cubfn_commands::fleet_edit::{DEFAULT_KIND, FieldChange, FleetEditRequest};
use cubfn_commands::scale::{NodeCounts, ScaleRequest};
use cubfn_commands::{AnyReport, CommandResult, Options};
use cubfn_output::Format;

use crate::options::WriteFlags;

const SCALE_EXAMPLE: &str = "Example:\n  cubfn scale nodegroup prod/nodegroup-web --nodes 6 --nodes-max 12 --commit";

#[derive(Subcommand)]
pub enum Command {
    /// Change the size of a node group
    #[command(subcommand, after_help = SCALE_EXAMPLE)]
    Scale(Scale),
    FleetEdit(FleetEdit),
}

impl Command {
    pub fn run(self, options: &Options, format: Format) -> Result<CommandResult<AnyReport>> {
        let result = match self {
            Self::Scale(Scale::Nodegroup(Nodegroup { target, sizes, write })) => {
                let sizes = NodeCounts { desired: sizes.nodes, minimum: sizes.nodes_min, maximum: sizes.nodes_max };
                ScaleRequest { unit: target, sizes, write: write.into_options(format) }.run(options)
            }
            Self::FleetEdit(FleetEdit { kind, path, change, write, .. }) => {
                FleetEditRequest { kind, path, change: change.into(), write: write.into_options(format) }.run(options)
            }
        };
        result.map(CommandResult::into_any)
    }
}

#[derive(Subcommand)]
pub enum Scale {
    Nodegroup(Nodegroup),
}

/// Set a node group's desired, minimum or maximum size
#[derive(Args)]
#[command(after_help = SCALE_EXAMPLE)]
pub struct Nodegroup {
    /// The Unit that contains the node group
    #[arg(value_name = "SPACE/UNIT")]
    target: String,
    #[command(flatten)]
    sizes: Sizes,
    #[command(flatten)]
    write: WriteFlags,
}

#[derive(Args)]
#[group(required = true)]
struct Sizes {
    /// The desired number of nodes
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    nodes: Option<i64>,
    /// The minimum number of nodes
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    nodes_min: Option<i64>,
    /// The maximum number of nodes
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    nodes_max: Option<i64>,
}

/// Edit one field of every resource of a kind, in any dialect
#[derive(Args)]
#[command(after_help = "Examples:\n  \
    cubfn fleet-edit --kind NodeGroup --path scalingConfig.maxSize --value 12 --environment prod\n  \
    cubfn fleet-edit --kind Cluster --path enabledClusterLogTypes --add audit --commit")]
pub struct FleetEdit {
    /// A kind, such as NodeGroup, or a resource type, such as eks.aws.upbound.io/v1beta2/NodeGroup
    #[arg(long, default_value = DEFAULT_KIND)]
    kind: String,
    /// The field's dotted path; spec.forProvider. and .0 may be omitted
    #[arg(long)]
    path: String,
    #[command(flatten)]
    change: ChangeFlags,
    /// Ignored; accepted for compatibility with cub-eks. The value's type is inferred from the field
    #[arg(long = "setter", hide = true, value_parser = ["set-string-path", "set-int-path", "set-bool-path"])]
    _setter: Option<String>,
    #[command(flatten)]
    write: WriteFlags,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct ChangeFlags {
    /// Set the field. A list is a,b or JSON; a mapping is key=value,key=value or JSON
    #[arg(long, allow_negative_numbers = true)]
    value: Option<String>,
    /// Remove the field
    #[arg(long)]
    unset: bool,
    /// Add an item to the list, unless it is already present
    #[arg(long, value_name = "ITEM")]
    add: Option<String>,
    /// Remove every matching item from the list
    #[arg(long, value_name = "ITEM")]
    remove: Option<String>,
}

impl From<ChangeFlags> for FieldChange {
    /// The flags are a group, so exactly one is set.
    fn from(ChangeFlags { value, add, remove, unset: _ }: ChangeFlags) -> Self {
        value.map(Self::Set).or(add.map(Self::AddItem)).or(remove.map(Self::RemoveItem)).unwrap_or(Self::Unset)
    }
}
