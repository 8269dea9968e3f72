//! The bot's endpoints: lease, poll and result.

use std::sync::PoisonError;
use std::time::{Duration, Instant};

use serde_json::json;

use super::RequestContext;
use crate::message::{ApiResult, Response, reject};
use crate::model::{Kind, Lease, RunQueue, State, as_text};

/// The interval at which a waiting poll renews its lease and checks for overdue runs.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

impl RequestContext<'_> {
    fn authorize_claim<'s>(&self, state: &'s mut State, channel_id: &str) -> ApiResult<&'s mut RunQueue> {
        state.authorize(&self.user, "Claim", Kind::Channel, channel_id)?;
        state.get_run_queue(channel_id)
    }

    pub(super) fn acquire_lease(&self, channel_id: &str) -> ApiResult {
        self.backend.update(|state| {
            let (token, lease_ttl) = (state.new_id(), state.settings.lease_ttl);
            let queue = self.authorize_claim(state, channel_id)?;
            if queue.is_claimed() {
                return reject(409, "the Channel is claimed by another client");
            }
            queue.release();
            queue.lease = Some(Lease { token: token.clone(), expires: Instant::now() + lease_ttl });
            Ok(Response::ok(&json!({ "ClaimToken": token, "TTLSeconds": lease_ttl.as_secs() })))
        })
    }

    pub(super) fn release_lease(&self, channel_id: &str) -> ApiResult {
        self.backend.update(|state| {
            let queue = self.authorize_claim(state, channel_id)?;
            if queue.lease.as_ref().is_some_and(|lease| lease.token == self.request.query("claim_token")) {
                queue.release();
            }
            Ok(Response::empty(204))
        })
    }

    pub(super) fn poll(&self, channel_id: &str) -> ApiResult {
        let (body, mut state) = (self.request.parse_json()?, self.backend.lock_state());
        let max_runs = body["MaxRuns"].as_u64().unwrap_or(0) as usize;
        let requested_timeout = Duration::from_secs(body["TimeoutSeconds"].as_u64().unwrap_or(0));
        let deadline = Instant::now() + requested_timeout.min(state.settings.max_poll_timeout);
        loop {
            let (now, lease_ttl) = (Instant::now(), state.settings.lease_ttl);
            match &mut self.authorize_claim(&mut state, channel_id)?.lease {
                Some(lease) if lease.token == as_text(&body["ClaimToken"]) => lease.expires = now + lease_ttl,
                _ => return reject(409, "the lease is no longer held"),
            }
            let messages = state.deliver(channel_id, max_runs)?;
            if !messages.is_empty() {
                drop(state);
                return Ok(Response::json_text(200, format!("[{}]", messages.join(","))));
            }
            if now >= deadline {
                return Ok(Response::empty(204));
            }
            let wait_result = self.backend.changed.wait_timeout(state, POLL_INTERVAL.min(deadline - now));
            state = wait_result.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    pub(super) fn report_result(&self, channel_id: &str, run_id: &str) -> ApiResult {
        let (result, mut state) = (self.request.parse_json()?, self.backend.lock_state());
        self.authorize_claim(&mut state, channel_id)?;
        Ok(Response::ok(&state.finish_run(channel_id, run_id, result)?))
    }
}
