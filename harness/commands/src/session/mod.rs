//! Opens the store and the engine that the options specify.

mod baseline_policy;
pub mod components;
mod engine;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, bail, ensure};
use cubfn_confighub::ConfigHubStore;
use cubfn_engine::{Engine, Scope, Selection};
use cubfn_model::descriptor::{Descriptor, Kind};
use cubfn_model::{Fleet, LoadOptions, Policy, RunError, Store};
use cubfn_store_fs::DirectoryStore;

pub use self::components::find_function;
use self::engine::build_engine;
pub use self::engine::{load_built_ins, load_engine, load_policy};
use crate::coverage::{Coverage, Requirement};
use crate::options::Options;
use crate::progress;
use crate::result::{CommandResult, Report};

/// Fails if the store or the policy that `options` specifies cannot be opened. Reads no Unit.
pub fn check_options(options: &Options) -> Result<()> {
    Session::open(options).map(drop)
}

pub struct Session<'o> {
    pub options: &'o Options,
    pub store: Arc<dyn Store>,
    pub engine: Engine,
    /// The directory whose repository holds the policy. `None` on ConfigHub.
    policy_store: Option<Arc<DirectoryStore>>,
    /// Whether the input is outside the fleet that the policy belongs to.
    is_external: bool,
    /// Whether the input's destination Space is unknown, as with rendered output.
    may_lack_labels: bool,
    has_baseline_policy: OnceLock<()>,
    /// The errors from loading the fleet.
    load_errors: OnceLock<Vec<RunError>>,
}

impl<'o> Session<'o> {
    /// Runs `use_case` in a new session. If it fails, the error lists the unreadable inputs as a possible cause.
    pub fn run<T>(options: &'o Options, use_case: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let session = Self::open(options)?;
        use_case(&session).map_err(|error| session.append_load_errors(error))
    }

    fn append_load_errors(&self, error: anyhow::Error) -> anyhow::Error {
        let lines: String = self.load_errors.get().into_iter().flatten().map(|error| format!("\n  {error}")).collect();
        if lines.is_empty() {
            return error;
        }
        anyhow!("{error:#}\nThis may be because part of the fleet could not be read:{lines}")
    }

    fn open(options: &'o Options) -> Result<Self> {
        let create = |store: Arc<dyn Store>, engine| Self {
            options,
            store,
            engine,
            policy_store: None,
            is_external: false,
            may_lack_labels: false,
            has_baseline_policy: OnceLock::new(),
            load_errors: OnceLock::new(),
        };
        if options.hub {
            ensure!(
                options.against.is_none(),
                "--against applies only to directories; on ConfigHub the baseline is the last release"
            );
            return Ok(create(Arc::new(ConfigHubStore::connect()?), load_engine(options)?));
        }
        let mut directory_store = DirectoryStore::open(options.dir(), options.against.as_deref())?;
        directory_store.checks_policy_files = options.config.is_none();
        let directory_store = Arc::new(directory_store);
        let mut policy =
            options.config.as_deref().map_or_else(|| Policy::find(directory_store.root()), Policy::read)?;
        let mut policy_store = Arc::clone(&directory_store);
        // Output that was rendered to a temporary directory is checked with the working directory's policy.
        let mut is_external =
            !directory_store.is_in_repository() && (policy.path.is_none() || options.config.is_some());
        if is_external {
            let working_directory = Arc::new(DirectoryStore::open(Path::new("."), None)?);
            if options.config.is_none() {
                policy = Policy::find(working_directory.root())?;
            }
            is_external = policy.path.is_some();
            policy_store = if is_external { working_directory } else { policy_store };
        }
        let may_lack_labels = !directory_store.is_directory() || is_external && options.config.is_none();
        let session = create(directory_store, build_engine(options, policy)?);
        Ok(Self { policy_store: Some(policy_store), is_external, may_lack_labels, ..session })
    }

    /// Applies the baseline's policy in addition to the current one. If `requires_pull_request` is set, does so only in
    /// a pull request's CI run.
    ///
    /// Only the first call has an effect. Loading a fleet with its baseline also calls this.
    pub fn apply_baseline_policy(&self, requires_pull_request: bool) -> Result<()> {
        let Some(store) = self.policy_store.as_ref().filter(|_| self.has_baseline_policy.set(()).is_ok()) else {
            return Ok(());
        };
        let config = self.options.config.as_deref();
        if let Some(files) = store.find_baseline_policy(config, requires_pull_request || self.is_external)?
            && let Some(baseline) = baseline_policy::load(&self.engine, &files)?
        {
            self.engine.set_baseline_policy(baseline);
        }
        Ok(())
    }

