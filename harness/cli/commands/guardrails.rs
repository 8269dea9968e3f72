//! `cubfn guardrails`.

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use cubfn_commands::guardrails::{InstallRequest, Maintenance, MaintenanceRequest, StatusRequest};
use cubfn_commands::{AnyReport, CommandResult, Options};
use cubfn_output::Format;

#[derive(Subcommand)]
pub enum Command {
    /// Create or update the policy Space, Channel, Triggers and Filter, and attach the cluster Spaces to them
    #[command(after_help = "Examples:\n  cubfn guardrails install --service-account cubfn\n  \
        cubfn guardrails install --space 'prod-*' --commit")]
    Install(Install),
    /// Show each Unit's gates and warnings: read from ConfigHub with --hub, and otherwise computed locally
    #[command(
        after_help = "Examples:\n  cubfn guardrails status --hub\n  cubfn --dir examples/fleet guardrails status"
    )]
    Status,
    /// Update the guarded Spaces with the Units and Triggers created since their last refresh
    #[command(after_help = "Example:\n  cubfn guardrails refresh --commit")]
    Refresh(MaintenanceFlags),
    /// Disable the Triggers, so that releases proceed unchecked while the bot is down
    #[command(after_help = "Example:\n  cubfn guardrails pause --commit")]
    Pause(MaintenanceFlags),
    /// Enable the Triggers again, and check every Unit
    #[command(after_help = "Example:\n  cubfn guardrails resume --commit")]
    Resume(MaintenanceFlags),
    /// Detach the Spaces, and delete what install created
    #[command(after_help = "Example:\n  cubfn guardrails uninstall --commit")]
    Uninstall(MaintenanceFlags),
}

#[derive(Args)]
pub struct Install {
    /// The Space that contains the Channel, the Triggers and the Filter
    #[arg(long, value_name = "SPACE", default_value = "cubfn-policy")]
    policy_space: String,
    /// The bot's service account. It is granted Claim on the Channel and read access to the cluster Spaces
    #[arg(long, value_name = "NAME")]
    service_account: Option<String>,
    /// Which Units outside its own Space a check may read, such as "Space.Labels.Shared = 'true'"; '' selects all
    /// [default: as installed, or all]
    #[arg(long, value_name = "FILTER")]
    fleet_where: Option<String>,
    #[command(flatten)]
    mode: CommitFlags,
}

#[derive(Args)]
pub struct MaintenanceFlags {
    /// Only the guardrails in this Space [default: all of them]
    #[arg(long, value_name = "SPACE")]
    policy_space: Option<String>,
    #[command(flatten)]
    mode: CommitFlags,
}

#[derive(Args)]
struct CommitFlags {
    /// Apply the changes. Without this, they are only listed
    #[arg(long)]
    commit: bool,
    /// List the changes without applying them (the default)
    #[arg(long, conflicts_with = "commit")]
    dry_run: bool,
}

impl Command {
    pub fn run(self, options: &Options, format: Format) -> Result<CommandResult<AnyReport>> {
        // Validate the format first, so that rendering cannot fail after a write.
        ensure!(matches!(format, Format::Table | Format::Json), format.to_unsupported_error());
        let maintain = |operation, MaintenanceFlags { policy_space, mode }| {
            MaintenanceRequest { operation, policy_space, commit: mode.commit }.run(options)
        };
        let result = match self {
            Self::Status => return StatusRequest.run(options).map(CommandResult::into_any),
            Self::Install(Install { policy_space, service_account, fleet_where, mode }) => {
                InstallRequest { policy_space, service_account, fleet_where, commit: mode.commit }.run(options)
            }
            Self::Refresh(flags) => maintain(Maintenance::Refresh, flags),
            Self::Pause(flags) => maintain(Maintenance::Pause, flags),
            Self::Resume(flags) => maintain(Maintenance::Resume, flags),
            Self::Uninstall(flags) => maintain(Maintenance::Uninstall, flags),
        };
        result.map(CommandResult::into_any)
    }
}
