//! Decides which changes block. `plan`, the `disruption` gate and every write use this.

use std::collections::{HashMap, HashSet};

use cubfn_model::descriptor::Capability;
use cubfn_model::{
    Arguments, Disruption, Failure, Finding, Fleet, Level, Plan, PlannedChange, RawFinding, ResourceId, Severity,
    find_threshold,
};

use crate::history::BaselineState;
use crate::policy::find_strictest_level;
use crate::{CheckResult, Engine, Function, InvocationResult, Selection, Validator};

impl Engine {
    /// Grades the resources under test against their previous revisions, and applies the policy's threshold.
    pub(crate) fn plan(&self, selection: &Selection) -> anyhow::Result<Plan> {
        let mut plan = self.grade_changes(selection)?;
        let (gate, mut thresholds) = (self.catalogue.gate().short_name(), HashMap::new());
        apply_threshold(&mut plan, |id| {
            *thresholds.entry(selection.context_of(id)).or_insert_with_key(|context| {
                let settings = self
                    .policies()
                    .flat_map(|(policy, _)| context.label_sets_in(policy).map(move |labels| (policy, labels)));
                let enabled = settings.filter(|(policy, labels)| policy.resolve_level(gate, labels) != Level::Off);
                enabled.filter_map(|(policy, labels)| find_threshold(&policy.resolve_arguments(gate, labels))).min()
            })
        });
        Ok(plan)
    }

    /// Returns a finding for each change that blocks or reaches the threshold in `arguments`.
    pub(crate) fn evaluate_gate(
        &self,
        gate: &Function,
        arguments: &Arguments,
        selection: &Selection,
    ) -> Result<InvocationResult, Failure> {
        let mut plan = self.grade_changes(selection).map_err(|failure| Failure::new(gate.name(), failure))?;
        let threshold = arguments.threshold();
        apply_threshold(&mut plan, |_| threshold);
        let blocking = plan.changes().filter(|(_, _, change)| change.blocks);
        let findings =
            blocking.map(|(_, resource, change)| describe_change(gate, resource.id, resource.cluster.clone(), change));
        let tested_count = selection.count_under_test(&gate.descriptor().kinds);
        Ok(InvocationResult { findings: findings.collect(), tested_count, ..InvocationResult::default() })
    }

    /// Builds the gate's mandatory finding for a blocking change.
    pub(crate) fn report_blocking_change(
        &self,
        fleet: &Fleet,
        resource: ResourceId,
        cluster: Option<String>,
        change: &PlannedChange,
    ) -> Finding {
        let gate = self.catalogue.gate();
        Finding::new(fleet, gate.descriptor().into(), true, describe_change(gate, resource, cluster, change))
    }

    /// Whether a high finding of `check` means that the API server, the controller or the cloud rejects the resource.
    pub(crate) fn is_rejecting_check(&self, check: &str) -> bool {
        let validators = self.policies().flat_map(|(_, catalogue)| catalogue.validators());
        validators.flat_map(|validator| &validator.descriptor().metadata.rejecting_checks).any(|id| id == check)
    }

    pub(crate) fn is_rejection(&self, finding: &Finding) -> bool {
        finding.severity >= Severity::High && self.is_rejecting_check(&finding.check)
    }

    /// If `validators` includes the gate, makes it fail on each change that another check reports as rejected.
    pub(crate) fn add_rejections_to_gate(
        &self,
        validators: &[Validator],
        selection: &Selection,
        result: &mut CheckResult,
    ) {
        let Some(gate) = validators.iter().find(|validator| validator.is_gate()) else { return };
        let is_changed = |entry: &crate::selection::Entry| {
            matches!(entry.previous, BaselineState::Absent | BaselineState::Changed(_))
        };
        if !selection.entries.iter().any(|entry| entry.under_test && is_changed(entry)) {
            return;
        }
        let mut rejecting = match self.load_validators(&[]) {
            Ok(all) => all,
            Err(error) => {
                return result
                    .errors
                    .push(cubfn_model::RunError::in_file(self.policy.display_path(), format!("{error:#}")));
            }
        };
        let reported_checks: HashSet<_> = result
            .findings
            .iter()
            .filter(|finding| !finding.mandatory && self.is_rejection(finding))
            .map(|finding| &finding.check)
            .collect();
        rejecting.retain(|validator| {
            let has_run = validators.iter().any(|other| other.name() == validator.name());
            let needs_crds =
                validator.function.descriptor().has_capability(Capability::Schema) && selection.fleet.lacks_crds;
            !needs_crds
                && validator.check_ids().any(|id| {
                    self.is_rejecting_check(id) && (!has_run || reported_checks.iter().any(|check| *check == id))
                })
        });
        if rejecting.is_empty() {
            return;
        }
        let CheckResult { findings, errors, .. } =
            self.check_changes(&rejecting, &selection.filter_entries(is_changed));
        result.add_errors(errors);
        let get_key = |finding: &Finding| (finding.resource, finding.check.clone(), finding.path.clone());
        let indexes: HashMap<_, usize> = result.findings.iter().map(get_key).zip(0..).collect();
        let policies = self.find_policies(gate);
        for finding in findings.into_iter().filter(|finding| self.is_rejection(finding)) {
            let level = find_strictest_level(&policies, gate.name(), selection.context_of(finding.resource));
            let mandatory = level == Level::Mandatory;
            match indexes.get(&get_key(&finding)) {
                Some(&index) => result.findings[index].mandatory |= mandatory,
                None if level == Level::Off && gate.explicit_arguments.is_none() => {}
                None => result.findings.push(Finding { mandatory, ..finding }),
            }
        }
    }

    /// Changes the outcome to `rejected` wherever one of `findings` shows a rejection.
    pub(crate) fn add_rejections(&self, selection: &Selection, findings: &[Finding], plan: &mut Plan) {
        plan.reject(selection.fleet, findings.iter().filter(|finding| self.is_rejection(finding)));
    }
}

/// Marks each change that reaches the threshold of its resource as blocking.
fn apply_threshold(plan: &mut Plan, mut find_threshold: impl FnMut(ResourceId) -> Option<Disruption>) {
    for resource in plan.units.iter_mut().flat_map(|unit| &mut unit.resources) {
        let Some(threshold) = find_threshold(resource.id) else { continue };
        for change in resource.changes.iter_mut().filter(|change| !change.blocks && change.disruption >= threshold) {
            change.blocks = true;
            change.advice = format!("The threshold is {threshold}: revert the change, or add an exception for it.");
        }
    }
    plan.update_totals();
}

fn describe_change(
    gate: &Function,
    resource: ResourceId,
    cluster: Option<String>,
    change: &PlannedChange,
) -> RawFinding {
    RawFinding {
        check: gate.short_name().into(),
        severity: Severity::High,
        resource,
        path: change.path.clone(),
        message: format!("{}, {}: {}", change.disruption, change.outcome, change.reason),
        advice: change.advice.clone(),
        fix: Vec::new(),
        cluster,
    }
}
