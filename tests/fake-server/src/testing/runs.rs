//! Function runs on a Channel. `channel` parameters have the form `SPACE/SLUG`.

use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::WAIT_TIMEOUT;
use crate::model::{KUBERNETES_YAML, ResultConsumer};
use crate::{FakeServer, Kind};

/// Dropping it discards the result.
pub struct PendingRun(Receiver<Value>);

impl PendingRun {
    /// The first body that the bot posted for the run: `{"Status", "Result" or "ErrorMessage"}`.
    #[track_caller]
    pub fn wait(self) -> Value {
        self.0.recv_timeout(WAIT_TIMEOUT).expect("a result for the run")
    }
}

impl FakeServer {
    /// Queues a function invocation request exactly as given.
    pub fn enqueue(&self, channel: &str, request: &Value) -> PendingRun {
        let (id, (sender, receiver)) = (self.get_id(Kind::Channel, channel), mpsc::channel());
        self.backend.update(|state| state.enqueue_request(&id, request, ResultConsumer::Caller(sender))).unwrap();
        PendingRun(receiver)
    }

    /// Queues a run with exactly these `Command` and `Params` fields, and this `TimeoutAt` if there is one.
    pub fn enqueue_raw(&self, channel: &str, fields: &Value) -> PendingRun {
        let (id, (sender, receiver)) = (self.get_id(Kind::Channel, channel), mpsc::channel());
        self.backend.update(|state| state.enqueue(&id, &fields.to_string(), ResultConsumer::Caller(sender))).unwrap();
        PendingRun(receiver)
    }

    /// Emulates `cub function do --channel` on the Unit `SPACE/SLUG` and saves any change. Returns the response item.
    #[track_caller]
    pub fn invoke(&self, channel: &str, unit: &str, function: &str, arguments: &[(&str, Value)]) -> Value {
        let arguments: Vec<_> =
            arguments.iter().map(|(name, value)| json!({ "ParameterName": name, "Value": value })).collect();
        let body = json!({
            "ToolchainType": KUBERNETES_YAML,
            "ChannelID": self.get_id(Kind::Channel, channel),
            "ChangeDescription": format!("Run {function}"),
            "FunctionInvocations": [{ "FunctionName": function, "Arguments": arguments }],
        });
        let target = format!("/function/invoke?where=UnitID = '{}'", self.get_id(Kind::Unit, unit));
        let (status, mut items) = self.call("POST", &target, &body);
        assert!(matches!(status, 200 | 207), "{items}");
        items[0].take()
    }

    pub fn is_claimed(&self, channel: &str) -> bool {
        let id = self.get_id(Kind::Channel, channel);
        self.backend.lock_state().run_queues[&id].is_claimed()
    }

    /// Counts the runs that were delivered and have no result yet.
    pub fn count_in_flight_runs(&self, channel: &str) -> usize {
        let id = self.get_id(Kind::Channel, channel);
        self.backend.lock_state().run_queues[&id].in_flight_count()
    }
}
