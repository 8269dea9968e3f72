//! Edits `enabledClusterLogTypes` on an ACK Cluster, which represents it as a list of `{enabled, types}`.

use cubfn_eks::schema::Schemas;
use cubfn_eks::{Cluster, Dialect, Managed, Typed};
use cubfn_sdk::{Edit, Field, json};

use super::target_field::NormalizedPath;
use super::value::Slot;
use super::{Change, EditError, EditResult};

/// Returns `None` unless `owner` is an ACK Cluster and `path` is `enabledClusterLogTypes`.
pub fn build_edits(owner: Managed, schemas: &Schemas, path: &str, change: Change) -> Option<EditResult<Vec<Edit>>> {
    let cluster = Cluster::from_managed(owner).filter(|cluster| cluster.dialect() == Dialect::Ack)?;
    let root = schemas.for_resource(owner.resource)?.root;
    matches!(NormalizedPath::parse(owner, root, path), NormalizedPath::Setting(path) if path == "enabledClusterLogTypes")
        .then_some(())?;
    let entry = root.child("spec")?.child("logging")?.child("clusterLogging")?.item()?;
    Some(toggle_log_types(cluster, &Slot { owner, node: entry.child("types")?, canonical: None }, change))
}

fn toggle_log_types(cluster: Cluster, types: &Slot, change: Change) -> EditResult<Vec<Edit>> {
    let entries = cluster.logging().into_field();
    let unresolved_error = || EditError::Unreachable(format!("{} is unresolved; set the whole field", entries.path()));
    let current = cluster.log_types().ok_or_else(unresolved_error)?;
    let parsed;
    let requested: Vec<&str> = match change {
        Change::Set(text) => {
            parsed = types.parse_value(text, &entries)?;
            parsed.as_array().into_iter().flatten().filter_map(|name| name.as_str()).collect()
        }
        Change::Unset => Vec::new(),
        Change::Add(name) => [&current[..], &[name]].concat(),
        Change::Remove(name) => current.iter().copied().filter(|&log_type| log_type != name).collect(),
    };
    let to_enable: Vec<_> = requested.iter().copied().filter(|name| !current.contains(name)).collect();
    // AWS changes only the types in the request, so a disabled type must be listed as disabled, not just removed.
    let to_disable: Vec<_> = current.iter().copied().filter(|name| !requested.contains(name)).collect();

    let is_enabled = |entry: &Field| entry.get("enabled").bool() == Some(true);
    let mut edits = Vec::new();
    let mut extended_paths = Vec::new();
    for (enabled, names) in
        [(true, &to_enable), (false, &to_disable)].into_iter().filter(|(_, names)| !names.is_empty())
    {
        match entries.items().find(|entry| is_enabled(entry) == enabled) {
            Some(entry) => {
                edits.extend(names.iter().map(|&name| entry.get("types").append(name)));
                extended_paths.push(entry.path().to_owned());
            }
            None => edits.push(entries.append(json!({ "enabled": enabled, "types": names }))),
        }
    }
    // Removals come last and in reverse order, so that no edit shifts the index of a later one.
    for entry in entries.items().collect::<Vec<_>>().iter().rev() {
        let to_remove = if is_enabled(entry) { &to_disable } else { &to_enable };
        let (removed, kept): (Vec<_>, Vec<_>) =
            entry.get("types").items().partition(|name| name.str().is_some_and(|name| to_remove.contains(&name)));
        if kept.is_empty() && !removed.is_empty() && !extended_paths.iter().any(|path| path == entry.path()) {
            edits.push(entry.unset());
        } else {
            edits.extend(removed.iter().rev().map(Field::unset));
        }
    }
    Ok(edits)
}
