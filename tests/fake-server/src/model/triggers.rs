//! Trigger selection for a Space, Trigger evaluation after a write, and the resulting gates.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{Kind, ResultConsumer, State, as_items, as_text, merge_patch, parse_filter};
use crate::message::{ApiResult, reject};

pub const AWAITING_TRIGGERS: &str = "awaiting/triggers";
const VERDICT_FIELDS: [&str; 5] =
    ["ValidationErrors", "ValidationWarnings", "ValidationPassed", "ValidationSkipped", "ValidationResults"];

/// The in-progress Trigger evaluation for one write to one Unit.
pub struct Evaluation {
    id: String,
    /// By Trigger ID.
    pending: HashMap<String, PendingTrigger>,
    /// The Unit's `VERDICT_FIELDS` so far.
    verdicts: Value,
}

struct PendingTrigger {
    channel_id: String,
    run_id: String,
    gate: String,
    is_warning: bool,
}

impl State {
    /// Validates `trigger`, and returns whether its function is a validating one.
    pub(super) fn check_trigger(&self, trigger: &Value) -> ApiResult<bool> {
        if trigger["Event"] != "Mutation" || trigger["ToolchainType"].is_null() {
            return reject(400, "a Trigger needs the Event Mutation and a ToolchainType");
        }
        Kind::Unit.parse_filter(as_text(&trigger["WhereUnit"]))?;
        parse_filter(as_text(&trigger["WhereResource"]))?;
        for (_, selection) in list_selections(trigger) {
            Kind::Unit.parse_filter(as_text(&selection["Where"]))?;
            parse_filter(as_text(&selection["WhereResource"]))?;
        }
        let Some(channel_id) = trigger["ChannelID"].as_str() else { return Ok(true) };
        let signature = self.find_signature(channel_id, as_text(&trigger["FunctionName"]))?;
        let is_declared = |name: &Value| {
            as_items(&signature["Parameters"]).iter().any(|parameter| parameter["ParameterName"] == *name)
        };
        let names = as_items(&trigger["Arguments"]).iter().map(|argument| &argument["ParameterName"]);
        if let Some(name) = names.filter(|name| name.is_string()).find(|name| !is_declared(name)) {
            return reject(400, format!("the function has no parameter {name}"));
        }
        let reads = |key: &str| as_items(&signature["OtherDataExpected"]).contains(&json!(key));
        match list_selections(trigger).find(|(key, _)| signature["OtherDataAnyKey"] != true && !reads(key)) {
            Some((key, _)) => reject(400, format!("the function reads no OtherData under {key}")),
            None => Ok(signature["Validating"] == true),
        }
    }

    /// Stores the Space's selected Triggers and the Units that they select, then re-evaluates the Space's Units.
    pub fn refresh_triggers(&mut self, space_id: &str) -> ApiResult<()> {
        let space = self.get(Kind::Space, space_id)?;
        let mut filters = vec![Kind::Trigger.parse_filter(as_text(&space["WhereTrigger"]))?];
        match space["TriggerFilterID"].as_str() {
            Some(id) => filters.push(Kind::Trigger.parse_filter(as_text(&self.get(Kind::Filter, id)?["Where"]))?),
            None if space["WhereTrigger"].is_null() => filters.push(parse_filter(&format!("SpaceID = '{space_id}'"))?),
            None => {}
        }
        let (mut trigger_ids, mut other_units) = (Vec::new(), Vec::new());
        for trigger in
            self.list(Kind::Trigger).filter(|trigger| filters.iter().all(|filter| self.matches_filter(filter, trigger)))
        {
            trigger_ids.push(trigger["TriggerID"].clone());
            for (key, selection) in list_selections(trigger) {
                let units = Kind::Unit.parse_filter(as_text(&selection["Where"]))?;
                let resources = parse_filter(as_text(&selection["WhereResource"]))?;
                let unit_ids: Vec<_> = (self.list(Kind::Unit))
                    .filter(|unit| unit["ToolchainType"] == trigger["ToolchainType"])
                    .filter(|unit| self.head(as_text(&unit["UnitID"])).matches_filter(&resources))
                    .filter(|unit| self.matches_filter_in_space(&units, unit, space))
                    .map(|unit| &unit["UnitID"])
                    .collect();
                other_units.push(json!({ "TriggerID": trigger["TriggerID"], "Key": key, "UnitIDs": unit_ids }));
            }
        }
        let space = self.edit(Kind::Space, space_id);
        space["TriggerIDs"] = trigger_ids.into();
        space["TriggerOtherUnitIDs"] = other_units.into();
        self.list_ids(Kind::Unit, space_id).iter().for_each(|unit_id| self.evaluate(unit_id));
        Ok(())
    }

