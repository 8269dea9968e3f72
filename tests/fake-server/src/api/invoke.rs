//! `cub function do --channel`: one run for each Unit, and a revision for each change.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use super::RequestContext;
use crate::message::{ApiResult, Response, reject};
use crate::model::{Kind, ResultConsumer, State, as_items, as_text, hash_data, merge_patch};

const RUN_TIMEOUT: Duration = Duration::from_secs(120);

impl RequestContext<'_> {
    pub(super) fn invoke(&self, space_id: &str) -> ApiResult {
        let body = self.request.parse_json()?;
        let runs = self.backend.update(|state| self.start_runs(state, space_id, &body))?;
        let items = runs.into_iter().map(|(unit, receiver)| {
            let response = match receiver.recv_timeout(RUN_TIMEOUT) {
                Ok(result) => self.backend.update(|state| self.apply_run_result(state, &unit, result, &body)),
                Err(_) => reject(504, "timed out waiting for the Channel's client"),
            };
            response.unwrap_or_else(|api_error| {
                let error = api_error.to_json();
                json!({ "UnitID": unit["UnitID"], "UnitSlug": unit["Slug"], "Success": false, "Error": error })
            })
        });
        Ok(Response::bulk(items.collect()))
    }

    fn start_runs(&self, state: &mut State, space_id: &str, body: &Value) -> ApiResult<Vec<(Value, Receiver<Value>)>> {
        let Some(channel_id) = body["ChannelID"].as_str() else {
            return reject(400, "the fake server has no built-in functions; set ChannelID");
        };
        state.authorize(&self.user, "Use", Kind::Channel, channel_id)?;
        let units: Vec<_> = self.list_matching(state, Kind::Unit, space_id)?.cloned().collect();
        let mut runs = Vec::new();
        for unit in units {
            let mut request =
                state.build_function_request(channel_id, as_text(&unit["UnitID"]), &body["FunctionInvocations"])?;
            for option in ["NumFilters", "StopOnError", "WhereResource"] {
                merge_patch(&mut request, &json!({ option: body[option] }));
            }
            let (sender, receiver) = mpsc::channel();
            state.enqueue_request(channel_id, &request, ResultConsumer::Caller(sender))?;
            runs.push((unit, receiver));
        }
        Ok(runs)
    }

    fn apply_run_result(&self, state: &mut State, unit: &Value, mut result: Value, body: &Value) -> ApiResult<Value> {
        if result["Status"] != "Completed" {
            return reject(422, as_text(&result["ErrorMessage"]));
        }
        let (unit_id, mut response) = (as_text(&unit["UnitID"]), result["Result"].take());
        if response["Success"] != true {
            return reject(
                422,
                as_items(&response["ErrorMessages"]).iter().map(as_text).collect::<Vec<_>>().join("; "),
            );
        }
        merge_patch(&mut response, &json!({ "ErrorMessages": null }));
        // As in ConfigHub's decoder, a different hash with no data means that the Unit is now empty.
        let data = as_text(&response["ConfigData"]);
        if (data.is_empty() && response["DataHash"] == unit["DataHash"]) || self.request.flag("dry_run") {
            return Ok(response);
        }
        if !data.is_empty() && response["DataHash"] != hash_data(data) {
            return reject(422, "DataHash is not the hash of ConfigData");
        }
        if state.authorize(&self.user, "Edit", Kind::Unit, unit_id)?["DataHash"] != unit["DataHash"] {
            return reject(409, "the Unit changed while the function ran");
        }
        state.write_data(unit_id, data, as_text(&body["ChangeDescription"]));
        Ok(response)
    }
}
