//! The Go program in `peer/`.

use std::process::Command;

use cubfn_testkit::RunOutput;
use serde_json::Value;

pub fn create_command() -> Command {
    Command::new(
        std::env::var_os("CUBFN_GO_PEER").expect("CUBFN_GO_PEER is not set; make sets it after building the peer"),
    )
}

pub fn execute_requests(requests: &[Value]) -> Vec<Value> {
    let input: String = requests.iter().map(Value::to_string).collect();
    let output =
        RunOutput::capture_with_input(create_command().arg("answer"), input.as_bytes()).assert_exit_code(0).stdout;
    let responses: Vec<_> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(responses.len(), requests.len());
    responses
}
