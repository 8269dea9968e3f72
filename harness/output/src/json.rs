//! JSON. It escapes more characters than JSON requires, because it may be written to a terminal.

use cubfn_commands::text::escape_json;
use cubfn_commands::{AnyReport, CommandResult};
use serde_json::Value;

pub(crate) fn render(result: &CommandResult<AnyReport>) -> serde_json::Result<String> {
    Ok(escape_json(serde_json::to_string_pretty(result)? + "\n"))
}

/// Formats `value` as indented JSON, with a final line break.
pub fn format_pretty(value: &Value) -> String {
    escape_json(format!("{value:#}\n"))
}

/// Formats `value` on one line.
pub fn format_compact(value: &Value) -> String {
    escape_json(value.to_string())
}

/// Converts `result` to the object that the JSON format prints.
pub fn to_value(result: &CommandResult<AnyReport>) -> serde_json::Result<Value> {
    serde_json::to_value(result)
}
