//! The output of `get-eks-versions`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Text;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Versions {
    pub clusters: Vec<Row>,
    pub version_counts: BTreeMap<String, usize>,
    pub totals: Totals,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    pub cluster: Text,
    pub space: Text,
    pub version: Option<String>,
    pub region: Option<Text>,
    pub environment: Option<Text>,
    pub support_type: Option<Text>,
    pub support: SupportPhase,
    pub standard_support_ends: Option<String>,
    pub support_ends: Option<String>,
    pub days_left: Option<i64>,
    /// Whether the version is pinned and AWS will upgrade it when standard support ends.
    pub support_type_risk: bool,
    pub auto_mode: bool,
    pub node_groups: Vec<NodeGroupVersion>,
    pub max_skew: i32,
    /// The version is empty for an add-on that pins none.
    pub addons: BTreeMap<Text, String>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SupportPhase {
    Standard,
    Extended,
    Ended,
    Unknown,
}

#[derive(Deserialize, Serialize)]
pub struct NodeGroupVersion {
    pub name: Text,
    pub version: Option<String>,
    /// In minor versions behind the control plane. Negative for a node group that is ahead.
    pub skew: i32,
    pub unpinned: bool,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    pub clusters: usize,
    pub distinct_versions: usize,
    pub skewed_clusters: usize,
    pub support_type_risk: usize,
}
