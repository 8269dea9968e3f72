//! Narrows what is reported or edited. Resources outside the scope stay visible to functions as related resources.

use std::collections::HashSet;

use anyhow::{Context, Result, bail};
use cubfn_model::filter::Filter;
use cubfn_model::{Fleet, Labels, ResourceId, Store, format_suggestion, has_labels, match_names};

use crate::history::BaselineState;
use crate::inventory::Membership;
use crate::label_context::LabelContext;
use crate::{Engine, Selection};

/// An empty list matches everything.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Slugs or globs. A Space in nested directories also matches by a suffix of its path.
    pub spaces: Vec<String>,
    /// Slugs or globs, with or without the `SPACE/` prefix.
    pub units: Vec<String>,
    /// A Space must have all of these labels.
    pub space_labels: Labels,
    /// By name, or by the `Cluster` label of their Space.
    pub clusters: Vec<String>,
    pub environments: Vec<String>,
    pub regions: Vec<String>,
    pub unit_filter: Option<String>,
    pub resource_filter: Option<Filter>,
    /// Also selects what matched in the baseline, so that a change cannot leave the scope. Never set for an edit.
    pub includes_baseline: bool,
}

impl Scope {
    /// The first label set of a context is the current one.
    fn max_label_sets(&self) -> usize {
        if self.includes_baseline { usize::MAX } else { 1 }
    }

    pub fn is_everything(&self) -> bool {
        let lists = [&self.spaces, &self.units, &self.clusters, &self.environments, &self.regions];
        lists.iter().all(|list| list.is_empty())
            && self.space_labels.is_empty()
            && self.unit_filter.is_none()
            && self.resource_filter.is_none()
    }
}

impl Engine {
    /// Fails if `scope` matches no resource, since a misspelled scope must not pass.
    pub fn select<'f>(&self, store: &dyn Store, fleet: &'f Fleet, scope: &Scope) -> Result<Selection<'f>> {
        let mut selection = Selection::all(fleet);
        // A rendered Unit is also selected through its source Unit.
        let with_source = |id: ResourceId| [id.unit, fleet.source_unit(id.unit).unwrap_or(id.unit)].into_iter();
        if !scope.spaces.is_empty() {
            let slugs: Vec<_> = fleet.spaces.iter().map(|space| space.slug.clone()).collect();
            let selected = match_names("Space", &scope.spaces, &slugs)?;
            selection = selection.narrow(|id| with_source(id).any(|unit| selected[fleet.units[unit].space]));
        }
        if !scope.space_labels.is_empty() {
            let is_selected = |context: &LabelContext| {
                context
                    .label_sets
                    .iter()
                    .take(scope.max_label_sets())
                    .any(|labels| has_labels(labels, &scope.space_labels))
            };
            selection = selection.filter_entries(|entry| is_selected(&selection.contexts[entry.context]));
        }
        if !scope.units.is_empty() {
            let names: Vec<_> = fleet.units.iter().map(|unit| fleet.unit_name(unit)).collect();
            let selected = match_names("Unit", &scope.units, &names)?;
            selection = selection.narrow(|id| with_source(id).any(|unit| selected[unit]));
        }
        if let Some(filter) = &scope.unit_filter {
            let relabelled = scope.includes_baseline.then(|| restore_space_labels(fleet)).flatten();
            let sides = std::iter::once(fleet).chain(&relabelled).map(|side| store.filter_units(side, filter));
            let sides = sides.collect::<Result<Vec<_>>>().context("--where")?;
            selection = selection.narrow(|id| with_source(id).any(|unit| sides.iter().any(|selected| selected[unit])));
        }
        if let Some(filter) = &scope.resource_filter {
            selection = selection.filter_entries(|entry| {
                filter.matches_resource(fleet.resource(entry.id))
                    || scope.includes_baseline
                        && matches!(entry.previous, BaselineState::Changed(previous) if filter.matches_resource(previous))
            });
        }
        if !(scope.clusters.is_empty() && scope.environments.is_empty() && scope.regions.is_empty()) {
            let members = self.find_cluster_members(&selection, scope)?;
            selection = selection.narrow(|id| members.contains(&id));
        }
        if selection.under_test().next().is_none() && !fleet.units.is_empty() && !scope.is_everything() {
            bail!("no resource is in the given scope");
        }
        Ok(selection)
    }

    fn find_cluster_members(&self, selection: &Selection, scope: &Scope) -> Result<HashSet<ResourceId>> {
        let mut rows = self.list_memberships(selection)?;
        if scope.includes_baseline
            && selection.entries.iter().any(|entry| matches!(entry.previous, BaselineState::Changed(_)))
        {
            rows.extend(self.list_memberships(&selection.to_baseline())?);
        }
        let names: HashSet<_> = rows.iter().flat_map(|row| row.clusters.clone()).collect();
        let list_labels = |id: ResourceId, key: &'static str| {
            selection
                .context_of(id)
                .label_sets
                .iter()
                .take(scope.max_label_sets())
                .filter_map(move |labels| labels.get(key))
        };
        for row in &mut rows {
            // Ignore a label that equals a cluster's name, so that it does not select the other clusters in the Space.
            row.clusters.extend(list_labels(row.resource, "Cluster").filter(|label| !names.contains(*label)).cloned());
        }
        let known_clusters: HashSet<_> = rows.iter().flat_map(|row| &row.clusters).map(String::as_str).collect();
        if let Some(unknown) = scope.clusters.iter().find(|cluster| !known_clusters.contains(cluster.as_str())) {
            bail!("no cluster is named {unknown}{}", format_suggestion(unknown, known_clusters));
        }
        let allows = |allowed: &[String], value: &String| allowed.is_empty() || allowed.contains(value);
        let was_in_environment = |id| {
            scope.includes_baseline
                && list_labels(id, "Environment").any(|environment| scope.environments.contains(environment))
        };
        let is_in_scope = |row: &&Membership| {
            (scope.clusters.is_empty() || row.clusters.iter().any(|cluster| scope.clusters.contains(cluster)))
                && allows(&scope.regions, &row.region)
                && (allows(&scope.environments, &row.environment) || was_in_environment(row.resource))
        };
        Ok(rows.iter().filter(is_in_scope).map(|row| row.resource).collect())
    }
}

/// The fleet with the labels that its Spaces had in the baseline. `None` if none differ.
fn restore_space_labels(fleet: &Fleet) -> Option<Fleet> {
    let mut restored = None;
    for unit in &fleet.units {
        if let Some(labels) = &unit.baseline_space_labels {
            restored.get_or_insert_with(|| fleet.clone()).spaces[unit.space].labels.clone_from(labels);
        }
    }
    restored
}
