//! The `create_*` tools. Their arguments are the parameters of their functions.

use anyhow::Result;
use cubfn_commands::LOCATION_PARAMETERS;
use cubfn_commands::create::{CreateKind, CreateRequest};
use cubfn_model::Argument;
use cubfn_model::descriptor::{Parameter, ValueType};
use serde_json::{Value, json};

use crate::schema::InputSchema;
use crate::tool::{CallContext, Tool};

const CLUSTER_ALIAS: &str = "cluster_name";

pub fn declare_tools() -> Result<Vec<Tool>> {
    CreateKind::ALL.into_iter().map(declare_tool).collect()
}

fn declare_tool(kind: CreateKind) -> Result<Tool> {
    let description = match kind {
        CreateKind::Cluster => {
            "Create a cluster in `region` with its VPC, IAM roles and access, or a variant of a base"
        }
        CreateKind::NodeGroup => "Add a managed node group to `cluster`, with defaults taken from that cluster",
        CreateKind::Addon => "Add an add-on to `cluster`",
        CreateKind::PodIdentity => {
            "Give a workload in `cluster` AWS permissions: a role, its policies and the Pod Identity association"
        }
    };
    let mut parameters = kind.load_parameters()?;
    let mut schema = InputSchema::default();
    let has_cluster = parameters.iter().any(|parameter| parameter.name == "cluster");
    if has_cluster {
        schema.add_property(CLUSTER_ALIAS, json!({"type": "string", "description": "Alias of `cluster`"}), false);
    }
    // The request takes these from the scope.
    parameters.retain(|parameter| !LOCATION_PARAMETERS.contains(&parameter.name.as_str()));
    for parameter in &parameters {
        // With `cluster`, the alias binds to `name`, as the first positional argument does on the command line.
        let is_required = parameter.required && !(has_cluster && parameter.name == "name");
        schema.add_property(&to_snake_case(&parameter.name), build_property(parameter), is_required);
    }

    let handler = move |values: &Value, CallContext { options, write }| {
        let positional = values.get(CLUSTER_ALIAS).map(|value| Argument { name: None, value: value.clone() });
        let arguments = parameters.iter().filter_map(|parameter| find_argument(values, parameter)).chain(positional);
        Ok(CreateRequest { kind, arguments: arguments.collect(), write }.run(&options)?.into_any())
    };
    let name = format!("create_{}", to_snake_case(kind.name()));
    Ok(Tool::with_schema(&name, description, schema, Box::new(handler)).with_edits())
}

fn to_snake_case(name: &str) -> String {
    name.replace('-', "_")
}

fn build_property(parameter: &Parameter) -> Value {
    let mut property = match &parameter.value_type {
        ValueType::Boolean => json!({"type": "boolean"}),
        ValueType::Integer => json!({"type": "integer"}),
        ValueType::TextList => json!({"type": "array", "items": {"type": "string"}}),
        ValueType::Choice(choices) => json!({"type": "string", "enum": choices}),
        ValueType::Text | ValueType::Cel => json!({"type": "string"}),
    };
    property["description"] = parameter.description.as_str().into();
    property
}

fn find_argument(values: &Value, parameter: &Parameter) -> Option<Argument> {
    let value = match values.get(to_snake_case(&parameter.name))? {
        // The engine splits a string at commas, so an item may itself be a comma-separated list.
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(",").into(),
        scalar => scalar.clone(),
    };
    Some(Argument::named(&parameter.name, value))
}
