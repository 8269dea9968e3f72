//! Parses, executes and reports one run.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use cubfn_commands::channel::COMMAND;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use tracing::{debug, error, info, warn};

use super::{Bot, backoff};
use crate::id::is_valid_id;
use crate::{Request, Response};

/// Used if the run has no `TimeoutAt`.
const DEFAULT_RUN_TIMEOUT: Duration = Duration::from_secs(30);
/// Prevents every run from timing out when the local clock is ahead of the server's.
const MIN_RUN_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPORT_ATTEMPTS: usize = 15;

pub struct Run {
    pub id: String,
    /// Runs with the same `unit_id` execute in arrival order.
    pub unit_id: String,
    deadline: Instant,
    envelope: Value,
}

#[derive(Serialize)]
#[serde(tag = "Status", rename_all_fields = "PascalCase")]
enum RunOutcome {
    /// The sequence ran, even if a function failed.
    Completed {
        result: Box<Response>,
    },
    Failed {
        error_message: String,
    },
    Rejected {
        error_message: String,
    },
}

impl RunOutcome {
    fn status(&self) -> &'static str {
        match self {
            Self::Completed { .. } => "Completed",
            Self::Failed { .. } => "Failed",
            Self::Rejected { .. } => "Rejected",
        }
    }
}

impl Run {
    /// Returns `None` if `message` is not a `CommandRun` or has no valid ID.
    pub fn from_message(mut message: Value) -> Option<Self> {
        if message["Kind"] != "CommandRun" {
            debug!(kind = message["Kind"].as_str(), "skipped a message that is not a CommandRun");
            return None;
        }
        let envelope = message["CommandRun"].take();
        let Some(id) = envelope["CommandRunID"].as_str().filter(|id| is_valid_id(id)) else {
            warn!("skipped a run without a valid CommandRunID");
            return None;
        };
        let unit_id = envelope["Params"]["request"]["UnitID"].as_str().unwrap_or(id);
        let timeout = envelope["TimeoutAt"].as_str().and_then(|time| time.parse::<Timestamp>().ok());
        let remaining = timeout.map(|time| Timestamp::now().duration_until(time).try_into().unwrap_or_default());
        let deadline = Instant::now() + remaining.unwrap_or(DEFAULT_RUN_TIMEOUT).max(MIN_RUN_TIMEOUT);
        Some(Self { id: id.into(), unit_id: unit_id.into(), deadline, envelope })
    }

    fn take_request(&mut self) -> Result<Request, String> {
        if self.envelope["Command"] != COMMAND {
            return Err(format!("cubfn handles only the command {COMMAND}"));
        }
        let request = self.envelope.pointer_mut("/Params/request").filter(|request| request.is_object());
        let request = request.ok_or("the run has no `request` object; use `cub function do --channel`")?.take();
        serde_json::from_value(request).map_err(|error| format!("`request` is not a function request: {error}"))
    }
}

impl Bot {
    pub(super) fn run_worker(&self) {
        loop {
            self.queue.process_next(|mut run| {
                let outcome = self.execute(&mut run);
                self.deliver_result(&run.id, &outcome);
            });
        }
    }

    fn execute(&self, run: &mut Run) -> RunOutcome {
        let started = Instant::now();
        let mut outcome = match run.take_request() {
            Err(error_message) => RunOutcome::Rejected { error_message },
            Ok(request) => match catch_unwind(AssertUnwindSafe(|| self.executor.invoke(request, run.deadline))) {
                Ok(Ok(response)) => RunOutcome::Completed { result: response.into() },
                Ok(Err(error)) => RunOutcome::Failed { error_message: format!("{error:#}") },
                Err(_) => RunOutcome::Failed { error_message: "cubfn panicked; see its log for the location".into() },
            },
        };
        let (status, elapsed) = (outcome.status(), started.elapsed());
        self.status.count_run(status, elapsed);
        match &mut outcome {
            RunOutcome::Completed { result } => {
                let (space, unit) = (&result.space_slug, &result.unit_slug);
                let (functions, errors, micros) =
                    (result.invocation_outcomes.len(), result.error_messages.len(), elapsed.as_micros() as u64);
                info!(run = run.id, status, space, unit, functions, errors, micros, "ran");
                result
                    .invocation_outcomes
                    .drain(..)
                    .for_each(|(function, outcome)| self.status.count_invocation(function, outcome));
            }
            RunOutcome::Failed { error_message } => warn!(run = run.id, status, error = error_message.as_str(), "ran"),
            // The error message is not logged because it may quote the request.
            RunOutcome::Rejected { .. } => warn!(run = run.id, status, "ran"),
        }
        outcome
    }

    fn deliver_result(&self, run: &str, outcome: &RunOutcome) {
        let mut reported = self.report_with_retries(run, outcome);
        if let (Err(rejection), RunOutcome::Completed { .. }) = (&reported, outcome)
            && matches!(rejection.status(), Some(400 | 413 | 422))
        {
            // Otherwise the caller would get no response until the run timed out.
            reported = self.report_with_retries(
                run,
                &RunOutcome::Failed { error_message: format!("the result was refused: {rejection}") },
            );
        }
        if let Err(failure) = reported {
            self.status.results_abandoned.inc();
            // The server's error message is not logged because it may quote the result.
            error!(run, status = failure.status(), "failed to report a result; not retrying");
        }
    }

    fn report_with_retries(&self, run: &str, outcome: &RunOutcome) -> Result<(), cubfn_confighub::Error> {
        let base_delay = self.settings.retry_delay;
        let deadline = Instant::now() + 300 * base_delay;
        let mut delays = backoff(base_delay, 30 * base_delay)
            .take(MAX_REPORT_ATTEMPTS - 1)
            .take_while(|delay| Instant::now() + *delay < deadline);
        loop {
            let failure = match self.channel.report_result(run, outcome) {
                Ok(Some(status)) if status != outcome.status() => {
                    warn!(run, status, "the result was reported after the run had ended");
                    return Ok(());
                }
                Ok(_) => return Ok(()),
                Err(failure) => failure,
            };
            self.status.count_failure("result");
            match delays.next().filter(|_| failure.is_transient() || failure.status() == Some(409)) {
                Some(delay) => std::thread::sleep(delay),
                None => return Err(failure),
            }
        }
    }
}
