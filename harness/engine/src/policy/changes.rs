//! Lists each new exception and each weakening of the policy, for the reviewer of a change.

use std::collections::{BTreeSet, HashMap, HashSet};

use cubfn_model::policy::Exception;
use cubfn_model::{Argument, Labels, Level, Policy, Severity, find_threshold};
use serde::Serialize;

use super::BaselinePolicy;
use super::unmatched::format_labels;
use crate::annotations::read_annotations;
use crate::history::BaselineState;
use crate::{Engine, Function, Selection};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct PolicyChange {
    pub file: String,
    /// `exception`, `level`, `arguments`, `rule`, `exclude`, `component`, `crds`, `labels` or `policy`.
    pub kind: &'static str,
    pub message: String,
}

impl Engine {
    pub fn find_policy_changes(&self, selection: &Selection) -> Vec<PolicyChange> {
        let mut changes = BTreeSet::new();
        if let Some(baseline) = self.baseline_policy.get() {
            let mut add =
                |kind, message| _ = changes.insert(PolicyChange { file: self.policy.display_path(), kind, message });
            self.compare_settings(baseline, &mut add);
            compare_lists(&baseline.policy, &self.policy, &mut add);
            self.compare_components(baseline, &mut add);
        }
        changes.extend(self.find_weaker_labels(selection));
        changes.extend(self.find_resource_changes(selection));
        changes.into_iter().collect()
    }

