//! The command tree. Each module declares the flags of some commands, and converts them to requests.

mod changes;
mod create;
mod edits;
mod findings;
mod frontends;
mod function;
mod guardrails;
mod invoke;
mod serve;
mod views;

use std::ffi::OsString;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use cubfn_model::policy::PolicyFile;

use crate::options::GlobalFlags;
use crate::output::CommandOutput;

/// Checks, grades and edits EKS clusters that are kept as Kubernetes resources.
#[derive(Parser)]
#[command(name = "cubfn", bin_name = "cubfn", version, after_help = EXIT_STATUS)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    flags: GlobalFlags,
}

const EXIT_STATUS: &str = "\
Exit status:
  0  success
  1  check failed: failing findings, a blocking plan or a refused write
  2  could not run, or an input in scope was not checked

Example:
  cubfn --dir examples/fleet findings";

#[derive(Subcommand)]
enum Command {
    Findings(findings::Findings),
    #[command(flatten)]
    Changes(changes::Command),
    #[command(flatten)]
    Edits(edits::Command),
    #[command(flatten)]
    Views(views::Command),
    /// Create a cluster, or add a resource to one
    #[command(subcommand, after_help = "Example:\n  cubfn create cluster demo --region us-east-1")]
    Create(create::Create),
    Do(invoke::Do),
    /// List, explain, test and share functions
    #[command(subcommand, after_help = "Example:\n  cubfn function explain private-endpoint")]
    Function(function::Command),
    /// Enforce the policy in ConfigHub, as Triggers that the bot serves
    #[command(subcommand, after_help = "Example:\n  cubfn guardrails install --service-account cubfn")]
    Guardrails(guardrails::Command),
    #[command(flatten)]
    Serve(serve::Command),
    #[command(flatten)]
    Frontends(frontends::Command),
    /// Print the JSON Schema of cubfn.yaml, for editors
    #[command(after_help = "Example:\n  cubfn policy-schema > cubfn.schema.json")]
    PolicySchema,
}

impl Cli {
    /// `args` starts with the program name.
    pub fn from_args(args: Vec<OsString>) -> Result<Self, clap::Error> {
        Self::try_parse_from(invoke::separate_function_arguments(args, Self::command))
    }

    pub fn run(self) -> Result<CommandOutput> {
        let (format, options) = (self.flags.format(), &self.flags.into_options());
        let result = match self.command {
            Command::Findings(command) => command.run(options, format),
            Command::Changes(command) => command.run(options, format),
            Command::Edits(command) => command.run(options, format),
            Command::Views(command) => command.run(options),
            Command::Create(command) => command.run(options, format),
            Command::Do(command) => command.run(options, format),
            Command::Function(command) => command.run(options),
            Command::Guardrails(command) => command.run(options, format),
            Command::Serve(command) => return command.run(options),
            Command::Frontends(command) => return command.run(options, Self::command),
            Command::PolicySchema => {
                return Ok(CommandOutput::from_json(&serde_json::to_value(PolicyFile::json_schema())?));
            }
        };
        CommandOutput::from_result(&result?, format)
    }
}
