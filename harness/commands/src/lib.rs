//! The use cases, independent of any frontend and any output format.
//!
//! Each is a request type whose `run` takes the [`Options`] that locate the fleet. It returns a [`CommandResult`]: a
//! serializable report, the coverage of the run and the exit status. `Err` means that there is no report, and that
//! nothing was written to the fleet.
//!
//! A frontend that builds its own fleet, as KRM and the bot do, calls [`dispatch`] instead.

mod any_report;
pub mod channel;
mod coverage;
pub mod create;
pub mod dispatch;
pub mod findings;
pub mod fleet_edit;
pub mod function;
pub mod guardrails;
pub mod invoke;
mod node_groups;
mod options;
pub mod plan;
pub mod progress;
pub mod promote;
pub mod replace;
mod result;
pub mod scale;
mod session;
pub mod text;
pub mod upgrade;
pub mod views;
pub mod write;

pub use any_report::AnyReport;
pub use coverage::{Coverage, Inputs};
pub use options::{LOCATION_PARAMETERS, Options, parse_label};
pub use result::{CommandResult, ExitStatus};
pub use session::{check_options, find_function, load_engine};
