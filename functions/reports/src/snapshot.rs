//! The output of `get-eks-snapshot`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Text;

#[derive(Deserialize, Serialize)]
pub struct Snapshot {
    pub clusters: Vec<Row>,
    pub bases: BTreeSet<Text>,
    pub totals: Totals,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
    #[serde(flatten)]
    pub summary: ClusterSummary,
    /// The index of one resource in each Unit, which the host uses to join its Unit metadata.
    pub unit_resources: Vec<u32>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ClusterSummary {
    pub cluster: Text,
    pub space: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<Text>,
    pub auto_mode: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_control_plane: bool,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Deserialize, Serialize)]
pub struct Totals {
    pub clusters: usize,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub node_groups: usize,
    pub addons: usize,
    pub network: usize,
    pub iam: usize,
    pub units: usize,
}
