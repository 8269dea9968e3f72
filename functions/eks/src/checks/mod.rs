//! Checks shared by more than one function family.

mod al2;
mod examples;
mod node_skew;
mod scaling_range;
mod version_step;
mod version_type;

pub use al2::{AMI_AL2, get_al2_severity, get_al2_successor, report_al2};
pub use node_skew::{NODE_SKEW, check_node_skew};
pub use scaling_range::{SCALING_RANGE, check_scaling_range};
pub use version_step::{VERSION_STEP, check_version_step};
pub use version_type::{VERSION_TYPE, check_version_type};
