//! The overall verdict on a change.

use anyhow::Result;
use cubfn_model::{Finding, Plan, RunError, Verdict};

use crate::exceptions::Exceptions;
use crate::{CheckResult, Engine, ExceptedFinding, PolicyChange, Selection};

/// The change since the baseline, graded and checked.
pub struct Assessment {
    pub verdict: Verdict,
    pub plan: Plan,
    /// The new findings that are high or mandatory.
    pub findings: Vec<Finding>,
    /// The new high or mandatory findings that `--allow` suppresses.
    pub excepted: Vec<ExceptedFinding>,
    pub policy_changes: Vec<PolicyChange>,
    pub errors: Vec<RunError>,
}

impl Engine {
    /// `selection` must be of a deployed fleet. `allow` lists the checks or functions that must not block.
    pub fn assess(&self, selection: &Selection, allow: &[String]) -> Result<Assessment> {
        let fleet = selection.fleet;
        let mut validators = self.load_validators(&[])?;
        validators.retain(|validator| !validator.is_gate());
        let (plan, mut result) = rayon::join(|| self.plan(selection), || self.check_changes(&validators, selection));
        let mut plan = plan?;
        result.excepted.clear();
        self.approve_changes(selection, allow, &mut plan);
        result.apply_allow_list(allow);
        self.add_rejections(selection, &result.findings, &mut plan);
        result.locate(fleet);

        let CheckResult { findings, excepted, mut errors, .. } = result;
        if fleet.baseline.is_none() && plan.totals.ungraded > 0 {
            let message = "there is no baseline, so nothing was graded; commit the fleet to git, or pass --against";
            errors.push(RunError { message: message.into(), ..RunError::default() });
        }
        errors.extend(self.report_empty_scope(selection)?);
        let policy_changes = self.find_policy_changes(selection);
        let is_incomplete = !errors.is_empty() || !fleet.find_errors(true).is_empty();
        let is_blocked = plan.blocks() || !findings.is_empty();
        let verdict =
            Verdict::decide(&plan, is_incomplete, is_blocked, !excepted.is_empty(), !policy_changes.is_empty());
        Ok(Assessment { verdict, plan, findings, excepted, policy_changes, errors })
    }

    /// Unblocks the changes that `allow` or an exception in the baseline's policy approves.
    fn approve_changes(&self, selection: &Selection, allow: &[String], plan: &mut Plan) {
        if !plan.blocks() {
            return;
        }
        let exceptions = Exceptions::read(self, selection, &mut Vec::new());
        for resource in plan.units.iter_mut().flat_map(|unit| &mut unit.resources) {
            for change in resource.changes.iter_mut().filter(|change| change.blocks) {
                let finding = self.report_blocking_change(selection.fleet, resource.id, None, change);
                let reason = exceptions.find_suppression(&finding).map(|grant| grant.reason.clone());
                change.approved = reason.or_else(|| finding.is_listed_in(allow).then(|| "--allow".into()));
                change.blocks = change.approved.is_none();
            }
        }
        plan.update_totals();
    }
}
