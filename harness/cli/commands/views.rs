//! `cubfn snapshot`, `versions`, `list` and `get`.

use anyhow::Result;
use clap::{Args, Subcommand};
use cubfn_commands::views::{GetRequest, ListRequest, SnapshotRequest, VersionsRequest};
use cubfn_commands::{AnyReport, CommandResult, Options};

#[derive(Subcommand)]
pub enum Command {
    /// Show each cluster with its size, and how many of its Units are gated or unreleased
    #[command(after_help = "Example:\n  cubfn snapshot --environment prod")]
    Snapshot,
    /// Show each cluster's version, remaining days of support, node group skew and add-ons
    #[command(after_help = "Example:\n  cubfn versions --region us-east-1")]
    Versions,
    List(List),
    Get(Get),
}

impl Command {
    pub fn run(self, options: &Options) -> Result<CommandResult<AnyReport>> {
        Ok(match self {
            Self::Snapshot => SnapshotRequest.run(options)?.into_any(),
            Self::Versions => VersionsRequest.run(options)?.into_any(),
            Self::List(List { kind, group }) => ListRequest { kinds: kind, groups: group }.run(options)?.into_any(),
            Self::Get(Get { name }) => GetRequest { cluster: name }.run(options)?.into_any(),
        })
    }
}

/// List the fleet's resources, each with its cluster and Unit
#[derive(Args)]
#[command(after_help = "Examples:\n  cubfn list --kind NodeGroup\n  cubfn list --cluster prod-usw2 --group iam")]
pub struct List {
    /// Only these kinds (case-insensitive)
    #[arg(long, value_delimiter = ',')]
    kind: Vec<String>,
    /// Only API groups that start with one of these, such as eks or iam.aws.upbound.io
    #[arg(long, value_delimiter = ',')]
    group: Vec<String>,
}

/// Show one cluster, assembled from its resources
#[derive(Args)]
#[command(after_help = "Examples:\n  cubfn get prod-usw2\n  cubfn get staging-use1 -o mermaid")]
pub struct Get {
    /// The cluster's name, its AWS name or its Space's Cluster label
    #[arg(value_name = "CLUSTER")]
    name: String,
}
