//! The output of the `create-*` mutations.

use serde::{Deserialize, Serialize};

use crate::Text;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Creation {
    pub cluster: String,
    pub space: String,
    pub units: Vec<NewUnit>,
    /// The slugs of the Units that contain a placeholder.
    pub placeholders: Vec<String>,
    pub to_fill: Vec<Placeholder>,
    pub warnings: Vec<String>,
    /// Set only by `create-cluster`.
    #[serde(flatten)]
    pub settings: Option<ClusterSettings>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct NewUnit {
    pub slug: String,
    /// The first label of the API group, such as `eks`.
    pub group: Text,
    pub kind: Text,
}

/// A value that only the user can supply.
#[derive(Deserialize, Serialize)]
pub struct Placeholder {
    pub unit: String,
    pub kind: Text,
    pub path: String,
    #[serde(rename = "what")]
    pub description: Text,
    /// The command that sets the value.
    pub command: String,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterSettings {
    pub region: String,
    pub version: Option<String>,
    pub auto_mode: bool,
    pub zones: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nat: Option<NatMode>,
    /// The base Space of a variant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Text>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum NatMode {
    Single,
    PerAz,
    None,
}
