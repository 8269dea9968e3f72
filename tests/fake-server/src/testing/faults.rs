//! Fault injection and request counting.
//!
//! A request's *route* is its method and path with `*` for each ID, such as `POST /api/space/*/channel/*/poll`.
//! A *pattern* is the end of a route, after an optional method: `/poll`, `PUT /data`, or empty for every request.

use std::collections::HashMap;

use crate::message::{ApiError, Request, Response};
use crate::model::Kind;
use crate::{Backend, FakeServer, api, lock};

#[derive(Clone, Debug)]
pub enum Fault {
    /// Responds with this status without handling the request.
    Status(u16),
    /// Closes the connection without handling the request.
    DropRequest,
    /// Handles the request, then closes the connection without responding.
    DropResponse,
    /// Responds 200 with this JSON text without handling the request.
    Body(String),
    /// Responds 307 with this `Location`.
    Redirect(String),
    /// Another client writes a Unit just before the request is handled.
    ConcurrentEdit { unit_id: String, data: String },
}

#[derive(Default)]
pub struct FaultInjector {
    /// The route pattern, the number of requests still to affect, and the fault.
    rules: Vec<(String, usize, Fault)>,
    request_counts: HashMap<String, usize>,
}

pub fn handle_request(backend: &Backend, request: &Request) -> Option<Response> {
    let fault = lock(&backend.faults).take_next_fault(request);
    match fault {
        None => Some(api::handle_request(backend, request)),
        Some(Fault::Status(status)) => Some(ApiError { status, message: "injected fault".to_owned() }.into()),
        Some(Fault::DropRequest) => None,
        Some(Fault::DropResponse) => {
            api::handle_request(backend, request);
            None
        }
        Some(Fault::Body(body)) => Some(Response::json_text(200, body)),
        Some(Fault::Redirect(location)) => Some(Response::empty(307).with_header("Location", location)),
        Some(Fault::ConcurrentEdit { unit_id, data }) => {
            backend.update(|state| state.write_data(&unit_id, &data, "someone else's edit"));
            Some(api::handle_request(backend, request))
        }
    }
}

impl FaultInjector {
    fn take_next_fault(&mut self, request: &Request) -> Option<Fault> {
        let segments = request.path.split('/').map(|segment| if segment.contains('-') { "*" } else { segment });
        let route = format!("{} {}", request.method, segments.collect::<Vec<_>>().join("/"));
        let rule =
            self.rules.iter_mut().find(|(pattern, remaining, _)| *remaining > 0 && matches_route(pattern, &route));
        *self.request_counts.entry(route).or_default() += 1;
        let (_, remaining, fault) = rule?;
        *remaining -= 1;
        Some(fault.clone())
    }
}

fn matches_route(pattern: &str, route: &str) -> bool {
    let (method, suffix) = pattern.split_once(' ').unwrap_or(("", pattern));
    route.starts_with(method) && route.ends_with(suffix)
}

impl FakeServer {
    /// Injects `fault` into the next `count` requests that match `pattern`. A poll that is already waiting is not
    /// affected.
    pub fn inject_fault(&self, pattern: &str, count: usize, fault: Fault) {
        lock(&self.backend.faults).rules.push((pattern.to_owned(), count, fault));
    }

    pub fn clear_faults(&self) {
        lock(&self.backend.faults).rules.clear();
    }

    /// Counts the requests received over the network that match `pattern`.
    pub fn count_requests(&self, pattern: &str) -> usize {
        lock(&self.backend.faults)
            .request_counts
            .iter()
            .filter(|(route, _)| matches_route(pattern, route))
            .map(|(_, count)| count)
            .sum()
    }

    /// Invalidates every token that was issued for a key.
    pub fn expire_tokens(&self) {
        self.backend.lock_state().sessions.tokens.clear();
    }

    /// Every Channel becomes unclaimed, waiting polls get 409, and in-flight runs are requeued.
    pub fn revoke_leases(&self) {
        self.backend.update(|state| state.run_queues.values_mut().for_each(|queue| queue.release()));
    }

    /// Delivers a Channel's in-flight runs a second time, under the same lease.
    pub fn redeliver(&self, channel: &str) {
        let id = self.get_id(Kind::Channel, channel);
        self.backend.update(|state| state.get_run_queue(&id).unwrap().redeliver());
    }

    /// Closes every connection and discards tokens and leases. Entities and queued runs are kept.
    pub fn restart(&self) {
        self.http_server.close_connections();
        self.expire_tokens();
        self.revoke_leases();
    }
}
