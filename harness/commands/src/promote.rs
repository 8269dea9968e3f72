//! Merges a base Space's changes into its variants.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Result, bail, ensure};
use cubfn_engine::merge::{Conflict, MergeResult};
use cubfn_engine::{Draft, Selection};
use cubfn_model::{Fleet, RunError, Verdict};
use serde::Serialize;

use crate::options::Options;
use crate::result::{CommandResult, ExitStatus, Report};
use crate::session::Session;
use crate::write::{WriteOptions, WriteReport};

/// The `allow` value that resolves merge conflicts by keeping the variant's values.
pub const CONFLICT: &str = "conflict";

/// The scope selects the variants.
pub struct PromoteRequest {
    pub write: WriteOptions,
}

impl PromoteRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<PromoteReport>> {
        Session::run(options, |session| {
            let fleet = session.load(true)?;
            session.build_result(&fleet, self.merge_variants(session, &fleet)?)
        })
    }

    fn merge_variants(&self, session: &Session, fleet: &Fleet) -> Result<PromoteReport> {
        if let Some(error) = fleet.load_errors.first() {
            bail!("nothing was merged, because an unreadable Unit would be treated as deleted: {error}");
        }
        let selection = session.select(fleet)?;
        let spaces: BTreeSet<_> = selection.list_units().into_iter().map(|unit| fleet.units[unit].space).collect();
        let variants: Vec<_> = spaces.into_iter().filter(|&space| fleet.spaces[space].upstream.is_some()).collect();
        ensure!(!variants.is_empty(), "no Space in scope is a variant of another; the scope must select the variants");

        let keeps_variant_values = self.write.allow.iter().any(|check| check == CONFLICT);
        let mut draft = Draft::new(fleet);
        let (mut conflicts, mut skipped_variants) = (Vec::new(), Vec::new());
        let unit_scope = UnitScope::from_selection(session, &selection);
        for mut merge in session.engine.merge(&*session.store, fleet, &variants)? {
            unit_scope.check_merge(fleet, &merge)?;
            let is_resolved = merge.conflicts.is_empty() || keeps_variant_values;
            conflicts.append(&mut merge.conflicts);
            match is_resolved {
                true => merge.add_to(&mut draft),
                false => skipped_variants.push(fleet.spaces[merge.variant].slug.clone()),
            }
        }
        let mut write =
            self.write.commit_or_preview(session, fleet, session.engine.review(&draft, &self.write.allow)?)?;
        if !skipped_variants.is_empty() {
            write.verdict = write.verdict.max(Verdict::Blocked);
        }
        Ok(PromoteReport { conflicts, skipped_variants, write })
    }
}

/// The selected Units, or `None` if the scope selects whole Spaces.
struct UnitScope(Option<HashSet<usize>>);

impl UnitScope {
    fn from_selection(session: &Session, selection: &Selection) -> Self {
        let scope = &session.options.scope;
        let is_by_unit = !scope.units.is_empty() || scope.unit_filter.is_some() || scope.resource_filter.is_some();
        Self(is_by_unit.then(|| selection.list_units().into_iter().collect()))
    }

    /// Fails if `merge` rewrites a Unit outside the scope. A merge is recorded for a whole Space, so a skipped Unit
    /// would never receive it.
    fn check_merge(&self, fleet: &Fleet, merge: &MergeResult) -> Result<()> {
        match self.0.as_ref().and_then(|selected| merge.rewritten_units().find(|unit| !selected.contains(unit))) {
            None => Ok(()),
            Some(unit) => bail!(
                "promote merges whole Spaces, and the scope excludes {}; select Spaces with --space",
                fleet.unit_name(&fleet.units[unit])
            ),
        }
    }
}

#[derive(Serialize)]
pub struct PromoteReport {
    pub conflicts: Vec<Conflict>,
    /// The variants that were not merged because of conflicts.
    #[serde(rename = "heldBack")]
    pub skipped_variants: Vec<String>,
    #[serde(flatten)]
    pub write: WriteReport,
}

impl Report for PromoteReport {
    fn exit_status(&self) -> ExitStatus {
        self.write.exit_status().max(ExitStatus::from_check_failed(!self.skipped_variants.is_empty()))
    }

    fn errors(&self) -> &[RunError] {
        self.write.errors()
    }
}
