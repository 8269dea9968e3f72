//! Which validators run, and which of their findings are reported.

use anyhow::Result;
use cubfn_engine::Validator;
use cubfn_model::{Finding, Severity};

use crate::session::Session;

pub struct FindingSelector {
    /// Guardrails, analyzers or rules, by short or full name. Empty selects all.
    pub only: Vec<String>,
    /// The lowest severity to report. A finding that fails the run is always reported.
    pub severity: Severity,
    /// The lowest severity that fails the run.
    pub fail_on: Severity,
}

impl FindingSelector {
    /// `uses_baseline` is whether the run reads the baseline, whose policy may add validators.
    pub(super) fn load_validators<'s>(&self, session: &'s Session, uses_baseline: bool) -> Result<Vec<Validator<'s>>> {
        session.apply_baseline_policy(!uses_baseline)?;
        let engine = &session.engine;
        // Load in parallel: loading the functions dominates a run on a single file.
        rayon::join(|| engine.load_validators(&self.only), || engine.input_scope()).0
    }

    pub(super) fn should_show(&self, finding: &Finding) -> bool {
        finding.severity >= self.severity || finding.fails(self.fail_on)
    }
}
