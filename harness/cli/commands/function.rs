//! `cubfn function`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use cubfn_commands::function::{
    ExplainRequest, ExportRequest, ListFunctionsRequest, PullRequest, PushRequest, ScaffoldRequest, ScaffoldRole,
    TestRequest,
};
use cubfn_commands::{AnyReport, CommandResult, Options};

#[derive(Subcommand)]
pub enum Command {
    /// List the functions
    #[command(after_help = "Example:\n  cubfn function list")]
    List,
    Explain(Explain),
    /// Write each function to a directory as NAME.wasm
    #[command(after_help = "Example:\n  cubfn function export components")]
    Export {
        #[arg(value_name = "DIR")]
        directory: PathBuf,
    },
    New(New),
    Test(Test),
    Push(Push),
    Pull(Pull),
}

impl Command {
    pub fn run(self, options: &Options) -> Result<CommandResult<AnyReport>> {
        Ok(match self {
            Self::List => ListFunctionsRequest.run(options)?.into_any(),
            Self::Explain(Explain { name }) => ExplainRequest { name }.run(options)?.into_any(),
            Self::Export { directory } => ExportRequest { output_directory: directory }.run(options)?.into_any(),
            Self::New(New { name, role }) => {
                let role = match role {
                    Role::Guardrail => ScaffoldRole::Guardrail,
                    Role::Mutation => ScaffoldRole::Mutation,
                };
                ScaffoldRequest { name, role }.run()?.into_any()
            }
            Self::Test(Test { function, fixtures, accept }) => {
                TestRequest { function, fixtures, accept }.run(options)?.into_any()
            }
            Self::Push(Push { file, reference }) => PushRequest { file, reference }.run()?.into_any(),
            Self::Pull(Pull { reference, to }) => PullRequest { reference, output_file: to }.run(options)?.into_any(),
        })
    }
}

/// Show what a function or a check does, and why
#[derive(Args)]
#[command(after_help = "Examples:\n  cubfn function explain exposure\n  cubfn function explain endpoint-open")]
pub struct Explain {
    /// A function's full or short name, the path of a component, or a check's id
    name: String,
}

/// Create a function project in a new directory
#[derive(Args)]
#[command(after_help = "Examples:\n  cubfn function new team-tags\n  cubfn function new set-team --role mutation")]
pub struct New {
    /// The name of the function and its directory: lower-case letters, digits and -
    name: String,
    /// The role of the generated function
    #[arg(long, default_value = "guardrail")]
    role: Role,
}

#[derive(Clone, Copy, ValueEnum)]
enum Role {
    Guardrail,
    Mutation,
}

/// Run a function or a CEL rule on fixture directories, and compare with the expected results
#[derive(Args)]
#[command(after_help = "\
A fixture is a directory with input.yaml or input/, and optionally before.yaml or before/ (the baseline) and case.yaml
(`arguments`, `today`). --accept writes expected.txt (findings), expected.json (output) and expected/ (edited files).

Example:
  cubfn function test ./team-tags.wasm fixtures")]
pub struct Test {
    /// A function's name, the path of a component, or the name of a rule in cubfn.yaml
    function: String,
    /// One fixture, or a directory of fixtures
    #[arg(value_name = "DIR", default_value = "fixtures")]
    fixtures: PathBuf,
    /// Overwrite the expected results with the actual ones
    #[arg(long)]
    accept: bool,
}

/// Push a function to an OCI registry, with your Docker credentials
#[derive(Args)]
#[command(after_help = "Example:\n  cubfn function push team_tags.wasm registry.example.com/policies/team-tags:1.0")]
pub struct Push {
    /// A component, or a module built with the SDK
    file: PathBuf,
    /// REGISTRY/REPOSITORY:TAG
    reference: String,
}

/// Pull a function from an OCI registry, and print the pinned reference for cubfn.yaml
#[derive(Args)]
#[command(after_help = "Example:\n  cubfn function pull registry.example.com/policies/team-tags:1.0")]
pub struct Pull {
    /// By tag or by digest [default: every reference in cubfn.yaml]
    reference: Option<String>,
    /// Also write the component to this file
    #[arg(long, value_name = "FILE", requires = "reference")]
    to: Option<PathBuf>,
}
