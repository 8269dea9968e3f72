//! `cubfn do`.

use std::ffi::OsString;

use anyhow::Result;
use clap::Args;
use cubfn_commands::invoke::InvokeRequest;
use cubfn_commands::{AnyReport, CommandResult, Options};
use cubfn_model::Severity;
use cubfn_output::Format;

use crate::options::WriteFlags;

/// Run a single function, built in or from a .wasm file
#[derive(Args)]
#[command(after_help = "Examples:\n  cubfn do vet-eks-private-endpoint\n  \
    cubfn do set-version 1.35 --unit prod/system --commit\n  cubfn do ./team-tags.wasm --tag=owner")]
pub struct Do {
    /// A full or short name, or the path of a component
    function: String,
    /// Positional, or --name=value. Everything after -- goes to the function, even if cubfn has a flag of that name
    arguments: Vec<String>,
    /// The lowest severity that fails a guardrail or an analyzer
    #[arg(long, value_name = "SEVERITY", default_value = "high")]
    fail_on: Severity,
    #[command(flatten)]
    write: WriteFlags,
}

impl Do {
    pub fn run(self, options: &Options, format: Format) -> Result<CommandResult<AnyReport>> {
        let Self { function, arguments, fail_on, write } = self;
        InvokeRequest { function, arguments, fail_on, write: write.into_options(format) }
            .run(options)
            .map(CommandResult::into_any)
    }
}

/// Moves the function name and its arguments after `--`, so that cubfn's flags and the function's can be given in any
/// order.
pub fn separate_function_arguments(args: Vec<OsString>, command: fn() -> clap::Command) -> Vec<OsString> {
    if !args.iter().any(|arg| arg == "do") {
        return args;
    }
    let command = command();
    let do_command = command.find_subcommand("do").expect("`do` is a command");
    let flags: Vec<_> = command.get_arguments().chain(do_command.get_arguments()).collect();
    // The number of arguments that a cubfn flag consumes, or `None` if `arg` is not a cubfn flag.
    let flag_width = |arg: &OsString| {
        let arg = arg.to_str()?;
        let (flag, has_value) = match arg.strip_prefix("--") {
            Some(long) => {
                let name = long.split('=').next();
                (flags.iter().find(|flag| flag.get_long().is_some() && flag.get_long() == name), long.contains('='))
            }
            None => {
                let short = arg.strip_prefix('-')?.chars().next()?;
                (flags.iter().find(|flag| flag.get_short() == Some(short)), arg.len() > 2)
            }
        };
        let takes_next = |flag: &&clap::Arg| !has_value && flag.get_action().takes_values();
        flag.map(|flag| 1 + usize::from(takes_next(flag))).or(matches!(arg, "-h" | "--help").then_some(1))
    };

    let (mut cli_args, mut function_args) = (args[..1].to_vec(), Vec::new());
    let mut rest = args[1..].iter().cloned();
    let mut found_do = false;
    while let Some(arg) = rest.next() {
        match flag_width(&arg) {
            Some(width) => cli_args.extend([arg].into_iter().chain(rest.by_ref().take(width - 1))),
            None if !found_do && arg != "do" => return args,
            None if !found_do => {
                found_do = true;
                cli_args.push(arg);
            }
            None if arg == "--" => function_args.extend(rest.by_ref()),
            None => function_args.push(arg),
        }
    }
    cli_args.into_iter().chain(["--".into()]).chain(function_args).collect()
}
