//! The write pipeline: run the mutation, apply its edits in memory, grade them, and re-run the checks.

use std::collections::HashSet;

use anyhow::Result;
use cubfn_model::{
    Arguments, ChangeSet, Finding, Fleet, Plan, ResourceId, RunError, Severity, Verdict, locate_and_sort,
    merge_overlay_findings, unwrap_objects,
};
use serde::Serialize;
use serde_json::Value;

use crate::exceptions::Exceptions;
use crate::review::Review;
use crate::{Draft, Engine, Function, PolicyChange, Selection};

/// The `--allow` name that permits editing a file that an unchecked input depends on.
const COVERAGE: &str = "coverage";

/// Changes that have been graded and checked, and not yet written.
#[derive(Default)]
pub struct Proposal {
    pub changes: ChangeSet,
    /// The fleet with the changes applied. Existing Units keep their indexes.
    pub after: Fleet,
    /// The plan for the changed Units, relative to the baseline.
    pub plan: Plan,
    /// Blocking findings, including those overridden by `--allow`.
    pub refusals: Vec<Refusal>,
    /// Non-blocking findings that the changes introduce or that the mutation reports.
    pub warnings: Vec<Finding>,
    /// Errors that prevented a complete check of the changes.
    pub errors: Vec<RunError>,
    /// New exceptions and weakened policy that apply to the changed Units.
    pub policy_changes: Vec<PolicyChange>,
    /// The mutation's own output.
    pub output: Value,
    /// The number of resources that the mutation had under test.
    pub tested_count: usize,
    /// The resources that these changes, and not earlier ones, would roll or replace.
    pub(crate) disrupted: Vec<ResourceId>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Refusal {
    #[serde(flatten)]
    pub finding: Finding,
    /// Whether `--allow` overrides it.
    pub allowed: bool,
}

impl Proposal {
    pub fn is_refused(&self) -> bool {
        self.refusals.iter().any(|refusal| !refusal.allowed)
    }

    pub fn can_commit(&self) -> bool {
        self.verdict() < Verdict::Blocked
    }

    pub fn verdict(&self) -> Verdict {
        let (is_incomplete, has_approvals) = (!self.errors.is_empty(), !self.refusals.is_empty());
        Verdict::decide(&self.plan, is_incomplete, self.is_refused(), has_approvals, !self.policy_changes.is_empty())
    }

    fn partition_findings(&mut self, findings: Vec<Finding>, allow: &[String]) {
        for finding in findings {
            let allowed = finding.is_listed_in(allow);
            match finding.fails(Severity::High) {
                true => self.refusals.push(Refusal { finding, allowed }),
                false => self.warnings.push(finding),
            }
        }
    }
}

impl Engine {
    /// `allow` names checks or functions whose refusals are overridden.
    pub fn mutate(
        &self,
        function: &Function,
        arguments: &Arguments,
        selection: &Selection,
        allow: &[String],
    ) -> Result<Proposal> {
        let fleet = selection.fleet;
        let mut result = self.call(function, arguments, selection)?;
        let mut proposal = self.review(&Draft::from_edits(fleet, std::mem::take(&mut result.edits))?, allow)?;
        proposal.output = result.parse_output()?;
        proposal.tested_count = result.tested_count;

        let to_finding = |raw_finding| Finding::new(fleet, function.descriptor().into(), false, raw_finding);
        let mut mutation_findings: Vec<_> = result.findings.into_iter().map(to_finding).collect();
        locate_and_sort(fleet, &mut mutation_findings);
        // The mutation's message is more specific, so drop a check's duplicate of it.
        let get_key = |finding: &Finding| (finding.file.clone(), finding.key()[2..].to_vec());
        let mutation_keys: HashSet<_> = mutation_findings.iter().map(get_key).collect();
        let mut refusals = std::mem::take(&mut proposal.refusals);
        refusals.retain(|refusal| !mutation_keys.contains(&get_key(&refusal.finding)));
        proposal.warnings.retain(|finding| !mutation_keys.contains(&get_key(finding)));
        proposal.partition_findings(mutation_findings, allow);
        proposal.refusals.extend(refusals);
        Ok(proposal)
    }

    /// Grades and re-checks `draft`. Findings that exist before the edit or in the baseline never block it.
    pub fn review(&self, draft: &Draft, allow: &[String]) -> Result<Proposal> {
        let (mut after, written) = draft.apply()?;
        let mut proposal =
            Proposal { changes: draft.changes(), errors: after.load_errors.clone(), ..Proposal::default() };
        if written.is_empty() {
            after.deployed.clone_from(&draft.fleet.deployed);
            return Ok(Proposal { after, ..proposal });
        }
        if let Some(renderer) = &draft.fleet.renderer {
            renderer.render(draft.fleet, &proposal.changes, &written, &mut after)?;
        }
        unwrap_objects(&mut after, &*self.input_scope()?);
        if !allow.iter().any(|name| name == COVERAGE) {
            let files: HashSet<_> = written.iter().filter_map(|&index| after.units[index].file.as_ref()).collect();
            let affected =
                after.unchecked.iter().filter(|unchecked| unchecked.inputs.iter().any(|input| files.contains(input)));
            let describe =
                |RunError { message, .. }: &RunError| format!("{message}; to write anyway, add --allow {COVERAGE}");
            proposal.errors.extend(
                affected.map(|input| input.to_error()).map(|error| RunError { message: describe(&error), ..error }),
            );
        }

        let review = Review::new(self, draft.fleet, &after, &proposal.changes.writes, &written);
        let (graded, added) = rayon::join(|| review.grade(), || review.recheck());
        let (mut findings, errors) = added?;
        let (mut plan, blocked, disrupted) = graded?;
        findings.extend(blocked);
        let all_resources = review.after.retarget(|_| true);
        let exceptions = Exceptions::read(self, &all_resources, &mut Vec::new());
        findings.retain(|finding| exceptions.find_suppression(finding).is_none());
        self.add_rejections(&review.after, &findings, &mut plan);
        locate_and_sort(after.deployed(), &mut findings);
        merge_overlay_findings(after.deployed(), &mut findings);
        proposal.policy_changes = self.find_policy_changes(&review.select_written(&review.after));
        proposal.errors.extend(errors);
        (proposal.plan, proposal.disrupted) = (plan, disrupted);
        proposal.partition_findings(findings, allow);
        Ok(Proposal { after, ..proposal })
    }
}
