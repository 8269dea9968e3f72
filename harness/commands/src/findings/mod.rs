//! Runs the guardrails, analyzers and rules, and applies their safe fixes.

mod fix;
mod report;
mod selector;

use anyhow::Result;

pub use self::fix::{FixReport, FixRequest};
pub use self::report::{FindingsReport, Totals};
pub use self::selector::FindingSelector;
use crate::coverage::Requirement;
use crate::options::Options;
use crate::result::CommandResult;
use crate::session::Session;

/// With [`Options::against`], reports only the findings that are not in the baseline.
pub struct FindingsRequest {
    pub selector: FindingSelector,
    /// The checks or functions whose findings are excepted.
    pub allow: Vec<String>,
}

impl FindingsRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<FindingsReport>> {
        Session::run(options, |session| {
            let (engine, only_new) = (&session.engine, options.against.is_some());
            let validators = self.selector.load_validators(session, only_new)?;
            let descriptors: Vec<_> = validators.iter().map(|validator| validator.function.descriptor()).collect();
            let fleet = session.load_for_functions(&descriptors, only_new)?;

            let selection = session.select_for_check(fleet.deployed())?;
            let mut result = if only_new {
                engine.check_new(&validators, &selection)
            } else {
                engine.check(&validators, &selection)
            };
            result.apply_allow_list(&self.allow);
            result.findings.retain(|finding| self.selector.should_show(finding));
            let requirement = if only_new { Requirement::ChangedChecked } else { Requirement::AllChecked };
            let report =
                FindingsReport::new(engine, &selection, result, &descriptors, self.selector.fail_on, requirement)?;
            session.build_result(&fleet, report)
        })
    }
}
