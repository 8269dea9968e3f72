//! The two parts of a grade. The variants are documented in `wit/planner.wit`.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The disruption that a change causes, from least to most severe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Disruption {
    #[default]
    None,
    InPlace,
    InPlaceDisruptive,
    Rolling,
    Replace,
    ReplaceCluster,
}

/// What the controller does with a change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Applies,
    Refused,
    Rejected,
    Ignored,
    Duplicated,
    Created,
    Deleted,
    #[default]
    Unknown,
}

impl fmt::Display for Disruption {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
