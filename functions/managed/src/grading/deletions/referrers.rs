//! Finds the remaining resources that refer to deleted ones.
//!
//! Modelled links are resolved in the baseline. Any other field refers to a resource if it contains its AWS id, or if
//! its key names the kind, as `bucketRef` and `roleArn` do, and its value names the resource.

use std::collections::{HashMap, HashSet};

use cubfn_sdk::Json;

use crate::grading::ChangeSet;
use crate::{Dialect, Managed, text};

const PROVIDER_GROUPS: [&str; 4] = ["aws.upbound.io", "aws.m.upbound.io", "services.k8s.aws", "aws.crossplane.io"];

/// Returns one of `remaining` for each of `deleted` that is still referenced, by the deleted resource's index.
pub(super) fn find_referrers(
    change_set: &ChangeSet,
    deleted: &[Managed],
    remaining: &[Managed],
) -> HashMap<u32, Managed> {
    let index = DeletedIndex::new(change_set, deleted, remaining);
    let mut referrers = HashMap::new();
    for &referrer in remaining {
        let mut targets = Vec::new();
        for link in referrer.links() {
            let is_resolved_again = referrer.is_new() || link.always_resolves();
            if !is_resolved_again || change_set.current().resolve(&link).found().is_empty() {
                targets.extend(change_set.baseline().resolve(&link).found());
            }
        }
        index.collect_targets(referrer, "", referrer.resource.json.get("spec"), &mut targets);
        targets.extend(index.find_provider_configs(referrer));
        for target in targets.into_iter().filter(|target| index.indexes.contains(&target.resource.index)) {
            referrers.entry(target.resource.index).or_insert(referrer);
        }
    }
    referrers
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum LookupKey {
    ObjectName(&'static str),
    AwsName(&'static str),
    Label(&'static str, &'static str),
}

struct DeletedIndex<'a> {
    change_set: &'a ChangeSet,
    indexes: HashSet<u32>,
    by_id: HashMap<&'static str, Managed>,
    /// By Space and key. A resource is also indexed without a Space if no object of its kind and name remains in the
    /// fleet.
    by_term: HashMap<(Option<&'static str>, LookupKey), Vec<Managed>>,
}

impl<'a> DeletedIndex<'a> {
    fn new(change_set: &'a ChangeSet, deleted: &[Managed], remaining: &[Managed]) -> Self {
        let get_identity = |object: &Managed| (object.resource.group, object.resource.kind, object.name());
        let mut identities: HashSet<_> = remaining.iter().map(get_identity).collect();
        let mut index = Self { change_set, indexes: HashSet::new(), by_id: HashMap::new(), by_term: HashMap::new() };
        for &target in deleted.iter().filter(|target| !target.is_in_base()) {
            index.indexes.insert(target.resource.index);
            index.by_id.extend(target.external_name().filter(|name| is_aws_id(name)).map(|id| (id, target)));
            let space = Some(target.resource.unit.space.slug.as_str());
            let names = [LookupKey::ObjectName(target.name()), LookupKey::AwsName(get_aws_name(target))];
            let labels = list_labels(target.resource.json.get("metadata").get("labels"));
            let mut keys: Vec<_> = names.into_iter().chain(labels).map(|term| (space, term)).collect();
            if identities.insert(get_identity(&target)) {
                keys.extend(names.map(|term| (None, term)));
            }
            keys.into_iter().for_each(|key| index.by_term.entry(key).or_default().push(target));
        }
        index
    }

    /// Adds the deleted resources that `value`, which is under `key` in `referrer`, refers to.
    fn collect_targets(&self, referrer: Managed, key: &str, value: &'static Json, targets: &mut Vec<Managed>) {
        let has_known_links = !referrer.references().is_empty();
        let is_match = |target: &Managed| is_kind_named_by(*target, key, self.change_set.tables.kind_suffixes);
        match value {
            Json::Array(items) => items.iter().for_each(|item| self.collect_targets(referrer, key, item, targets)),
            Json::Str(literal) => {
                let name = text::get_arn_name(literal);
                targets.extend(self.by_id.get(&**literal).or_else(|| self.by_id.get(name)));
                let is_same_account = |target: &Managed| {
                    target.provider_config().zip(referrer.provider_config()).is_none_or(|(left, right)| left == right)
                };
                let candidates =
                    self.find_by_term(referrer, LookupKey::AwsName(name)).filter(is_match).filter(is_same_account);
                targets.extend(candidates.filter(|&target| !has_known_links || target.is_modelled()));
            }
            Json::Object(_) if matches!(key, "tags" | "labels" | "providerConfigRef") => {}
            Json::Object(_) if key.ends_with("Ref") || key.ends_with("Refs") || key.ends_with("Selector") => {
                if !has_known_links {
                    targets.extend(self.resolve_reference(referrer, key, value).into_iter().filter(is_match));
                }
            }
            Json::Object(_) => {
                for (key, child) in value.iter_object().into_iter().flatten() {
                    self.collect_targets(referrer, key, child, targets);
                }
            }
            _ => {}
        }
    }

    /// Returns the deleted resources of any kind that a Ref names or a Selector matches.
    fn resolve_reference(&self, referrer: Managed, key: &str, reference: &'static Json) -> Vec<Managed> {
        let reference = if reference.get("from").is_object() { reference.get("from") } else { reference };
        let mut candidates: Vec<_> = match reference.get("name").as_str() {
            Some(name) if !key.ends_with("Selector") => {
                self.find_by_term(referrer, LookupKey::ObjectName(name)).collect()
            }
            _ => {
                let labels: Vec<_> = list_labels(reference.get("matchLabels")).collect();
                let space = Some(referrer.resource.unit.space.slug.as_str());
                let by_label =
                    labels.iter().map(|&label| self.by_term.get(&(space, label)).map_or(&[][..], Vec::as_slice));
                let has_all_labels = |target: &Managed| {
                    labels.iter().all(
                        |label| matches!(*label, LookupKey::Label(key, value) if target.resource.label(key) == Some(value)),
                    )
                };
                by_label
                    .min_by_key(|candidates| candidates.len())
                    .into_iter()
                    .flatten()
                    .copied()
                    .filter(has_all_labels)
                    .collect()
            }
        };
        let namespace = reference.get("namespace").as_str().or(referrer.resource.namespace);
        candidates.retain(|&target| {
            is_visible(self.change_set, referrer, namespace, target)
                && reference.get("kind").as_str().is_none_or(|kind| kind == target.resource.kind)
        });
        candidates
    }

    /// A Crossplane resource with no `providerConfigRef` uses the config named `default`.
    fn find_provider_configs(&self, referrer: Managed) -> impl Iterator<Item = Managed> {
        let default_kind =
            if referrer.dialect() == Dialect::Namespaced { "ClusterProviderConfig" } else { "ProviderConfig" };
        let kind = referrer.spec("providerConfigRef").get("kind").as_str().unwrap_or(default_kind);
        let candidates = referrer
            .provider_config()
            .into_iter()
            .flat_map(move |name| self.find_by_term(referrer, LookupKey::ObjectName(name)));
        candidates.filter(move |&target| {
            target.resource.kind == kind && is_visible(self.change_set, referrer, referrer.resource.namespace, target)
        })
    }

    fn find_by_term(&self, referrer: Managed, term: LookupKey) -> impl Iterator<Item = Managed> {
        let spaces = [Some(referrer.resource.unit.space.slug.as_str()), None];
        spaces.into_iter().filter_map(move |space| self.by_term.get(&(space, term))).flatten().copied()
    }
}

/// A Ref or Selector matches only objects of its own provider, and namespaced objects only in `namespace`.
fn is_visible(change_set: &ChangeSet, referrer: Managed, namespace: Option<&str>, target: Managed) -> bool {
    let get_provider =
        |object: Managed| PROVIDER_GROUPS.into_iter().find(|suffix| object.resource.group.ends_with(suffix));
    let is_same_namespace = namespace.zip(target.resource.namespace).is_none_or(|(left, right)| left == right);
    get_provider(referrer) == get_provider(target) && (change_set.is_cluster_scoped(target) || is_same_namespace)
}

/// Whether `key` names the kind of `target`, as `dbSubnetGroupNameRef` names `SubnetGroup`.
fn is_kind_named_by(target: Managed, key: &str, kind_suffixes: &[&str]) -> bool {
    let (key, kind) = (key.to_ascii_lowercase(), target.resource.kind.to_ascii_lowercase());
    let mut stem = key.as_str();
    for suffixes in
        [&["refs", "ref", "selector"][..], &["ids", "id", "arns", "arn", "names", "name", "identifier", "url"]]
    {
        stem = suffixes.iter().find_map(|suffix| stem.strip_suffix(suffix)).unwrap_or(stem);
    }
    let is_kind_suffix = kind_suffixes.contains(&stem) && kind.ends_with(stem);
    is_kind_suffix || stem.ends_with(&kind) || stem.strip_suffix('s').is_some_and(|singular| singular.ends_with(&kind))
}

fn get_aws_name(resource: Managed) -> &'static str {
    let name = resource.aws_name().or_else(|| resource.external_name()).or_else(|| resource.get("name").str());
    name.unwrap_or(resource.name())
}

/// Whether `name` is an ARN, or an id such as `subnet-0a1b2c3d` or a UUID, and so is unique across accounts.
fn is_aws_id(name: &str) -> bool {
    let is_hex = |text: &str| text.len() >= 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    name.starts_with("arn:") || name.rsplit_once('-').is_some_and(|(_, suffix)| is_hex(suffix))
}

fn list_labels(labels: &'static Json) -> impl Iterator<Item = LookupKey> {
    labels.iter_object().into_iter().flatten().filter_map(|(key, value)| Some(LookupKey::Label(key, value.as_str()?)))
}
