//! The JSON form of a function's descriptor.

use cubfn_engine::Function;
use cubfn_model::Severity;
use cubfn_model::descriptor::{self, Capability, ValueType};
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FunctionInfo {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub short_name: Option<String>,
    pub role: &'static str,
    pub description: String,
    pub parameters: Vec<ParameterInfo>,
    pub checks: Vec<CheckInfo>,
    /// Formatted as `group/Kind`.
    pub kinds: Vec<String>,
    pub related_kinds: Vec<String>,
    pub reach: &'static str,
    pub reads_previous: bool,
    pub creates_units: bool,
    pub mandatory_by_default: bool,
    pub rejecting_checks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub capability: Option<Capability>,
    pub built_in: bool,
    pub documentation: String,
}

#[derive(Serialize)]
pub struct ParameterInfo {
    pub name: String,
    #[serde(rename = "type")]
    pub value_type: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    pub required: bool,
    pub repeated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    pub description: String,
}

#[derive(Serialize)]
pub struct CheckInfo {
    pub id: String,
    pub severity: Severity,
    pub finds: String,
    pub why: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    pub bad: String,
    pub good: String,
    pub source: String,
}

impl FunctionInfo {
    pub(super) fn from_function(function: &Function) -> Self {
        let descriptor = function.descriptor();
        let kinds =
            |kinds: &[descriptor::Kind]| kinds.iter().map(|kind| format!("{}/{}", kind.group, kind.kind)).collect();
        Self {
            name: descriptor.name.clone(),
            short_name: descriptor.metadata.short_name.clone(),
            role: match descriptor.role {
                descriptor::Role::Guardrail => "guardrail",
                descriptor::Role::Analyzer => "analyzer",
                descriptor::Role::Mutation => "mutation",
                descriptor::Role::View => "view",
            },
            description: descriptor.summary.clone(),
            parameters: descriptor.parameters.iter().cloned().map(ParameterInfo::from_descriptor).collect(),
            checks: descriptor.checks.iter().cloned().map(CheckInfo::from_descriptor).collect(),
            kinds: kinds(&descriptor.kinds),
            related_kinds: kinds(&descriptor.related_kinds),
            reach: match descriptor.reach {
                descriptor::Reach::Unit => "unit",
                descriptor::Reach::Space => "space",
                descriptor::Reach::Fleet => "fleet",
            },
            reads_previous: descriptor.reads_previous,
            creates_units: descriptor.creates_units,
            mandatory_by_default: descriptor.metadata.mandatory_by_default,
            rejecting_checks: descriptor.metadata.rejecting_checks.clone(),
            capability: descriptor.metadata.capability,
            built_in: function.built_in,
            documentation: descriptor.documentation.clone(),
        }
    }
}

impl ParameterInfo {
    fn from_descriptor(
        descriptor::Parameter { name, description, value_type, required, repeated, default }: descriptor::Parameter,
    ) -> Self {
        let (value_type, choices) = match value_type {
            ValueType::Text => ("text", Vec::new()),
            ValueType::Integer => ("integer", Vec::new()),
            ValueType::Boolean => ("boolean", Vec::new()),
            ValueType::TextList => ("list", Vec::new()),
            ValueType::Cel => ("cel", Vec::new()),
            ValueType::Choice(choices) => ("choice", choices),
        };
        Self { name, value_type, choices, required, repeated, default, description }
    }
}

impl CheckInfo {
    fn from_descriptor(
        descriptor::Check { id, severity, finds, why, bad, good, before, source }: descriptor::Check,
    ) -> Self {
        Self { id, severity, finds, why, before, bad, good, source }
    }
}
