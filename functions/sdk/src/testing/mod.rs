//! Runs a function natively, for unit tests. Enable the `testing` feature in `[dev-dependencies]`.
//!
//! ```ignore
//! let output = TestInput::new("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}").run(&FUNCTION)?;
//! assert_eq!(output.summarize_findings(), ["high team-label a metadata.labels.team"]);
//! ```
//!
//! YAML is read as cubfn reads it. Policies, exceptions and the validation of arguments belong to the host, and do not
//! apply here; `cubfn function test` runs the component with them.

mod input;
mod output;
#[cfg(test)]
mod tests;

pub use cubfn_yaml::Change;
pub use input::TestInput;
pub use output::{TestEdit, TestFinding, TestOutput};
