//! Applies the safe fixes attached to findings.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use cubfn_model::{Finding, FindingKey, Fleet, ResourceId, WriteTarget};

use crate::{CheckResult, Draft, Edit, Engine, Proposal, Selection, Validator};

/// A fix can expose another finding, for example when a restructured block is checked for the first time.
const MAX_ROUNDS: usize = 32;

pub struct FixResult {
    pub proposal: Proposal,
    pub fixed: Vec<Finding>,
    /// The check result for the fleet with `proposal` applied.
    pub remaining: CheckResult,
}

impl Engine {
    /// Applies fixes in rounds until none remains. `should_fix` selects the findings to fix.
    ///
    /// Skips a fix that would roll or replace a resource, or that the write pipeline would refuse.
    pub fn fix(
        &self,
        validators: &[Validator],
        selection: &Selection,
        should_fix: impl Fn(&Finding) -> bool,
        allow: &[String],
    ) -> Result<FixResult> {
        let in_scope: HashSet<_> = selection.under_test().collect();
        let mut combined_draft = Draft::new(selection.fleet);
        let mut skipped = HashSet::<FindingKey>::new();
        let mut fixed = Vec::<Finding>::new();
        let (mut latest, mut round_count) = (None::<Proposal>, 0);
        let remaining = loop {
            let fleet = latest.as_ref().map_or(selection.fleet, |proposal| &proposal.after);
            let deployed = fleet.deployed();
            let is_in_scope = |id| deployed.source_id(id).is_none_or(|source| in_scope.contains(&source));
            let result = self.check(validators, &Selection::all(deployed).narrow(is_in_scope));
            let candidates =
                result.findings.iter().filter(|finding| should_fix(finding) && !skipped.contains(&finding.key()));
            let map_to_source = |finding: &Finding| {
                Some(Finding { resource: deployed.source_id(finding.resource)?, ..finding.clone() })
            };
            let mut round =
                select_disjoint_fixes(candidates.filter(|finding| !finding.edits.is_empty()).filter_map(map_to_source));
            if round.is_empty() || round_count == MAX_ROUNDS {
                break result;
            }
            let mut proposal = self.review(&build_draft(fleet, &round)?, allow)?;
            let unsafe_ids = find_unsafe_resources(&proposal);
            if round.iter().any(|finding| unsafe_ids.contains(&finding.resource)) {
                skipped.extend(self.find_unsafe_fixes(fleet, &mut round, &unsafe_ids, allow)?);
                proposal = self.review(&build_draft(fleet, &round)?, allow)?;
            }
            for write in &proposal.changes.writes {
                if let WriteTarget::Existing(unit) = write.target {
                    combined_draft.rewrite(unit, write.revision.clone());
                }
            }
            (latest, round_count) = (Some(proposal), round_count + 1);
            fixed.extend(round);
        };
        // A single round has already been reviewed in full.
        let proposal = latest.filter(|_| round_count == 1).map_or_else(|| self.review(&combined_draft, allow), Ok)?;
        Ok(FixResult { proposal, fixed, remaining })
    }

    /// Removes the fixes on `unsafe_ids` from `round`, and returns the keys of those that are unsafe on their own.
    fn find_unsafe_fixes(
        &self,
        fleet: &Fleet,
        round: &mut Vec<Finding>,
        unsafe_ids: &HashSet<ResourceId>,
        allow: &[String],
    ) -> Result<Vec<FindingKey>> {
        let mut candidates: Vec<_> = round.extract_if(.., |finding| unsafe_ids.contains(&finding.resource)).collect();
        let mut unsafe_fixes = Vec::new();
        while !candidates.is_empty() {
            let mut seen = HashSet::new();
            let one_per_resource: Vec<_> = candidates.extract_if(.., |finding| seen.insert(finding.resource)).collect();
            let still_unsafe = find_unsafe_resources(&self.review(&build_draft(fleet, &one_per_resource)?, allow)?);
            unsafe_fixes.extend(
                one_per_resource.iter().filter(|finding| still_unsafe.contains(&finding.resource)).map(Finding::key),
            );
        }
        Ok(unsafe_fixes)
    }
}

fn find_unsafe_resources(proposal: &Proposal) -> HashSet<ResourceId> {
    let refused = proposal.refusals.iter().filter(|refusal| !refusal.allowed).map(|refusal| refusal.finding.resource);
    refused.chain(proposal.disrupted.iter().copied()).filter_map(|id| proposal.after.deployed().source_id(id)).collect()
}

/// Selects findings whose fixes edit disjoint paths. The rest are deferred to the next round.
fn select_disjoint_fixes(findings: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let mut edited_paths = HashMap::<ResourceId, Vec<String>>::new();
    let is_disjoint = |finding: &Finding| {
        let edited_paths = edited_paths.entry(finding.resource).or_default();
        let paths = finding.edits.iter().map(|edit| format!("{}.", edit.path));
        let overlaps = paths
            .clone()
            .any(|path| edited_paths.iter().any(|edited| edited.starts_with(&path) || path.starts_with(edited)));
        edited_paths.extend(paths.filter(|_| !overlaps));
        !overlaps
    };
    findings.filter(is_disjoint).collect()
}

fn build_draft<'f>(fleet: &'f Fleet, findings: &[Finding]) -> Result<Draft<'f>> {
    let edits = findings
        .iter()
        .flat_map(|finding| finding.edits.iter().map(|edit| Edit::Update(finding.resource, edit.clone())));
    Draft::from_edits(fleet, edits.collect())
}
