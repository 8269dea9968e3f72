//! The part of every result that says what was not checked: errors, notes and unchecked inputs.

use std::collections::HashSet;

use cubfn_model::{Fleet, RunError, UncheckedInput};
use serde::Serialize;

use crate::text;

/// The maximum number of unchecked inputs listed in notes. JSON output is not limited.
const MAX_NOTES: usize = 5;

/// Which unchecked inputs make a report incomplete. One that cannot be parsed also fails views and writes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Requirement {
    Readable,
    ChangedChecked,
    AllChecked,
}

#[derive(Default, Serialize)]
pub struct Coverage {
    pub errors: Vec<RunError>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<String>,
    #[serde(rename = "coverage", skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Inputs>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inputs {
    pub checked_resources: usize,
    pub unchecked: Vec<UncheckedInput>,
}

impl Coverage {
    pub(crate) fn from_fleet(fleet: &Fleet) -> Self {
        Self::with_requirement(fleet, Requirement::Readable)
    }

    pub(crate) fn with_requirement(fleet: &Fleet, requirement: Requirement) -> Self {
        let errors = match requirement {
            Requirement::Readable => fleet.load_errors.clone(),
            _ => fleet.find_errors(requirement == Requirement::ChangedChecked),
        };
        let failed: HashSet<_> = errors.iter().filter_map(|error| error.file.as_ref()).collect();
        let without_error: Vec<_> =
            fleet.unchecked.iter().filter(|unchecked| !failed.contains(&unchecked.file)).collect();
        let mut notes = fleet.notes.clone();
        notes.extend(without_error.iter().take(MAX_NOTES).map(|unchecked| unchecked.to_error().to_string()));
        if without_error.len() > MAX_NOTES {
            notes.push(format!(
                "{} more not checked; `-o json` lists all",
                text::format_count(without_error.len() - MAX_NOTES, "input")
            ));
        }
        Self { errors, notes, baseline: fleet.baseline.clone(), inputs: None }
    }

    pub(crate) fn with_inputs(self, fleet: &Fleet, checked_resources: usize) -> Self {
        Self { inputs: Some(Inputs { checked_resources, unchecked: fleet.unchecked.clone() }), ..self }
    }
}
