//! The server's state and invariants.

mod access;
mod entities;
mod kind;
mod merge;
mod revisions;
mod run_queue;
mod search;
mod triggers;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use serde_json::Value;

pub use access::{ADMIN_TOKEN, User};
pub use entities::merge_patch;
pub use kind::Kind;
pub use revisions::{Revision, hash_data};
pub use run_queue::{Lease, ResultConsumer, RunQueue};
pub use search::parse_filter;
pub use triggers::AWAITING_TRIGGERS;

pub const KUBERNETES_YAML: &str = "Kubernetes/YAML";

#[derive(Default)]
pub struct State {
    pub settings: Settings,
    /// By Channel ID.
    pub run_queues: HashMap<String, RunQueue>,
    pub sessions: access::Sessions,
    entities: HashMap<Kind, BTreeMap<String, Value>>,
    /// IDs by kind and Space ID, then by slug.
    slugs: HashMap<(Kind, String), BTreeMap<String, String>>,
    /// By Unit ID, oldest first.
    revisions: HashMap<String, Vec<Revision>>,
    /// By Unit ID.
    evaluations: HashMap<String, triggers::Evaluation>,
    last_id: u64,
}

pub struct Settings {
    /// The maximum number of items per page, regardless of `limit`.
    pub page_size: usize,
    pub lease_ttl: Duration,
    pub max_poll_timeout: Duration,
    /// The time from delivery to `TimeoutAt`. A run that is one second overdue is redelivered.
    pub run_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        let minute = Duration::from_secs(60);
        Self { page_size: 1000, lease_ttl: minute, max_poll_timeout: minute, run_timeout: minute / 2 }
    }
}

impl State {
    /// IDs sort in creation order, which pagination relies on.
    pub fn new_id(&mut self) -> String {
        self.last_id += 1;
        format!("00000000-0000-4000-8000-{:012x}", self.last_id)
    }
}

/// Empty unless `value` is a string.
pub fn as_text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn as_items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
