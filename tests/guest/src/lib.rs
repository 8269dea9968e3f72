//! A function that misbehaves on request. It uses raw bindings, because the SDK prevents invalid responses.
//!
//! `wit/` is the released `cubfn:function@1.0.0` and must never change: every test that loads this function also shows
//! that such components still run.

#![cfg(target_arch = "wasm32")]
#![allow(unsafe_code, reason = "the canonical ABI passes raw pointers")]

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use self::exports::cubfn::function::function::{self as wit, Change, Destination, Edit, FieldEdit, Response, Severity};

wit_bindgen::generate!({ world: "guest" });

/// `misbehaving-guardrail` and `misbehaving--mutation` have the same length, so that a test can patch the binary in
/// place. A shorter name is padded with spaces.
static FUNCTION_NAME: &str = "misbehaving-guardrail";

struct MisbehavingGuest;

impl wit::Guest for MisbehavingGuest {
    fn describe() -> wit::Descriptor {
        let name = black_box(FUNCTION_NAME).trim_end();
        wit::Descriptor {
            name: name.into(),
            role: if name.ends_with("mutation") { wit::Role::Mutation } else { wit::Role::Guardrail },
            summary: String::new(),
            documentation: String::new(),
            parameters: vec![wit::Parameter {
                name: "how".into(),
                description: "What to do".into(),
                value_type: wit::ValueType::Text,
                required: false,
                repeated: false,
                default: Some("nothing".into()),
            }],
            checks: vec![wit::Check {
                id: "planted".into(),
                severity: Severity::High,
                finds: "Whatever it is told to.".into(),
                why: "It is a test.".into(),
                bad: String::new(),
                good: String::new(),
                before: None,
                source: String::new(),
            }],
            kinds: vec![wit::Kind { group: String::new(), kind: "ConfigMap".into() }],
            related_kinds: Vec::new(),
            reach: wit::Reach::Unit,
            reads_previous: false,
            creates_units: false,
        }
    }

    fn invoke(request: wit::Request) -> Result<Response, wit::Failure> {
        static CALL_COUNT: AtomicUsize = AtomicUsize::new(0);
        let arguments: Value = request.arguments.parse().unwrap();
        let mut response = Response { findings: Vec::new(), edits: Vec::new(), output: None };
        let set = |resource, json: &str| {
            Edit::Update((resource, FieldEdit { path: "data.key".into(), change: Change::Set(json.into()) }))
        };
        match arguments["how"].as_str().unwrap() {
            "nothing" => {}
            "loop" => loop {
                black_box(());
            },
            "hoard" => loop {
                black_box(Vec::<u8>::with_capacity(16 << 20).leak());
            },
            "use-100-mib" => drop(black_box(vec![1_u8; 100 << 20])),
            "recurse" => drop(recurse(0)),
            "panic" => panic!("on request"),
            "flood" => response.output = Some(" ".repeat(80 << 20) + "1"),
            "bad-json" => response.output = Some("{".into()),
            "bad-index" => response.findings.push(build_finding("planted", u32::MAX, "")),
            "bad-check" => response.findings.push(build_finding("undeclared", 0, "")),
            "edit" => response.edits.push(set(0, r#""edited""#)),
            "edit-bad-value" => response.edits.push(set(0, "not json")),
            "edit-elsewhere" => response.edits.push(set(request.resources.len() as u32, "1")),
            "create-unit" => response.edits.push(Edit::Add(wit::NewResource {
                json: r#"{"apiVersion":"v1","kind":"ConfigMap"}"#.into(),
                to: Destination::NewUnit(("fleet".into(), "new".into())),
            })),
            "count-calls" => {
                let earlier_calls = CALL_COUNT.fetch_add(1, Ordering::Relaxed);
                response.findings.push(build_finding("planted", 0, &format!("{earlier_calls} earlier calls")));
            }
            "show-input" => {
                let documents = request
                    .resources
                    .iter()
                    .flat_map(|resource| &resource.current)
                    .map(|document| document.json.as_str());
                response.findings.push(build_finding("planted", 0, &documents.collect::<String>()));
            }
            text => response.findings.push(build_finding("planted", 0, text)),
        }
        Ok(response)
    }
}

fn build_finding(check: &str, resource: u32, message: &str) -> wit::Finding {
    wit::Finding {
        check: check.into(),
        severity: Severity::High,
        resource,
        path: "data.key".into(),
        message: message.into(),
        advice: message.into(),
        fix: Vec::new(),
        cluster: Some(message.into()),
    }
}

fn recurse(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(recurse(depth + 1)) + 1 }
}

export!(MisbehavingGuest);
