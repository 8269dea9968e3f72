//! Finds configuration problems that make ConfigHub's gates unreliable.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use cubfn_confighub::entities::{Space, as_str_or_empty};
use cubfn_confighub::{ConfigHubStore, unit_id};
use cubfn_model::filter::Filter;
use cubfn_model::{Fleet, Store};
use serde::Serialize;
use serde_json::Value;

use super::installation::{Installation, SLUG, runs_trigger};
use super::steps::find_changed_fields;
use super::triggers::{ALL_UNITS_FILTER, SAME_SPACE_FILTER, Trigger};

#[derive(Debug, Serialize)]
pub struct HealthIssue {
    /// The stable id of the health check.
    pub check: &'static str,
    /// A Space, or `SPACE/CHANNEL`.
    pub subject: String,
    pub message: &'static str,
    pub fix: &'static str,
}

type IssueTemplate = (&'static str, &'static str, &'static str);

const INSTALL_COMMAND: &str = "cubfn guardrails install --commit";
const UNCLAIMED: IssueTemplate = (
    "unclaimed-channel",
    "no bot has claimed it, so changed Units cannot be released",
    "start cubfn serve, or cubfn guardrails pause --commit",
);
const PAUSED: IssueTemplate =
    ("paused", "Triggers are disabled, and check nothing", "cubfn guardrails resume --commit");
const OUTDATED: IssueTemplate = ("outdated", "its Triggers or functions differ from this policy's", INSTALL_COMMAND);
const UNGUARDED: IssueTemplate = ("unguarded-space", "it runs none of the guardrails", INSTALL_COMMAND);
const STALE: IssueTemplate =
    ("stale-selection", "its selection lacks new Triggers or Units", "cubfn guardrails refresh --commit");

fn create_issue((check, message, fix): IssueTemplate, subject: &str) -> HealthIssue {
    HealthIssue { check, subject: subject.to_owned(), message, fix }
}

/// `spaces` are the indexes in `fleet` of the Spaces that should be guarded; `commands` is the bot's declaration.
pub fn find_health_issues(
    hub: &ConfigHubStore,
    fleet: &Fleet,
    spaces: &[usize],
    triggers: &[Trigger],
    commands: &Value,
) -> Result<Vec<HealthIssue>> {
    let stored = hub.client().list_spaces("")?;
    let installations = Installation::list_all(hub.client(), &stored)?;
    let mut issues = Vec::new();
    for installation in &installations {
        let channel = installation.channel.as_ref().unwrap_or(&Value::Null);
        if channel["Condition"] != "Claimed" && !installation.is_paused() {
            issues.push(create_issue(UNCLAIMED, &format!("{}/{SLUG}", installation.space.slug)));
        }
        if installation.triggers.values().any(|trigger| trigger["Disabled"] == true) {
            issues.push(create_issue(PAUSED, &installation.space.slug));
        }
        if !(find_changed_fields(&channel["Commands"], commands).is_empty()
            && has_expected_triggers(installation, triggers)?)
        {
            issues.push(create_issue(OUTDATED, &installation.space.slug));
        }
    }

    let stored: HashMap<_, _> = stored.iter().map(|space| (&space.id, space)).collect();
    let mut selector = Selector { hub, fleet, selected: HashMap::new() };
    for &space_index in spaces {
        let Some(space) = stored.get(&fleet.spaces[space_index].id) else { continue };
        match installations.iter().find(|installation| installation.guards(space)) {
            None => issues.push(create_issue(UNGUARDED, &space.slug)),
            Some(installation) if selector.is_stale(installation, space, space_index)? => {
                issues.push(create_issue(STALE, &space.slug))
            }
            Some(_) => {}
        }
    }
    Ok(issues)
}

fn has_expected_triggers(installation: &Installation, triggers: &[Trigger]) -> Result<bool> {
    for trigger in triggers {
        let fields = trigger.build_fields(installation.channel_id(), installation.fleet_where())?;
        if installation
            .triggers
            .get(&trigger.slug)
            .is_none_or(|stored| !find_changed_fields(stored, &fields).is_empty())
        {
            return Ok(false);
        }
    }
    Ok(installation.triggers.len() == triggers.len())
}

/// Computes which Units a selection currently matches.
struct Selector<'a> {
    hub: &'a ConfigHubStore,
    fleet: &'a Fleet,
    /// Sorted Unit indexes in `fleet`, keyed by the selection's JSON.
    selected: HashMap<String, Vec<usize>>,
}

impl Selector<'_> {
    fn is_stale(&mut self, installation: &Installation, space: &Space, space_index: usize) -> Result<bool> {
        let units = &self.fleet.units;
        for trigger in installation.triggers.values().filter(|trigger| runs_trigger(space, trigger)) {
            for (key, selection) in trigger["OtherUnitSelections"].as_object().into_iter().flatten() {
                let records = space
                    .selections
                    .iter()
                    .filter(|record| record.key == *key && trigger["TriggerID"] == record.trigger_id);
                let stored_ids: HashSet<_> = records.flat_map(|record| &record.unit_ids).map(String::as_str).collect();
                let mut expected = self.select_units(selection)?;
                if selection["Where"] == SAME_SPACE_FILTER {
                    expected = &expected[expected.partition_point(|&unit| units[unit].space < space_index)..];
                    expected = &expected[..expected.partition_point(|&unit| units[unit].space == space_index)];
                }
                if expected.iter().any(|&unit| !stored_ids.contains(unit_id(&units[unit]))) {
                    return Ok(true);
                }
            }
        }
        Ok(installation.is_missing_from(space))
    }

    /// A same-Space selection is evaluated over all Spaces; the caller narrows the result.
    fn select_units(&mut self, selection: &Value) -> Result<&[usize]> {
        let (key, fleet) = (selection.to_string(), self.fleet);
        if !self.selected.contains_key(&key) {
            let resource_filter: Filter = as_str_or_empty(&selection["WhereResource"]).parse()?;
            let mut selected = match as_str_or_empty(&selection["Where"]) {
                SAME_SPACE_FILTER | ALL_UNITS_FILTER => fleet.units.iter().map(|unit| unit.id.is_some()).collect(),
                unit_filter => self.hub.filter_units(fleet, unit_filter)?,
            };
            for (is_selected, unit) in selected.iter_mut().zip(&fleet.units) {
                *is_selected = *is_selected
                    && unit.current.resources.iter().any(|resource| resource_filter.matches_resource(resource));
            }
            self.selected.insert(key.clone(), (0..selected.len()).filter(|&unit| selected[unit]).collect());
        }
        Ok(&self.selected[&key])
    }
}
