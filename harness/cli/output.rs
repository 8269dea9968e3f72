//! What the process prints, and its exit status.

use std::io::{ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use cubfn_commands::{AnyReport, CommandResult, ExitStatus};
use cubfn_output::Format;
use serde_json::Value;

#[derive(Default)]
pub struct CommandOutput {
    pub stdout: String,
    pub stderr: String,
    pub status: ExitStatus,
}

impl CommandOutput {
    pub fn from_result(result: &CommandResult<AnyReport>, format: Format) -> Result<Self> {
        let stdout = cubfn_output::render(result, format, find_terminal_width())?;
        Ok(Self { stdout, stderr: cubfn_output::render_diagnostics(&result.coverage), status: result.status })
    }

    pub fn from_json(value: &Value) -> Self {
        Self::from_text(cubfn_output::json::format_pretty(value))
    }

    pub fn from_text(text: String) -> Self {
        Self { stdout: text, ..Self::default() }
    }

    pub fn print(self) -> ExitCode {
        let Self { stdout: text, stderr: messages, mut status } = self;
        let mut stdout = anstream::stdout().lock();
        match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            // A broken pipe, as with `| head`, does not change the exit status.
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                writeln!(anstream::stderr(), "error: cannot write the output: {error}").ok();
                status = ExitStatus::Incomplete;
            }
            _ => {}
        }
        anstream::stderr().write_all(messages.as_bytes()).ok();
        ExitCode::from(status as u8)
    }
}

impl From<anyhow::Error> for CommandOutput {
    fn from(error: anyhow::Error) -> Self {
        Self { stderr: cubfn_output::render_error(&error), status: ExitStatus::from_error(&error), ..Self::default() }
    }
}

/// Returns `COLUMNS`, or else the terminal's width. `None` if standard output is not a terminal, so that a pipe
/// receives one line per row.
fn find_terminal_width() -> Option<usize> {
    let stdout = Some(std::io::stdout()).filter(IsTerminal::is_terminal)?;
    let from_variable = std::env::var("COLUMNS").ok().and_then(|text| text.parse().ok()).filter(|&width| width > 0);
    from_variable.or_else(|| terminal_size::terminal_size_of(stdout).map(|(width, _)| width.0.into()))
}
