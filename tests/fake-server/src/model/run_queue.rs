//! A Channel's lease and run queue.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Kind, State, as_text};
use crate::message::{ApiResult, reject};

const INVOKE_COMMAND: &str = "confighub.com/function.invoke";
const REDELIVERY_GRACE_PERIOD: Duration = Duration::from_secs(1);
const FINISHED_RUNS_CAPACITY: usize = 4096;

#[derive(Default)]
pub struct RunQueue {
    pub lease: Option<Lease>,
    /// `pending` and `delivered` are keyed by run ID, which sorts in arrival order.
    pending: BTreeMap<String, Run>,
    delivered: BTreeMap<String, (Run, Instant)>,
    /// The ID and status of the most recently finished runs, for handling duplicate results.
    finished: VecDeque<(String, String)>,
}

pub struct Lease {
    pub token: String,
    pub expires: Instant,
}

#[derive(Clone)]
struct Run {
    /// The run's own fields, such as `Command` and `Params`, as the members of a JSON object.
    members: Arc<str>,
    consumer: ResultConsumer,
}

/// The consumer of a run's result.
#[derive(Clone)]
pub enum ResultConsumer {
    Caller(Sender<Value>),
    Trigger { unit_id: String, trigger_id: String, evaluation: String },
}

impl RunQueue {
    /// Releases the lease and requeues the in-flight runs.
    pub fn release(&mut self) {
        self.lease = None;
        self.pending.extend(std::mem::take(&mut self.delivered).into_iter().map(|(id, (run, _))| (id, run)));
    }

    /// Requeues the in-flight runs. A result for the first delivery is still accepted.
    pub fn redeliver(&mut self) {
        self.pending.extend(self.delivered.iter().map(|(id, (run, _))| (id.clone(), run.clone())));
    }

    pub fn is_claimed(&self) -> bool {
        self.lease.as_ref().is_some_and(|lease| lease.expires > Instant::now())
    }

    pub fn in_flight_count(&self) -> usize {
        self.delivered.len()
    }

    pub(super) fn cancel(&mut self, run_id: &str) {
        self.pending.remove(run_id);
    }
}

impl State {
    pub fn get_run_queue(&mut self, channel_id: &str) -> ApiResult<&mut RunQueue> {
        self.run_queues.get_mut(channel_id).map_or_else(|| reject(404, "Channel not found"), Ok)
    }

    /// `fields` is the text of a JSON object with at least one member.
    pub fn enqueue(&mut self, channel_id: &str, fields: &str, consumer: ResultConsumer) -> ApiResult<String> {
        let (id, members) = (self.new_id(), fields[1..fields.len() - 1].into());
        self.get_run_queue(channel_id)?.pending.insert(id.clone(), Run { members, consumer });
        Ok(id)
    }

