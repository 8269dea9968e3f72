//! The command-line frontend: parses the arguments into a request, runs it, and prints the result.

mod allocator;
mod commands;
mod options;
mod output;
mod plugin;
mod progress;

use std::process::ExitCode;

use commands::Cli;
use output::CommandOutput;

fn main() -> ExitCode {
    let result = plugin::run_plugin_hook().unwrap_or_else(|| {
        let cli = Cli::from_args(std::env::args_os().collect()).unwrap_or_else(|usage| usage.exit());
        let _spinner_guard = progress::start();
        cli.run()
    });
    result.unwrap_or_else(CommandOutput::from).print()
}
