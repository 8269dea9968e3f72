//! The commands that other programs run: agents, kustomize, kpt and shells.

use anyhow::Result;
use clap::{Args, Subcommand};
use clap_complete::Shell;
use cubfn_commands::Options;
use cubfn_krm::{KrmRequest, KrmResponse};

use crate::output::CommandOutput;
use crate::progress;

#[derive(Subcommand)]
pub enum Command {
    Mcp(Mcp),
    Krm(Krm),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  cubfn completions bash > ~/.local/share/bash-completion/completions/cubfn")]
    Completions {
        shell: Shell,
    },
}

impl Command {
    /// `build_root` returns the root of the command tree.
    pub fn run(self, options: &Options, build_root: fn() -> clap::Command) -> Result<CommandOutput> {
        match self {
            Self::Mcp(Mcp { allow_writes }) => {
                let server = cubfn_mcp::Server::new(options, allow_writes)?;
                progress::stop();
                server.serve().map(|()| CommandOutput::default())
            }
            Self::Krm(Krm { function, arguments }) => {
                let KrmResponse { resource_list, messages, status } =
                    KrmRequest { function, arguments }.run(options, &mut std::io::stdin())?;
                Ok(CommandOutput { stdout: resource_list, stderr: messages, status })
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut build_root(), "cubfn", &mut script);
                Ok(CommandOutput::from_text(String::from_utf8(script)?))
            }
        }
    }
}

/// Serve the commands to an agent as MCP tools, on standard input and output
#[derive(Args)]
#[command(after_help = "Example:\n  cubfn --dir clusters mcp --allow-writes")]
pub struct Mcp {
    /// Let tools write, when given `commit` and `change_desc`
    #[arg(long)]
    allow_writes: bool,
}

/// Run as a KRM function in a kustomize or kpt pipeline
#[derive(Args)]
#[command(after_help = "\
The function and its arguments may also come from the functionConfig's `data` or `spec`: `function`, `allow`, `fail-on`,
`space-label`, and a key for each argument. With no function, it runs every guardrail and analyzer.

Example:
  kpt fn eval clusters --exec 'cubfn krm' -- function=set-version version=1.35")]
pub struct Krm {
    /// A full or short name, or the path of a component
    function: Option<String>,
    /// The function's arguments
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<String>,
}
