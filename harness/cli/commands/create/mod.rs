//! `cubfn create`.

mod flags;

use anyhow::Result;
use clap::Subcommand;
use cubfn_commands::create::{CreateKind, CreateRequest};
use cubfn_commands::{AnyReport, CommandResult, Options};
use cubfn_output::Format;

use self::flags::Flags;

#[derive(Subcommand)]
pub enum Create {
    /// Create a cluster with its VPC, IAM roles and access, or a variant of a base
    #[command(after_help = "Examples:\n  cubfn create cluster demo --region us-east-1 --account-id 111122223333\n  \
        cubfn create cluster batch --region eu-west-1 --auto-mode=false --nat per-az --commit\n  \
        cubfn create cluster prod --from eks-base --region us-west-2 --environment prod")]
    Cluster(Flags),
    /// Add a managed node group to a cluster, with defaults taken from that cluster
    #[command(after_help = "Example:\n  cubfn create nodegroup demo gpu --instance-types g6.xlarge --nodes 0")]
    Nodegroup(Flags),
    /// Add an add-on to a cluster
    #[command(after_help = "Example:\n  cubfn create addon demo metrics-server --commit")]
    Addon(Flags),
    /// Give a workload AWS permissions: a role, its policies and the Pod Identity association
    #[command(after_help = "Example:\n  cubfn create pod-identity demo cert-manager --namespace cert-manager \
        --policy-arn arn:aws:iam::111122223333:policy/dns01")]
    PodIdentity(Flags),
}

impl Create {
    pub fn run(self, options: &Options, format: Format) -> Result<CommandResult<AnyReport>> {
        let (kind, Flags { arguments, write }) = match self {
            Self::Cluster(flags) => (CreateKind::Cluster, flags),
            Self::Nodegroup(flags) => (CreateKind::NodeGroup, flags),
            Self::Addon(flags) => (CreateKind::Addon, flags),
            Self::PodIdentity(flags) => (CreateKind::PodIdentity, flags),
        };
        CreateRequest { kind, arguments, write: write.into_options(format) }.run(options).map(CommandResult::into_any)
    }
}
