//! The output formats. Each module renders the reports of `cubfn-commands` in one format, and escapes the text in them,
//! which comes from users and guests.

mod diff;
mod github;
pub mod json;
mod junit;
mod markdown;
mod mermaid;
mod messages;
mod sarif;
mod source;
mod style;
mod table;

use anyhow::{Result, anyhow};
use cubfn_commands::text::{escape_line, escape_multiline};
use cubfn_commands::{AnyReport, CommandResult, Coverage, ExitStatus};

use crate::style::{ERROR, WARNING};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
    Source,
    Markdown,
    Sarif,
    Github,
    Junit,
    Mermaid,
}

impl Format {
    /// Whether it can render the report of every request that writes to the fleet.
    pub fn supports_writes(self) -> bool {
        matches!(self, Self::Table | Self::Json | Self::Markdown)
    }

    pub fn to_unsupported_error(self) -> anyhow::Error {
        anyhow!("this command does not support -o {}", format!("{self:?}").to_lowercase())
    }
}

/// Renders `result` with ANSI styles, which the caller strips where they are not supported. Tables are fitted to
/// `max_width` columns if it is given.
pub fn render(result: &CommandResult<AnyReport>, format: Format, max_width: Option<usize>) -> Result<String> {
    let CommandResult { report, coverage, .. } = result;
    let text = match (format, report) {
        (Format::Table, _) => Some(table::render(report, coverage, max_width)),
        (Format::Json, _) => Some(json::render(result)?),
        (Format::Markdown, _) => markdown::render(report, coverage),
        (Format::Source, AnyReport::Findings(report)) => Some(source::render(report)),
        (Format::Sarif, AnyReport::Findings(report)) => Some(sarif::render(report, coverage)),
        (Format::Github, AnyReport::Findings(report)) => Some(github::render(report, coverage)),
        (Format::Junit, AnyReport::Findings(report)) => Some(junit::render(report, coverage)?),
        (Format::Mermaid, AnyReport::Cluster(cluster)) => Some(mermaid::render_flowchart(&cluster.graph)),
        (Format::Source | Format::Sarif | Format::Github | Format::Junit | Format::Mermaid, _) => None,
    };
    text.ok_or_else(|| format.to_unsupported_error())
}

/// Renders the notes and errors of a run, for standard error.
pub fn render_diagnostics(coverage: &Coverage) -> String {
    let notes = coverage.notes.iter().map(|note| format!("{WARNING}note{WARNING:#}: {}\n", escape_line(note)));
    notes.chain(coverage.errors.iter().map(|error| format_error_line("error", &error.to_string()))).collect()
}

/// Renders the error of a request that has no report, for standard error.
pub fn render_error(error: &anyhow::Error) -> String {
    format_error_line(get_error_label(error), &format!("{error:#}"))
}

/// Like [`render_error`], without styles.
pub fn render_plain_error(error: &anyhow::Error) -> String {
    format!("{}: {}", get_error_label(error), escape_multiline(&format!("{error:#}")))
}

fn get_error_label(error: &anyhow::Error) -> &'static str {
    if ExitStatus::from_error(error) == ExitStatus::CheckFailed { "refused" } else { "error" }
}

fn format_error_line(label: &str, message: &str) -> String {
    format!("{ERROR}{label}{ERROR:#}: {}\n", escape_multiline(message))
}
