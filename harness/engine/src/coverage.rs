//! Derives the input scope from the functions and the policy, and records the inputs that are left unchecked.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use cubfn_model::descriptor::{Capability, Kind};
use cubfn_model::{
    Fleet, InputScope, Resource, Revision, RunError, Unit, group_of, resembles_composite, unwrap_objects,
};
use rayon::prelude::*;

use crate::{Engine, Selection};

impl Engine {
    pub fn input_scope(&self) -> Result<Arc<InputScope>> {
        self.input_scope.get().cloned().map_or_else(|| self.init_input_scope(&[]), Ok)
    }

    /// Adds `kinds` to the scope, for a function that is invoked directly. Must be called before `input_scope`.
    pub fn init_input_scope(&self, kinds: &[Kind]) -> Result<Arc<InputScope>> {
        let mut scope = InputScope::default();
        scope.add_kinds(kinds);
        for (policy, catalogue) in self.policies() {
            for function in catalogue.functions() {
                let descriptor = function.descriptor();
                let is_planner = descriptor.has_capability(Capability::Planner);
                // A built-in planner, and so its replacement, also declares kinds that no check supports.
                let checks_its_kinds = match is_planner {
                    true => !function.is_replacement,
                    false => descriptor.is_validator() && policy.may_run(descriptor.short_name()),
                };
                if !function.built_in && checks_its_kinds {
                    scope.add_kinds(&descriptor.kinds);
                } else if is_planner {
                    scope.require_kinds(&descriptor.kinds);
                } else if descriptor.has_capability(Capability::Schema) {
                    scope.mark_checked(&descriptor.kinds);
                }
            }
            for rule in policy.file.rules.iter().filter(|rule| policy.may_run(&rule.name)) {
                // An invalid filter is reported when the rule runs.
                if let Ok(filter) = rule.where_resource.as_deref().unwrap_or_default().parse() {
                    scope.add_filter(filter);
                }
            }
        }
        Ok(Arc::clone(self.input_scope.get_or_init(|| Arc::new(scope))))
    }

    /// An error if nothing under test is in scope, since a run that checks nothing must not pass.
    pub fn report_empty_scope(&self, selection: &Selection) -> Result<Option<RunError>> {
        let (scope, fleet) = (self.input_scope()?, selection.fleet);
        let is_empty =
            fleet.unchecked.is_empty() && !selection.under_test().any(|id| scope.contains(fleet.resource(id)));
        let message = "nothing is in scope: found no resource of a kind that a function or a policy rule checks";
        Ok(is_empty.then(|| RunError { message: message.into(), ..RunError::default() }))
    }

    /// Completes a loaded fleet: adds the external CRDs, unwraps Objects, and records the unchecked Units.
    pub fn prepare(&self, fleet: &mut Fleet) -> Result<()> {
        let mut scope = (*self.input_scope()?).clone();
        unwrap_objects(fleet, &scope);
        let deployed = fleet.deployed();
        let resources =
            || deployed.units.iter().flat_map(|unit| unit.revisions()).flat_map(|revision| &revision.resources);
        scope.add_composites(resources());

        let exclusions = LazyLock::new(|| self.compile_exclusions().unwrap_or_default());
        let inspect = |unit: &Arc<Unit>| {
            let (gap, changed) = (!unit.related_only).then(|| scope.inspect_unit(unit))??;
            // A Unit with no path of its own is accepted as SPACE/UNIT.
            let is_accepted = exclusions.is_match(&deployed.unit_name(unit));
            (!is_accepted).then(|| (deployed.display_path(unit), gap, changed))
        };
        let mut gaps: Vec<_> = deployed.units.par_iter().with_min_len(256).filter_map(inspect).collect();
        // A composite whose Composition is elsewhere may produce a resource of any kind.
        let is_opaque = |resource: &Resource| {
            !scope.contains(resource) && !scope.is_composite(resource) && resembles_composite(resource)
        };
        let has_opaque_composite =
            resources().any(|resource| !group_of(resource).ends_with("crossplane.io") && is_opaque(resource));

        // Several overlays may deploy one file.
        gaps.sort_by_key(|(_, _, changed)| !changed);
        let mut seen_files: HashSet<_> = HashSet::new();
        for (file, gap, changed) in gaps.into_iter().filter(|(file, ..)| seen_files.insert(file.clone())) {
            fleet.add_unchecked(file, gap, changed);
        }
        fleet.complete &= !has_opaque_composite;
        fleet.unchecked.sort_by(|left, right| left.file.cmp(&right.file));
        self.add_external_crds(fleet);
        fleet.sync_coverage();
        Ok(())
    }

    /// Adds `external_crds` to `fleet` as related-only Units.
    fn add_external_crds(&self, fleet: &mut Fleet) {
        let to_unit = |current: &Arc<Revision>| {
            Arc::new(Unit { current: current.clone(), related_only: true, ..Unit::default() })
        };
        let units: Vec<_> = self.external_crds.iter().filter(|_| !fleet.spaces.is_empty()).map(to_unit).collect();
        if let Some(deployed) = fleet.deployed.as_mut().filter(|_| !units.is_empty()).map(Arc::make_mut) {
            // Rendered Units follow the source Units, so that those have the same indexes in both fleets.
            deployed.units.splice(fleet.units.len()..fleet.units.len(), units.iter().cloned());
        }
        fleet.units.extend(units);
    }
}
