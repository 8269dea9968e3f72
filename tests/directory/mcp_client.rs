//! A minimal client of `cubfn mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use cubfn_testkit::TempFleet;
use serde_json::{Value, json};

const RESPONSE_TIMEOUT: Duration = Duration::from_secs(60);

pub struct McpClient {
    server: Child,
    responses: Receiver<String>,
}

impl McpClient {
    pub fn start(fleet: &TempFleet, arguments: &[&str]) -> Self {
        let mut server = fleet.create_command(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdout, (sender, responses)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut client = Self { server, responses };
        let info = json!({"name": "test", "version": "1"});
        client.send_request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info}),
        );
        client.send_message(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    /// Returns the response's `result`.
    pub fn send_request(&mut self, method: &str, parameters: Value) -> Value {
        self.send_message(json!({"jsonrpc": "2.0", "id": fastrand::u32(..), "method": method, "params": parameters}));
        self.responses.recv_timeout(RESPONSE_TIMEOUT).unwrap().parse::<Value>().unwrap()["result"].take()
    }

    /// Returns the reply's text, as `Err` if the reply is an error.
    pub fn call_tool(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let result = self.send_request("tools/call", json!({"name": name, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    pub fn get_report(&mut self, name: &str, arguments: Value) -> Value {
        self.call_tool(name, arguments).unwrap().parse().unwrap()
    }

    fn send_message(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        self.server.kill().ok();
        self.server.wait().ok();
    }
}
