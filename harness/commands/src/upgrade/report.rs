//! The stages of an upgrade, and which of them were written.

use cubfn_model::{RunError, Verdict};
use cubfn_reports::upgrade::{Stage, StageKind, UpgradeSummary};
use serde::Serialize;

use crate::result::{ExitStatus, Report};
use crate::write::WriteReport;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UpgradeReport {
    pub verdict: Verdict,
    #[serde(flatten)]
    pub summary: UpgradeSummary,
    pub stages: Vec<StageProgress>,
    /// The `order` of the control plane's stage.
    pub control_plane_stage: Option<usize>,
    pub dry_run: bool,
    /// The number of resources that this run wrote.
    pub mutated: usize,
    /// `None` if the upgrade is blocked.
    pub write: Option<WriteReport>,
}

#[derive(Serialize)]
pub struct StageProgress {
    #[serde(flatten)]
    pub stage: Stage,
    /// Whether this run wrote the stage.
    pub applied: bool,
}

impl UpgradeReport {
    pub(super) fn new(summary: UpgradeSummary, stages: Vec<Stage>, write: Option<WriteReport>, commit: bool) -> Self {
        let is_control_plane = |stage: &Stage| stage.stage == StageKind::ControlPlane;
        let control_plane_stage = stages.iter().find(|stage| is_control_plane(stage)).map(|stage| stage.order);
        let is_committed = write.as_ref().is_some_and(|write| write.committed);
        let to_progress = |stage| StageProgress { applied: is_committed && is_control_plane(&stage), stage };
        let stages: Vec<_> = stages.into_iter().map(to_progress).collect();
        let mutated = stages.iter().filter(|stage| stage.applied).count();
        let verdict = write.as_ref().map_or(Verdict::Blocked, |write| write.verdict);
        Self { verdict, summary, stages, control_plane_stage, dry_run: !commit, mutated, write }
    }
}

impl Report for UpgradeReport {
    fn exit_status(&self) -> ExitStatus {
        self.write.as_ref().map_or(ExitStatus::CheckFailed, Report::exit_status)
    }

    fn errors(&self) -> &[RunError] {
        self.write.as_ref().map_or(&[], Report::errors)
    }
}
