//! The exit code and output of one process.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

#[derive(Debug)]
pub struct RunOutput {
    /// `None` if the process was terminated by a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub check: String,
    pub severity: String,
    pub analyzer: String,
    pub cluster: String,
    pub kind: String,
    pub name: String,
    pub path: String,
    pub file: String,
    pub line: u64,
    pub message: String,
    pub advice: String,
}

impl From<Output> for RunOutput {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).expect("output is not valid UTF-8");
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl RunOutput {
    pub fn capture(command: &mut Command) -> Self {
        command.output().expect("failed to start the command").into()
    }

    pub fn capture_with_input(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // The child may exit without reading its input.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap().into()
        })
    }

    #[track_caller]
    pub fn assert_exit_code(self, expected: i32) -> Self {
        assert_eq!(self.status, Some(expected), "\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stdout or stderr contains `text`.
    #[track_caller]
    pub fn assert_output_contains(self, text: &str) -> Self {
        let is_found = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(is_found, "expected {text:?} in\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let json = serde_json::from_str(&self.stdout);
        json.unwrap_or_else(|error| panic!("{error} in\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr))
    }

    /// The findings of a run that had no errors.
    #[track_caller]
    pub fn findings(&self) -> Vec<Finding> {
        assert!(matches!(self.status, Some(0 | 1)), "\nstdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self.json()["findings"].as_array().expect("`findings` is not an array").iter().map(Finding::from).collect()
    }
}

impl From<&Value> for Finding {
    fn from(json: &Value) -> Self {
        let text = |key: &str| json[key].as_str().unwrap_or_else(|| panic!("no {key} in {json}")).to_owned();
        Self {
            check: text("check"),
            severity: text("severity"),
            analyzer: text("analyzer"),
            cluster: text("cluster"),
            kind: text("kind"),
            name: text("name"),
            path: text("path"),
            file: text("file"),
            line: json["line"].as_u64().expect("`line` is not an integer"),
            message: text("message"),
            advice: text("fix"),
        }
    }
}