    /// Re-evaluates the Units of each Space whose Triggers select the Unit `unit_id`.
    pub(super) fn evaluate_dependents(&mut self, unit_id: &str) {
        let has_selected = |record: &Value| as_items(&record["UnitIDs"]).iter().any(|id| id == unit_id);
        let spaces =
            self.list(Kind::Space).filter(|space| as_items(&space["TriggerOtherUnitIDs"]).iter().any(has_selected));
        let unit_ids: Vec<_> = spaces.flat_map(|space| self.list_ids(Kind::Unit, as_text(&space["SpaceID"]))).collect();
        unit_ids.iter().for_each(|unit_id| self.evaluate(unit_id));
    }

    pub(super) fn evaluate(&mut self, unit_id: &str) {
        for superseded in
            self.evaluations.remove(unit_id).into_iter().flat_map(|evaluation| evaluation.pending.into_values())
        {
            if let Ok(queue) = self.get_run_queue(&superseded.channel_id) {
                queue.cancel(&superseded.run_id);
            }
        }
        let mut evaluation = Evaluation { id: self.new_id(), pending: HashMap::new(), verdicts: json!({}) };
        for trigger in self.find_triggers(unit_id) {
            let (space, slug) = (as_text(&self.space_of(&trigger)["Slug"]), as_text(&trigger["Slug"]));
            let gate = format!("{space}/{slug}/{}", as_text(&trigger["FunctionName"]));
            let resources = parse_filter(as_text(&trigger["WhereResource"])).unwrap_or_default();
            if trigger["ChannelID"].is_null() || !self.head(unit_id).matches_filter(&resources) {
                evaluation.verdicts["ValidationSkipped"][gate] = json!(true);
                continue;
            }
            let (trigger_id, channel_id) = (as_text(&trigger["TriggerID"]), as_text(&trigger["ChannelID"]).to_owned());
            let consumer = ResultConsumer::Trigger {
                unit_id: unit_id.into(),
                trigger_id: trigger_id.into(),
                evaluation: evaluation.id.clone(),
            };
            let request = self.build_trigger_request(unit_id, &trigger);
            match request.and_then(|request| self.enqueue_request(&channel_id, &request, consumer)) {
                Ok(run_id) => {
                    let pending = PendingTrigger { channel_id, run_id, gate, is_warning: trigger["Warn"] == true };
                    evaluation.pending.insert(trigger_id.to_owned(), pending);
                }
                Err(_) => evaluation.verdicts["ValidationErrors"][gate] = json!(true),
            }
        }
        self.publish_evaluation(unit_id, evaluation);
    }

    fn find_triggers(&self, unit_id: &str) -> Vec<Value> {
        let Ok(unit) = self.get(Kind::Unit, unit_id) else { return Vec::new() };
        (as_items(&self.space_of(unit)["TriggerIDs"]).iter())
            .filter_map(|id| self.get(Kind::Trigger, as_text(id)).ok())
            .filter(|trigger| trigger["Disabled"] != true && trigger["ToolchainType"] == unit["ToolchainType"])
            .filter(|trigger| {
                parse_filter(as_text(&trigger["WhereUnit"])).is_ok_and(|filter| self.matches_filter(&filter, unit))
            })
            .cloned()
            .collect()
    }

