//! Single-entity CRUD endpoints and bulk patch.

use serde_json::{Value, json};

use super::RequestContext;
use super::lists::with_continue_token;
use crate::message::{ApiResult, Response, reject};
use crate::model::{Kind, State, User, as_text};

impl RequestContext<'_> {
    pub(super) fn read(&self, kind: Kind, id: &str) -> ApiResult {
        let state = self.backend.lock_state();
        Ok(Response::ok(&self.build_envelope(&state, kind, state.authorize(&self.user, "View", kind, id)?)?))
    }

    pub(super) fn create(&self, kind: Kind, space_id: &str) -> ApiResult {
        let body = self.request.parse_json()?;
        self.backend.update(|state| {
            if kind.is_space_scoped() {
                state.authorize(&self.user, "CreateChildren", Kind::Space, space_id)?;
            } else if self.user != User::Admin {
                return reject(403, format!("only an administrator may create a {kind:?}"));
            }
            let existing =
                state.find_id(kind, space_id, as_text(&body["Slug"])).filter(|_| self.request.flag("allow_exists"));
            let id = existing.map_or_else(|| self.create_new(state, kind, space_id, &body), Ok)?;
            build_write_response(state, kind, &id)
        })
    }

    fn create_new(&self, state: &mut State, kind: Kind, space_id: &str, body: &Value) -> ApiResult<String> {
        let upstream_id = self.request.query("upstream_unit_id");
        if upstream_id.is_empty() {
            return state.create(kind, space_id, body);
        }
        let upstream = state.authorize(&self.user, "View", Kind::Unit, upstream_id)?;
        if upstream["SpaceID"] != self.request.query("upstream_space_id") {
            return reject(404, "the upstream Unit is not in upstream_space_id");
        }
        let id = state.create(kind, space_id, body)?;
        state.edit(kind, &id)["LastChangeDescription"] = body["LastChangeDescription"].clone();
        state.init_clone(&id, upstream_id)?;
        Ok(id)
    }

    pub(super) fn update(&self, kind: Kind, id: &str) -> ApiResult {
        let body = self.request.parse_json()?;
        self.backend.update(|state| {
            self.apply_update(state, kind, id, &body)?;
            build_write_response(state, kind, id)
        })
    }

    pub(super) fn patch_many(&self, kind: Kind) -> ApiResult {
        let body = self.request.parse_json()?;
        self.backend.update(|state| {
            let id_field = kind.id_field();
            let matching = self.list_matching(state, kind, "")?.map(|entity| as_text(&entity[&id_field]).to_owned());
            let (ids, next_token) = self.paginate(state, matching, String::clone);
            let items = ids.iter().map(|id| match self.apply_update(state, kind, id, &body) {
                Ok(()) => json!({ kind.name(): state.get(kind, id).ok() }),
                Err(error) => json!({ "Error": error.to_json() }),
            });
            Ok(with_continue_token(Response::bulk(items.collect()), next_token))
        })
    }

    fn apply_update(&self, state: &mut State, kind: Kind, id: &str, body: &Value) -> ApiResult<()> {
        state.authorize(&self.user, "Edit", kind, id)?;
        match self.request.method.as_str() {
            "PUT" => state.replace(kind, id, body)?,
            _ => state.patch(kind, id, body)?,
        }
        if kind == Kind::Space && self.request.flag("refresh_triggers") { state.refresh_triggers(id) } else { Ok(()) }
    }

    pub(super) fn delete(&self, kind: Kind, id: &str) -> ApiResult {
        self.backend.update(|state| {
            state.authorize(&self.user, "Delete", kind, id)?;
            state.delete(kind, id)?;
            Ok(Response::ok(&json!({ "Message": "deleted" })))
        })
    }
}

/// Builds the response to a write: the bare entity, or an envelope for a Unit.
pub(super) fn build_write_response(state: &State, kind: Kind, id: &str) -> ApiResult {
    let entity = state.get(kind, id)?;
    Ok(if kind == Kind::Unit { Response::ok(&json!({ "Unit": entity })) } else { Response::ok(entity) })
}
