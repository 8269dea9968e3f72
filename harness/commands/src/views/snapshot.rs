//! Each cluster's resource counts, joined with the gate and release status of its Units.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result};
use cubfn_engine::{Engine, Selection};
use cubfn_model::descriptor::Capability;
use cubfn_model::{Fleet, Level, PreviousRevision, RunError};
use cubfn_reports::Text;
use cubfn_reports::snapshot::{ClusterSummary, Row, Snapshot, Totals};
use serde::Serialize;

use super::call::call_view;
use crate::options::Options;
use crate::result::{CommandResult, Report};
use crate::session::Session;

pub struct SnapshotRequest;

#[derive(Serialize)]
pub struct SnapshotReport {
    pub clusters: Vec<SnapshotRow>,
    /// The base Spaces, which are not counted.
    pub bases: BTreeSet<Text>,
    pub totals: SnapshotTotals,
    #[serde(skip)]
    errors: Vec<RunError>,
}

#[derive(Serialize)]
pub struct SnapshotRow {
    #[serde(flatten)]
    pub summary: ClusterSummary,
    #[serde(flatten)]
    pub units: UnitCounts,
}

#[derive(Serialize)]
pub struct SnapshotTotals {
    #[serde(flatten)]
    pub resources: Totals,
    #[serde(flatten)]
    pub units: UnitCounts,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UnitCounts {
    pub gated_units: usize,
    /// `None` if there is no baseline.
    pub unreleased_units: Option<usize>,
    /// cub-eks's name for `unreleased_units`.
    unapplied_units: Option<usize>,
}

impl SnapshotRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<SnapshotReport>> {
        Session::run(options, |session| {
            let fleet = session.load(true)?;
            session.build_result(&fleet, build_snapshot(session, &fleet)?)
        })
    }
}

fn build_snapshot(session: &Session, fleet: &Fleet) -> Result<SnapshotReport> {
    let (engine, selection) = (&session.engine, session.select(fleet)?);
    // A row counts all of a cluster's Units, including those out of scope.
    let all_resources = Selection::all(fleet.deployed());
    let (view, gated) = rayon::join(
        || call_view::<Snapshot>(engine, "get-eks-snapshot", &[], &selection),
        || find_gated_units(engine, all_resources),
    );
    let ((snapshot, resource_ids), (gated, errors)) = (view?, gated?);

    // On ConfigHub, a Unit with no previous revision was never released.
    let has_baseline = session.options.hub || fleet.baseline.is_some();
    let count_units = |units: &HashSet<usize>| {
        let is_unreleased = |&&unit: &&usize| !matches!(fleet.units[unit].previous, PreviousRevision::Unchanged);
        let unreleased_units = has_baseline.then(|| units.iter().filter(is_unreleased).count());
        UnitCounts {
            gated_units: units.intersection(&gated).count(),
            unreleased_units,
            unapplied_units: unreleased_units,
        }
    };
    let (mut clusters, mut counted_units) = (Vec::new(), HashSet::new());
    for Row { summary, unit_resources } in snapshot.clusters {
        let units = unit_resources.iter().map(|&index| Some(resource_ids.get(index as usize)?.unit));
        let units = units.collect::<Option<_>>().context("a row has an invalid index in unitResources")?;
        clusters.push(SnapshotRow { summary, units: count_units(&units) });
        counted_units.extend(units);
    }
    let totals = SnapshotTotals { resources: snapshot.totals, units: count_units(&counted_units) };
    Ok(SnapshotReport { clusters, bases: snapshot.bases, totals, errors })
}

/// Returns the indexes of the gated Units. Uses the store's gates if it has them, and otherwise runs the mandatory
/// validators.
fn find_gated_units(engine: &Engine, selection: Selection) -> Result<(HashSet<usize>, Vec<RunError>)> {
    let fleet = selection.fleet;
    let is_gated = |&unit: &usize| fleet.units[unit].gates.as_ref().is_some_and(|gates| !gates.errors.is_empty());
    let mut gated: HashSet<_> = (0..fleet.units.len()).filter(is_gated).collect();

    let rules = engine.policy.file.rules.iter().map(|rule| rule.name.as_str());
    let validators = engine.catalogue.validators();
    let validators = validators.filter(|function| !function.descriptor().has_capability(Capability::RuleEvaluator));
    let validators = validators.map(|function| function.short_name()).chain(rules);
    let is_mandatory = |name: &&str| {
        fleet.spaces.iter().any(|space| engine.policy.resolve_level(name, &space.labels) == Level::Mandatory)
    };
    let mandatory: Vec<_> = validators.filter(is_mandatory).map(String::from).collect();
    let without_stored_gates = selection.narrow(|id| fleet.units[id.unit].gates.is_none());
    if mandatory.is_empty() || without_stored_gates.under_test().next().is_none() {
        return Ok((gated, Vec::new()));
    }
    let check_result = engine.check_without_lines(&engine.load_validators(&mandatory)?, &without_stored_gates);
    gated.extend(
        check_result
            .findings
            .iter()
            .filter(|finding| finding.mandatory)
            .filter_map(|finding| fleet.source_unit(finding.resource.unit)),
    );
    Ok((gated, check_result.errors))
}

impl Report for SnapshotReport {
    fn errors(&self) -> &[RunError] {
        &self.errors
    }
}
