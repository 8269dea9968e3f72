//! Runs validators and collects their findings.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use cubfn_model::descriptor::{Reach, Role};
use cubfn_model::{
    Failure, Finding, Fleet, Level, RawFinding, RunError, Severity, locate, locate_and_sort, merge_overlay_findings,
};
use rayon::prelude::*;

use crate::exceptions::Exceptions;
use crate::policy::find_strictest_level;
use crate::selection::is_malformed;
use crate::{
    Engine, ExceptedFinding, FunctionOutput, InvocationResult, PolicyChange, Selection, StaleException, Validator,
};

#[derive(Default)]
pub struct CheckResult {
    /// Sorted by severity, then by location.
    pub findings: Vec<Finding>,
    pub excepted: Vec<ExceptedFinding>,
    pub stale_exceptions: Vec<StaleException>,
    /// Function failures and invalid exceptions. The findings of the other functions are still reported.
    pub errors: Vec<RunError>,
    pub outputs: Vec<FunctionOutput>,
    /// The number of resources tested, summed over the validators.
    pub tested_count: usize,
    /// The findings that were omitted because they also exist in the baseline.
    pub already_in_baseline: Vec<Finding>,
    pub policy_changes: Vec<PolicyChange>,
}

impl CheckResult {
    /// Moves the findings of the checks or functions that `allow` names to `excepted`.
    pub fn apply_allow_list(&mut self, allow: &[String]) {
        let allowed = self.findings.extract_if(.., |finding| finding.is_listed_in(allow));
        self.excepted.extend(allowed.map(|finding| ExceptedFinding {
            finding,
            reason: "--allow".into(),
            expires: None,
        }));
    }

    pub(crate) fn add_errors(&mut self, errors: Vec<RunError>) {
        let new_errors: Vec<_> = errors.into_iter().filter(|error| !self.errors.contains(error)).collect();
        self.errors.extend(new_errors);
    }

    /// Resolves line numbers and sorts the findings.
    pub(crate) fn locate(&mut self, fleet: &Fleet) {
        locate_and_sort(fleet, &mut self.findings);
        merge_overlay_findings(fleet, &mut self.findings);
        locate(fleet, self.excepted.iter_mut().map(|excepted| &mut excepted.finding));
    }
}

impl Engine {
    /// `selection` must be of a deployed fleet.
    pub fn check(&self, validators: &[Validator], selection: &Selection) -> CheckResult {
        let mut result = self.check_without_lines(validators, selection);
        result.policy_changes = self.find_policy_changes(selection);
        result.locate(selection.fleet);
        result
    }

    /// For callers that report paths only: findings are unsorted, and point at the first line of their resource.
    pub fn check_without_lines(&self, validators: &[Validator], selection: &Selection) -> CheckResult {
        let mut result = self.run_validators_on(validators, selection);
        let mut exceptions = Exceptions::read(self, selection, &mut result.errors);
        exceptions.apply(&mut result.findings, &mut result.excepted);
        result.stale_exceptions = exceptions.find_stale(validators, !result.errors.is_empty());
        self.add_rejections_to_gate(validators, selection, &mut result);
        result
    }

    /// Returns unsorted findings, without line numbers and with no exceptions applied.
    pub(crate) fn run_validators_on(&self, validators: &[Validator], selection: &Selection) -> CheckResult {
        self.run_validators(validators, selection, selection)
    }

