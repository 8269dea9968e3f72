//! Builds ConfigHub's mutation records: for each resource, the changed paths and the invocation that last set each.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use cubfn_model::{Resource, Revision, group_of};
use cubfn_yaml::{escape_key, lookup, to_yaml};
use serde_json::{Map, Value, json};

use super::wire::{build_resource_info, format_resource_name};

/// The history of one resource across a sequence of invocations.
struct ResourceHistory<'r> {
    original: Option<&'r Resource>,
    /// The index of each invocation that changed the resource, and the resulting resource (`None` if removed).
    changes: Vec<(usize, Option<&'r Resource>)>,
}

/// Returns one entry per resource in document order, then one per removed resource. Empty if nothing changed.
pub fn compute_mutations<'r>(original: &'r Revision, changes: &'r [(usize, Arc<Revision>)]) -> Vec<Value> {
    let mut present: Vec<_> = original
        .resources
        .iter()
        .map(|resource| ResourceHistory { original: Some(resource), changes: Vec::new() })
        .collect();
    let (mut removed, mut before) = (Vec::new(), original);
    for (invocation, after) in changes {
        let mut unmatched: Vec<_> = present.into_iter().map(Some).collect();
        let update_history = |(resource, previous_index): (&'r Resource, Option<usize>)| {
            let mut history = previous_index
                .and_then(|index| unmatched[index].take())
                .unwrap_or(ResourceHistory { original: None, changes: Vec::new() });
            if previous_index.is_none_or(|index| before.resources[index].json != resource.json) {
                history.changes.push((*invocation, Some(resource)));
            }
            history
        };
        present = after
            .resources
            .iter()
            .zip(match_resources(&before.resources, &after.resources))
            .map(update_history)
            .collect();
        for mut history in unmatched.into_iter().flatten().filter(|history| history.original.is_some()) {
            history.changes.push((*invocation, None));
            removed.push(history);
        }
        before = after;
    }
    let entries: Vec<_> = present.iter().chain(&removed).filter_map(ResourceHistory::build_entry).collect();
    let any_changed = entries.iter().any(|entry| entry["ResourceMutationInfo"]["MutationType"] != "None");
    if any_changed { entries } else { Vec::new() }
}

/// Returns the index in `before` of each resource in `after`. Matches by qualified name, then by name without the
/// namespace, then (for a renamed resource) by kind and index.
fn match_resources(before: &[Resource], after: &[Resource]) -> Vec<Option<usize>> {
    let identities: [fn(usize, &Resource) -> String; 3] = [
        |_, resource| format_resource_name(resource),
        |_, resource| resource.name.clone(),
        |position, _| position.to_string(),
    ];
    let mut pairs = vec![None; after.len()];
    let mut is_matched = vec![false; before.len()];
    for identity in identities {
        let key = |(position, resource): (usize, &Resource)| {
            (group_of(resource).to_owned(), resource.kind.clone(), identity(position, resource))
        };
        let mut unmatched: HashMap<_, VecDeque<_>> = HashMap::new();
        for candidate in before.iter().enumerate().filter(|(position, _)| !is_matched[*position]) {
            unmatched.entry(key(candidate)).or_default().push_back(candidate.0);
        }
        for (resource, pair) in after.iter().enumerate().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
            *pair = unmatched
                .get_mut(&key(resource))
                .and_then(VecDeque::pop_front)
                .inspect(|&index| is_matched[index] = true);
        }
    }
    pairs
}

impl ResourceHistory<'_> {
    fn build_entry(&self) -> Option<Value> {
        let (invocation, last) = self.changes.last().copied().unwrap_or((0, self.original));
        let mut paths = Map::new();
        let resource_mutation = match (self.original, last) {
            (None, current) => build_mutation_info("Add", invocation, Some(&parse_resource(current?))),
            (Some(previous), None) => build_mutation_info("Delete", invocation, Some(&parse_resource(previous))),
            (Some(previous), Some(_)) => {
                if !self.changes.is_empty() {
                    paths = self.build_path_mutations(previous);
                }
                if paths.is_empty() {
                    build_mutation_info("None", 0, None)
                } else {
                    build_mutation_info("Update", invocation, None)
                }
            }
        };
        let aliases = || self.original.into_iter().chain(last);
        Some(json!({
            "Resource": build_resource_info(last.or(self.original)?),
            "ResourceMutationInfo": resource_mutation,
            "PathMutationMap": paths,
            "Aliases": aliases().map(|resource| (format_resource_name(resource), json!({}))).collect::<Value>(),
            "AliasesWithoutScopes": aliases().map(|resource| (resource.name.clone(), json!({}))).collect::<Value>(),
        }))
    }

    fn build_path_mutations(&self, original: &Resource) -> Map<String, Value> {
        let versions: Vec<_> = [original]
            .into_iter()
            .chain(self.changes.iter().filter_map(|change| change.1))
            .map(parse_resource)
            .collect();
        let mut differences = Vec::new();
        collect_differences("", versions.first(), versions.last(), &mut differences);
        let describe = |(path, kind, value): Difference| {
            let step = versions.windows(2).rposition(|pair| lookup(&pair[0], &path) != lookup(&pair[1], &path));
            let invocation = self.changes[step.unwrap_or(self.changes.len() - 1)].0;
            (path, build_mutation_info(kind, invocation, Some(value)))
        };
        differences.into_iter().map(describe).collect()
    }
}

/// A path, its mutation type, and the new or removed value.
type Difference<'v> = (String, &'static str, &'v Value);

fn collect_differences<'v>(
    path: &str,
    previous: Option<&'v Value>,
    current: Option<&'v Value>,
    differences: &mut Vec<Difference<'v>>,
) {
    let child_path = |segment: &str| if path.is_empty() { segment.to_owned() } else { format!("{path}.{segment}") };
    match (previous, current) {
        _ if previous == current => {}
        (Some(Value::Object(previous)), Some(Value::Object(current))) => {
            for key in previous.keys().chain(current.keys()).collect::<BTreeSet<_>>() {
                collect_differences(&child_path(&escape_key(key)), previous.get(key), current.get(key), differences);
            }
        }
        // Index paths are valid only if no item shifts. Otherwise the whole list is recorded as one update.
        (Some(Value::Array(previous)), Some(Value::Array(current)))
            if previous.len() == current.len() || current.starts_with(previous) =>
        {
            (0..current.len()).for_each(|index| {
                collect_differences(
                    &child_path(&index.to_string()),
                    previous.get(index),
                    current.get(index),
                    differences,
                )
            });
        }
        (Some(Value::Array(previous)), Some(Value::Array(current)))
            if let Some(index) = find_single_removal(previous, current) =>
        {
            differences.push((child_path(&index.to_string()), "Delete", &previous[index]));
        }
        (Some(_), Some(current)) => differences.push((path.into(), "Update", current)),
        (None, Some(current)) => differences.push((path.into(), "Add", current)),
        (previous, None) => differences.extend(previous.map(|previous| (path.into(), "Delete", previous))),
    }
}

fn find_single_removal(previous: &[Value], current: &[Value]) -> Option<usize> {
    let index = previous.iter().zip(current).take_while(|(previous, current)| previous == current).count();
    (previous.get(index + 1..) == current.get(index..) && index < previous.len()).then_some(index)
}

fn build_mutation_info(kind: &str, invocation: usize, value: Option<&Value>) -> Value {
    json!({"MutationType": kind, "Index": invocation, "Value": value.map(to_yaml).unwrap_or_default()})
}

fn parse_resource(resource: &Resource) -> Value {
    serde_json::from_str(&resource.json).unwrap_or_default()
}
