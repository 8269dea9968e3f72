//! Each Unit's gates and warnings: read from ConfigHub, or computed locally for a directory.

use std::collections::HashMap;

use anyhow::Result;
use cubfn_confighub::ConfigHubStore;
use cubfn_engine::{Engine, Selection};
use cubfn_model::{Gates, RunError};
use rayon::prelude::*;
use serde::Serialize;

use super::health::{HealthIssue, find_health_issues};
use super::spaces::find_cluster_spaces;
use super::triggers::{Trigger, build_triggers};
use crate::channel::build_declaration;
use crate::options::Options;
use crate::result::{CommandResult, ExitStatus, Report};
use crate::session::Session;

pub struct StatusRequest;

#[derive(Default, Serialize)]
pub struct StatusReport {
    /// Only the Units with a gate or a warning.
    pub units: Vec<UnitStatus>,
    #[serde(rename = "troubles")]
    pub health_issues: Vec<HealthIssue>,
    pub totals: StatusTotals,
    #[serde(skip)]
    errors: Vec<RunError>,
}

#[derive(Serialize)]
pub struct UnitStatus {
    pub space: String,
    pub unit: String,
    pub gates: Vec<String>,
    pub warnings: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct StatusTotals {
    pub units: usize,
    pub gated: usize,
    pub warned: usize,
}

impl StatusRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<StatusReport>> {
        Session::run(options, read_status)
    }
}

fn read_status(session: &Session) -> Result<CommandResult<StatusReport>> {
    let options = session.options;
    let (engine, fleet) = (&session.engine, session.load(!options.hub)?);
    let (selection, triggers) = (session.select(&fleet)?, build_triggers(engine)?);
    let (mut report, mut computed) = (StatusReport::default(), HashMap::new());
    if options.hub {
        let spaces = find_cluster_spaces(engine, &selection)?;
        report.health_issues =
            find_health_issues(&ConfigHubStore::connect()?, &fleet, &spaces, &triggers, &build_declaration(engine)?)?;
    } else {
        computed = compute_gates(engine, &triggers, &session.select_for_check(fleet.deployed())?, &mut report.errors);
    }

    // Without a scope, include emptied Units: they have no resource to select, but may be gated for the deletion.
    let mut units = selection.list_units();
    if options.scope.is_everything() {
        units = (0..fleet.units.len()).filter(|&unit| !fleet.units[unit].related_only).collect();
    }
    for unit_index in units {
        let unit = &fleet.units[unit_index];
        let Gates { mut errors, mut warnings } =
            computed.remove(&unit_index).or(unit.gates.clone()).unwrap_or_default();
        errors.sort();
        warnings.sort();
        report.totals.units += 1;
        report.totals.gated += usize::from(!errors.is_empty());
        report.totals.warned += usize::from(!warnings.is_empty());
        if !(errors.is_empty() && warnings.is_empty()) {
            let space = fleet.space_of(unit).slug.clone();
            report.units.push(UnitStatus { space, unit: unit.slug.clone(), gates: errors, warnings });
        }
    }
    session.build_result(&fleet, report)
}

/// Runs each validator separately, as its Trigger would. In a combined run, a check that two validators share is
/// attributed to only one.
fn compute_gates(
    engine: &Engine,
    triggers: &[Trigger],
    selection: &Selection,
    errors: &mut Vec<RunError>,
) -> HashMap<usize, Gates> {
    let by_validator: Vec<_> = triggers.chunk_by(|a, b| a.validator.name() == b.validator.name()).collect();
    let check = |tiers: &&[Trigger]| engine.check(std::slice::from_ref(&tiers[0].validator), selection);
    let results: Vec<_> = by_validator.par_iter().map(check).collect();
    let (fleet, mut gates) = (selection.fleet, HashMap::<_, Gates>::new());
    for (tiers, check_result) in by_validator.into_iter().zip(results) {
        errors.extend(check_result.errors.into_iter().filter(|error| !errors.contains(error)).collect::<Vec<_>>());
        for unit in check_result.findings.iter().map(|finding| finding.resource.unit) {
            let labels = &fleet.space_of(&fleet.units[unit]).labels;
            let Some(trigger) = tiers.iter().find(|trigger| trigger.applies_in(labels)) else { continue };
            let Some(source) = fleet.source_unit(unit) else { continue };
            let Gates { errors, warnings } = gates.entry(source).or_default();
            let failed = if trigger.is_blocking() { errors } else { warnings };
            if !failed.contains(&trigger.slug) {
                failed.push(trigger.slug.clone());
            }
        }
    }
    gates
}

impl Report for StatusReport {
    fn exit_status(&self) -> ExitStatus {
        ExitStatus::from_check_failed(self.totals.gated > 0 || !self.health_issues.is_empty())
    }

    fn errors(&self) -> &[RunError] {
        &self.errors
    }
}
