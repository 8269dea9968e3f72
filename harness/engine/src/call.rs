//! Calls one function on a selection, running its batches in parallel.

use cubfn_model::descriptor::Capability;
use cubfn_model::{Arguments, Failure};
use cubfn_runtime::{CallResult, Component, Limits, wit};
use rayon::prelude::*;

use crate::batch::Batch;
use crate::{Engine, Function, InvocationResult, Selection};

/// One of the functions that a component exports, such as [`Component::invoke`].
pub(crate) type Export<Response> = fn(&Component, &wit::Request, Limits) -> CallResult<Response>;

impl Engine {
    /// If none of the function's kinds is under test, it is not compiled or called, and the result is empty.
    pub fn call(
        &self,
        function: &Function,
        arguments: &Arguments,
        selection: &Selection,
    ) -> Result<InvocationResult, Failure> {
        let descriptor = function.descriptor();
        if function.is_evaluated_from_plan() {
            return self.evaluate_gate(function, arguments, selection);
        }
        if descriptor.has_capability(Capability::Planner) {
            return self.show_plan(function, arguments, selection);
        }
        let validate = |response, batch: &Batch| InvocationResult::validate(response, descriptor, batch);
        let batches = Batch::split(selection, descriptor);
        let mut merged = InvocationResult::default();
        for result in self.call_batches(function, Component::invoke, arguments, selection, &batches, validate)? {
            merged.extend(result);
        }
        Ok(merged)
    }

    /// Calls `export` once for each batch, and converts each response with `validate`.
    pub(crate) fn call_batches<Response, Validated: Send>(
        &self,
        function: &Function,
        export: Export<Response>,
        arguments: &Arguments,
        selection: &Selection,
        batches: &[Batch],
        validate: impl Fn(Response, &Batch) -> anyhow::Result<Validated> + Sync,
    ) -> Result<Vec<Validated>, Failure> {
        if batches.is_empty() {
            return Ok(Vec::new());
        }
        let component = function.compile().map_err(|error| Failure::new(function.name(), error))?;
        let call = |batch: &Batch| {
            let request = batch.build_request(selection, arguments.to_json(), self.today().to_string());
            let limits = Limits::for_input(batch.byte_count + request.context.as_ref().map_or(0, String::len));
            match export(component, &request, limits).map_err(|error| Failure::new(function.name(), error))? {
                Ok(response) => validate(response, batch)
                    .map_err(|error| Failure::new(function.name(), format!("returned {error:#}"))),
                Err(wit::Failure::Invalid(message)) => Err(Failure::new(function.name(), message)),
                Err(wit::Failure::Refused(message)) => {
                    Err(Failure { refused: true, ..Failure::new(function.name(), message) })
                }
            }
        };
        match batches {
            // A single batch runs on the calling thread, which reduces latency for the bot's small requests.
            [batch] => Ok(vec![call(batch)?]),
            batches => batches.par_iter().map(call).collect(),
        }
    }
}
