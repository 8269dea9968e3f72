//! `cubfn findings`.

use anyhow::{Result, ensure};
use clap::Args;
use cubfn_commands::findings::{FindingSelector, FindingsRequest, FixRequest};
use cubfn_commands::{AnyReport, CommandResult, Options};
use cubfn_model::Severity;
use cubfn_output::Format;

use crate::options::WriteFlags;

/// Run the guardrails and analyzers. With --against, report only new findings
#[derive(Args)]
#[command(after_help = "Examples:\n  cubfn findings --severity high -o source\n  \
    cubfn findings --against origin/main -o github\n  cubfn findings --fix --commit")]
pub struct Findings {
    /// Only these guardrails, analyzers or rules, by short or full name
    #[arg(long, visible_alias = "analyzer", value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// The lowest severity to show. A finding that fails the run is always shown
    #[arg(long, default_value = "low")]
    severity: Severity,
    /// The lowest severity that fails the run: critical, high, medium or low
    #[arg(long, value_name = "SEVERITY", default_value = "high")]
    fail_on: Severity,
    /// Apply the safe fixes; a dry run without --commit
    #[arg(long)]
    fix: bool,
    #[command(flatten)]
    write: WriteFlags,
}

impl Findings {
    pub fn run(self, options: &Options, format: Format) -> Result<CommandResult<AnyReport>> {
        let Self { only, severity, fail_on, fix, write } = self;
        ensure!(fix || !write.commit, "--commit has nothing to write without --fix");
        let selector = FindingSelector { only, severity, fail_on };
        match fix {
            true => {
                FixRequest { selector, write: write.into_options(format) }.run(options).map(CommandResult::into_any)
            }
            false => FindingsRequest { selector, allow: write.allow }.run(options).map(CommandResult::into_any),
        }
    }
}
