//! Lists: `where`, `select`, `include` and paging.

use serde_json::{Value, json};

use super::RequestContext;
use crate::message::{ApiResult, Response, reject};
use crate::model::{Kind, State, as_text, hash_data, parse_filter};

impl RequestContext<'_> {
    pub(super) fn list(&self, kind: Kind, space_id: &str) -> ApiResult {
        let (state, id_field) = (self.backend.lock_state(), kind.id_field());
        let matching = self.list_matching(&state, kind, space_id)?;
        let (page, next_token) = self.paginate(&state, matching, |entity| as_text(&entity[&id_field]).to_owned());
        let envelopes = page.into_iter().map(|entity| self.build_envelope(&state, kind, entity));
        Ok(with_continue_token(Response::ok(&envelopes.collect::<ApiResult<_>>()?), next_token))
    }

    pub(super) fn list_unit_data(&self) -> ApiResult {
        let state = self.backend.lock_state();
        let matching = self.list_matching(&state, Kind::Unit, "")?;
        let (page, next_token) = self.paginate(&state, matching, |unit| as_text(&unit["UnitID"]).to_owned());
        let items = page.into_iter().map(|unit| {
            json!({
                "UnitID": unit["UnitID"],
                "Slug": unit["Slug"],
                "SpaceID": unit["SpaceID"],
                "SpaceSlug": state.space_of(unit)["Slug"],
                "DataHash": unit["DataHash"],
                "Data": state.head(as_text(&unit["UnitID"])).data,
            })
        });
        Ok(with_continue_token(Response::ok(&items.collect()), next_token))
    }

    /// The newest matching revision of each Unit.
    pub(super) fn list_revision_data(&self) -> ApiResult {
        let (state, filter) = (self.backend.lock_state(), parse_filter(self.request.query("where"))?);
        let matching = self.list_visible(&state, Kind::Unit).filter_map(|unit| {
            let mut newest_first = list_revision_entities(&state, unit).rev();
            let (mut item, data) = newest_first.find(|(revision, _)| filter.matches(revision))?;
            item["DataHash"] = json!(hash_data(data));
            item["Data"] = json!(data);
            Some(item)
        });
        let (page, next_token) = self.paginate(&state, matching, |item| as_text(&item["UnitID"]).to_owned());
        Ok(with_continue_token(Response::ok(&page.into()), next_token))
    }

    pub(super) fn list_revisions(&self, unit_id: &str) -> ApiResult {
        let (state, filter) = (self.backend.lock_state(), parse_filter(self.request.query("where"))?);
        let unit = state.authorize(&self.user, "View", Kind::Unit, unit_id)?;
        let revisions = list_revision_entities(&state, unit).map(|(revision, _)| revision);
        Ok(Response::ok(
            &revisions
                .filter(|revision| filter.matches(revision))
                .map(|revision| json!({ "Revision": revision }))
                .collect(),
        ))
    }

    fn list_visible<'s>(&'s self, state: &'s State, kind: Kind) -> impl Iterator<Item = &'s Value> {
        let remaining = state.list_after(kind, self.request.query("continue"));
        remaining.filter(move |entity| state.is_allowed(&self.user, "View", kind, entity))
    }

    /// An empty `space_id` matches the whole organization.
    pub(super) fn list_matching<'s>(
        &'s self,
        state: &'s State,
        kind: Kind,
        space_id: &'s str,
    ) -> ApiResult<impl Iterator<Item = &'s Value>> {
        let mut filters = vec![kind.parse_filter(self.request.query("where"))?];
        if let Some(id) = Some(self.request.query("filter")).filter(|id| !id.is_empty()) {
            filters.push(kind.parse_filter(as_text(&state.get(Kind::Filter, id)?["Where"]))?);
        }
        let resources = parse_filter(self.request.query("where_data"))?;
        Ok(self.list_visible(state, kind).filter(move |entity| {
            (space_id.is_empty() || entity["SpaceID"] == space_id)
                && filters.iter().all(|filter| state.matches_filter(filter, entity))
                && (kind != Kind::Unit || state.head(as_text(&entity["UnitID"])).matches_filter(&resources))
        }))
    }

    /// Returns one page and the continuation token. Without `limit`, the page has every item.
    pub(super) fn paginate<T>(
        &self,
        state: &State,
        mut items: impl Iterator<Item = T>,
        get_id: impl Fn(&T) -> String,
    ) -> (Vec<T>, Option<String>) {
        let limit = self.request.query("limit").parse().map_or(usize::MAX, |limit| state.settings.page_size.min(limit));
        let page: Vec<_> = items.by_ref().take(limit).collect();
        let next_token = items.next().and(page.last()).map(get_id);
        (page, next_token)
    }

    pub(super) fn build_envelope(&self, state: &State, kind: Kind, entity: &Value) -> ApiResult<Value> {
        let mut projected = entity.clone();
        if let Some(queue) = state.run_queues.get(as_text(&entity["ChannelID"])).filter(|_| kind == Kind::Channel) {
            projected["Condition"] = json!(if queue.is_claimed() { "Claimed" } else { "Unclaimed" });
        }
        let selected: Vec<_> = self.request.query("select").split_terminator(',').collect();
        if let Some(unknown) = selected.iter().find(|field| !kind.has_field(field)) {
            return reject(400, format!("cannot select {unknown}"));
        }
        if let Some(fields) = projected.as_object_mut().filter(|_| !selected.is_empty()) {
            let required_fields = ["Slug".to_owned(), "SpaceID".to_owned(), kind.id_field()];
            fields.retain(|field, _| selected.contains(&field.as_str()) || required_fields.contains(field));
        }
        let mut envelope = json!({ kind.name(): projected });
        let space = state.space_of(entity);
        if self.request.query("include").contains("SpaceID") && state.is_allowed(&self.user, "View", Kind::Space, space)
        {
            envelope["Space"] = space.clone();
        }
        Ok(envelope)
    }
}

pub(super) fn with_continue_token(response: Response, next_token: Option<String>) -> Response {
    match next_token {
        Some(next_token) => response.with_header("ConfigHub-Continue", next_token),
        None => response,
    }
}

/// Each Revision entity, with its data.
fn list_revision_entities<'s>(state: &'s State, unit: &'s Value) -> impl DoubleEndedIterator<Item = (Value, &'s str)> {
    state.revisions(as_text(&unit["UnitID"])).iter().enumerate().map(|(index, revision)| {
        let entity = json!({
            "RevisionID": revision.id,
            "RevisionNum": index + 1,
            "UnitID": unit["UnitID"],
            "SpaceID": unit["SpaceID"],
            "Description": revision.description,
        });
        (entity, revision.data.as_str())
    })
}