    /// Functions with Unit reach run on `unit_targets`, and all others on `fleet_targets`.
    pub(crate) fn run_validators(
        &self,
        validators: &[Validator],
        unit_targets: &Selection,
        fleet_targets: &Selection,
    ) -> CheckResult {
        // Schedule the slowest first: a fleet-wide call cannot be parallelized. Analyzers also come first so that a
        // check shared with a guardrail is attributed to the analyzer.
        let mut validators: Vec<_> = validators.iter().collect();
        validators.sort_by_key(|validator| {
            (
                validator.function.descriptor().role != Role::Analyzer,
                validator.function.descriptor().reach == Reach::Unit,
            )
        });
        let run = |validator: &&Validator| {
            self.run_validator(
                validator,
                if validator.function.descriptor().reach == Reach::Unit { unit_targets } else { fleet_targets },
            )
        };
        let invocation_results: Vec<_> = validators.par_iter().with_max_len(1).map(run).collect();

        let fleet = fleet_targets.fleet;
        let mut result = CheckResult::default();
        let mut finding_indexes = HashMap::new();
        // A run of only CEL expressions reports only their results, as ConfigHub does.
        let reports_near_misses = validators.iter().any(|validator| !validator.evaluates_rules());
        for (validator, invocation) in validators.into_iter().zip(invocation_results) {
            let invocation = invocation.unwrap_or_else(|error| {
                let message =
                    error.downcast::<Failure>().map_or_else(|error| format!("{error:#}"), |failure| failure.message);
                let function = Some(validator.reporter().full_name.into());
                result.errors.push(RunError { function, message, ..RunError::default() });
                InvocationResult::default()
            });
            result.tested_count += invocation.tested_count;
            result.outputs.extend(invocation.outputs);
            let (first_finding_index, policies) = (result.findings.len(), self.find_policies(validator));
            for raw_finding in invocation.findings {
                let level =
                    find_strictest_level(&policies, validator.name(), fleet_targets.context_of(raw_finding.resource));
                let (mandatory, next_index) = (level == Level::Mandatory, result.findings.len());
                match *finding_indexes
                    .entry((raw_finding.resource, raw_finding.check.clone(), raw_finding.path.clone()))
                    .or_insert(next_index)
                {
                    index if index < first_finding_index => {
                        let existing = &mut result.findings[index];
                        existing.mandatory |= mandatory;
                        existing.severity = existing.severity.max(raw_finding.severity);
                    }
                    _ => result.findings.push(Finding::new(fleet, validator.reporter(), mandatory, raw_finding)),
                }
            }
        }
        if reports_near_misses && let Err(error) = self.report_near_misses(unit_targets, &mut result.findings) {
            result.errors.push(RunError { message: format!("{error:#}"), ..RunError::default() });
        }
        result
    }

    /// No function receives a resource with a misspelled type, so the engine reports it under the schema check.
    fn report_near_misses(&self, selection: &Selection, findings: &mut Vec<Finding>) -> Result<()> {
        let (scope, schema) = (self.input_scope()?, self.catalogue.schema_validator().descriptor());
        let policies: Vec<_> = self.policies().map(|(policy, _)| policy).collect();
        let mut valid_types = HashSet::new();
        for entry in selection.entries.iter().filter(|entry| entry.under_test) {
            let Some(resource) =
                entry.current.filter(|resource| !valid_types.contains(&(&resource.api_version, entry.kind)))
            else {
                continue;
            };
            let Some(near_miss) = scope.find_near_miss(resource) else {
                valid_types.extend((!is_malformed(resource)).then_some((&resource.api_version, entry.kind)));
                continue;
            };
            let level = find_strictest_level(&policies, schema.short_name(), &selection.contexts[entry.context]);
            let raw_finding = RawFinding {
                check: schema.short_name().into(),
                severity: Severity::High,
                resource: entry.id,
                path: near_miss.path,
                message: near_miss.message,
                advice: near_miss.advice,
                fix: Vec::new(),
                cluster: None,
            };
            findings.push(Finding::new(selection.fleet, schema.into(), level == Level::Mandatory, raw_finding));
        }
        Ok(())
    }

    fn run_validator(&self, validator: &Validator, selection: &Selection) -> Result<InvocationResult> {
        let filter = validator.parse_filter()?;
        let groups = self.group_by_arguments(validator, selection)?;
        let mut invocation = InvocationResult::default();
        for (arguments, contexts) in &groups {
            let narrowed = (filter.is_some() || contexts.contains(&false)).then(|| {
                selection.filter_entries(|entry| {
                    let resource = entry.current.unwrap_or(selection.fleet.resource(entry.id));
                    contexts[entry.context] && filter.as_ref().is_none_or(|filter| filter.matches_resource(resource))
                })
            });
            invocation.extend(self.call(validator.function, arguments, narrowed.as_ref().unwrap_or(selection))?);
        }
        if groups.len() > 1 {
            // A resource that several policies or label sets apply to is tested with each one's arguments.
            let mut seen = HashSet::new();
            invocation.findings.retain(|finding| {
                seen.insert((finding.resource, finding.check.clone(), finding.path.clone(), finding.message.clone()))
            });
        }
        if let Some(rule) = validator.rule {
            invocation.findings.iter_mut().for_each(|raw_finding| rule.apply_to_finding(raw_finding));
        }
        Ok(invocation)
    }
}