    /// Delivers up to `max_runs` messages, as JSON text.
    pub fn deliver(&mut self, channel_id: &str, max_runs: usize) -> ApiResult<Vec<String>> {
        let space_id = as_text(&self.get(Kind::Channel, channel_id)?["SpaceID"]).to_owned();
        let (now, timeout) = (Instant::now(), self.settings.run_timeout);
        let timeout_at = jiff::Timestamp::now() + timeout;
        let queue = self.get_run_queue(channel_id)?;
        let overdue = queue.delivered.extract_if(.., |_, (_, deadline)| *deadline < now);
        queue.pending.extend(overdue.map(|(id, (run, _))| (id, run)));

        let mut messages = Vec::new();
        while messages.len() < max_runs
            && let Some((id, run)) = queue.pending.pop_first()
        {
            let deadline = if run.members.contains(r#""TimeoutAt":"#) {
                String::new()
            } else {
                format!(r#""TimeoutAt":"{timeout_at}","#)
            };
            let ids = format!(r#""CommandRunID":"{id}","ChannelID":"{channel_id}","SpaceID":"{space_id}""#);
            let members = format!(r#"{ids},"Status":"Delivered",{deadline}{}"#, run.members);
            messages.push(format!(r#"{{"Kind":"CommandRun","CommandRun":{{{members}}}}}"#));
            queue.delivered.insert(id, (run, now + timeout + REDELIVERY_GRACE_PERIOD));
        }
        Ok(messages)
    }

    /// Records a run's result and returns the run. Only the first result counts.
    pub fn finish_run(&mut self, channel_id: &str, run_id: &str, result: Value) -> ApiResult<Value> {
        let mut status = as_text(&result["Status"]).to_owned();
        if !["Completed", "Failed", "Rejected"].contains(&status.as_str()) {
            return reject(400, format!("{status:?} is not a status that a client may report"));
        }
        let queue = self.get_run_queue(channel_id)?;
        let requeued = queue.pending.remove(run_id);
        match queue.delivered.remove(run_id).map(|(run, _)| run).or(requeued) {
            Some(run) => {
                queue.finished.push_front((run_id.to_owned(), status.clone()));
                queue.finished.truncate(FINISHED_RUNS_CAPACITY);
                match run.consumer {
                    ResultConsumer::Caller(caller) => drop(caller.send(result)),
                    ResultConsumer::Trigger { unit_id, trigger_id, evaluation } => {
                        self.record_verdict(&unit_id, &trigger_id, &evaluation, &result);
                    }
                }
            }
            None => match queue.finished.iter().find(|(id, _)| id == run_id) {
                Some((_, first)) => status.clone_from(first),
                None => return reject(404, "CommandRun not found"),
            },
        }
        Ok(json!({ "CommandRunID": run_id, "ChannelID": channel_id, "Status": status }))
    }

    /// The signature that a Channel declares for a function.
    pub fn find_signature(&self, channel_id: &str, function: &str) -> ApiResult<&Value> {
        let command = &self.get(Kind::Channel, channel_id)?["Commands"][INVOKE_COMMAND];
        match &command["Attributes"]["confighub.com/function"]["toolchains"][super::KUBERNETES_YAML][function] {
            Value::Null => reject(400, format!("the Channel declares no function {function}")),
            signature => Ok(signature),
        }
    }

    /// Builds the request for a Unit's head revision, with the baseline if a function expects it.
    pub fn build_function_request(&self, channel_id: &str, unit_id: &str, invocations: &Value) -> ApiResult<Value> {
        const BASELINE: &str = "LastReleasedRevisionNum";
        let (unit, head) = (self.get(Kind::Unit, unit_id)?, self.head(unit_id));
        let space = self.space_of(unit);
        let mut request = json!({
            "ToolchainType": unit["ToolchainType"],
            "SpaceID": space["SpaceID"],
            "SpaceSlug": space["Slug"],
            "SpaceLabels": space["Labels"],
            "SpaceAnnotations": space["Annotations"],
            "UnitID": unit_id,
            "UnitSlug": unit["Slug"],
            "UnitLabels": unit["Labels"],
            "RevisionID": head.id,
            "RevisionNum": unit["HeadRevisionNum"],
            "NotLive": unit[BASELINE].is_null(),
            "ConfigData": head.data,
            "FunctionInvocations": invocations,
        });
        for invocation in super::as_items(invocations) {
            let expected = &self.find_signature(channel_id, as_text(&invocation["FunctionName"]))?["OtherDataExpected"];
            if super::as_items(expected).contains(&json!(BASELINE))
                && let Some(released) = self.find_revision(unit_id, &unit[BASELINE])
            {
                request["OtherData"][BASELINE] = json!(released.data);
            }
        }
        Ok(request)
    }

    pub fn enqueue_request(
        &mut self,
        channel_id: &str,
        request: &Value,
        consumer: ResultConsumer,
    ) -> ApiResult<String> {
        self.enqueue(
            channel_id,
            &format!(r#"{{"Command":"{INVOKE_COMMAND}","Params":{{"request":{request}}}}}"#),
            consumer,
        )
    }
}
