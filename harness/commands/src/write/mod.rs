//! The final step of every request that writes: preview or commit the proposal.

mod diff;
mod report;

use anyhow::{Result, ensure};
use cubfn_engine::{Function, Proposal, Selection};
use cubfn_model::{Argument, Arguments, CommitResult, Fleet};

pub use self::report::{ChangedFile, ChangedUnit, WriteReport};
use crate::session::Session;
use crate::{progress, text};

#[derive(Clone, Default)]
pub struct WriteOptions {
    /// Whether to write the change. If false, it is only graded and reported.
    pub commit: bool,
    /// The reason for the change. Required for a commit to ConfigHub.
    pub change_description: Option<String>,
    /// The checks or functions whose refusals are overridden.
    pub allow: Vec<String>,
}

impl WriteOptions {
    /// Runs the catalogue mutation `function`, then commits or previews the result.
    pub(crate) fn mutate_by_name(
        &self,
        session: &Session,
        function: &str,
        arguments: &[Argument],
        selection: &Selection,
    ) -> Result<WriteReport> {
        let function = session.engine.catalogue.get(function)?;
        self.mutate(session, function, &Arguments::bind(function.descriptor(), arguments)?, selection)
    }

    pub(crate) fn mutate(
        &self,
        session: &Session,
        function: &Function,
        arguments: &Arguments,
        selection: &Selection,
    ) -> Result<WriteReport> {
        let proposal = session.engine.mutate(function, arguments, selection, &self.allow)?;
        self.finish_mutation(session, function, selection.fleet, proposal)
    }

    /// Commits or previews the proposal of `function`. Fails if the function had no resource to act on.
    pub(crate) fn finish_mutation(
        &self,
        session: &Session,
        function: &Function,
        fleet: &Fleet,
        proposal: Proposal,
    ) -> Result<WriteReport> {
        let applies = proposal.tested_count > 0 || function.descriptor().creates_units;
        ensure!(applies, "{} applies to no resource in scope", function.name());
        self.commit_or_preview(session, fleet, proposal)
    }

    /// Commits `proposal` if `commit` is set and it has no refusals or errors; otherwise previews it.
    pub(crate) fn commit_or_preview(
        &self,
        session: &Session,
        fleet: &Fleet,
        proposal: Proposal,
    ) -> Result<WriteReport> {
        let description = self.change_description.as_deref().filter(|description| !description.trim().is_empty());
        let has_required_description = description.is_some() || !session.options.hub;
        ensure!(has_required_description || !self.commit, "a commit to ConfigHub needs --change-desc TEXT");

        let changes = &proposal.changes;
        let preview = session.store.preview(fleet, changes)?;
        let has_changes = !(changes.writes.is_empty() && changes.spaces.is_empty() && changes.promoted.is_empty());
        let mut commit_result = None::<CommitResult>;
        if self.commit && proposal.can_commit() && has_changes {
            progress::set_message(format!("Writing {}", text::format_count(changes.writes.len(), "Unit")));
            commit_result = Some(session.store.commit(fleet, changes, description)?);
        }
        Ok(WriteReport::new(fleet, proposal, preview, self.commit, commit_result))
    }
}
