//! Grades each change since the baseline, and gives a verdict.

mod summary;

use anyhow::Result;
use cubfn_engine::{Assessment, ExceptedFinding, PolicyChange};
use cubfn_model::{Finding, Fleet, Plan, RunError, Verdict};
use serde::Serialize;

use crate::coverage::Requirement;
use crate::options::Options;
use crate::result::{CommandResult, ExitStatus, Report};
use crate::session::Session;
use crate::text::format_count;

pub struct PlanRequest {
    /// Whether to list only the blocking changes.
    pub blocking_only: bool,
    /// The checks or functions whose blocking changes are approved.
    pub allow: Vec<String>,
}

impl PlanRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<PlanReport>> {
        Session::run(options, |session| {
            let fleet = session.load_for_functions(&[], true)?;
            session.build_result(&fleet, self.assess_change(session, &fleet)?)
        })
    }

    fn assess_change(&self, session: &Session, fleet: &Fleet) -> Result<PlanReport> {
        let selection = session.select_for_check(fleet.deployed())?;
        let Assessment { verdict, mut plan, findings, excepted, policy_changes, errors } =
            session.engine.assess(&selection, &self.allow)?;
        let checked_resources = selection.checked_resources(&*session.engine.input_scope()?).count();
        let findings_without_row = findings.iter().filter(|finding| !plan.has_rejection(finding)).cloned().collect();
        let mut summary = summary::format_summary(&plan);
        if verdict != Verdict::Safe && plan.units.is_empty() {
            summary = summary.replace("No changes.", "No checked resource changed.");
        }
        if !findings.is_empty() {
            summary += &format!(" The change adds {}.", format_count(findings.len(), "failing finding"));
        }
        if self.blocking_only {
            plan.units.retain_mut(|unit| {
                unit.resources.retain(|resource| resource.blocks);
                unit.resources.iter_mut().for_each(|resource| resource.changes.retain(|change| change.blocks));
                unit.blocks
            });
        }
        Ok(PlanReport {
            verdict,
            plan,
            summary,
            findings,
            excepted,
            policy_changes,
            findings_without_row,
            checked_resources,
            errors,
        })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanReport {
    pub verdict: Verdict,
    #[serde(flatten)]
    pub plan: Plan,
    /// Summarizes the whole plan, even with `blocking_only`.
    pub summary: String,
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excepted: Vec<ExceptedFinding>,
    pub policy_changes: Vec<PolicyChange>,
    /// Findings that the plan does not already show as a rejected change.
    #[serde(skip)]
    pub findings_without_row: Vec<Finding>,
    #[serde(skip)]
    checked_resources: usize,
    #[serde(skip)]
    errors: Vec<RunError>,
}

impl Report for PlanReport {
    fn exit_status(&self) -> ExitStatus {
        ExitStatus::from_check_failed(self.verdict == Verdict::Blocked)
    }

    fn errors(&self) -> &[RunError] {
        &self.errors
    }

    fn coverage(&self) -> Option<(Requirement, usize)> {
        Some((Requirement::ChangedChecked, self.checked_resources))
    }
}
