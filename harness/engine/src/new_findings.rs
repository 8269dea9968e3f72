//! Separates the findings that a change introduces from those that exist in the baseline.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use cubfn_model::descriptor::Capability;
use cubfn_model::{Finding, Resource, Severity, group_of, kind_matches};
use regex::Regex;
use serde_json::Value;

use crate::exceptions::Exceptions;
use crate::history::BaselineState;
use crate::{CheckResult, Engine, Selection, Validator};

impl Engine {
    /// As [`Engine::check`], with only the findings that the baseline does not have.
    pub fn check_new(&self, validators: &[Validator], selection: &Selection) -> CheckResult {
        let mut result = self.check_without_lines(validators, selection);
        self.remove_baseline_findings(validators, selection, &mut result);
        result.policy_changes = self.find_policy_changes(selection);
        result.locate(selection.fleet);
        result
    }

    /// The high or mandatory findings of [`Engine::check_new`], with no lines. Only affected validators run.
    pub(crate) fn check_changes(&self, validators: &[Validator], selection: &Selection) -> CheckResult {
        let mut errors = Vec::new();
        let mut exceptions = Exceptions::read(self, selection, &mut errors);
        let inactive_exceptions: HashSet<_> =
            exceptions.find_expired_or_removed().into_iter().map(|(id, _)| id).collect();
        let changed = selection.entries.iter().filter(|entry| {
            !matches!(entry.previous, BaselineState::Unchanged) || inactive_exceptions.contains(&entry.id)
        });
        let (units, kinds): (HashSet<_>, HashSet<_>) = changed
            .map(|entry| (entry.id.unit, selection.fleet.resource(entry.id)))
            .map(|(unit, resource)| (unit, (group_of(resource), resource.kind.as_str())))
            .unzip();
        // A CRD changes the schema of resources in other Units.
        let affects_all = kinds.iter().any(|(_, kind)| *kind == "CustomResourceDefinition");
        let changed_units = selection.filter_entries(|entry| affects_all || units.contains(&entry.id.unit));
        let validators = filter_by_kinds(validators, &kinds);
        let mut result = self.run_validators(&validators, &changed_units, selection);
        result.add_errors(errors);
        result.findings.retain(|finding| finding.fails(Severity::High));
        exceptions.apply(&mut result.findings, &mut result.excepted);
        self.remove_baseline_findings(&validators, selection, &mut result);
        result
    }

    fn remove_baseline_findings(&self, validators: &[Validator], selection: &Selection, result: &mut CheckResult) {
        let exceptions = Exceptions::read(self, selection, &mut Vec::new());
        let inactive_exceptions = exceptions.find_expired_or_removed();
        let units: HashSet<_> = result.findings.iter().map(|finding| finding.resource.unit).collect();
        let baseline = selection.to_baseline().filter_entries(|entry| units.contains(&entry.id.unit));
        let mut baseline_result = self.run_validators_on(&filter_by_findings(validators, &result.findings), &baseline);
        baseline_result
            .findings
            .retain(|finding| !inactive_exceptions.contains(&(finding.resource, finding.check.as_str())));
        let comparison = Comparison { engine: self, validators, current: selection, previous: &baseline };
        result.already_in_baseline = comparison.extract_existing(&mut result.findings, &baseline_result.findings);
        result.add_errors(baseline_result.errors);
    }
}

/// Selects the validators that read one of `kinds`, and the schema check, which also reports misspelled kinds.
pub(crate) fn filter_by_kinds<'e>(validators: &[Validator<'e>], kinds: &HashSet<(&str, &str)>) -> Vec<Validator<'e>> {
    let is_affected = |validator: &&Validator| {
        let descriptor = validator.function.descriptor();
        let reads = |patterns| kinds.iter().any(|(group, kind)| kind_matches(patterns, group, kind));
        reads(&descriptor.kinds) || reads(&descriptor.related_kinds) || descriptor.has_capability(Capability::Schema)
    };
    validators.iter().filter(is_affected).cloned().collect()
}

/// The validators that may have reported one of `findings`.
pub(crate) fn filter_by_findings<'e>(validators: &[Validator<'e>], findings: &[Finding]) -> Vec<Validator<'e>> {
    let checks: HashSet<_> = findings.iter().map(|finding| finding.check.as_str()).collect();
    validators.iter().filter(|validator| validator.check_ids().any(|id| checks.contains(id))).cloned().collect()
}

