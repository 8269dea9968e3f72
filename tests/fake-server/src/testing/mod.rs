//! The test API: seeding, inspection, function invocation and fault injection. Helpers panic on failure.

mod accounts;
mod faults;
mod runs;
mod seed;

use std::time::{Duration, Instant};

use serde_json::Value;

pub use accounts::Account;
pub use faults::Fault;
pub(crate) use faults::{FaultInjector, handle_request};
pub use runs::PendingRun;
pub use seed::Gates;

use crate::FakeServer;
use crate::message::Request;
use crate::model::ADMIN_TOKEN;

/// The timeout for every wait. It is long because it only bounds a hang.
const WAIT_TIMEOUT: Duration = Duration::from_secs(120);

impl FakeServer {
    /// Calls the API as an administrator, bypassing injected faults. `target` is relative to `/api` and may have a
    /// query.
    pub fn call(&self, method: &str, target: &str, body: &Value) -> (u16, Value) {
        let mut request = Request::new(method, &format!("/api{target}"));
        request.headers.insert("authorization".into(), format!("Bearer {ADMIN_TOKEN}"));
        request.headers.insert("content-type".into(), request.json_media_type().into());
        request.body = body.to_string().into_bytes();
        let response = crate::api::handle_request(&self.backend, &request);
        (response.status, serde_json::from_slice(&response.body).unwrap_or_default())
    }

    #[track_caller]
    pub fn wait_until(&self, description: &str, mut condition: impl FnMut() -> bool) {
        let deadline = Instant::now() + WAIT_TIMEOUT;
        while !condition() {
            assert!(Instant::now() < deadline, "timed out waiting until {description}");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
