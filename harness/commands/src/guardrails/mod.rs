//! A policy as ConfigHub Triggers.
//!
//! An *installation* is a policy Space that contains a Channel, a Trigger for each guardrail, analyzer and rule, and a
//! Filter that selects those Triggers. The `wire` action attaches that Filter to a Space by setting its
//! `TriggerFilterID`.

mod health;
mod install;
mod installation;
mod maintain;
mod requests;
mod spaces;
mod status;
mod steps;
mod tiers;
mod triggers;

pub use health::HealthIssue;
pub use requests::{InstallRequest, Maintenance, MaintenanceRequest};
pub use status::{StatusReport, StatusRequest, StatusTotals, UnitStatus};
pub use steps::{Action, Step, Steps};
