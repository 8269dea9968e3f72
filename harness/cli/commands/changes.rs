//! `cubfn plan`, `upgrade`, `replace-nodegroup` and `promote`.

use anyhow::Result;
use clap::{Args, Subcommand};
use cubfn_commands::plan::PlanRequest;
use cubfn_commands::promote::PromoteRequest;
use cubfn_commands::replace::ReplaceRequest;
use cubfn_commands::scale::NodeCounts;
use cubfn_commands::upgrade::{UpgradeClusterRequest, UpgradeNodeGroupRequest};
use cubfn_commands::{AnyReport, CommandResult, Options};
use cubfn_output::Format;

use crate::options::WriteFlags;

const UPGRADE_EXAMPLES: &str = "Examples:\n  cubfn upgrade nodegroup prod/nodegroup-web --to 1.35 --commit\n  cubfn upgrade cluster prod --to 1.36";

#[derive(Subcommand)]
pub enum Command {
    Plan(Plan),
    /// Upgrade a control plane or a node group to another Kubernetes version
    #[command(subcommand, after_help = UPGRADE_EXAMPLES)]
    Upgrade(Upgrade),
    ReplaceNodegroup(ReplaceNodegroup),
    Promote(Promote),
}

impl Command {
    pub fn run(self, options: &Options, format: Format) -> Result<CommandResult<AnyReport>> {
        Ok(match self {
            Self::Plan(Plan { blocking_only, allow }) => PlanRequest { blocking_only, allow }.run(options)?.into_any(),
            Self::Upgrade(Upgrade::Cluster { name, step }) => {
                let write = step.write.into_options(format);
                UpgradeClusterRequest { cluster: name, version: step.to, write }.run(options)?.into_any()
            }
            Self::Upgrade(Upgrade::Nodegroup { target, step }) => {
                let write = step.write.into_options(format);
                UpgradeNodeGroupRequest { unit: target, version: step.to, write }.run(options)?.into_any()
            }
            Self::ReplaceNodegroup(command) => command.into_request(format).run(options)?.into_any(),
            Self::Promote(Promote { write }) => {
                PromoteRequest { write: write.into_options(format) }.run(options)?.into_any()
            }
        })
    }
}

/// Grade each change since the baseline, and give a verdict: safe, needs-review, blocked or incomplete
#[derive(Args)]
#[command(after_help = "Examples:\n  cubfn plan\n  cubfn plan --against origin/main -o markdown")]
pub struct Plan {
    /// Show only blocking changes
    #[arg(long)]
    blocking_only: bool,
    /// Approve changes blocked by this check or function; `disruption` approves deletions and changes over the
    /// threshold
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    allow: Vec<String>,
}

#[derive(Subcommand)]
pub enum Upgrade {
    /// List the stages of an upgrade by one minor version, and write the control plane stage
    #[command(after_help = UPGRADE_EXAMPLES)]
    Cluster {
        /// The cluster's name
        name: String,
        #[command(flatten)]
        step: UpgradeFlags,
    },
    /// Upgrade a node group to a version, which replaces its nodes
    #[command(after_help = UPGRADE_EXAMPLES)]
    Nodegroup {
        /// The Unit that contains the node group
        #[arg(value_name = "SPACE/UNIT")]
        target: String,
        #[command(flatten)]
        step: UpgradeFlags,
    },
}

#[derive(Args)]
pub struct UpgradeFlags {
    /// The Kubernetes version, such as 1.35
    #[arg(long, value_name = "VERSION")]
    to: String,
    #[command(flatten)]
    write: WriteFlags,
}

/// Create a blue/green replacement for a node group, to change immutable fields
#[derive(Args)]
#[command(after_help = "Example:\n  cubfn replace-nodegroup prod/nodegroup-system --instance-types m7i.large --commit")]
pub struct ReplaceNodegroup {
    /// The Unit that contains the node group
    #[arg(value_name = "SPACE/UNIT")]
    target: String,
    /// The replacement's instance types
    #[arg(long, value_name = "TYPES", value_delimiter = ',')]
    instance_types: Option<Vec<String>>,
    /// The replacement's capacity type, such as SPOT
    #[arg(long, value_name = "TYPE")]
    capacity_type: Option<String>,
    /// The replacement's AMI type
    #[arg(long, value_name = "TYPE")]
    ami_type: Option<String>,
    /// The replacement's disk size
    #[arg(long, value_name = "GIB", value_parser = clap::value_parser!(u32).range(1..))]
    node_disk_size: Option<u32>,
    /// The replacement's desired number of nodes
    #[arg(long, value_name = "N")]
    nodes: Option<u32>,
    /// The replacement's minimum number of nodes
    #[arg(long, value_name = "N")]
    nodes_min: Option<u32>,
    /// The replacement's maximum number of nodes
    #[arg(long, value_name = "N")]
    nodes_max: Option<u32>,
    /// The replacement's name [default: the original's, with the next -vN]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    write: WriteFlags,
}

impl ReplaceNodegroup {
    fn into_request(self, format: Format) -> ReplaceRequest {
        let [desired, minimum, maximum] =
            [self.nodes, self.nodes_min, self.nodes_max].map(|count| count.map(i64::from));
        ReplaceRequest {
            unit: self.target,
            instance_types: self.instance_types,
            capacity_type: self.capacity_type,
            ami_type: self.ami_type,
            disk_size_gib: self.node_disk_size,
            sizes: NodeCounts { desired, minimum, maximum },
            name: self.name,
            write: self.write.into_options(format),
        }
    }
}

/// Merge a base Space's changes into its variants, keeping their overrides
#[derive(Args)]
#[command(
    after_help = "The scope selects the variants. A variant with a conflict is skipped, unless --allow conflict \
    keeps its own values.\n\nExamples:\n  cubfn promote --environment dev --commit\n  cubfn promote --space prod"
)]
pub struct Promote {
    #[command(flatten)]
    write: WriteFlags,
}
