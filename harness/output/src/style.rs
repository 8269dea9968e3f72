//! Terminal styles.

use anstyle::{AnsiColor, Style};
use cubfn_commands::text::escape_line;
use cubfn_model::Severity;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const SUCCESS: Style = AnsiColor::Green.on_default();

pub fn get_severity_style(severity: Severity) -> Style {
    match severity {
        Severity::Critical | Severity::High => ERROR,
        Severity::Medium => WARNING,
        Severity::Low => DIM,
    }
}

/// Escapes `text` as a single line, and styles it.
pub fn apply_style(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{}{style:#}", escape_line(&text.to_string()))
}
