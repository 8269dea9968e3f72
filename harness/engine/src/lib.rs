//! Selects resources, invokes functions, applies edits and re-checks them.
//!
//! Data flows one way. A store loads a fleet, and a [`Scope`] narrows it to a [`Selection`]. Then
//! [`Engine::check`] returns findings, [`Engine::call`] a view's output, and [`Engine::mutate`] a graded and re-checked
//! [`Proposal`] that the store may commit. The CLI, the bot, MCP and KRM are frontends to these calls.
//!
//! The engine looks up functions by role and capability, never by name.

mod annotations;
mod batch;
mod call;
mod catalogue;
mod check;
mod coverage;
mod draft;
mod exceptions;
mod fix;
mod gate;
mod history;
mod inventory;
mod invocation_result;
mod label_context;
pub mod merge;
mod new_findings;
mod pipeline;
mod planner;
mod policy;
mod review;
mod scope;
mod selection;
mod validator;
mod verdict;

pub use catalogue::{Catalogue, Function};
pub use check::CheckResult;
pub use draft::Draft;
pub use exceptions::{ExceptedFinding, StaleException};
pub use fix::FixResult;
pub use invocation_result::{Destination, Edit, FunctionOutput, InvocationResult};
pub use pipeline::{Proposal, Refusal};
pub use policy::{BaselinePolicy, PolicyChange};
pub use scope::Scope;
pub use selection::Selection;
pub use validator::Validator;
pub use verdict::Assessment;

use std::sync::{Arc, OnceLock};

use cubfn_model::{InputScope, Policy, Revision};
use jiff::civil::Date;

pub struct Engine {
    pub catalogue: Catalogue,
    pub policy: Policy,
    /// Overrides the current date.
    pub pinned_date: Option<Date>,
    /// Manifests from outside the fleet that functions may consult, such as CRDs.
    pub external_crds: Vec<Arc<Revision>>,
    baseline_policy: OnceLock<BaselinePolicy>,
    input_scope: OnceLock<Arc<InputScope>>,
}

impl Engine {
    /// Fails if the policy names a function that the catalogue lacks.
    pub fn new(catalogue: Catalogue, mut policy: Policy, pinned_date: Option<Date>) -> anyhow::Result<Self> {
        let validators = catalogue.list_validator_descriptors();
        policy.bind_functions(&validators);
        policy.check_names(&validators)?;
        Ok(Self {
            catalogue,
            policy,
            pinned_date,
            external_crds: Vec::new(),
            baseline_policy: OnceLock::new(),
            input_scope: OnceLock::new(),
        })
    }

    /// Returns `pinned_date`, or the current date in UTC.
    pub fn today(&self) -> Date {
        self.pinned_date.unwrap_or_else(|| jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date())
    }
}
