//! Implements ConfigHub's function API. Each request concerns one Unit.

mod arguments;
mod invocation;
mod mutations;
mod outputs;
mod related;
mod selections;
mod target_unit;
mod template;
mod verdict;
mod wire;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use cubfn_commands::channel::{ExposedFunction, build_declaration};
use cubfn_confighub::Client;
use cubfn_confighub::entities::KUBERNETES_YAML;
use cubfn_engine::Engine;
use cubfn_model::filter::Filter;
use serde_json::Value;

use self::outputs::{Output, Outputs};
use self::related::RelatedUnitReader;
use self::target_unit::TargetUnit;
use self::wire::Invocation;
pub use self::wire::{Request, Response};

/// Filters are cached because Triggers repeat a few of them, and compiling a pattern takes longer than running a check.
const FILTER_CACHE_CAPACITY: usize = 256;

pub struct Executor {
    engine: Engine,
    reader: Option<RelatedUnitReader>,
    filter_cache: Mutex<HashMap<String, Arc<Filter>>>,
}

/// The result of one invocation.
enum InvocationOutcome {
    Completed(Option<Output>),
    /// The function did not run because its arguments or filter are invalid.
    InvalidArguments(anyhow::Error),
    Failed(anyhow::Error),
}

impl Executor {
    /// If `client` is `None`, a function that needs other Units fails unless the request includes them.
    pub fn new(engine: Engine, client: Option<Client>) -> Self {
        Self { engine, reader: client.map(RelatedUnitReader::new), filter_cache: Mutex::default() }
    }

    pub fn build_declaration(&self) -> Result<Value> {
        build_declaration(&self.engine)
    }

    /// Runs the request's functions in order, each on the output data of the previous one.
    ///
    /// Returns `Err` if the request as a whole fails. Errors of individual functions are reported in the response.
    pub fn invoke(&self, mut request: Request, deadline: Instant) -> Result<Response> {
        let toolchain = &request.context.toolchain_type;
        ensure!(toolchain == KUBERNETES_YAML, "cubfn serves only {KUBERNETES_YAML}, not {toolchain:?}");
        ensure!(request.rows.is_empty(), "the request has Rows, but cubfn has no reducer functions");
        let filter = self.get_or_parse_filter(&request.where_resource)?;
        let data = std::mem::take(&mut request.config_data);
        let mut target_unit = TargetUnit::new(self, &request, data)?;

        let mut response = Response::for_unit(&request.context);
        let mut outputs = Outputs::new(&request);
        let mut remaining_filter_count = request.num_filters;
        for (index, invocation) in request.function_invocations.iter().enumerate() {
            ensure!(Instant::now() < deadline, "the run timed out after {index} of its functions");
            let exposed = match ExposedFunction::find(&self.engine, &invocation.function_name) {
                Ok(exposed) => exposed,
                Err(error) => {
                    response.record_error(&error);
                    if request.stop_on_error { break } else { continue }
                }
            };
            let is_filter = exposed.validates() && remaining_filter_count > 0;
            remaining_filter_count -= i64::from(is_filter);
            let outcome = self.run_invocation(&exposed, invocation, index, filter.as_deref(), &mut target_unit);
            response.invocation_outcomes.push((exposed.name().to_owned(), outcome.metric_label()));
            let (error, output) = match outcome {
                InvocationOutcome::Completed(Some(output)) if is_filter && output.is_failed_verdict() => break,
                InvocationOutcome::Completed(output) => (None, output),
                InvocationOutcome::InvalidArguments(error) => (Some(error), None),
                InvocationOutcome::Failed(error) => {
                    // Fail closed: a validator that could not run must not pass.
                    let output = exposed.validates().then(|| verdict::from_error(&error));
                    (Some(error), output)
                }
            };
            if let Some(error) = error {
                response.record_error(&error);
                if request.stop_on_error {
                    break;
                }
            }
            if let Some(Err(conflict)) = output.map(|output| outputs.add(index, exposed.name(), output)) {
                response.add_error_message(conflict);
            }
        }
        outputs.write_to(&mut response);
        target_unit.write_to(&mut response);
        Ok(response)
    }

    fn run_invocation(
        &self,
        exposed: &ExposedFunction,
        invocation: &Invocation,
        index: usize,
        request_filter: Option<&Filter>,
        target_unit: &mut TargetUnit,
    ) -> InvocationOutcome {
        let prepare = || {
            let invocation_filter =
                self.get_or_parse_filter(&invocation.where_resource).with_context(|| exposed.name().to_owned())?;
            Ok((arguments::bind(exposed, invocation, target_unit)?, invocation_filter))
        };
        let (bound, invocation_filter) = match prepare() {
            Ok(prepared) => prepared,
            Err(error) => return InvocationOutcome::InvalidArguments(error),
        };
        let filters: Vec<_> = request_filter.into_iter().chain(invocation_filter.as_deref()).collect();
        invocation::run(exposed, bound, &filters, index, target_unit)
            .map_or_else(InvocationOutcome::Failed, InvocationOutcome::Completed)
    }

    fn get_or_parse_filter(&self, text: &str) -> Result<Option<Arc<Filter>>> {
        if text.is_empty() {
            return Ok(None);
        }
        let lock_cache = || self.filter_cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(filter) = lock_cache().get(text) {
            return Ok(Some(Arc::clone(filter)));
        }
        let filter = Arc::new(text.parse().map_err(|error| anyhow!("WhereResource: {error}"))?);
        let mut cache = lock_cache();
        if cache.len() == FILTER_CACHE_CAPACITY {
            cache.clear();
        }
        cache.insert(text.to_owned(), Arc::clone(&filter));
        Ok(Some(filter))
    }
}

impl InvocationOutcome {
    fn metric_label(&self) -> &'static str {
        match self {
            Self::Completed(Some(output)) if output.is_failed_verdict() => "failed",
            Self::Completed(_) => "ok",
            Self::InvalidArguments(_) | Self::Failed(_) => "error",
        }
    }
}
