//! The in-scope inputs of a fleet that no function can check.

use std::collections::{BTreeSet, HashSet};
use std::fmt;

use serde::Serialize;

use super::{Fleet, RunError};

/// The suffix of most remediation messages.
pub const EXCLUDE_HINT: &str = "or accept it under `exclude` in cubfn.yaml";

/// An input that is in scope and was not checked.
#[derive(Clone, Debug, Default, Serialize)]
pub struct UncheckedInput {
    /// A file, or `SPACE/UNIT`.
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub reason: String,
    pub remediation: String,
    /// False only if neither it nor anything that it depends on differs from the baseline.
    pub changed: bool,
    /// The files of the Units that it depends on.
    #[serde(skip)]
    pub inputs: Vec<String>,
}

/// Why the resources that an input contains or produces cannot be checked.
#[derive(Clone, Debug, Default)]
pub struct CoverageGap {
    pub line: Option<usize>,
    pub reason: String,
    pub remediation: String,
    /// The kinds that it may define. `None` if they are unknown.
    pub kinds: Option<BTreeSet<String>>,
}

impl CoverageGap {
    pub fn new(reason: impl Into<String>, remediation: impl fmt::Display) -> Self {
        Self { reason: reason.into(), remediation: format!("{remediation}, {EXCLUDE_HINT}"), ..Self::default() }
    }
}

impl UncheckedInput {
    pub fn to_error(&self) -> RunError {
        let message = format!("not checked: {}; {}", self.reason, self.remediation);
        RunError { line: self.line, ..RunError::in_file(&self.file, message) }
    }
}

impl Fleet {
    pub fn add_unchecked(&mut self, file: String, gap: CoverageGap, changed: bool) -> &mut UncheckedInput {
        self.add_external_kinds(gap.kinds);
        let CoverageGap { line, reason, remediation, .. } = gap;
        self.unchecked.push_mut(UncheckedInput { file, line, reason, remediation, changed, inputs: Vec::new() })
    }

    /// Records an in-scope input that cannot be parsed. Unlike other unchecked inputs, it also fails views and writes.
    pub fn add_unreadable(&mut self, error: RunError, kinds: Option<BTreeSet<String>>, changed: bool) {
        let gap = CoverageGap { line: error.line, kinds, ..CoverageGap::new(&error.message, "repair it") };
        self.add_unchecked(error.file.clone().unwrap_or_default(), gap, changed);
        self.load_errors.push(error);
    }

    /// Returns the errors that make a check or plan incomplete. `only_changed` skips inputs that equal the baseline.
    pub fn find_errors(&self, only_changed: bool) -> Vec<RunError> {
        let (failing, accepted): (Vec<_>, Vec<_>) =
            self.unchecked.iter().partition(|input| input.changed || !only_changed);
        let accepted: HashSet<_> = accepted.iter().map(|input| (Some(&input.file), &input.reason)).collect();
        let load_errors =
            self.load_errors.iter().filter(|error| !accepted.contains(&(error.file.as_ref(), &error.message)));
        let unreadable: HashSet<_> =
            self.load_errors.iter().map(|error| (error.file.as_ref(), &error.message)).collect();
        let others = failing.into_iter().filter(|input| !unreadable.contains(&(Some(&input.file), &input.reason)));
        load_errors.cloned().chain(others.map(UncheckedInput::to_error)).collect()
    }

    /// Records kinds that may be defined outside the Units. `None` or an empty name means any kind.
    pub fn add_external_kinds(&mut self, kinds: Option<BTreeSet<String>>) {
        match kinds {
            Some(kinds) if !kinds.contains("") => self.external_kinds.extend(kinds),
            _ => self.complete = false,
        }
    }
}
