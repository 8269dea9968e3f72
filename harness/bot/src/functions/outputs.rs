//! Groups the outputs of a sequence by output type.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cubfn_commands::channel::{JSON_OUTPUT, VERDICT_OUTPUT, YAML_OUTPUT};
use serde_json::{Value, json};

use super::wire::{EncodedOutputs, Request, Response};

pub enum Output {
    /// A `ValidationResult` without `Index` and `FunctionName`.
    Verdict(Value),
    Yaml(String),
    Json(Value),
}

impl Output {
    pub fn is_failed_verdict(&self) -> bool {
        matches!(self, Self::Verdict(result) if result["Passed"] == false)
    }
}

pub struct Outputs {
    /// One group for the whole sequence, or one per invocation if `per_invocation` is set.
    groups: Vec<OutputGroup>,
    per_invocation: bool,
}

#[derive(Clone, Default)]
struct OutputGroup {
    verdicts: Vec<Value>,
    documents: Vec<String>,
    json: Option<Value>,
}

impl Outputs {
    pub fn new(request: &Request) -> Self {
        let per_invocation = request.outputs_per_invocation;
        let count = if per_invocation { request.function_invocations.len() } else { 1 };
        Self { groups: vec![OutputGroup::default(); count], per_invocation }
    }

    /// Fails on a second JSON output in a group, because JSON outputs cannot be merged. The message is for the caller.
    pub fn add(&mut self, index: usize, function: &str, output: Output) -> Result<(), String> {
        let group = &mut self.groups[if self.per_invocation { index } else { 0 }];
        match output {
            Output::Verdict(mut result) => {
                let attributes = result.get_mut("FailedAttributes").and_then(Value::as_array_mut);
                for attribute in attributes.into_iter().flatten().filter_map(Value::as_object_mut) {
                    attribute.insert("Index".into(), index.into());
                }
                result["Index"] = index.into();
                result["FunctionName"] = function.into();
                group.verdicts.push(result);
            }
            Output::Yaml(document) => group.documents.push(document),
            Output::Json(_) if group.json.is_some() => {
                return Err(format!(
                    "{function}: its output is omitted because an earlier function also returned {JSON_OUTPUT}"
                ));
            }
            Output::Json(value) => group.json = Some(value),
        }
        Ok(())
    }

    pub fn write_to(self, response: &mut Response) {
        let mut groups = self.groups.into_iter().map(OutputGroup::encode);
        if self.per_invocation {
            response.invocation_outputs = groups.map(|group| (!group.is_empty()).then_some(group)).collect();
        } else {
            response.outputs = groups.next().unwrap_or_default();
        }
    }
}

impl OutputGroup {
    fn encode(self) -> EncodedOutputs {
        let Self { verdicts, documents, json } = self;
        let verdicts = (!verdicts.is_empty()).then_some(Value::Array(verdicts));
        let yaml = (!documents.is_empty()).then(|| json!({"Payload": documents.join("\n---\n")}));
        let outputs = [(VERDICT_OUTPUT, verdicts), (YAML_OUTPUT, yaml), (JSON_OUTPUT, json)].into_iter();
        outputs.filter_map(|(name, value)| Some((name, BASE64_STANDARD.encode(value?.to_string())))).collect()
    }
}
