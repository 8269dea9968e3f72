//! The findings of a run, and their totals.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use cubfn_engine::{CheckResult, Engine, ExceptedFinding, PolicyChange, Selection, StaleException};
use cubfn_model::descriptor::{Check, Descriptor};
use cubfn_model::{Finding, Revision, RunError, Severity};
use serde::Serialize;

use crate::coverage::Requirement;
use crate::result::{ExitStatus, Report};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FindingsReport {
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excepted: Vec<ExceptedFinding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stale_exceptions: Vec<StaleException>,
    pub policy_changes: Vec<PolicyChange>,
    pub totals: Totals,
    /// The checks with a finding that also exists in the baseline.
    #[serde(skip)]
    pub checks_failing_in_baseline: HashSet<String>,
    #[serde(skip)]
    requirement: Requirement,
    #[serde(skip)]
    errors: Vec<RunError>,
    /// The text of each Unit with a finding, by the Unit index in `Finding::resource`.
    #[serde(skip)]
    pub sources: HashMap<usize, Arc<Revision>>,
    /// The checks that ran.
    #[serde(skip)]
    pub checks: Vec<Check>,
    #[serde(skip)]
    pub fail_on: Severity,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    pub units: usize,
    pub resources: usize,
    pub unchecked: usize,
    pub findings: usize,
    pub critical: usize,
    pub high: usize,
    pub medium: usize,
    pub low: usize,
    pub failing: usize,
    pub fixable: usize,
    pub excepted: usize,
    pub stale_exceptions: usize,
    pub already_in_baseline: usize,
}

impl FindingsReport {
    pub(crate) fn new(
        engine: &Engine,
        selection: &Selection,
        check_result: CheckResult,
        functions: &[&Descriptor],
        fail_on: Severity,
        requirement: Requirement,
    ) -> Result<Self> {
        let CheckResult {
            findings, excepted, stale_exceptions, mut errors, already_in_baseline, policy_changes, ..
        } = check_result;
        errors.extend(engine.report_empty_scope(selection)?);
        let scope = engine.input_scope()?;
        let mut units: Vec<_> = selection.checked_resources(&scope).map(|id| id.unit).collect();
        let resources = units.len();
        units.dedup();
        let count_severity = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
        let totals = Totals {
            units: units.len(),
            resources,
            unchecked: selection.fleet.unchecked.len(),
            findings: findings.len(),
            critical: count_severity(Severity::Critical),
            high: count_severity(Severity::High),
            medium: count_severity(Severity::Medium),
            low: count_severity(Severity::Low),
            failing: findings.iter().filter(|finding| finding.fails(fail_on)).count(),
            fixable: findings.iter().filter(|finding| !finding.edits.is_empty()).count(),
            excepted: excepted.len(),
            stale_exceptions: stale_exceptions.len(),
            already_in_baseline: already_in_baseline.len(),
        };
        let mut checks: Vec<_> = functions.iter().flat_map(|function| &function.checks).collect();
        checks.sort_by_key(|check| &check.id);
        checks.dedup_by_key(|check| &check.id);
        let checks_failing_in_baseline = already_in_baseline.into_iter().map(|finding| finding.check).collect();
        let mut sources = HashMap::new();
        for unit in findings.iter().map(|finding| finding.resource.unit) {
            sources.entry(unit).or_insert_with(|| Arc::clone(&selection.fleet.units[unit].current));
        }
        Ok(Self {
            findings,
            excepted,
            stale_exceptions,
            policy_changes,
            totals,
            checks_failing_in_baseline,
            requirement,
            errors,
            sources,
            checks: checks.into_iter().cloned().collect(),
            fail_on,
        })
    }
}

impl Report for FindingsReport {
    fn exit_status(&self) -> ExitStatus {
        ExitStatus::from_check_failed(self.totals.failing > 0)
    }

    fn errors(&self) -> &[RunError] {
        &self.errors
    }

    fn coverage(&self) -> Option<(Requirement, usize)> {
        Some((self.requirement, self.totals.resources))
    }
}
