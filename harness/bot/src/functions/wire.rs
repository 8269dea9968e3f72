//! Wire format of ConfigHub's function requests and responses.

use std::collections::BTreeMap;

use cubfn_confighub::entities::or_default;
use cubfn_model::{Labels, Resource};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// ConfigHub's limits on `ErrorMessages`.
const MAX_MESSAGES: usize = 1024;
const MAX_MESSAGE_BYTES: usize = 1024;

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Request {
    #[serde(flatten)]
    pub(crate) context: Context,
    #[serde(deserialize_with = "or_default")]
    pub(crate) config_data: String,
    #[serde(deserialize_with = "or_default")]
    pub(crate) other_data: BTreeMap<String, String>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) other_data_origins: BTreeMap<String, Option<Vec<Value>>>,
    pub(crate) num_filters: i64,
    pub(crate) stop_on_error: bool,
    pub(crate) where_resource: String,
    pub(crate) outputs_per_invocation: bool,
    #[serde(deserialize_with = "or_default")]
    pub(crate) function_invocations: Vec<Invocation>,
    #[serde(deserialize_with = "or_default")]
    pub(crate) rows: Vec<Value>,
}

/// ConfigHub's metadata about the Unit. Its serialized form is what expressions read.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Context {
    pub toolchain_type: String,
    #[serde(flatten)]
    pub ids: Ids,
    pub space_slug: String,
    #[serde(deserialize_with = "or_default")]
    pub space_labels: Labels,
    #[serde(deserialize_with = "or_default")]
    pub space_annotations: Labels,
    pub unit_slug: String,
    #[serde(deserialize_with = "or_default")]
    pub unit_labels: Labels,
    #[serde(deserialize_with = "or_default")]
    pub unit_annotations: Labels,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Labels::is_empty")]
    pub target_facts: Labels,
    pub revision_num: i64,
    pub not_live: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub previous_data_hash: String,
}

/// Missing and empty IDs are not serialized, because an empty string is not a valid UUID.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Ids {
    #[serde(rename = "OrganizationID", skip_serializing_if = "is_unknown")]
    pub organization: Option<String>,
    #[serde(rename = "SpaceID", skip_serializing_if = "is_unknown")]
    pub space: Option<String>,
    #[serde(rename = "UnitID", skip_serializing_if = "is_unknown")]
    pub unit: Option<String>,
    #[serde(rename = "RevisionID", skip_serializing_if = "is_unknown")]
    pub revision: Option<String>,
    #[serde(rename = "TargetID", skip_serializing_if = "is_unknown")]
    pub target: Option<String>,
}

fn is_unknown(id: &Option<String>) -> bool {
    id.as_deref().is_none_or(str::is_empty)
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Invocation {
    pub function_name: String,
    #[serde(deserialize_with = "or_default")]
    pub arguments: Vec<RawArgument>,
    pub where_resource: String,
    #[serde(deserialize_with = "or_default")]
    pub params: Map<String, Value>,
}

/// An argument before evaluation and binding.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct RawArgument {
    pub parameter_name: String,
    pub value: Value,
    pub evaluator: String,
}

/// Base64 of JSON, by output type.
pub type EncodedOutputs = BTreeMap<&'static str, String>;

#[derive(Default, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Response {
    #[serde(flatten)]
    ids: Ids,
    pub(crate) space_slug: String,
    pub(crate) unit_slug: String,
    /// Present only if the data changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) config_data: Option<String>,
    pub(crate) data_hash: String,
    pub(crate) outputs: EncodedOutputs,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) invocation_outputs: Vec<Option<EncodedOutputs>>,
    pub(crate) has_new_mutations: bool,
    pub(crate) mutations: Vec<Value>,
    pub(crate) mutators: Vec<usize>,
    success: bool,
    pub(crate) error_messages: Vec<String>,
    /// The name and outcome of each invoked function, for metrics.
    #[serde(skip)]
    pub(crate) invocation_outcomes: Vec<(String, &'static str)>,
}

impl Response {
    pub(super) fn for_unit(context: &Context) -> Self {
        let (space_slug, unit_slug) = (context.space_slug.clone(), context.unit_slug.clone());
        Self { ids: context.ids.clone(), space_slug, unit_slug, success: true, ..Self::default() }
    }

    /// Adds each line of `error` as a separate message, so that a list of refusals is not truncated.
    pub(super) fn record_error(&mut self, error: &anyhow::Error) {
        self.success = false;
        format!("{error:#}").lines().for_each(|line| self.add_error_message(line.to_owned()));
    }

    pub(super) fn add_error_message(&mut self, mut message: String) {
        if self.error_messages.len() < MAX_MESSAGES {
            message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
            self.error_messages.push(message);
        }
    }
}

pub fn format_resource_name(resource: &Resource) -> String {
    format!("{}/{}", resource.namespace.as_deref().unwrap_or_default(), resource.name)
}

/// Returns the fields with which ConfigHub identifies a resource.
pub fn build_resource_info(resource: &Resource) -> Value {
    json!({
        "ResourceType": format!("{}/{}", resource.api_version, resource.kind),
        "ResourceName": format_resource_name(resource),
        "ResourceNameWithoutScope": resource.name,
        "ResourceCategory": "Resource",
    })
}
