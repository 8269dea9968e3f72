//! Partitions Spaces by their labels into tiers that share a function's level and arguments.
//!
//! In a policy the last matching override wins, but ConfigHub runs every matching Trigger, and its `where` has no OR.
//! The tiers are therefore disjoint, and each is one conjunction that remains correct when a Space is relabelled.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use cubfn_confighub::query::{format_equals, join_with_and, quote};
use cubfn_model::{Argument, Labels, Level, Policy};

const MAX_COMBINATIONS: usize = 4096;

#[derive(Clone, PartialEq)]
pub(super) struct Tier {
    /// By label.
    conditions: BTreeMap<String, Condition>,
    pub level: Level,
    pub arguments: Vec<Argument>,
}

/// An absent label is a separate case, so that nothing depends on how a server compares a missing value.
#[derive(Clone, PartialEq)]
enum Condition {
    Absent,
    Is(String),
    IsNoneOf(Vec<String>),
}

/// The tiers in which a function or rule is not off.
pub(super) fn compute_tiers(policy: &Policy, name: &str) -> Result<Vec<Tier>> {
    let mut values = BTreeMap::<_, BTreeSet<_>>::new();
    let overrides = policy.file.overrides.iter();
    for policy_override in overrides.filter(|entry| entry.functions.contains_key(name)) {
        for (label, value) in &policy_override.space_labels {
            values.entry(label).or_default().insert(value);
        }
    }
    let combinations = values.values().fold(1, |product: usize, values| product.saturating_mul(values.len() + 2));
    ensure!(
        combinations <= MAX_COMBINATIONS,
        "the overrides of {name} produce {combinations} label combinations; the maximum for Triggers is {MAX_COMBINATIONS}"
    );
    let mut tiers = split_by_labels(policy, name, &Vec::from_iter(values), &Labels::new());
    tiers.retain(|tier| tier.level != Level::Off);
    Ok(tiers)
}

fn split_by_labels(
    policy: &Policy,
    name: &str,
    unassigned: &[(&String, BTreeSet<&String>)],
    assigned: &Labels,
) -> Vec<Tier> {
    let [(label, values), rest @ ..] = unassigned else {
        let (level, arguments) = (policy.resolve_level(name, assigned), policy.resolve_arguments(name, assigned));
        return vec![Tier { conditions: BTreeMap::new(), level, arguments }];
    };
    let default_tiers = split_by_labels(policy, name, rest, assigned);
    let (mut branches, mut overriding_values) = (Vec::new(), Vec::new());
    for &value in values {
        let mut labels = assigned.clone();
        labels.insert((*label).clone(), value.clone());
        let tiers = split_by_labels(policy, name, rest, &labels);
        if tiers != default_tiers {
            branches.push((Condition::Is(value.clone()), tiers));
            overriding_values.push(value.clone());
        }
    }
    if overriding_values.is_empty() {
        return default_tiers;
    }
    branches
        .extend([(Condition::Absent, default_tiers.clone()), (Condition::IsNoneOf(overriding_values), default_tiers)]);
    let add_condition = |(condition, mut tiers): (Condition, Vec<Tier>)| {
        tiers.iter_mut().for_each(|tier| drop(tier.conditions.insert((*label).clone(), condition.clone())));
        tiers
    };
    branches.into_iter().flat_map(add_condition).collect()
}

impl Tier {
    pub fn includes(&self, space: &Labels) -> bool {
        self.conditions.iter().all(|(label, condition)| match condition {
            Condition::Absent => !space.contains_key(label),
            Condition::Is(value) => space.get(label) == Some(value),
            Condition::IsNoneOf(values) => space.get(label).is_some_and(|value| !values.contains(value)),
        })
    }

    pub fn format_where_unit(&self) -> Result<String> {
        let mut terms = Vec::new();
        for (label, condition) in &self.conditions {
            let is_valid_label =
                label.chars().all(|character| character.is_ascii_alphanumeric() || "-_./".contains(character));
            ensure!(is_valid_label, "a Trigger cannot select Spaces by the label {label:?}");
            let field = format!("Space.Labels.{label}");
            terms.push(match condition {
                Condition::Absent => format!("{field} IS NULL"),
                Condition::Is(value) => format_equals(&field, value)?,
                Condition::IsNoneOf(values) => {
                    let literals = values.iter().map(|value| quote(value)).collect::<Result<Vec<_>, _>>()?;
                    format!("{field} IS NOT NULL AND {field} NOT IN ({})", literals.join(", "))
                }
            });
        }
        Ok(join_with_and(terms))
    }

    /// Formats the suffix that distinguishes its Trigger's slug, such as `-prod` or `-other-environment`.
    pub fn format_slug_suffix(&self) -> String {
        let words = self.conditions.iter().map(|(label, condition)| match condition {
            Condition::Absent => String::new(),
            Condition::Is(value) => format!("-{value}"),
            Condition::IsNoneOf(_) => format!("-other-{label}"),
        });
        words.collect::<String>().to_lowercase().replace(|character: char| !character.is_ascii_alphanumeric(), "-")
    }
}

#[cfg(test)]
mod tests {
    use cubfn_model::filter::Filter;
    use serde_json::json;

    use super::*;

    #[test]
    fn each_space_matches_one_tier_with_its_policy_level() {
        let mut random = fastrand::Rng::with_seed(3);
        let generate_labels = |random: &mut fastrand::Rng, values: &[&str]| -> Labels {
            let pick =
                |label: &str| values.get(random.usize(..values.len() + 2)).map(|value| (label.into(), (*value).into()));
            ["env", "team", "region"].into_iter().filter_map(pick).collect()
        };
        for _ in 0..100 {
            let overrides: Vec<_> = (0..random.usize(..5))
                .map(|_| {
                    let level = ["mandatory", "advisory", "off"][random.usize(..3)];
                    json!({ "spaceLabels": generate_labels(&mut random, &["a", "b"]), "functions": { "x": level } })
                })
                .collect();
            let policy =
                Policy { file: serde_json::from_value(json!({ "overrides": overrides })).unwrap(), path: None };
            let tiers = compute_tiers(&policy, "x").unwrap();
            let filters: Vec<Filter> =
                tiers.iter().map(|tier| tier.format_where_unit().unwrap().parse().unwrap()).collect();
            for _ in 0..20 {
                let space = generate_labels(&mut random, &["a", "b", "c"]);
                let mut levels = Vec::new();
                for (tier, filter) in tiers.iter().zip(&filters) {
                    assert_eq!(filter.matches(&json!({ "Space": { "Labels": space } })), tier.includes(&space));
                    levels.extend(tier.includes(&space).then_some(tier.level));
                }
                let expected = Some(policy.resolve_level("x", &space)).filter(|level| *level != Level::Off);
                assert_eq!(levels, Vec::from_iter(expected), "{space:?} under {overrides:?}");
            }
        }
    }
}
