//! Request routing.

mod channels;
mod entities;
mod invoke;
mod lists;
mod units;

use serde_json::json;

use crate::Backend;
use crate::message::{ApiResult, Request, Response, reject};
use crate::model::{Kind, User, as_text};

const VERSION: &str = "v0.11.1-fake";

/// An authenticated request.
struct RequestContext<'a> {
    backend: &'a Backend,
    request: &'a Request,
    user: User,
}

pub fn handle_request(backend: &Backend, request: &Request) -> Response {
    let result = match (request.method.as_str(), request.path.as_str()) {
        ("GET", "/api/info") => Ok(Response::ok(&json!({ "Version": VERSION }))),
        ("POST", "/auth/worker") => log_in(backend, request),
        _ => {
            let user = backend.lock_state().sessions.authenticate(request.header("authorization"));
            user.and_then(|user| RequestContext { backend, request, user }.route())
        }
    };
    result.unwrap_or_else(Response::from).with_header("ConfigHub-Version", VERSION)
}

fn log_in(backend: &Backend, request: &Request) -> ApiResult {
    let (body, mut state) = (request.parse_json()?, backend.lock_state());
    let is_assertion = body["client_assertion_type"] == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
    match state.sessions.verify_assertion(as_text(&body["client_assertion"])).filter(|_| is_assertion) {
        Some(user_id) => Ok(Response::ok(&json!({ "access_token": state.issue_token(&user_id) }))),
        None => reject(401, "authentication failed"),
    }
}

impl RequestContext<'_> {
    fn route(&self) -> ApiResult {
        let segments: Vec<_> = self.request.path.split('/').skip(1).collect();
        let (space, rest) = match segments.as_slice() {
            ["api", "space", space, rest @ ..] if !rest.is_empty() => (*space, rest),
            ["api", rest @ ..] => ("", rest),
            _ => return self.reject_unknown_route(),
        };
        let kind = rest.first().and_then(|segment| Kind::from_path_segment(segment));
        if let (Some(kind), Some(id)) = (kind.filter(|kind| kind.is_space_scoped()), rest.get(1))
            && self.backend.lock_state().get(kind, id)?["SpaceID"] != space
        {
            return self.reject_unknown_route();
        }
        match (self.request.method.as_str(), kind, rest) {
            ("POST", _, ["channel", id, "lease"]) => self.acquire_lease(id),
            ("DELETE", _, ["channel", id, "lease"]) => self.release_lease(id),
            ("POST", _, ["channel", id, "poll"]) => self.poll(id),
            ("POST", _, ["channel", id, "command_run", run, "result"]) => self.report_result(id, run),
            ("POST", _, ["function", "invoke"]) => self.invoke(space),
            ("GET", _, ["unit_data"]) => self.list_unit_data(),
            ("GET", _, ["revision_data"]) => self.list_revision_data(),
            ("GET", _, ["unit", id, "data"]) => self.read_data(id),
            ("PUT", _, ["unit", id, "data"]) => self.write_data(id),
            ("GET", _, ["unit", id, "revision"]) => self.list_revisions(id),
            ("GET", _, ["unit", id, "revision", revision, "data"]) => self.read_revision(id, revision),
            ("PATCH", _, ["unit", id]) if self.request.flag("upgrade") => self.upgrade(id),
            ("GET", Some(kind), [_]) => self.list(kind, space),
            ("POST", Some(kind), [_]) => self.create(kind, space),
            ("PATCH", Some(kind), [_]) => self.patch_many(kind),
            ("GET", Some(kind), [_, id]) => self.read(kind, id),
            ("PUT" | "PATCH", Some(kind), [_, id]) => self.update(kind, id),
            ("DELETE", Some(kind), [_, id]) => self.delete(kind, id),
            _ => self.reject_unknown_route(),
        }
    }

    fn reject_unknown_route(&self) -> ApiResult {
        reject(404, format!("no route for {} {}", self.request.method, self.request.path))
    }
}
