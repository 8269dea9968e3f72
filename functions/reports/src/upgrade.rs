//! The output of `get-eks-upgrade`.

use serde::{Deserialize, Serialize};

use crate::Text;

#[derive(Deserialize, Serialize)]
pub struct Upgrade {
    #[serde(flatten)]
    pub summary: UpgradeSummary,
    pub stages: Vec<Stage>,
    /// The Cluster's index in the request.
    pub index: u32,
}

#[derive(Deserialize, Serialize)]
pub struct UpgradeSummary {
    pub cluster: Text,
    /// The version last requested from AWS.
    pub from: Option<String>,
    pub to: String,
    pub blocked: bool,
    /// Why it is blocked.
    pub reasons: Vec<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Stage {
    pub order: usize,
    pub stage: StageKind,
    pub space: Text,
    pub unit: Text,
    pub resource: Text,
    pub from: Option<String>,
    pub to: Option<String>,
    pub disruption: Disruption,
    pub status: Status,
    pub note: String,
    /// The command that makes the change, as a dry run.
    pub command: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StageKind {
    NodegroupCatchup,
    ControlPlane,
    Addon,
    Nodegroup,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Due,
    /// The change is in the file but not in the baseline.
    Unreleased,
    Done,
    /// The files cannot show whether it is done.
    Advice,
}

/// The grades that a stage can have, named as in a plan.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Disruption {
    InPlaceDisruptive,
    Rolling,
    Replace,
}
