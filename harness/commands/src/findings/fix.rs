//! Applies the safe fixes of the findings.

use anyhow::Result;
use cubfn_engine::{FixResult, Selection, Validator};
use cubfn_model::{Finding, RunError};
use serde::Serialize;

use super::selector::FindingSelector;
use crate::coverage::Requirement;
use crate::options::Options;
use crate::result::{CommandResult, ExitStatus, Report};
use crate::session::Session;
use crate::write::{WriteOptions, WriteReport};

pub struct FixRequest {
    pub selector: FindingSelector,
    pub write: WriteOptions,
}

#[derive(Serialize)]
pub struct FixReport {
    pub fixed: Vec<Finding>,
    /// The findings that remain after the fixes are written.
    pub remaining: Vec<Finding>,
    #[serde(flatten)]
    pub write: WriteReport,
    #[serde(skip)]
    still_fails: bool,
    #[serde(skip)]
    checked_resources: usize,
}

impl FixRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<FixReport>> {
        Session::run(options, |session| {
            let validators = self.selector.load_validators(session, true)?;
            let fleet = session.load(true)?;
            session.build_result(&fleet, self.apply_fixes(session, &validators, &session.select(&fleet)?)?)
        })
    }

    fn apply_fixes(&self, session: &Session, validators: &[Validator], selection: &Selection) -> Result<FixReport> {
        let FixResult { mut proposal, fixed, remaining: mut remaining_result } = session.engine.fix(
            validators,
            selection,
            |finding| self.selector.should_show(finding),
            &self.write.allow,
        )?;
        remaining_result.findings.retain(|finding| self.selector.should_show(finding));
        proposal
            .errors
            .extend(remaining_result.errors.into_iter().chain(session.engine.report_empty_scope(selection)?));

        let write = self.write.commit_or_preview(session, selection.fleet, proposal)?;
        let mut unfixed = remaining_result.findings.iter().chain(fixed.iter().filter(|_| !write.committed));
        let still_fails = unfixed.any(|finding| finding.fails(self.selector.fail_on));
        let checked_resources = selection.fleet.deployed().count_checked_resources(&*session.engine.input_scope()?);
        Ok(FixReport { fixed, remaining: remaining_result.findings, write, still_fails, checked_resources })
    }
}

impl Report for FixReport {
    fn exit_status(&self) -> ExitStatus {
        self.write.exit_status().max(ExitStatus::from_check_failed(self.still_fails))
    }

    fn errors(&self) -> &[RunError] {
        self.write.errors()
    }

    fn coverage(&self) -> Option<(Requirement, usize)> {
        Some((Requirement::AllChecked, self.checked_resources))
    }
}
