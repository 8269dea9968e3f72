//! The variables of an expression. Unit and resource variables are converted lazily, on first read.

use std::sync::OnceLock;

use cel::common::value::CowVal;
use cel::context::VariableResolver;
use cubfn_sdk::{Labels, Resource, Unit, Value, json};

use super::BotContext;
use super::values::{self, BoxedValue};

pub const VARIABLE_NAMES: [&str; 7] =
    ["r", "object", "resources", "params", "functionContext", "other", "otherOrigins"];

/// The variables that are the same for every resource of an invocation.
pub struct SharedVariables {
    params: BoxedValue,
    function_context: Option<BoxedValue>,
    other: BoxedValue,
    other_origins: BoxedValue,
}

pub struct UnitVariables<'a> {
    members: &'a [&'static Resource],
    resources: OnceLock<BoxedValue>,
    function_context: OnceLock<BoxedValue>,
}

pub struct Variables<'a> {
    shared: &'a SharedVariables,
    unit: &'a UnitVariables<'a>,
    resource: Option<&'static Resource>,
    object: OnceLock<BoxedValue>,
}

impl SharedVariables {
    pub fn new(params: &Value, context: &BotContext) -> Self {
        Self {
            params: values::from_json(params),
            function_context: context.function_context.as_ref().map(values::from_json),
            other: values::from_entries(&context.other),
            other_origins: values::from_entries(&context.other_origins),
        }
    }
}

impl<'a> UnitVariables<'a> {
    pub fn new(members: &'a [&'static Resource]) -> Self {
        Self { members, resources: OnceLock::new(), function_context: OnceLock::new() }
    }
}

impl<'a> Variables<'a> {
    pub fn new(shared: &'a SharedVariables, unit: &'a UnitVariables<'a>, resource: Option<&'static Resource>) -> Self {
        Self { shared, unit, resource, object: OnceLock::new() }
    }
}

impl VariableResolver for Variables<'_> {
    fn resolve<'b>(&'b self, name: &str) -> Option<CowVal<'b, 'b>> {
        let Self { shared, unit, resource, object } = self;
        let value = match (name, resource, &shared.function_context) {
            ("r" | "object", Some(resource), _) => object.get_or_init(|| values::from_resource(resource.json)),
            ("resources", Some(_), _) => unit.resources.get_or_init(|| {
                values::build_list(unit.members.iter().map(|member| values::from_resource(member.json)))
            }),
            ("functionContext", _, Some(function_context)) => function_context,
            ("functionContext", Some(resource), None) => {
                unit.function_context.get_or_init(|| values::from_json(&build_local_function_context(resource.unit)))
            }
            ("params", ..) => &shared.params,
            ("other", ..) => &shared.other,
            ("otherOrigins", ..) => &shared.other_origins,
            _ => return None,
        };
        Some(CowVal::Borrowed(&**value))
    }
}

/// Builds the `functionContext` fields that ConfigHub always sends, from the data available in a local directory.
fn build_local_function_context(unit: &Unit) -> Value {
    let to_json_object = |labels: &Labels| labels.0.iter().cloned().collect::<Value>();
    json!({
        "ToolchainType": "Kubernetes/YAML",
        "UnitSlug": unit.slug,
        "UnitLabels": to_json_object(&unit.labels),
        "UnitAnnotations": {},
        "SpaceSlug": unit.space.slug,
        "SpaceLabels": to_json_object(&unit.space.labels),
        "SpaceAnnotations": {},
        "RevisionNum": 0,
        "NotLive": false,
    })
}
