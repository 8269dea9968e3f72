//! The output of `replace-nodegroup`.

use serde::{Deserialize, Serialize};

use crate::Text;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Replacement {
    pub cluster: Text,
    pub space: Text,
    pub old_unit: Text,
    pub old_name: Text,
    pub new_unit: Text,
    pub new_name: Text,
    pub immutable_changes: Vec<String>,
    /// The remaining manual steps, in order.
    pub steps: Vec<String>,
}
