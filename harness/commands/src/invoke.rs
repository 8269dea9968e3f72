//! Runs a single function of any role on the fleet.

use anyhow::Result;
use cubfn_engine::{Function, Selection};
use cubfn_model::descriptor::{Capability, Descriptor, Role};
use cubfn_model::{Argument, Arguments, Fleet, Severity};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::coverage::Requirement;
use crate::dispatch::{Call, CallResult};
use crate::findings::FindingsReport;
use crate::options::{Options, take_location_arguments};
use crate::result::{CommandResult, Report};
use crate::session::{Session, find_function};
use crate::write::{WriteOptions, WriteReport};

pub struct InvokeRequest {
    /// A full or short name, or the path of a component.
    pub function: String,
    /// Each is `VALUE`, `--name=VALUE`, or `--name` followed by its value.
    pub arguments: Vec<String>,
    /// The lowest severity that fails a validator.
    pub fail_on: Severity,
    pub write: WriteOptions,
}

/// The report that matches the function's role.
#[derive(Serialize)]
#[serde(untagged)]
pub enum InvokeReport {
    Findings(Box<FindingsReport>),
    Write(Box<WriteReport>),
    View(ViewReport),
}

impl InvokeRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<InvokeReport>> {
        Session::run(options, |session| {
            let mut from_file = None;
            let function = find_function(options, &session.engine.catalogue, &self.function, &mut from_file)?;
            self.invoke_function(session, function)
        })
    }

    fn invoke_function(&self, session: &Session, function: &Function) -> Result<CommandResult<InvokeReport>> {
        let descriptor = function.descriptor();
        let mut arguments = Argument::from_words(descriptor, &self.arguments)?;
        let location_arguments = take_location_arguments(descriptor, &mut session.options.scope.clone());
        let uses_scope = location_arguments.is_empty();
        arguments.extend(location_arguments);
        let call = Call::new(function, Arguments::bind(descriptor, &arguments)?, &self.write.allow);

        let fleet = load_fleet(session, function)?;
        let target = if function.is_validator() { fleet.deployed() } else { &fleet };
        let selection = match descriptor.role {
            _ if !uses_scope => Selection::all(target),
            Role::Mutation => session.select(target)?,
            _ => session.select_for_check(target)?,
        };
        Ok(match call.run(&session.engine, &selection)? {
            CallResult::Checked(result) => {
                let requirement = get_requirement(descriptor);
                let report =
                    FindingsReport::new(&session.engine, &selection, result, &[descriptor], self.fail_on, requirement)?;
                session.build_result(&fleet, report)?.map(|report| InvokeReport::Findings(report.into()))
            }
            CallResult::Proposed(proposal) => {
                let report = self.write.finish_mutation(session, function, &fleet, *proposal)?;
                session.build_result(&fleet, report)?.map(|report| InvokeReport::Write(report.into()))
            }
            CallResult::Returned(result) => {
                session.build_result(&fleet, ViewReport::from(result.parse_output()?))?.map(InvokeReport::View)
            }
        })
    }
}

fn load_fleet(session: &Session, function: &Function) -> Result<Fleet> {
    let descriptor = function.descriptor();
    session.apply_baseline_policy(descriptor.role != Role::Mutation && session.options.against.is_none())?;
    if !function.built_in || descriptor.has_capability(Capability::RuleEvaluator) {
        session.engine.init_input_scope(&descriptor.kinds)?;
    }
    match descriptor.role {
        Role::Mutation if descriptor.creates_units => session.load_allowing_empty(true),
        Role::Mutation => session.load(true),
        Role::View => {
            let fleet = session.load_for_functions(&[descriptor], false)?;
            session.require_units(&fleet).map(|()| fleet)
        }
        Role::Guardrail | Role::Analyzer => session.load_for_functions(&[descriptor], false),
    }
}

/// The gate judges a change, so an unchanged input does not make its run incomplete.
fn get_requirement(descriptor: &Descriptor) -> Requirement {
    if descriptor.has_capability(Capability::Gate) { Requirement::ChangedChecked } else { Requirement::AllChecked }
}

/// A view's JSON output. A value that is not an object is nested under `output`.
#[derive(Serialize)]
pub struct ViewReport(pub Map<String, Value>);

impl From<Value> for ViewReport {
    fn from(output: Value) -> Self {
        match output {
            Value::Object(entries) => Self(entries),
            other => Self([("output".to_owned(), other)].into_iter().collect()),
        }
    }
}

impl Report for ViewReport {}
