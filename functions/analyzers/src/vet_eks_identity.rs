use std::collections::HashMap;
use std::hash::Hash;

use cubfn_eks::{Dialect, Fleet, Locator, Managed, analyze, filter_resolved, kinds};
use cubfn_sdk::{Check, Field, Function, Output, Reach, Severity};

pub static FUNCTION: Function = Function::analyzer("vet-eks-identity", |input, output| {
    analyze(input, output, check_identities)
})
.short_name("identity")
.summary("Finds two manifests for one Kubernetes object or one AWS resource")
.documentation(
    "Spaces may target different management clusters and accounts, so they may reuse names. Resources in different \
         Spaces conflict only when they are different objects of the same Cluster.\n\nA directory may contain examples \
         or alternatives that are never applied together, so a conflict is high only where the files show one \
         deployment: both are in one file, or belong to one Cluster, or their Space has labels or contains a single \
         Cluster. Elsewhere it is low.",
)
.kinds(kinds::ALL)
.related(Reach::Fleet, kinds::ALL)
.checks(&[&IDENTITY]);

static IDENTITY: Check = Check {
    id: "identity",
    severity: Severity::High,
    finds: "Two manifests with one API group, kind, namespace and name, or two objects that manage one AWS resource. \
            Low where the two may be alternatives.",
    why: "Of two manifests for one object, the last one applied wins. Two objects for one AWS resource revert each \
          other's changes, and deleting either deletes it.",
    bad: concat!(
        cluster_yaml!(),
        addon_yaml!("coredns"),
        crossplane!(Addon, "dns", "clusterNameRef: {name: prod}", "addonName: coredns"),
    ),
    good: concat!(cluster_yaml!(), addon_yaml!("coredns")),
    before: None,
    source: "Kubernetes documentation, on object names; Crossplane documentation, on external names",
};

/// The scope in which a name must be unique.
#[derive(PartialEq, Eq, Hash)]
enum Scope {
    /// The index of a Cluster.
    Cluster(u32),
    Space(&'static str),
    /// The Space, namespace, provider config, region and cluster name of an object with no known Cluster.
    Account(&'static str, [Option<&'static str>; 4]),
}

fn check_identities(fleet: &Fleet, output: &mut Output) {
    for (object, other) in find_conflicts(fleet, |object| make_object_key(fleet, object)) {
        let message =
            format!("{} {} is also defined in {}", object.resource.kind, object.name(), format_location(other));
        let field = object.resource.get("metadata.name");
        output
            .report(&IDENTITY, &field, message, "Remove one of them, or rename it.")
            .severity(grade_conflict(fleet, object, other));
    }
    for (object, other) in find_conflicts(fleet, |object| make_aws_key(fleet, object)) {
        // A duplicate object is reported above, unless it is in two Spaces, such as overlays of one base.
        let identity = |managed: Managed| (managed.resource.group, managed.resource.namespace, managed.name());
        if let Some((field, name)) = find_aws_identity(object).filter(|_| identity(object) != identity(other)) {
            let message = format!("{} in {} also manages {name} in AWS", other.name(), format_location(other));
            let advice = "Give one of them another AWS name, or remove it with a policy that retains the AWS resource.";
            output.report(&IDENTITY, &field, message, advice).severity(grade_conflict(fleet, object, other));
        }
    }
}

fn grade_conflict(fleet: &Fleet, object: Managed, other: Managed) -> Severity {
    let cluster = |managed| fleet.resolve_target(managed, "clusterName");
    let are_deployed_together = std::ptr::eq(object.resource.unit, other.resource.unit)
        || !object.resource.unit.space.labels.0.is_empty()
        || cluster(object).is_some_and(|own_cluster| Some(own_cluster) == cluster(other))
        || match fleet.in_space_of(object, kinds::CLUSTER) {
            [_] => true,
            // The Space's only Cluster is defined twice.
            [_, _] => object.is(kinds::CLUSTER),
            _ => false,
        };
    if are_deployed_together { Severity::High } else { Severity::Low }
}

/// Each resource whose key is not unique, paired with another resource that has the key.
fn find_conflicts<K: Eq + Hash>(fleet: &Fleet, make_key: impl Fn(Managed) -> Option<K>) -> Vec<(Managed, Managed)> {
    let mut first_by_key = HashMap::with_capacity(fleet.all::<Managed>().count());
    let mut conflicts = Vec::new();
    for object in fleet.all::<Managed>() {
        let Some(key) = make_key(object) else { continue };
        let (first, is_recorded) = first_by_key.entry(key).or_insert((object, false));
        if *first != object {
            if !std::mem::replace(is_recorded, true) {
                conflicts.push((*first, object));
            }
            conflicts.push((object, *first));
        }
    }
    conflicts
}

fn make_object_key(fleet: &Fleet, object: Managed) -> Option<(Scope, [&'static str; 4])> {
    let resource = object.resource;
    let namespace = resource.namespace.filter(|_| object.dialect().is_namespaced()).unwrap_or_default();
    if resource.name.is_empty() || filter_resolved(resource.name).is_none() || filter_resolved(namespace).is_none() {
        return None;
    }
    // One Space may hold the Karpenter objects of several clusters.
    let is_ambiguous = || fleet.in_space_of(object, kinds::CLUSTER).len() > 1;
    if object.dialect() == Dialect::Plain && is_ambiguous() {
        let scope = Scope::Cluster(fleet.cluster_of(object)?.resource.index);
        return Some((scope, [resource.group, resource.kind, &resource.unit.space.slug, resource.name]));
    }
    Some((Scope::Space(&resource.unit.space.slug), [resource.group, resource.kind, namespace, resource.name]))
}

fn make_aws_key(fleet: &Fleet, object: Managed) -> Option<(Scope, &'static str, &'static str)> {
    let (_, name) = find_aws_identity(object).filter(|_| !object.is_observe_only())?;
    let account = |cluster| {
        let parts = [object.resource.namespace, object.provider_config(), object.region(), cluster];
        Scope::Account(&object.resource.unit.space.slug, parts)
    };
    let scope = match object.links_at("clusterName").first() {
        None if cubfn_eks::MODEL.find_reference(object.kind(), "clusterName").is_some() => return None,
        None => account(None),
        Some(link) => match fleet.resolve(link).single() {
            Some(cluster) => Scope::Cluster(cluster.resource.index),
            None => account(Some(object.declared_parent_name()?)),
        },
    };
    Some((scope, object.kind(), name))
}

/// The field and the value that identify `object` in AWS.
fn find_aws_identity(object: Managed) -> Option<(Field, &'static str)> {
    if object.is(kinds::OIDC_PROVIDER) {
        let url = object.get("url");
        return url.str().map(|issuer| (url.into_field(), issuer));
    }
    if !object.is(kinds::ACCESS_ENTRY) {
        return object.aws_name_field().zip(object.aws_name().filter(|name| !name.is_empty()));
    }
    let link = object.links_at("principalArn").pop()?;
    match link.locator {
        Locator::Literal(name) | Locator::Name(name) => Some((link.field, filter_resolved(name)?)),
        Locator::Selector(_) => None,
    }
}

fn format_location(object: Managed) -> String {
    format!("{}/{}", object.resource.unit.space.slug, object.resource.unit.slug)
}
