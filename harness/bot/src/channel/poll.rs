//! The poll loop for one lease.

use std::thread::sleep;
use std::time::Duration;

use cubfn_confighub::Error;
use tracing::{info, warn};

use super::Bot;
use super::api::Lease;
use super::run::Run;
use crate::status::Phase;

const MAX_POLL_TIMEOUT: Duration = Duration::from_secs(30);
/// Timeout of a poll that only renews the lease.
const RENEWAL_POLL_TIMEOUT: Duration = Duration::from_secs(2);
const DEFAULT_TTL_SECONDS: u64 = 60;

impl Bot {
    /// Returns when the lease is lost or the bot drains.
    pub(super) fn poll(&self, lease: &Lease) {
        let ttl = Duration::from_secs(if lease.ttl_seconds == 0 { DEFAULT_TTL_SECONDS } else { lease.ttl_seconds });
        let poll_timeout = (ttl / 2).clamp(Duration::from_secs(1), MAX_POLL_TIMEOUT);
        // A renewal poll cannot be interrupted, so a full queue waits here first, where a freed slot wakes it
        // immediately.
        while let Some(free_slots) = self.queue.wait_for_free_slots(ttl / 4) {
            match self.channel.poll(
                lease,
                free_slots,
                if free_slots == 0 { RENEWAL_POLL_TIMEOUT.min(poll_timeout) } else { poll_timeout },
            ) {
                Ok(messages) => {
                    if self.status.set_phase(Phase::Active) {
                        info!("reconnected to ConfigHub");
                    }
                    messages.into_iter().filter_map(Run::from_message).for_each(|run| self.queue.add(run));
                }
                Err(error) if error.is_transient() || matches!(error, Error::Malformed { .. }) => {
                    self.record_failure("poll", &error);
                    sleep(2 * self.settings.retry_delay);
                }
                Err(_) if self.queue.is_closed() => return,
                Err(error) => return self.abandon_lease(lease, &error),
            }
        }
    }

    fn abandon_lease(&self, lease: &Lease, error: &Error) {
        self.status.count_failure("poll");
        self.status.set_lease_held(false);
        self.status.set_phase(Phase::Disconnected);
        warn!(error = error.to_string(), "lost the Channel; claiming it again");
        if error.status() != Some(409) {
            // The lease may still be valid, and would block reclaiming until it expired.
            self.release(lease);
        }
        // Avoids a busy loop if the server grants every claim and rejects every poll.
        sleep(self.settings.retry_delay);
    }
}