    fn compare_settings(&self, baseline: &BaselinePolicy, add: &mut impl FnMut(&'static str, String)) {
        let (before, after, unlabelled) = (&baseline.policy, &self.policy, Labels::new());
        let overrides = before
            .file
            .overrides
            .iter()
            .chain(&after.file.overrides)
            .map(|policy_override| &policy_override.space_labels);
        let label_sets: BTreeSet<_> = overrides.chain([&unlabelled]).collect();
        let is_retained = |name: &&str| after.file.rules.iter().any(|rule| rule.name == *name);
        let rules = before.file.rules.iter().map(|rule| rule.name.as_str()).filter(is_retained);
        for name in baseline.catalogue.validators().map(Function::short_name).chain(rules) {
            let mut global_messages = Vec::new();
            // The empty label set sorts first. A global weakening is not repeated for each override.
            for &labels in &label_sets {
                let (old, new) = (before.resolve_level(name, labels), after.resolve_level(name, labels));
                let level = (new.strictness() < old.strictness())
                    .then(|| ("level", format!("{name} is lowered from {old} to {new}")));
                let arguments = (old != Level::Off
                    && has_weaker_arguments(
                        name == self.catalogue.gate().short_name(),
                        &before.resolve_arguments(name, labels),
                        &after.resolve_arguments(name, labels),
                    ))
                .then(|| ("arguments", format!("the arguments of {name} are changed")));
                for (kind, message) in level.into_iter().chain(arguments) {
                    if labels.is_empty() {
                        global_messages.push(message.clone());
                        add(kind, message);
                    } else if !global_messages.contains(&message) {
                        add(kind, format!("{message} in Spaces with {}", format_labels(labels)));
                    }
                }
            }
        }
    }

    fn compare_components(&self, baseline: &BaselinePolicy, add: &mut impl FnMut(&'static str, String)) {
        for function in baseline.catalogue.functions().filter(|function| !self.catalogue.contains(function)) {
            let name = function.name();
            match self.catalogue.functions().any(|current| current.name() == name) {
                true => add("component", format!("the function {name} is replaced")),
                false => add("component", format!("the component {name} is removed")),
            }
        }
        for error in &baseline.errors {
            add("policy", format!("the baseline's policy could not be applied in full: {error}"));
        }
    }

    /// Resources whose Space labels after the change give them a lower level or other arguments.
    fn find_weaker_labels(&self, selection: &Selection) -> Vec<PolicyChange> {
        let (policy, fleet) = (&self.policy, selection.fleet);
        let mut seen = HashSet::new();
        let mut changes = Vec::new();
        for entry in selection.entries.iter().filter(|entry| entry.under_test && entry.current.is_some()) {
            let (context, unit) = (&selection.contexts[entry.context], &fleet.units[entry.id.unit]);
            let (current, previous) = context.label_sets.split_at(context.current_count);
            if previous.is_empty() || !seen.insert((entry.context, unit.space)) {
                continue;
            }
            let rules = policy.file.rules.iter().map(|rule| rule.name.as_str());
            for name in self.catalogue.validators().map(Function::short_name).chain(rules) {
                let find_level = |label_sets: &[&Labels]| {
                    label_sets
                        .iter()
                        .map(|labels| policy.resolve_level(name, labels))
                        .max_by_key(|level| level.strictness())
                        .unwrap_or_default()
                };
                let (old, new) = (find_level(previous), find_level(current));
                let loses_arguments = |before: &&Labels| {
                    let before = policy.resolve_arguments(name, before);
                    current.iter().all(|after| {
                        has_weaker_arguments(
                            name == self.catalogue.gate().short_name(),
                            &before,
                            &policy.resolve_arguments(name, after),
                        )
                    })
                };
                let effect = match new.strictness() < old.strictness() {
                    true => format!("lower {name} from {old} to {new}"),
                    false if previous.iter().any(loses_arguments) => format!("change the arguments of {name}"),
                    false => continue,
                };
                let message = format!("the labels of the Space {} {effect}", fleet.space_of(unit).slug);
                changes.push(PolicyChange { file: fleet.display_path(unit), kind: "labels", message });
            }
        }
        changes
    }

    /// New exception annotations, and changed CRDs that override the schema of an in-scope kind.
    fn find_resource_changes(&self, selection: &Selection) -> Vec<PolicyChange> {
        let fleet = selection.fleet;
        let mut changes = Vec::new();
        for entry in selection.entries.iter().filter(|entry| entry.under_test) {
            let (resource, previous) = match (entry.current, entry.previous) {
                (Some(resource), BaselineState::Absent) => (resource, None),
                (Some(resource), BaselineState::Changed(previous)) => (resource, Some(previous)),
                _ => continue,
            };
            let mut add = |kind, message| {
                changes.push(PolicyChange { file: fleet.display_path(&fleet.units[entry.id.unit]), kind, message });
            };
            let existing: HashMap<_, _> = previous.into_iter().flat_map(read_annotations).flatten().collect();
            for (check, grant) in read_annotations(resource).into_iter().flatten() {
                if !existing.get(&check).is_some_and(|old| covers_expiry(old.expires, grant.expires)) {
                    let (kind, name) = (&resource.kind, &resource.name);
                    add("exception", format!("an annotation excepts {check} on {kind} {name}: {}", grant.reason));
                }
            }
            if resource.kind == "CustomResourceDefinition"
                && let Some((_, group)) = resource.name.split_once('.')
                && self.input_scope().is_ok_and(|scope| scope.declares_group(group))
            {
                add("crds", format!("the CRD {} changes the schema that resources are checked against", resource.name));
            }
        }
        changes
    }
}

fn compare_lists(before: &Policy, after: &Policy, add: &mut impl FnMut(&'static str, String)) {
    for old in before.file.rules.iter().filter(|rule| before.may_run(&rule.name)) {
        let name = &old.name;
        match after.file.rules.iter().find(|rule| rule.name == *name) {
            None => add("rule", format!("the rule {name} is removed")),
            Some(new) if (&new.expression, &new.where_resource) != (&old.expression, &old.where_resource) => {
                add("rule", format!("the condition of the rule {name} is changed"));
            }
            Some(new) if new.severity.unwrap_or(Severity::High) < old.severity.unwrap_or(Severity::High) => {
                add("rule", format!("the severity of the rule {name} is lowered"));
            }
            Some(_) => {}
        }
    }
    fn get_key(exception: &Exception) -> ([&String; 3], [&Option<String>; 2]) {
        ([&exception.check, &exception.kind, &exception.name], [&exception.space, &exception.namespace])
    }
    let existing: HashMap<_, _> =
        before.file.exceptions.iter().map(|exception| (get_key(exception), exception.expires)).collect();
    for exception in &after.file.exceptions {
        let Exception { check, kind, name, reason, expires, .. } = exception;
        let verb = match existing.get(&get_key(exception)) {
            Some(&old) if covers_expiry(old, *expires) => continue,
            Some(_) => "extended",
            None => "added",
        };
        add("exception", format!("an exception for {check} on {kind} {name} is {verb}: {reason}"));
    }
    for pattern in after.file.exclude.iter().filter(|pattern| !before.file.exclude.contains(pattern)) {
        add("exclude", format!("{pattern} is excluded"));
    }
    if before.file.crds != after.file.crds {
        add("crds", "the list of CRDs that resources are checked against is changed".into());
    }
}

/// Whether expiry `old` is no earlier than `new`. `None` never expires.
fn covers_expiry(old: Option<jiff::civil::Date>, new: Option<jiff::civil::Date>) -> bool {
    old.is_none_or(|old| new.is_some_and(|new| new <= old))
}

/// Only the gate's threshold has a known order, so any other difference counts as a weakening.
fn has_weaker_arguments(is_gate: bool, before: &[Argument], after: &[Argument]) -> bool {
    if !is_gate {
        return before != after;
    }
    find_threshold(before).is_some_and(|old| find_threshold(after).is_none_or(|new| new > old))
}
