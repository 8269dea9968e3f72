//! Builds the function declarations that are stored on a Channel.

use anyhow::Result;
use cubfn_confighub::entities::KUBERNETES_YAML;
use cubfn_confighub::{FLEET, SIBLINGS};
use cubfn_engine::Engine;
use cubfn_model::descriptor::{Parameter, Role, ValueType};
use serde_json::{Map, Value, json};

use super::exposed_function::ExposedFunction;

/// The `OtherData` key of the last released revision.
pub const BASELINE: &str = "LastReleasedRevisionNum";

/// The `OutputType` of a validator.
pub const VERDICT_OUTPUT: &str = "ValidationResult";
/// The `OutputType` of a mutation.
pub const YAML_OUTPUT: &str = "YAML";
/// The `OutputType` of a view.
pub const JSON_OUTPUT: &str = "JSON";

/// The Channel command through which all functions are invoked.
pub const COMMAND: &str = "confighub.com/function.invoke";

/// ConfigHub's limit.
const MAX_DESCRIPTION_BYTES: usize = 1024;

/// Builds the value of `Channel.Commands`. Deterministic for a given set of functions and policy.
pub fn build_declaration(engine: &Engine) -> Result<Value> {
    let functions: Map<_, _> = ExposedFunction::list_all(engine)?
        .iter()
        .map(|exposed| (exposed.name().to_owned(), build_signature(exposed)))
        .collect();
    Ok(json!({COMMAND: {
        "Description": "cubfn functions",
        "Options": [{"Name": "request", "DataType": "json", "Required": true, "Description": "The invocation request"}],
        "Attributes": {"confighub.com/function": {"toolchains": {KUBERNETES_YAML: functions}}},
    }}))
}

fn build_signature(exposed: &ExposedFunction) -> Value {
    let parameters = exposed.declared_parameters();
    let description = match exposed.rule {
        Some(rule) => rule.message.as_ref().unwrap_or(&rule.expression),
        None => &exposed.descriptor().summary,
    };
    let (result_name, result_description, output_type) = match exposed.descriptor().role {
        Role::Guardrail | Role::Analyzer => ("passed", "The verdict and its findings", VERDICT_OUTPUT),
        Role::Mutation => ("review", "The grade of the change, and advice", YAML_OUTPUT),
        Role::View => ("view", "The function's output", JSON_OUTPUT),
    };
    let mut signature = json!({
        "FunctionName": exposed.name(),
        "ToolchainType": KUBERNETES_YAML,
        "Description": truncate_description(description),
        "Parameters": parameters.iter().map(declare_parameter).collect::<Value>(),
        "RequiredParameters": parameters.iter().filter(|parameter| is_required(parameter)).count(),
        "VarArgs": parameters.iter().any(|parameter| parameter.repeated),
        "OutputInfo": {"ResultName": result_name, "Description": result_description, "OutputType": output_type},
        "Mutating": exposed.mutates(),
        "Validating": exposed.validates(),
        "Hermetic": !exposed.reads_other_units(),
        // Mutations are not guaranteed to be idempotent: a user-defined one may append an item on every call.
        "Idempotent": !exposed.mutates(),
        "FunctionType": "Custom",
        // A function's kinds apply to every API version, which a ConfigHub resource type cannot express.
        "AffectedResourceTypes": ["*"],
    });
    let keys = [
        (BASELINE, exposed.reads_baseline()),
        (SIBLINGS, exposed.reads_other_units()),
        (FLEET, exposed.reads_other_units()),
    ];
    let expected: Vec<_> = keys.into_iter().filter_map(|(key, is_read)| is_read.then_some(key)).collect();
    if !expected.is_empty() {
        signature["OtherDataExpected"] = expected.into();
    }
    if exposed.evaluates_cel() {
        signature["OtherDataAnyKey"] = true.into();
    }
    signature
}

fn is_required(parameter: &Parameter) -> bool {
    parameter.required && parameter.default.is_none()
}

fn declare_parameter(parameter: &Parameter) -> Value {
    let data_type = match parameter.value_type {
        ValueType::Text => "string",
        ValueType::Integer => "int",
        ValueType::Boolean => "bool",
        ValueType::TextList => "CSV",
        ValueType::Choice(_) => "enum",
        ValueType::Cel => "CEL",
    };
    let mut declared = json!({
        "ParameterName": parameter.name,
        "Description": truncate_description(&parameter.description),
        "Required": is_required(parameter),
        "DataType": data_type,
    });
    if let Some(default) = parameter.default.as_deref().filter(|default| !default.is_empty()) {
        declared["DefaultValue"] = default.into();
    }
    if let ValueType::Choice(choices) = &parameter.value_type {
        declared["EnumValues"] = choices.as_slice().into();
    }
    declared
}

fn truncate_description(description: &str) -> &str {
    &description[..description.floor_char_boundary(MAX_DESCRIPTION_BYTES)]
}
