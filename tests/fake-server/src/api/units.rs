//! Unit data endpoints.

use serde_json::json;

use super::RequestContext;
use super::entities::build_write_response;
use crate::message::{ApiResult, Response, reject};
use crate::model::{Kind, as_text, hash_data};

impl RequestContext<'_> {
    pub(super) fn read_data(&self, unit_id: &str) -> ApiResult {
        let state = self.backend.lock_state();
        state.authorize(&self.user, "View", Kind::Unit, unit_id)?;
        Ok(self.build_data_response(&state.head(unit_id).data))
    }

    pub(super) fn read_revision(&self, unit_id: &str, revision_id: &str) -> ApiResult {
        let state = self.backend.lock_state();
        state.authorize(&self.user, "View", Kind::Unit, unit_id)?;
        match state.revisions(unit_id).iter().find(|revision| revision.id == revision_id) {
            Some(revision) => Ok(self.build_data_response(&revision.data)),
            None => reject(404, "Revision not found"),
        }
    }

    fn build_data_response(&self, data: &str) -> Response {
        let etag = compute_etag(data);
        if self.request.header("if-none-match") == etag {
            return Response::empty(304);
        }
        let response = Response { body: data.into(), ..Response::empty(200) };
        response.with_header("Content-Type", "application/octet-stream").with_header("ETag", etag)
    }

    pub(super) fn write_data(&self, unit_id: &str) -> ApiResult {
        if self.request.header("content-type") != "application/octet-stream" {
            return reject(415, "expected application/octet-stream");
        }
        let data = str::from_utf8(&self.request.body).or_else(|error| reject(400, error.to_string()))?;
        self.backend.update(|state| {
            state.authorize(&self.user, "Edit", Kind::Unit, unit_id)?;
            let expected = self.request.header("if-match");
            if !expected.is_empty() && expected != compute_etag(&state.head(unit_id).data) {
                return reject(412, "the Unit's data does not match If-Match");
            }
            if !self.request.flag("dry_run") {
                state.write_data(unit_id, data, self.request.query("last_change_description"));
            }
            build_write_response(state, Kind::Unit, unit_id)
        })
    }

    pub(super) fn upgrade(&self, unit_id: &str) -> ApiResult {
        let body = self.request.parse_json()?;
        self.backend.update(|state| {
            let mut response = json!({ "Unit": state.authorize(&self.user, "Edit", Kind::Unit, unit_id)? });
            if self.request.query("include").contains("ConfigData") {
                response["ConfigData"] = json!(state.merge_upstream(unit_id)?);
            }
            if !self.request.flag("dry_run") {
                state.patch(Kind::Unit, unit_id, &body)?;
                state.upgrade(unit_id, as_text(&body["LastChangeDescription"]))?;
                response["Unit"] = state.get(Kind::Unit, unit_id)?.clone();
            }
            Ok(Response::ok(&response))
        })
    }
}

fn compute_etag(data: &str) -> String {
    format!("\"{}\"", hash_data(data))
}
