//! The report of a write or its dry run.

use std::collections::HashSet;

use cubfn_engine::{PolicyChange, Proposal, Refusal};
use cubfn_model::{
    AuxiliaryFileChange, CommitResult, Finding, Fleet, Plan, Preview, Revision, RunError, Verdict, WriteTarget,
};
use cubfn_reports::create::NewUnit;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::diff;
use crate::result::{ExitStatus, Report};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WriteReport {
    pub verdict: Verdict,
    pub dry_run: bool,
    /// Whether everything was written.
    pub committed: bool,
    pub refused: bool,
    pub units: Vec<ChangedUnit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_files: Vec<ChangedFile>,
    pub plan: Plan,
    pub refusals: Vec<Refusal>,
    /// Non-blocking findings that the change adds.
    pub findings: Vec<Finding>,
    pub policy_changes: Vec<PolicyChange>,
    /// The mutation's own output.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub output: Value,
    #[serde(skip)]
    pub errors: Vec<RunError>,
}

#[derive(Serialize)]
pub struct ChangedUnit {
    pub space: String,
    pub unit: String,
    pub created: bool,
    pub written: bool,
    #[serde(flatten)]
    pub change: ChangedFile,
    /// Set only by `create`.
    #[serde(flatten)]
    pub generated: Option<NewUnit>,
}

#[derive(Serialize)]
pub struct ChangedFile {
    /// The file path, or `SPACE/UNIT` if there is no file.
    pub file: String,
    pub diff: String,
}

impl ChangedFile {
    fn new(file: String, before: Option<&Revision>, after: &Revision) -> Self {
        Self { diff: diff::format_unified(&file, before, after), file }
    }
}

impl WriteReport {
    pub(super) fn new(
        fleet: &Fleet,
        proposal: Proposal,
        preview: Preview,
        commit: bool,
        commit_result: Option<CommitResult>,
    ) -> Self {
        let written: HashSet<_> = commit_result.iter().flat_map(|committed| &committed.written).collect();
        let unit = |(index, write): (usize, &cubfn_model::UnitWrite)| {
            let before = if let WriteTarget::Existing(unit) = write.target { Some(&fleet.units[unit]) } else { None };
            let file = before.and_then(|unit| unit.file.as_ref()).or(preview.new_files.get(&index));
            let file = file.cloned().unwrap_or_else(|| format!("{}/{}", write.space, write.unit));
            let change = ChangedFile::new(file, before.map(|unit| &*unit.current), &write.revision);
            let (space, unit) = (write.space.clone(), write.unit.clone());
            ChangedUnit {
                space,
                unit,
                created: before.is_none(),
                written: written.contains(&index),
                change,
                generated: None,
            }
        };
        let units = proposal.changes.writes.par_iter().enumerate().map(unit).collect();
        let to_unparsed_revision = |text| Revision { text, resources: Vec::new() };
        let to_changed_file = |change: AuxiliaryFileChange| {
            ChangedFile::new(
                change.file,
                change.before.map(to_unparsed_revision).as_ref(),
                &to_unparsed_revision(change.after),
            )
        };
        Self {
            verdict: proposal.verdict(),
            dry_run: !commit,
            committed: commit_result.as_ref().is_some_and(|committed| committed.failed.is_empty()),
            refused: proposal.is_refused(),
            units,
            other_files: preview.auxiliary_files.into_iter().map(to_changed_file).collect(),
            plan: proposal.plan,
            refusals: proposal.refusals,
            findings: proposal.warnings,
            policy_changes: proposal.policy_changes,
            output: proposal.output,
            errors: proposal
                .errors
                .into_iter()
                .chain(commit_result.into_iter().flat_map(|result| result.failed))
                .collect(),
        }
    }

    /// Removes the mutation's output, for a report that embeds it as a type. An output of another shape,
    /// as from a user's replacement of the function, stays in `output`.
    pub(crate) fn take_output<T: DeserializeOwned>(&mut self) -> Option<T> {
        let output = T::deserialize(&self.output).ok()?;
        self.output = Value::Null;
        Some(output)
    }

    pub fn count_written_units(&self) -> usize {
        self.units.iter().filter(|unit| unit.written).count()
    }
}

impl Report for WriteReport {
    fn exit_status(&self) -> ExitStatus {
        ExitStatus::from_check_failed(self.refused)
    }

    fn errors(&self) -> &[RunError] {
        &self.errors
    }
}
