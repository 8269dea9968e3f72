//! Applies policies: the baseline's together with the current one, and what the reviewer must know about either.

mod baseline;
mod changes;
mod unmatched;

pub use baseline::BaselinePolicy;
pub(crate) use baseline::find_strictest_level;
pub use changes::PolicyChange;
