//! A KRM function: reads a `ResourceList`, runs a function on its items, and returns the list with edits and results.

mod config;
mod output;

use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use cubfn_commands::dispatch::{Call, CallResult, run_all_validators};
use cubfn_commands::{ExitStatus, Options, find_function, load_engine, parse_label};
use cubfn_engine::{Engine, Selection};
use cubfn_model::{Fleet, Revision, RunError, Severity, Space, Unit};
use cubfn_yaml::Change;

use self::config::FunctionConfig;
use self::output::KrmOutput;

/// The list's `functionConfig` adds to these.
pub struct KrmRequest {
    /// A full or short name, or the path of a component. `None` runs every validator.
    pub function: Option<String>,
    pub arguments: Vec<String>,
}

pub struct KrmResponse {
    /// The input, with its comments and layout preserved.
    pub resource_list: String,
    /// The failing findings and the errors, for standard error.
    pub messages: String,
    pub status: ExitStatus,
}

impl KrmRequest {
    pub fn run(self, options: &Options, input: &mut dyn Read) -> Result<KrmResponse> {
        let mut bytes = Vec::new();
        input.take(cubfn_yaml::MAX_UNIT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        let text = cubfn_yaml::decode(bytes).map_err(to_stdin_error)?;
        let (current, list) = rayon::join(|| Revision::parse(text.clone()), || cubfn_yaml::read_value(&text));
        let (current, list) = (current.map_err(to_stdin_error)?, list.map_err(to_stdin_error)?);
        ensure!(list["kind"] == "ResourceList", "standard input is not a ResourceList");
        let item_count = list["items"].as_array().map_or(0, Vec::len);
        ensure!(item_count == current.resources.len(), "an item of the ResourceList is not one Kubernetes resource");
        let mut config = FunctionConfig::from_value(&list["functionConfig"])?;
        // Early releases of kpt nest the results under `items`.
        let results_path = if list["results"].is_object() { "results.items" } else { "results" };
        drop((list, text));
        let engine = load_engine(options)?;
        let mut fleet = build_fleet(current.clone());
        let labels = config.take("space-label").unwrap_or_default();
        let labels = labels.split(',').filter(|label| !label.is_empty()).map(|label| parse_label(label.trim()));
        let labels = labels.chain(options.space_labels.iter().cloned().map(Ok)).collect::<Result<_, _>>();
        fleet.apply_default_labels(&labels.map_err(|error| anyhow!("space-label: {error}"))?);
        engine.prepare(&mut fleet)?;

        let KrmOutput { edits, results, messages, status } = self.run_function(&engine, &fleet, config, options)?;
        let mut edits: Vec<_> = edits.iter().map(|(path, change)| (path.as_str(), change.clone())).collect();
        edits.extend(results.into_iter().map(|result| (results_path, Change::Append(result))));
        Ok(KrmResponse {
            resource_list: cubfn_yaml::edit_value(&current.text, &edits).map_err(to_stdin_error)?,
            messages,
            status,
        })
    }

    fn run_function(
        self,
        engine: &Engine,
        fleet: &Fleet,
        mut config: FunctionConfig,
        options: &Options,
    ) -> Result<KrmOutput> {
        let select = |fleet| {
            let filter = options.scope.resource_filter.as_ref();
            Selection::all(fleet).narrow(|id| filter.is_none_or(|filter| filter.matches_resource(fleet.resource(id))))
        };
        let fail_on =
            config.take("fail-on").map_or(Ok(Severity::High), |severity| severity.parse()).context("fail-on")?;
        let allow: Vec<_> =
            config.take("allow").iter().flat_map(|list| list.split(',')).map(|check| check.trim().to_owned()).collect();
        let result = match self.function.or(config.take("function")) {
            None => {
                ensure!(config.0.is_empty(), "the functionConfig has arguments and no `function`");
                CallResult::Checked(run_all_validators(engine, &select(fleet.deployed()), &allow)?)
            }
            Some(name) => {
                let mut from_file = None;
                let function = find_function(options, &engine.catalogue, &name, &mut from_file)?;
                let call = Call::new(function, config.bind(function.descriptor(), &self.arguments)?, &allow);
                call.run(engine, &select(if function.is_validator() { fleet.deployed() } else { fleet }))?
            }
        };
        match result {
            CallResult::Checked(result) => Ok(KrmOutput::from_check_result(fleet, &result, fail_on)),
            CallResult::Proposed(proposal) => KrmOutput::default().with_proposal(fleet, *proposal),
            CallResult::Returned(result) => Ok(KrmOutput::from_view(&result.parse_output()?)),
        }
    }
}

/// Wraps the items in a single Unit. As with standard input, the fleet may be incomplete.
fn build_fleet(current: Arc<Revision>) -> Fleet {
    Fleet {
        spaces: vec![Space { slug: "stdin".into(), ..Space::default() }],
        units: vec![Arc::new(Unit { slug: "items".into(), current, ..Unit::default() })],
        ..Fleet::default()
    }
}

fn to_stdin_error(error: cubfn_yaml::Error) -> RunError {
    RunError::from_yaml_error("standard input", error)
}
