//! The fields of ConfigHub's entities that cubfn reads.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub const KUBERNETES_YAML: &str = "Kubernetes/YAML";

/// The value of the `Pack` label, which marks the entities that cubfn created and may modify.
pub const PACK: &str = "cubfn-eks";

pub(crate) const UPSTREAM_ANNOTATION: &str = "UpstreamSpaceID";

pub type Labels = BTreeMap<String, String>;

/// A set of `<space>/<trigger>/<function>` names.
pub type Gates = BTreeMap<String, bool>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Space {
    #[serde(rename = "SpaceID")]
    pub id: String,
    pub slug: String,
    #[serde(deserialize_with = "or_default")]
    pub labels: Labels,
    #[serde(deserialize_with = "or_default")]
    pub annotations: Labels,
    pub permissions: Value,
    pub version: u64,
    #[serde(rename = "UpstreamSpaceID")]
    pub upstream_space_id: Option<String>,
    pub where_trigger: String,
    #[serde(rename = "TriggerFilterID")]
    pub trigger_filter_id: Option<String>,
    /// The Triggers that the Space selected at its last refresh.
    #[serde(rename = "TriggerIDs", deserialize_with = "or_default")]
    pub trigger_ids: Vec<String>,
    #[serde(rename = "TriggerOtherUnitIDs", deserialize_with = "or_default")]
    pub selections: Vec<StoredSelection>,
}

/// The Units that are passed to a Trigger under one key.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct StoredSelection {
    #[serde(rename = "TriggerID")]
    pub trigger_id: String,
    #[serde(rename = "Key")]
    pub key: String,
    #[serde(rename = "UnitIDs", deserialize_with = "or_default")]
    pub unit_ids: Vec<String>,
}

impl Space {
    /// Older servers record a variant's upstream only in an annotation.
    pub fn upstream_id(&self) -> Option<&String> {
        self.upstream_space_id.as_ref().or_else(|| self.annotations.get(UPSTREAM_ANNOTATION))
    }

    /// Whether it selects Triggers other than its own. Some servers return the default `WhereTrigger` explicitly.
    pub fn selects_triggers(&self) -> bool {
        let is_default = self.where_trigger.is_empty() || self.where_trigger == format!("SpaceID = '{}'", self.id);
        !is_default || self.trigger_filter_id.is_some()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Unit {
    #[serde(rename = "UnitID")]
    pub id: String,
    #[serde(rename = "SpaceID")]
    pub space_id: String,
    pub slug: String,
    #[serde(deserialize_with = "or_default")]
    pub labels: Labels,
    pub version: u64,
    pub data_hash: String,
    pub head_revision_num: u64,
    /// 0 if the Unit was never released.
    pub last_released_revision_num: u64,
    #[serde(rename = "UpstreamUnitID")]
    pub upstream_unit_id: Option<String>,
    pub upstream_revision_num: u64,
    #[serde(deserialize_with = "or_default")]
    pub validation_errors: Gates,
    #[serde(deserialize_with = "or_default")]
    pub validation_warnings: Gates,
}

impl Unit {
    pub fn path(&self) -> String {
        format!("/space/{}/unit/{}", self.space_id, self.id)
    }
}

/// Lists wrap each entity in an envelope that names its type.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct SpaceEnvelope {
    pub space: Space,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct UnitEnvelope {
    pub unit: Unit,
}

/// A Unit's `DataHash`, which is also its ETag.
pub fn compute_data_hash(data: &str) -> String {
    hex::encode(Sha256::digest(data))
}

/// Returns an empty string unless `value` is a string.
pub fn as_str_or_empty(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// ConfigHub sends an empty list or map as `null`.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}