    /// Loads the fleet, with previous revisions if `baseline` is set. Fails if there are no Units.
    pub fn load(&self, baseline: bool) -> Result<Fleet> {
        let fleet = self.load_fleet(baseline, None)?;
        self.require_units(&fleet)?;
        Ok(fleet)
    }

    /// Like `load`, for a read-only run that calls only `functions` and reports unchecked inputs itself.
    pub fn load_for_functions(&self, functions: &[&Descriptor], baseline: bool) -> Result<Fleet> {
        let baseline = baseline || functions.iter().any(|function| function.reads_previous);
        let kinds = functions.iter().flat_map(|function| function.kinds.iter().chain(&function.related_kinds)).cloned();
        let can_filter_by_kind =
            !baseline && self.options.scope.is_everything() && self.engine.policy.file.rules.is_empty();
        let fleet = self.load_fleet(baseline, can_filter_by_kind.then(|| kinds.collect()))?;
        if fleet.unchecked.is_empty() && fleet.deployed.is_none() {
            self.require_units(&fleet)?;
        }
        Ok(fleet)
    }

    pub fn require_units(&self, fleet: &Fleet) -> Result<()> {
        if fleet.units.is_empty() && fleet.load_errors.is_empty() {
            ensure!(!self.options.hub, "the organisation has no Units that you may view");
            let notes: String = Coverage::from_fleet(fleet).notes.iter().map(|note| format!("\n{note}")).collect();
            bail!("no Units: found no complete Kubernetes resource in {}{notes}", self.options.dir().display());
        }
        Ok(())
    }

    pub fn load_allowing_empty(&self, baseline: bool) -> Result<Fleet> {
        self.load_fleet(baseline, None)
    }

    fn load_fleet(&self, baseline: bool, kinds: Option<Vec<Kind>>) -> Result<Fleet> {
        progress::set_message("Reading the fleet");
        self.apply_baseline_policy(!baseline)?;
        let (exclude, scope) = (self.engine.compile_exclusions()?, self.engine.input_scope()?);
        let mut fleet = self.store.load(&LoadOptions { baseline, kinds, exclude, scope })?;
        if self.may_lack_labels || !self.options.space_labels.is_empty() {
            fleet.apply_default_labels(&self.options.space_labels.iter().cloned().collect());
        }
        self.engine.prepare(&mut fleet)?;
        self.engine.report_unmatched_policy(&mut fleet);
        self.load_errors.get_or_init(|| fleet.load_errors.clone());
        if !self.options.confined {
            // The process exits after the command, so skip the cost of dropping each Unit.
            std::mem::forget((fleet.units.clone(), fleet.deployed.clone(), fleet.renderer.clone()));
        }
        progress::set_message(format!("Running functions on {} Units", fleet.units.len()));
        Ok(fleet)
    }

    /// Selects the resources that match the scope.
    pub fn select<'f>(&self, fleet: &'f Fleet) -> Result<Selection<'f>> {
        self.engine.select(&*self.store, fleet, &self.options.scope)
    }

    /// Like [`Self::select`], plus the resources that were in scope in the baseline.
    pub fn select_for_check<'f>(&self, fleet: &'f Fleet) -> Result<Selection<'f>> {
        self.engine.select(&*self.store, fleet, &Scope { includes_baseline: true, ..self.options.scope.clone() })
    }

    /// Selects the resources of the Unit `name`, given as `SPACE/UNIT`.
    pub fn select_unit<'f>(&self, fleet: &'f Fleet, name: &str) -> Result<Selection<'f>> {
        let unit = fleet.find_unit(name)?;
        Ok(self.select(fleet)?.narrow(|id| id.unit == unit))
    }

    /// Combines `report` with the errors and unchecked inputs from loading `fleet`.
    pub fn build_result<R: Report>(&self, fleet: &Fleet, report: R) -> Result<CommandResult<R>> {
        let coverage = self.compute_coverage(fleet, &report)?;
        Ok(CommandResult::new(report, coverage))
    }

    fn compute_coverage(&self, fleet: &Fleet, report: &dyn Report) -> Result<Coverage> {
        let (requirement, checked_count) = match report.coverage() {
            Some(coverage) => coverage,
            None => (Requirement::Readable, fleet.deployed().count_checked_resources(&*self.engine.input_scope()?)),
        };
        Ok(Coverage::with_requirement(fleet, requirement).with_inputs(fleet, checked_count))
    }
}
