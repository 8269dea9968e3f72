//! Unified diffs on a terminal.

use cubfn_commands::text;

use crate::style::{BOLD, DIM, ERROR, SUCCESS};

/// Adds terminal colours to `diff`.
pub fn colorize(diff: &str) -> String {
    let colorize_line = |(index, line): (usize, &str)| {
        let style = match line.chars().next() {
            _ if index < 2 => BOLD,
            Some('-') => ERROR.effects(anstyle::Effects::new()),
            Some('+') => SUCCESS,
            Some('@') => DIM,
            _ => anstyle::Style::new(),
        };
        format!("{style}{}{style:#}\n", text::escape_multiline(line))
    };
    diff.lines().enumerate().map(colorize_line).collect()
}