/// Two states of a fleet whose findings are compared.
pub(crate) struct Comparison<'a> {
    pub engine: &'a Engine,
    pub validators: &'a [Validator<'a>],
    pub current: &'a Selection<'a>,
    pub previous: &'a Selection<'a>,
}

impl Comparison<'_> {
    /// Removes and returns each finding with an equally or more severe match in `previous_findings`. Matching is
    /// one-to-one.
    pub fn extract_existing(&self, findings: &mut Vec<Finding>, previous_findings: &[Finding]) -> Vec<Finding> {
        let mut previous_by_key = HashMap::<_, Vec<&Finding>>::new();
        previous_findings.iter().for_each(|finding| previous_by_key.entry(finding.key()).or_default().push(finding));
        let mut existing = Vec::new();
        // Match identical messages first, so that the finding on a new list item is the one that remains.
        for same_message in [true, false] {
            existing.extend(findings.extract_if(.., |finding| {
                let Some(candidates) = previous_by_key.get_mut(&finding.key()) else { return false };
                let covers = |candidate: &&Finding| {
                    candidate.severity >= finding.severity
                        && (!same_message || candidate.message == finding.message)
                        && !self.has_new_value(finding, candidate)
                };
                candidates.iter().rposition(covers).map(|index| candidates.swap_remove(index)).is_some()
            }));
        }
        existing
    }

    /// Whether one value that the check rejects was replaced by another.
    ///
    /// Other built-in checks are exempt, because fixing them can take several steps, such as one minor version at a
    /// time.
    fn has_new_value(&self, finding: &Finding, previous_finding: &Finding) -> bool {
        let current = self.current.find_entry(finding.resource).and_then(|entry| entry.current);
        let previous = self.previous.find_entry(previous_finding.resource).and_then(|entry| entry.current);
        let Some((current, previous)) = current.zip(previous).filter(|(new, old)| new.json != old.json) else {
            return false;
        };
        let parse = |resource: &Resource| serde_json::from_str::<Value>(&resource.json).unwrap_or_default();
        let (current, previous) = (parse(current), parse(previous));
        let differs_at_path = || {
            let value = cubfn_yaml::lookup(&current, &finding.path);
            !value.is_some_and(Value::is_object) && value != cubfn_yaml::lookup(&previous, &previous_finding.path)
        };
        self.validators.iter().filter(|validator| validator.name() == finding.analyzer).any(|validator| match validator
            .rule
        {
            Some(rule) => differs_under_keys(&previous, &current, &find_read_keys(&rule.expression)),
            None => {
                (!validator.function.built_in || self.engine.is_rejecting_check(&finding.check)) && differs_at_path()
            }
        })
    }
}

/// The last key of each field selection in a CEL expression, except in `has()`, which reads no value.
fn find_read_keys(expression: &str) -> HashSet<&str> {
    static SELECTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(has\(\s*)?\w+((?:\s*\.\??\w+|\[\??\s*['"][^'"]+['"]\s*\])+)(\()?"#)
            .expect("the pattern is valid")
    });
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"['"]([^'"]+)['"]|(\w+)"#).expect("the pattern is valid"));
    let selections = SELECTION.captures_iter(expression).filter(|selection| selection.get(1).is_none());
    let last_keys = selections.filter_map(|selection| {
        let keys = KEY.captures_iter(selection.get(2)?.as_str()).filter_map(|key| key.get(1).or(key.get(2)));
        let method_count = usize::from(selection.get(3).is_some());
        keys.collect::<Vec<_>>().into_iter().rev().nth(method_count).map(|key| key.as_str())
    });
    last_keys.collect()
}

fn differs_under_keys(before: &Value, after: &Value, keys: &HashSet<&str>) -> bool {
    let differs = |key: &String| {
        let (before, after) = (&before[key], &after[key]);
        if keys.contains(key.as_str()) { before != after } else { differs_under_keys(before, after, keys) }
    };
    let item_count = [before, after].iter().filter_map(|value| value.as_array()).map(Vec::len).max().unwrap_or(0);
    before != after
        && ([before, after]
            .iter()
            .filter_map(|value| value.as_object())
            .flat_map(|map| map.keys())
            .collect::<HashSet<_>>()
            .into_iter()
            .any(differs)
            || (0..item_count).any(|index| differs_under_keys(&before[index], &after[index], keys)))
}
