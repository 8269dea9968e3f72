//! Finds overrides and rules that match nothing, and so enforce nothing.

use std::collections::{BTreeSet, HashSet};

use cubfn_model::filter::Filter;
use cubfn_model::policy::Rule;
use cubfn_model::{Fleet, Labels, Level, RunError, has_labels, is_typo_of};

use crate::Engine;

impl Engine {
    /// Adds an error for each unmatched entry that is a near miss of a label or kind in `fleet`, and a note otherwise.
    pub fn report_unmatched_policy(&self, fleet: &mut Fleet) {
        let (policy, deployed) = (&self.policy, fleet.deployed());
        if !fleet.complete || policy.file.overrides.is_empty() && policy.file.rules.is_empty() {
            return;
        }
        let baseline_labels = deployed.units.iter().filter_map(|unit| unit.baseline_space_labels.as_deref());
        let label_sets: HashSet<_> = deployed.spaces.iter().map(|space| &space.labels).chain(baseline_labels).collect();
        let mut unmatched = Vec::new();
        for required in policy.file.overrides.iter().map(|policy_override| &policy_override.space_labels) {
            if !label_sets.contains(required) && !label_sets.iter().any(|labels| has_labels(labels, required)) {
                let message = format!("the override for {} matches no Space", format_labels(required));
                unmatched.push((message, find_similar_label(required, &label_sets)));
            }
        }
        for rule in policy.file.rules.iter().filter(|rule| policy.may_run(&rule.name)) {
            let Some(Ok(filter)) = rule.where_resource.as_deref().map(str::parse::<Filter>) else { continue };
            let resources =
                || deployed.units.iter().flat_map(|unit| unit.revisions()).flat_map(|revision| &revision.resources);
            if resources().any(|resource| filter.matches_resource(resource)) {
                continue;
            }
            let types: BTreeSet<_> =
                resources().map(|resource| (resource.api_version.as_str(), resource.kind.as_str())).collect();
            let names =
                types.iter().flat_map(|&(version, kind)| [kind.into(), version.into(), format!("{version}/{kind}")]);
            let names: BTreeSet<String> = names.collect();
            let mut absent = filter.type_literals().filter(|literal| !names.contains(*literal));
            let similar = absent.find_map(|literal| names.iter().find(|name| is_typo_of(literal, name)).cloned());
            let message = format!("the whereResource of the rule {} matches no resource", rule.name);
            unmatched.push((message, similar.filter(|_| self.may_be_mandatory(rule))));
        }
        for (message, similar) in unmatched {
            match similar {
                Some(similar) => {
                    fleet
                        .load_errors
                        .push(RunError::in_file(policy.display_path(), format!("{message}; did you mean {similar}?")));
                }
                None => fleet.notes.push(format!("{}: {message}", policy.display_path())),
            }
        }
        fleet.sync_coverage();
    }

    fn may_be_mandatory(&self, rule: &Rule) -> bool {
        let unlabelled = Labels::new();
        let mut label_sets =
            self.policy.file.overrides.iter().map(|policy_override| &policy_override.space_labels).chain([&unlabelled]);
        label_sets.any(|labels| self.policy.resolve_level(&rule.name, labels) == Level::Mandatory)
    }
}

/// Finds an existing Space label that an unmatched entry of `required` is a typo of.
fn find_similar_label(required: &Labels, label_sets: &HashSet<&Labels>) -> Option<String> {
    let existing: BTreeSet<_> = label_sets.iter().copied().flatten().collect();
    required.iter().filter(|entry| !existing.contains(entry)).find_map(|(key, value)| {
        let is_similar_key =
            |other: &str| is_typo_of(key, other) || other.len() > 5 && strsim::levenshtein(key, other) == 1;
        let mut similar = existing.iter().filter(|(other, _)| is_similar_key(other));
        let has_key = existing.iter().any(|(other, _)| *other == key);
        let (key, value) = similar
            .clone()
            .find(|(_, other)| is_typo_of(value, other))
            .or_else(|| similar.next().filter(|_| !has_key))?;
        Some(format!("{key}={value}"))
    })
}

pub(super) fn format_labels(labels: &Labels) -> String {
    labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
}