    fn build_trigger_request(&self, unit_id: &str, trigger: &Value) -> ApiResult<Value> {
        let invocations = json!([{ "FunctionName": trigger["FunctionName"], "Arguments": trigger["Arguments"] }]);
        let mut request = self.build_function_request(as_text(&trigger["ChannelID"]), unit_id, &invocations)?;
        request["WhereResource"] = json!(as_text(&trigger["WhereResource"]));
        let records = as_items(&self.space_of(self.get(Kind::Unit, unit_id)?)["TriggerOtherUnitIDs"]);
        for (key, selection) in list_selections(trigger) {
            let record =
                records.iter().find(|record| record["TriggerID"] == trigger["TriggerID"] && record["Key"] == *key);
            let resources = parse_filter(as_text(&selection["WhereResource"]))?;
            let (mut documents, mut origins) = (Vec::new(), Vec::new());
            for id in record.into_iter().flat_map(|record| as_items(&record["UnitIDs"])).map(as_text) {
                let Ok(unit) = self.get(Kind::Unit, id) else { continue };
                for document in self.head(id).filter_documents(&resources) {
                    documents.push(document);
                    origins.push(json!({
                        "UnitID": id,
                        "UnitSlug": unit["Slug"],
                        "UnitLabels": unit["Labels"],
                        "SpaceID": unit["SpaceID"],
                        "SpaceSlug": self.space_of(unit)["Slug"],
                        "RevisionNum": if id == unit_id { 0 } else { self.revisions(id).len() },
                    }));
                }
            }
            request["OtherData"][key] = json!(documents.join("---\n"));
            request["OtherDataOrigins"][key] = origins.into();
        }
        Ok(request)
    }

    /// A run that returned no verdict counts as a failed check.
    pub(super) fn record_verdict(&mut self, unit_id: &str, trigger_id: &str, evaluation_id: &str, result: &Value) {
        let Some(mut evaluation) = self.evaluations.remove(unit_id) else { return };
        if evaluation.id == evaluation_id
            && let Some(PendingTrigger { gate, is_warning, .. }) = evaluation.pending.remove(trigger_id)
        {
            let output = STANDARD.decode(as_text(&result["Result"]["Outputs"]["ValidationResult"])).unwrap_or_default();
            let succeeded = result["Result"]["Success"] == true;
            let verdicts = serde_json::from_slice(&output).ok().filter(|_| succeeded).unwrap_or_else(
                || json!([{ "Passed": false, "Details": [result["ErrorMessage"], result["Result"]["ErrorMessages"]] }]),
            );
            if as_items(&verdicts).iter().all(|verdict| verdict["Passed"] == true) {
                evaluation.verdicts["ValidationPassed"][&gate] = json!(true);
            } else {
                evaluation.verdicts[if is_warning { "ValidationWarnings" } else { "ValidationErrors" }][&gate] =
                    json!(true);
                evaluation.verdicts["ValidationResults"][&gate] = verdicts;
            }
        }
        if evaluation.pending.is_empty() {
            self.publish_evaluation(unit_id, evaluation);
        } else {
            self.evaluations.insert(unit_id.to_owned(), evaluation);
        }
    }

    fn publish_evaluation(&mut self, unit_id: &str, evaluation: Evaluation) {
        let unit = self.edit(Kind::Unit, unit_id);
        merge_patch(unit, &VERDICT_FIELDS.iter().map(|field| (*field, Value::Null)).collect());
        if evaluation.pending.is_empty() {
            merge_patch(unit, &evaluation.verdicts);
        } else {
            unit["ValidationErrors"] = json!({ AWAITING_TRIGGERS: true });
            self.evaluations.insert(unit_id.to_owned(), evaluation);
        }
    }
}

fn list_selections(trigger: &Value) -> impl Iterator<Item = (&String, &Value)> {
    trigger["OtherUnitSelections"].as_object().into_iter().flatten()
}
