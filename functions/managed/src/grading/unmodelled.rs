//! AWS resources outside the model. Their changes are listed with the outcome `unknown`.

use cubfn_sdk::{Field, path_steps};

use super::leaves::find_changed_leaves;
use super::{Change, ChangeSet, Disruption, Grade, Outcome, Pair};
use crate::{Dialect, Managed};

/// Top-level keys that are compared separately, or that no controller reads.
const SKIPPED_KEYS: [&str; 5] = ["apiVersion", "kind", "metadata", "status", "sops"];

/// The domains of the annotations that change what a controller does.
const CONTROLLER_DOMAINS: [&str; 3] = ["crossplane.io", "upbound.io", "k8s.aws"];

/// Returns one change for each leaf that differs, except for the object's name and namespace.
pub(super) fn list_changes(change_set: &ChangeSet, revisions: Pair<Managed>) -> Vec<Change> {
    let get_field = |path: &str| revisions.map(|revision| revision.resource.get(path));
    let mut metadata_paths = vec!["apiVersion", "metadata.labels", "metadata.annotations"];
    let tables = change_set.tables;
    if let Some((_, paths)) =
        tables.metadata_settings.iter().find(|(group, _)| *group == revisions.after.resource.group)
    {
        metadata_paths.extend_from_slice(paths);
    }
    let mut leaves: Vec<_> =
        metadata_paths.into_iter().flat_map(|path| find_changed_leaves(&tables.units, get_field(path), &[])).collect();
    leaves.extend(find_changed_leaves(&tables.units, get_field(""), &SKIPPED_KEYS));

    let to_change = |Pair { before, after }: Pair<Field>| {
        let grade = grade_leaf(change_set, revisions.after, after.path());
        Change { from: before.to_value(), to: after.to_value(), field: after, grade }
    };
    leaves.into_iter().map(to_change).collect()
}

fn grade_leaf(change_set: &ChangeSet, resource: Managed, path: &str) -> Grade {
    let steps: Vec<_> = path_steps(path).take(3).collect();
    let steps: Vec<&str> = steps.iter().map(AsRef::as_ref).collect();
    let is_tag_key = |key: &str| matches!(key, "tags" | "tag" | "tagging");
    let grade_unknown = |disruption| {
        let reason =
            format!("The change table has no rows for {} of {}.", resource.resource.kind, resource.resource.group);
        Grade::new(disruption, Outcome::Unknown, reason)
            .with_advice("Check in the controller's documentation whether the field is immutable.")
    };
    match steps[..] {
        ["apiVersion"] => Grade::equivalent("Another version of the API serves the same resource."),
        ["spec", "deletionPolicy"] | ["metadata", "annotations", "services.k8s.aws/deletion-policy"] => {
            grade_unknown(Disruption::InPlace)
        }
        ["metadata", "annotations", key] if is_controller_annotation(change_set, key) => {
            grade_unknown(Disruption::Replace)
        }
        ["metadata", "labels" | "annotations", ..] => {
            Grade::equivalent("It stays in Kubernetes, and no call to AWS is made.")
        }
        ["metadata", "tags", ..] => Grade::in_place(),
        ["spec", "forProvider" | "initProvider", key] if is_tag_key(key) => Grade::in_place(),
        // Another controller may replace instances to retag them, so only ACK's tags are known to be in-place.
        ["spec", key, ..] if is_tag_key(key) && resource.dialect() == Dialect::Ack => Grade::in_place(),
        _ => grade_unknown(change_set.get_replacement_disruption(resource)),
    }
}

fn is_controller_annotation(change_set: &ChangeSet, key: &str) -> bool {
    let mut suffixes = CONTROLLER_DOMAINS.iter().chain(change_set.tables.controller_domains);
    key.split_once('/').is_some_and(|(domain, _)| suffixes.any(|suffix| domain.ends_with(suffix)))
}
