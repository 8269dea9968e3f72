//! Runs the built binary as a bot against a fake server.

#![allow(dead_code, reason = "the benchmark uses a subset")]

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cubfn_fake_server::{Account, FakeServer, Kind};
use cubfn_testkit::TempFleet;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

pub const CHANNEL: &str = "tools/cubfn";

/// Passes the six guardrails.
pub const CLUSTER: &str = include_str!("cluster.yaml");

/// Runs until the sandbox timeout.
pub const LONG_RUNNING_EXPRESSION: &str =
    "[lists.range(1000)].all(n, n.all(a, n.all(b, n.all(c, n.all(d, a + b + c + d >= 0)))))";

/// A server with a Channel, and an account that may claim and edit it.
pub struct BotFixture {
    pub hub: FakeServer,
    pub account: Account,
    pub directory: TempFleet,
    bot_count: AtomicUsize,
}

/// Killed when dropped.
pub struct Bot {
    pub process: Child,
    log: PathBuf,
}

impl BotFixture {
    pub fn new() -> Self {
        Self::with_permissions(&["Claim", "Edit"])
    }

    pub fn with_permissions(actions: &[&str]) -> Self {
        let hub = FakeServer::start();
        hub.upsert(Kind::Channel, CHANNEL, &json!({}));
        let account = hub.create_service_account("cubfn");
        hub.grant(&account, actions, Kind::Channel, CHANNEL);
        Self { hub, account, directory: TempFleet::new(), bot_count: AtomicUsize::new(0) }
    }

    /// Also starts a bot and waits until it polls.
    pub fn with_running_bot() -> (Self, Bot) {
        let fixture = Self::new();
        let bot = fixture.start_bot(&[]);
        (fixture, bot)
    }

    /// The retry delay is a tenth of the default.
    pub fn create_serve_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.directory.create_command(&["serve", "--retry-delay=100ms"]);
        command.args(arguments).envs(self.account.env());
        command
    }

    pub fn spawn_bot(&self, command: &mut Command) -> Bot {
        let log = self.directory.path(&format!("bot-{}.log", self.bot_count.fetch_add(1, Ordering::Relaxed)));
        Bot { process: command.stdin(Stdio::null()).stderr(File::create(&log).unwrap()).spawn().unwrap(), log }
    }

    pub fn start_bot(&self, arguments: &[&str]) -> Bot {
        self.start_bot_with(self.create_serve_command(arguments).arg(CHANNEL))
    }

    pub fn start_bot_with(&self, command: &mut Command) -> Bot {
        let polls = self.hub.count_requests("/poll");
        let mut bot = self.spawn_bot(command);
        self.hub.wait_until("the bot polls", || {
            assert!(bot.process.try_wait().unwrap().is_none(), "the bot exited:\n{}", bot.read_log());
            self.hub.count_requests("/poll") > polls
        });
        bot
    }

    pub fn wait_for_log(&self, bot: &Bot, text: &str) {
        self.hub.wait_until(&format!("the bot logs {text:?}"), || bot.read_log().contains(text));
    }

    /// Sends `request`, asserts that the run completes, and returns its response.
    #[track_caller]
    pub fn send_request(&self, request: &Value) -> Value {
        unwrap_response(self.hub.enqueue(CHANNEL, request).wait())
    }

    /// The HTTP status and body of the bot's endpoint at `path`.
    pub fn get_endpoint(&self, bot: &Bot, path: &str) -> (u16, String) {
        self.wait_for_log(bot, "listening");
        let address = bot.read_events("listening")[0]["address"].as_str().unwrap().to_owned();
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
        let mut response = agent.get(format!("http://{address}{path}")).call().unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }
}

impl Bot {
    pub fn read_log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// The complete log lines whose `message` field equals `message`.
    pub fn read_events(&self, message: &str) -> Vec<Value> {
        let log = self.read_log();
        let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let events =
            lines.map(|line| serde_json::from_str::<Value>(line).unwrap_or_else(|_| panic!("not JSON: {line}")));
        events.filter(|event| event["message"] == message).collect()
    }

    pub fn send_signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    #[track_caller]
    pub fn assert_exit_code(&mut self, status: i32) {
        assert_eq!(self.process.wait().unwrap().code(), Some(status), "{}", self.read_log());
    }
}

impl Drop for Bot {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// A deterministic UUID derived from `number`.
pub fn make_uuid(number: usize) -> String {
    format!("00000000-0000-4000-9000-{number:012}")
}

/// A request for the Unit `prod/cluster`.
pub fn build_request(data: &str, invocations: impl IntoIterator<Item = Value>) -> Value {
    json!({
        "ToolchainType": "Kubernetes/YAML",
        "SpaceID": make_uuid(1), "SpaceSlug": "prod", "SpaceLabels": {"env": "prod"},
        "UnitID": make_uuid(2), "UnitSlug": "cluster", "UnitLabels": null, "RevisionNum": 7,
        "ConfigData": data,
        "FunctionInvocations": Value::from_iter(invocations),
    })
}

/// Adds `fields` to `request`, overwriting existing keys.
pub fn merge_fields(mut request: Value, fields: Value) -> Value {
    request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    request
}

/// An argument of the form `--name=value` becomes a named argument.
pub fn build_invocation(function: &str, arguments: &[&str]) -> Value {
    let argument = |text: &&str| match text.strip_prefix("--").and_then(|named| named.split_once('=')) {
        Some((name, value)) => json!({"ParameterName": name, "Value": value}),
        None => json!({"Value": text}),
    };
    json!({"FunctionName": function, "Arguments": arguments.iter().map(argument).collect::<Value>()})
}

#[track_caller]
pub fn unwrap_response(mut result: Value) -> Value {
    assert_eq!(result["Status"], "Completed", "{result}");
    result["Result"].take()
}

pub fn decode_output(output: &Value) -> Value {
    output.as_str().map_or(Value::Null, |text| serde_json::from_slice(&BASE64_STANDARD.decode(text).unwrap()).unwrap())
}

pub fn decode_verdicts(response: &Value) -> Vec<Value> {
    decode_output(&response["Outputs"]["ValidationResult"]).as_array().cloned().unwrap_or_default()
}

pub fn decode_pass_flags(response: &Value) -> Vec<bool> {
    decode_verdicts(response).iter().map(|verdict| verdict["Passed"].as_bool().unwrap()).collect()
}

/// Asserts that `response` failed, and joins its error messages.
#[track_caller]
pub fn join_error_messages(response: &Value) -> String {
    assert_eq!(response["Success"], false, "{response}");
    let messages = response["ErrorMessages"].as_array().unwrap().iter().map(|message| message.as_str().unwrap());
    messages.collect::<Vec<_>>().join("\n")
}

/// The guardrails that need only the Unit itself.
pub const SIX_GUARDRAILS: [&str; 6] = [
    "vet-eks-private-endpoint",
    "vet-eks-control-plane-logging",
    "vet-eks-secrets-encryption",
    "vet-eks-automode-invariant",
    "vet-eks-no-latinit",
    "vet-eks-pinned-version-extended-support",
];

/// Fails `vet-eks-private-endpoint`.
pub fn build_public_cluster() -> String {
    CLUSTER.replace("endpointPublicAccess: false", "endpointPublicAccess: true")
}
