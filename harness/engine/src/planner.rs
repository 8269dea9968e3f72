//! Calls the planners and merges their plans.

use std::collections::HashSet;

use anyhow::Context;
use cubfn_model::descriptor::Capability;
use cubfn_model::{Arguments, Disruption, Failure, Fleet, Outcome, Plan, PlannedChange, PlannedResource};
use cubfn_runtime::{Component, wit};

use crate::batch::Batch;
use crate::history::BaselineState;
use crate::invocation_result::parse_json;
use crate::{Engine, Function, FunctionOutput, InvocationResult, Selection};

impl Engine {
    /// Grades the resources under test with every planner. No threshold is applied.
    pub(crate) fn grade_changes<'e>(&'e self, selection: &Selection) -> Result<Plan, Failure> {
        let bind_defaults = |planner: &'e Function| {
            let arguments = Arguments::bind(planner.descriptor(), &[])
                .map_err(|error| Failure::new(planner.name(), error.root_cause()))?;
            Ok((planner, arguments))
        };
        let planners = self.list_planners().into_iter().map(bind_defaults).collect::<Result<Vec<_>, Failure>>()?;
        self.run_planners(&planners, selection)
    }

    /// Returns the plan of one planner as the output of a view.
    pub(crate) fn show_plan(
        &self,
        planner: &Function,
        arguments: &Arguments,
        selection: &Selection,
    ) -> Result<InvocationResult, Failure> {
        let tested_count = selection.count_under_test(&planner.descriptor().kinds);
        let mut result = InvocationResult { tested_count, ..InvocationResult::default() };
        if tested_count > 0 {
            let plan = self.run_planners(&[(planner, arguments.clone())], selection)?;
            let json = serde_json::to_string(&plan).map_err(|error| Failure::new(planner.name(), error))?;
            result.outputs.push(FunctionOutput { json, resources: Vec::new() });
        }
        Ok(result)
    }

    /// The baseline's planners take precedence, so that a change cannot replace or remove the function that grades it.
    fn list_planners(&self) -> Vec<&Function> {
        let mut planners: Vec<_> = self.catalogue.with_capability(Capability::Planner).collect();
        let baseline = self
            .baseline_policy
            .get()
            .into_iter()
            .flat_map(|baseline| baseline.catalogue.with_capability(Capability::Planner));
        for planner in baseline.filter(|planner| !self.catalogue.contains(planner)) {
            planners.retain(|current| current.name() != planner.name());
            planners.push(planner);
        }
        planners
    }

    fn run_planners(&self, planners: &[(&Function, Arguments)], selection: &Selection) -> Result<Plan, Failure> {
        let (mut resources, mut ungraded) = (Vec::new(), HashSet::new());
        for (planner, arguments) in planners {
            let mut batches = Batch::split(selection, planner.descriptor());
            let entries = batches.iter().flat_map(|batch| &batch.entries);
            let without_baseline =
                entries.filter(|entry| entry.under_test && matches!(entry.previous, BaselineState::Unknown));
            ungraded.extend(without_baseline.map(|entry| entry.id));

            batches.retain(Batch::has_changes);
            let validate = |graded: Vec<_>, batch: &Batch| {
                graded
                    .into_iter()
                    .map(|resource| convert_resource(resource, selection.fleet, batch))
                    .collect::<anyhow::Result<Vec<_>>>()
            };
            let graded = self.call_batches(planner, Component::plan, arguments, selection, &batches, validate)?;
            resources.extend(graded.into_iter().flatten());
        }
        Ok(Plan::new(selection.fleet, resources, &ungraded))
    }
}

fn convert_resource(graded: wit::GradedResource, fleet: &Fleet, batch: &Batch) -> anyhow::Result<PlannedResource> {
    let changes = graded.changes.into_iter().map(convert_change).collect::<anyhow::Result<_>>()?;
    let id = batch
        .find_under_test(graded.resource)
        .with_context(|| format!("a grade for resource {}, which is not under test", graded.resource))?;
    Ok(PlannedResource::new(fleet, id, graded.cluster, changes))
}

fn convert_change(change: wit::GradedChange) -> anyhow::Result<PlannedChange> {
    Ok(PlannedChange {
        path: change.path,
        from: parse_json(&change.previous)?,
        to: parse_json(&change.current)?,
        disruption: match change.disruption {
            wit::Disruption::None => Disruption::None,
            wit::Disruption::InPlace => Disruption::InPlace,
            wit::Disruption::InPlaceDisruptive => Disruption::InPlaceDisruptive,
            wit::Disruption::Rolling => Disruption::Rolling,
            wit::Disruption::Replace => Disruption::Replace,
            wit::Disruption::ReplaceCluster => Disruption::ReplaceCluster,
        },
        outcome: match change.outcome {
            wit::Outcome::Applies => Outcome::Applies,
            wit::Outcome::Refused => Outcome::Refused,
            wit::Outcome::Rejected => Outcome::Rejected,
            wit::Outcome::Ignored => Outcome::Ignored,
            wit::Outcome::Duplicated => Outcome::Duplicated,
            wit::Outcome::Created => Outcome::Created,
            wit::Outcome::Deleted => Outcome::Deleted,
            wit::Outcome::Unknown => Outcome::Unknown,
        },
        blocks: change.blocks,
        reason: change.reason,
        advice: change.advice,
        approved: None,
        check: None,
    })
}
