//! The functions as ConfigHub sees them. `guardrails install` stores their declaration on a Channel, and the bot
//! serves them.

mod declaration;
mod exposed_function;

pub use declaration::{BASELINE, COMMAND, JSON_OUTPUT, VERDICT_OUTPUT, YAML_OUTPUT, build_declaration};
pub use exposed_function::{ALLOW, ExposedFunction, reads_crds};
