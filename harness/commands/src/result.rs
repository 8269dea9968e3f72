//! What a request returns.

use std::collections::HashSet;

use cubfn_model::{Failure, RunError};
use serde::Serialize;

use crate::coverage::{Coverage, Requirement};

/// The exit status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExitStatus {
    #[default]
    Success = 0,
    /// Failing findings, a blocking plan or a refused write.
    CheckFailed = 1,
    /// The command could not run, or did not check every input.
    Incomplete = 2,
}

impl ExitStatus {
    pub fn from_check_failed(fails: bool) -> Self {
        if fails { Self::CheckFailed } else { Self::Success }
    }

    /// The status of a request that returned `error`. A function's refusal is a verdict, not a failure to run.
    pub fn from_error(error: &anyhow::Error) -> Self {
        let is_refusal = error.downcast_ref::<Failure>().is_some_and(|failure| failure.refused);
        if is_refusal { Self::CheckFailed } else { Self::Incomplete }
    }
}

/// A report and the coverage of its run. It serializes as one JSON object with the keys of both.
#[derive(Serialize)]
pub struct CommandResult<R> {
    #[serde(flatten)]
    pub report: R,
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(skip)]
    pub status: ExitStatus,
}

/// What a report contributes to the status and coverage of its [`CommandResult`].
pub(crate) trait Report {
    fn exit_status(&self) -> ExitStatus {
        ExitStatus::Success
    }

    /// Errors other than those from loading the fleet. Any error makes the exit status `Incomplete`.
    fn errors(&self) -> &[RunError] {
        &[]
    }

    /// For a report that gives a verdict: which inputs must be checked, and how many resources were.
    fn coverage(&self) -> Option<(Requirement, usize)> {
        None
    }
}

impl<R> CommandResult<R> {
    pub(crate) fn new(report: R, mut coverage: Coverage) -> Self
    where
        R: Report,
    {
        add_new_errors(&mut coverage, report.errors());
        let status = if coverage.errors.is_empty() { report.exit_status() } else { ExitStatus::Incomplete };
        Self { report, coverage, status }
    }

    /// The result of a request that reads no fleet.
    pub(crate) fn without_fleet(report: R) -> Self
    where
        R: Report,
    {
        Self::new(report, Coverage::default())
    }

    pub fn map<T>(self, convert: impl FnOnce(R) -> T) -> CommandResult<T> {
        CommandResult { report: convert(self.report), coverage: self.coverage, status: self.status }
    }
}

fn add_new_errors(coverage: &mut Coverage, errors: &[RunError]) {
    let listed: HashSet<_> = coverage.errors.iter().collect();
    let new_errors: Vec<_> = errors.iter().filter(|error| !listed.contains(error)).cloned().collect();
    coverage.errors.extend(new_errors);
}
