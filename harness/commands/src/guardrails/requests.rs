//! The requests that change ConfigHub's configuration.

use anyhow::{Result, ensure};
use cubfn_confighub::Client;
use cubfn_engine::Selection;
use cubfn_model::RunError;

use super::install::{InstallOptions, install_guardrails};
use super::maintain::{refresh_guardrails, set_paused, uninstall_guardrails};
use super::spaces::{find_cluster_spaces, find_spaces_in_scope};
use super::steps::{Action, Steps};
use super::triggers::build_triggers;
use crate::channel::build_declaration;
use crate::coverage::Coverage;
use crate::options::Options;
use crate::result::{CommandResult, Report};
use crate::session::Session;
use crate::text;

/// Creates or updates an installation, and attaches the cluster Spaces in scope to it.
pub struct InstallRequest {
    pub policy_space: String,
    /// The bot's service account, which is granted Claim on the Channel and read access to the cluster Spaces.
    pub service_account: Option<String>,
    /// Selects the Units outside its own Space that a check may read. Empty selects all; `None` keeps the installed
    /// filter.
    pub fleet_where: Option<String>,
    pub commit: bool,
}

pub struct MaintenanceRequest {
    pub operation: Maintenance,
    /// `None` selects every installation.
    pub policy_space: Option<String>,
    pub commit: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Maintenance {
    /// Updates the guarded Spaces with the Units and Triggers created since their last refresh.
    Refresh,
    /// Disables the Triggers.
    Pause,
    /// Enables the Triggers, and checks every Unit.
    Resume,
    /// Detaches the Spaces, and deletes what was installed.
    Uninstall,
}

impl InstallRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<Steps>> {
        Session::run(&to_hub_options(options)?, |session| {
            let fleet = session.load_allowing_empty(false)?;
            let clusters = find_cluster_spaces(&session.engine, &Selection::all(&fleet))?;
            let install = InstallOptions {
                policy_space: &self.policy_space,
                triggers: &build_triggers(&session.engine)?,
                commands: &build_declaration(&session.engine)?,
                spaces: find_spaces_in_scope(session, &fleet)?,
                service_account: self.service_account.as_deref(),
                fleet_where: self.fleet_where.as_deref(),
                cluster_unit_count: fleet
                    .units
                    .iter()
                    .filter(|unit| clusters.binary_search(&unit.space).is_ok())
                    .count(),
            };
            let steps = install_guardrails(&Client::from_environment()?, &install, self.commit)?;
            let mut coverage = Coverage::from_fleet(&fleet);
            if steps.steps.iter().any(|step| (step.action, step.kind) == (Action::Create, "Channel")) {
                let channel = text::quote_shell_word(&format!("{}/cubfn", self.policy_space));
                coverage
                    .notes
                    .push(format!("guarded Spaces cannot be released until a bot runs: cubfn serve {channel}"));
            }
            Ok(CommandResult::new(steps, coverage))
        })
    }
}

impl MaintenanceRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<Steps>> {
        let (options, policy_space) = (&to_hub_options(options)?, self.policy_space.as_deref());
        let has_scope = !options.scope.is_everything();
        // The other operations change the Triggers themselves, which also gate the Spaces outside a scope.
        let accepts_scope = self.operation == Maintenance::Refresh;
        ensure!(accepts_scope || !has_scope, "this command affects every guarded Space, and takes no scope");
        let client = &Client::from_environment()?;
        let steps = match self.operation {
            Maintenance::Refresh if has_scope => Session::run(options, |session| {
                let fleet = session.load(false)?;
                let spaces = find_spaces_in_scope(session, &fleet)?;
                refresh_guardrails(client, policy_space, &|space| spaces.contains(space), self.commit)
            }),
            Maintenance::Refresh => refresh_guardrails(client, policy_space, &|_| true, self.commit),
            Maintenance::Pause => set_paused(client, policy_space, true, self.commit),
            Maintenance::Resume => set_paused(client, policy_space, false, self.commit),
            Maintenance::Uninstall => uninstall_guardrails(client, policy_space, self.commit),
        };
        steps.map(CommandResult::without_fleet)
    }
}

/// Returns `options` with `hub` set, because these requests apply only to ConfigHub.
fn to_hub_options(options: &Options) -> Result<Options> {
    ensure!(
        options.dir.is_none(),
        "this command changes ConfigHub, not a directory; specify a policy with --config FILE"
    );
    Ok(Options { hub: true, ..options.clone() })
}

impl Report for Steps {
    fn errors(&self) -> &[RunError] {
        &self.failed
    }
}
