//! The output of `get-eks-inventory`.

use serde::{Deserialize, Serialize};

use crate::Text;

#[derive(Deserialize, Serialize)]
pub struct Inventory {
    pub resources: Vec<Row>,
}

#[derive(Deserialize, Serialize)]
pub struct Row {
    /// The resource's index in the request.
    pub index: u32,
    pub cluster: Text,
    /// Every name and alias of each cluster that the resource belongs to.
    pub clusters: Vec<Text>,
    pub region: Text,
    pub environment: Text,
    pub group: Text,
    pub kind: Text,
    pub name: Text,
    pub space: Text,
    pub unit: Text,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub base: bool,
}
