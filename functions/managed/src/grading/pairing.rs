//! Pairs removed resources with the added resources that succeed them.

use std::collections::{HashMap, HashSet};

use cubfn_sdk::Value;

use super::merged_field::normalize;
use super::{ChangeSet, Pair, ServiceRules};
use crate::{Locator, Managed};

/// Returns a value that a resource shares with its successor.
type PairingKey<'a> = &'a dyn Fn(Managed) -> Option<String>;

/// Extracts the objects that are in both `removed` and `added`. The host reports an object in both if it moved out of
/// what deployed it.
pub(super) fn take_transfers(removed: &mut Vec<Managed>, added: &mut Vec<Managed>) -> Pair<Vec<Managed>> {
    let identify = |object: &Managed| {
        let resource = object.resource;
        (resource.group, resource.kind, resource.get("metadata.namespace").str(), resource.name)
    };
    let [before, after] = [&*removed, &*added].map(|side| side.iter().map(identify).collect::<HashSet<_>>());
    Pair {
        before: removed.extract_if(.., |object| after.contains(&identify(object))).collect(),
        after: added.extract_if(.., |object| before.contains(&identify(object))).collect(),
    }
}

/// Takes out of `removed` and `added` the cluster-scoped objects that differ in `metadata.namespace`, which the API
/// server ignores for them.
pub(super) fn take_same_objects(
    change_set: &ChangeSet,
    removed: &mut Vec<Managed>,
    added: &mut Vec<Managed>,
) -> Vec<Pair<Managed>> {
    let object_key: PairingKey =
        &|object| change_set.is_cluster_scoped(object).then(|| format!("{} {}", object.resource.group, object.name()));
    let mut pairs =
        take_pairs(removed, added, &|object| Some(format!("{} {}", get_unit_key(object), object_key(object)?)));
    pairs.extend(take_pairs(removed, added, &|object| scope_to_space(object, object_key(object)?)));
    pairs.extend(take_pairs(removed, added, object_key));
    pairs
}

/// Takes the renamed resources out of `removed` and `added`, trying the most reliable keys first.
pub(super) fn take_renames(
    rules: &dyn ServiceRules,
    removed: &mut Vec<Managed>,
    added: &mut Vec<Managed>,
) -> Vec<Pair<Managed>> {
    let keys: [PairingKey; 7] = [
        &|object| scope_to_space(object, get_aws_identity(rules, object)?),
        &|object| get_aws_identity(rules, object),
        // The same name in another API group or namespace.
        &|object| scope_to_space(object, object.name().into()),
        &|object| scope_to_space(object, normalize(object.resource.get("spec").to_value()).to_string()),
        &|object| scope_to_space(object, get_settings(object)?),
        // A retained resource that differs from its successor was more likely transferred than renamed.
        &|object| (object.is_new() || object.is_deleted_with_object()).then(|| get_unit_key(object)),
        // A migration to another API group may also move the files to another Space.
        &|object| Some(format!("{} {} {}", object.name(), object.provider_config()?, get_settings(object)?)),
    ];
    keys.into_iter().flat_map(|key| take_pairs(removed, added, key)).collect()
}

/// Pairs the resources that are the only ones, on each side, with their kind and key.
fn take_pairs(removed: &mut Vec<Managed>, added: &mut Vec<Managed>, get_key: PairingKey) -> Vec<Pair<Managed>> {
    if removed.is_empty() || added.is_empty() {
        return Vec::new();
    }
    let mut groups = HashMap::<_, [Vec<Managed>; 2]>::new();
    for (side, resources) in [&*removed, &*added].into_iter().enumerate() {
        for &resource in resources {
            if let Some(key) = get_key(resource) {
                let service = resource.resource.group.split('.').next();
                let kind = (resource.dialect().is_crossplane(), service, resource.kind(), resource.resource.kind);
                groups.entry((kind, key)).or_default()[side].push(resource);
            }
        }
    }
    let unique = groups.into_values().filter(|sides| sides.iter().all(|side| side.len() == 1));
    let pairs: Vec<_> = unique.map(|[before, after]| Pair { before: before[0], after: after[0] }).collect();
    let paired_indexes: HashSet<_> =
        pairs.iter().flat_map(|pair| [pair.before.resource.index, pair.after.resource.index]).collect();
    removed.retain(|resource| !paired_indexes.contains(&resource.resource.index));
    added.retain(|resource| !paired_indexes.contains(&resource.resource.index));
    pairs
}

/// Returns what distinguishes the resource from all others of its kind in AWS, if the file shows it.
pub(super) fn get_aws_identity(rules: &dyn ServiceRules, resource: Managed) -> Option<String> {
    let get_name = || resource.aws_name().or_else(|| resource.external_name()).map(String::from);
    let name = rules.get_identifying_parameters(resource).or_else(get_name)?;
    let parent = resource.declared_parent_name().filter(|_| !resource.is_parent());
    Some(format!("{:?}", (resource.provider_config(), resource.region(), parent, name)))
}

/// Returns the literal, the Ref's name or the Selector's labels of the first link at a canonical path.
pub fn describe_link(resource: Managed, path: &str) -> Option<String> {
    resource.links_at(path).first().map(|link| match link.locator {
        Locator::Literal(name) | Locator::Name(name) => name.to_owned(),
        Locator::Selector(labels) => Value::from(labels).to_string(),
    })
}

fn get_settings(object: Managed) -> Option<String> {
    let settings = normalize(object.resource.get(object.dialect().root()).to_value());
    (!settings.is_null()).then(|| settings.to_string())
}

fn get_unit_key(object: Managed) -> String {
    format!("{}/{}", object.resource.unit.space.slug, object.resource.unit.slug)
}

fn scope_to_space(object: Managed, key: String) -> Option<String> {
    Some(format!("{} {key}", object.resource.unit.space.slug))
}
