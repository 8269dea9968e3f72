//! Runs one invocation, and converts its result to ConfigHub's output types.

use std::cmp::Reverse;

use anyhow::{Result, bail, ensure};
use cubfn_commands::channel::{ALLOW, ExposedFunction};
use cubfn_commands::dispatch::{Call, CallResult, Mode};
use cubfn_engine::{Proposal, Refusal, Selection};
use cubfn_model::RunError;
use cubfn_model::descriptor::Capability;
use cubfn_model::filter::Filter;
use serde_json::{Value, json};

use super::arguments::BoundArguments;
use super::outputs::Output;
use super::target_unit::TargetUnit;
use super::verdict;

pub fn run(
    exposed: &ExposedFunction,
    bound: BoundArguments,
    filters: &[&Filter],
    index: usize,
    target_unit: &mut TargetUnit,
) -> Result<Option<Output>> {
    let engine = &target_unit.executor.engine;
    let fleet = target_unit.build_fleet(exposed, filters)?;
    let target = if exposed.validates() && !exposed.is_vet_cel() { fleet.deployed() } else { &fleet };
    let selection =
        Selection::all(target).narrow(|id| filters.iter().all(|filter| filter.matches_resource(target.resource(id))));
    if exposed.validates() {
        let errors = fleet.find_errors(exposed.descriptor().has_capability(Capability::Gate));
        ensure!(errors.is_empty() || exposed.evaluates_cel(), join_errors(&errors));
    }
    let BoundArguments { arguments, threshold, allow } = bound;
    let ExposedFunction { function, rule } = *exposed;
    let call = Call { function, rule, arguments: Some(arguments), allow: &allow, mode: Mode::WithoutLines };
    match call.run(engine, &selection)? {
        CallResult::Checked(mut result) => {
            ensure!(result.errors.is_empty(), join_errors(&result.errors));
            result.findings.sort_by_key(|finding| (Reverse(finding.severity), finding.resource));
            match result.outputs.first().filter(|_| exposed.is_vet_cel()) {
                Some(output) => verdict::from_cel_result(&output.json, &result).map(Some),
                None => Ok(Some(verdict::from_findings(target, &result.findings, threshold))),
            }
        }
        CallResult::Proposed(proposal) => {
            let output = review_proposal(exposed, &proposal)?;
            if let Some(write) = proposal.changes.writes.into_iter().next() {
                target_unit.record_change(index, write.revision);
            }
            Ok(output)
        }
        CallResult::Returned(result) => {
            Ok(Some(result.parse_output()?).filter(|output| !output.is_null()).map(Output::Json))
        }
    }
}

/// Returns the mutation's report, or an error if the change must not be written.
fn review_proposal(exposed: &ExposedFunction, proposal: &Proposal) -> Result<Option<Output>> {
    let name = exposed.name();
    ensure!(proposal.errors.is_empty(), "{name}: the change could not be checked:\n{}", join_errors(&proposal.errors));
    let (allowed, refused): (Vec<_>, Vec<_>) = proposal.refusals.iter().partition(|refusal| refusal.allowed);
    if !refused.is_empty() {
        let format_refusal = |Refusal { finding, .. }: &Refusal| {
            let location = format!("{} {} {}", finding.kind, finding.name, finding.path);
            format!(
                "{name}: refused by {0} (--{ALLOW}={0} overrides): {1}: {2}",
                finding.check,
                location.trim_end(),
                verdict::format_message(finding)
            )
        };
        bail!(refused.into_iter().map(format_refusal).collect::<Vec<_>>().join("\n"));
    }
    if proposal.changes.writes.is_empty() && proposal.warnings.is_empty() && proposal.output.is_null() {
        return Ok(None);
    }
    let mut report =
        json!({"function": name, "plan": proposal.plan.units, "advice": proposal.warnings, "allowed": allowed});
    if !proposal.output.is_null() {
        report["output"] = Value::clone(&proposal.output);
    }
    Ok(Some(Output::Yaml(cubfn_yaml::to_yaml(&report))))
}

fn join_errors(errors: &[RunError]) -> String {
    errors.iter().map(RunError::to_string).collect::<Vec<_>>().join("\n")
}
