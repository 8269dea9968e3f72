//! Finds the blocking changes and findings that a draft introduces.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use cubfn_model::{
    Disruption, Finding, Fleet, Plan, PlanEntry, PreviousRevision, ResourceId, RunError, UnitWrite, WriteTarget,
    group_of,
};

use crate::new_findings::{Comparison, filter_by_findings, filter_by_kinds};
use crate::{CheckResult, Engine, Selection};

/// A Unit's Space and slug. Its index may differ between two deployed fleets.
type UnitName<'a> = (&'a str, &'a str);

fn get_name(fleet: &Fleet, index: usize) -> UnitName<'_> {
    (&fleet.space_of(&fleet.units[index]).slug, &fleet.units[index].slug)
}

pub(crate) struct Review<'a> {
    engine: &'a Engine,
    before: Selection<'a>,
    pub after: Selection<'a>,
    /// The Units of the deployed fleets that the draft changes.
    written: HashSet<UnitName<'a>>,
    /// Maps each new Unit that is a copy within its Space to the original. Indexes refer to the source fleets.
    originals: HashMap<usize, usize>,
}

impl<'a> Review<'a> {
    /// `written` has the index in `after` of each write.
    pub fn new(
        engine: &'a Engine,
        before: &'a Fleet,
        after: &'a Fleet,
        writes: &[UnitWrite],
        written: &[usize],
    ) -> Self {
        let original = |(write, &unit): (&UnitWrite, &usize)| match write.target {
            WriteTarget::New { copy_of: Some(original), .. }
                if before.units[original].space == after.units[unit].space =>
            {
                Some((unit, original))
            }
            _ => None,
        };
        let originals = writes.iter().zip(written).filter_map(original).collect();
        let mut names: HashSet<_> = written.iter().map(|&index| get_name(after, index)).collect();
        let (before, after) = (before.deployed(), after.deployed());
        // An edit affects each overlay that includes the file, or that copies a field from it.
        let list_renderings = |fleet: &'a Fleet| {
            let rendered = fleet.units.iter().enumerate().filter(|(_, unit)| unit.origin.is_some());
            rendered.map(|(index, unit)| (get_name(fleet, index), &unit.current.resources)).collect::<HashMap<_, _>>()
        };
        let (old, new) = (list_renderings(before), list_renderings(after));
        names.extend(old.keys().chain(new.keys()).filter(|name| old.get(name) != new.get(name)));
        let (before, after) = rayon::join(|| Selection::all(before), || Selection::all(after));
        Self { engine, before, after, written: names, originals }
    }

    pub fn select_written(&self, selection: &Selection<'a>) -> Selection<'a> {
        selection.retarget(|id| self.written.contains(&get_name(selection.fleet, id.unit)))
    }

    /// The plan, its new blocking changes as findings, and the resources that it newly rolls or replaces.
    pub fn grade(&self) -> Result<(Plan, Vec<Finding>, Vec<ResourceId>)> {
        let plan = self.engine.plan(&self.select_written(&self.after))?;
        let is_disruptive = |(_, _, change): &PlanEntry| change.blocks || change.disruption >= Disruption::Rolling;
        if !plan.changes().any(|entry| is_disruptive(&entry)) {
            return Ok((plan, Vec::new(), Vec::new()));
        }

        let before = self.select_written(&self.before);
        let differs = |unit: usize| {
            !matches!(before.fleet.units[unit].previous, PreviousRevision::Unknown | PreviousRevision::Unchanged)
        };
        let previous_plan =
            if before.list_units().into_iter().any(differs) { self.engine.plan(&before)? } else { Plan::default() };
        let (mut blocked, mut disrupted) = (Vec::new(), Vec::new());
        for (_, resource, change) in plan.find_new_changes(&previous_plan).filter(is_disruptive) {
            disrupted.push(resource.id);
            blocked.extend(change.blocks.then(|| {
                self.engine.report_blocking_change(self.after.fleet, resource.id, resource.cluster.clone(), change)
            }));
        }
        Ok((plan, blocked, disrupted))
    }

    /// Returns the findings that the draft introduces anywhere in the fleet.
    pub fn recheck(&self) -> Result<(Vec<Finding>, Vec<RunError>)> {
        let (engine, fleet) = (self.engine, self.after.fleet);
        let written_selections = [&self.before, &self.after].map(|selection| self.select_written(selection));
        let resources = written_selections
            .iter()
            .flat_map(|selection| selection.under_test().map(|id| selection.fleet.resource(id)));
        let kinds = resources.map(|resource| (group_of(resource), resource.kind.as_str())).collect();
        let mut validators = filter_by_kinds(&engine.load_validators(&[])?, &kinds);
        // `grade` already reports the gate's findings.
        validators.retain(|validator| !validator.is_gate());

        // A function with Unit reach cannot report new findings outside the written Units.
        let [_, written] = &written_selections;
        let CheckResult { mut findings, mut errors, .. } =
            engine.run_validators(&validators, written, &self.after.retarget(|_| true));
        let had_changed =
            self.before.fleet.units.iter().any(|unit| matches!(unit.previous, PreviousRevision::Changed(_)));
        let baseline = had_changed.then(|| self.before.to_baseline());
        let find_original = |finding: &Finding| self.originals.get(&fleet.source_unit(finding.resource.unit)?).copied();
        for previous in [&self.before].into_iter().chain(&baseline) {
            let names: HashSet<_> = findings.iter().map(|finding| get_name(fleet, finding.resource.unit)).collect();
            let originals: HashSet<_> = findings.iter().map(find_original).filter(Option::is_some).collect();
            let targets = previous.retarget(|id| {
                names.contains(&get_name(previous.fleet, id.unit))
                    || originals.contains(&previous.fleet.source_unit(id.unit))
            });
            let existing = engine.run_validators_on(&filter_by_findings(&validators, &findings), &targets);
            let comparison = Comparison { engine, validators: &validators, current: &self.after, previous };
            comparison.extract_existing(&mut findings, &existing.findings);
            // A copy may have the findings of its original.
            findings.retain(|finding| {
                let Some(original) = find_original(finding) else { return true };
                !existing.findings.iter().any(|candidate| {
                    previous.fleet.source_unit(candidate.resource.unit) == Some(original)
                        && candidate.severity >= finding.severity
                        && (&candidate.check, &candidate.kind, &candidate.path)
                            == (&finding.check, &finding.kind, &finding.path)
                })
            });
            errors.extend(existing.errors);
        }
        Ok((findings, errors))
    }
}
