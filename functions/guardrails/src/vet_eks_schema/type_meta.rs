//! Checks an `apiVersion` and `kind` that have no schema: either a misspelling or a real type that the table omits.

use std::collections::HashMap;

use cubfn_eks::kinds::{self, Kinds};
use cubfn_eks::schema::{self, Schemas, TypeMeta, edit_distance};
use cubfn_eks::text::format_list;
use cubfn_sdk::{Kind, Output, Resource};

use super::checks::SCHEMA;

const PROVIDER_DOMAINS: [&str; 3] = ["aws.upbound.io", "aws.m.upbound.io", "services.k8s.aws"];
const MODELLED_SERVICES: [&str; 4] = ["eks", "ec2", "iam", "kms"];

/// The AWS services whose name has edit distance 1 from a modelled service's.
const SIMILAR_SERVICES: [&str; 10] = ["dms", "ebs", "ecr", "ecs", "efs", "evs", "fms", "oam", "ram", "sms"];

/// The kinds that have a schema or a model, in addition to those that [`kinds::IN_SCOPE`] names.
const OTHER_KINDS: [Kinds; 4] = [kinds::CAPABILITY, kinds::CLUSTER_AUTH, kinds::NODE_CLAIM, kinds::NODE_OVERLAY];

/// Modelled kinds whose name other AWS services use too.
#[rustfmt::skip]
const SHARED_KIND_NAMES: [&str; 11] = [
    "Capability", "Cluster", "InstanceProfile", "Key", "Policy", "Role", "RolePolicy", "Route", "RouteTable",
    "SecurityGroup", "VPCEndpoint",
];

/// Common incorrect prefixes of a kind, as in `EKSCluster` and `ManagedNodeGroup`.
const KIND_PREFIXES: [&str; 8] = ["amazon", "aws", "eks", "ec2", "iam", "kms", "karpenter", "managed"];

/// Karpenter's kinds from before v1beta1, each with its successor.
const REMOVED_KINDS: [(&str, Kinds); 3] =
    [("Provisioner", kinds::NODE_POOL), ("Machine", kinds::NODE_CLAIM), ("AWSNodeTemplate", kinds::EC2_NODE_CLASS)];

struct Violation {
    path: &'static str,
    message: String,
    advice: String,
}

/// Caches its result for each type.
pub struct TypeChecker<'a> {
    schemas: &'a Schemas,
    violations: HashMap<TypeMeta, Option<Violation>>,
}

impl<'a> TypeChecker<'a> {
    pub fn new(schemas: &'a Schemas) -> Self {
        Self { schemas, violations: HashMap::new() }
    }

    /// Checks a resource that has no definition in `schemas`.
    pub fn check(&mut self, resource: &'static Resource, output: &mut Output) {
        let entry = self.violations.entry((resource.api_version, resource.kind));
        if let Some(Violation { path, message, advice }) =
            entry.or_insert_with(|| find_violation(resource, self.schemas))
        {
            output.report(&SCHEMA, &resource.get(path), &*message, &*advice);
        }
    }
}

fn find_violation(resource: &Resource, schemas: &Schemas) -> Option<Violation> {
    if let Some(violation) = check_version(resource, schemas) {
        return Some(violation);
    }
    if list_known_kinds().any(|known| known.matches(resource)) {
        return None;
    }
    check_service(resource).or_else(|| check_kind(resource))
}

fn list_known_kinds() -> impl Iterator<Item = Kind> {
    kinds::IN_SCOPE.iter().chain(&OTHER_KINDS).copied().flatten().copied().filter(|known| known.kind != "*")
}

/// Splits `group` into service and provider domain. Returns `None` for Karpenter's groups and a provider's own group.
fn split_group(group: &str) -> Option<(&str, &str)> {
    group.split_once('.').filter(|(_, domain)| PROVIDER_DOMAINS.contains(domain))
}

fn check_version(resource: &Resource, schemas: &Schemas) -> Option<Violation> {
    let Resource { api_version, group, kind, .. } = *resource;
    let served = schemas
        .types()
        .iter()
        .filter(|&&(version, served_kind)| served_kind == kind && schema::get_api_group(version) == group);
    let served = format_list(served.map(|(version, _)| version));
    (!served.is_empty()).then(|| Violation {
        path: "apiVersion",
        message: format!("{kind} is not served as {api_version}, only as {served}"),
        advice: "Use a served version. If your controller serves this one, pass its CRDs with --crds.".into(),
    })
}

fn check_service(resource: &Resource) -> Option<Violation> {
    let (label, domain) = split_group(resource.group)?;
    if MODELLED_SERVICES.contains(&label) || SIMILAR_SERVICES.contains(&label) {
        return None;
    }
    let has_kind = |service: &str| {
        list_known_kinds().any(|known| known.kind == resource.kind && known.group.split('.').next() == Some(service))
    };
    let is_similar =
        |service: &&str| edit_distance(label, service) <= 1 || (label.contains(service) && has_kind(service));
    let service = MODELLED_SERVICES.into_iter().filter(is_similar).min_by_key(|service| !has_kind(service))?;
    Some(Violation {
        path: "apiVersion",
        message: format!("{domain} has no service {label}"),
        advice: format!("Did you mean {service}.{domain}?"),
    })
}

fn check_kind(resource: &Resource) -> Option<Violation> {
    let Resource { group, kind, .. } = *resource;
    let report = |path, advice| Some(Violation { path, message: format!("{group} has no kind {kind}"), advice });
    let suggest_kind = |expected: Kind| report("kind", format!("Did you mean {}?", expected.kind));

    let successor = REMOVED_KINDS.iter().find(|&&(removed, _)| removed == kind && group.starts_with("karpenter."));
    if let Some((_, [successor])) = successor {
        return report("kind", format!("Karpenter removed it. Migrate to {} of {}.", successor.kind, successor.group));
    }
    let normalized = normalize_kind(kind);
    let list_group_kinds = || list_known_kinds().filter(|known| known.group == group);
    if let Some(expected) = list_group_kinds().find(|known| normalize_kind(known.kind) == normalized) {
        return suggest_kind(expected);
    }
    if let Some(expected) = find_other_dialect_name(resource) {
        return suggest_kind(expected);
    }
    if let Some(expected) = find_in_other_group(resource) {
        let advice = format!(
            "{} is in {}. If your controller serves it in this group, pass its CRDs with --crds.",
            expected.kind, expected.group
        );
        return report("apiVersion", advice);
    }
    // The groups have many kinds that the table omits, so only a small edit distance counts.
    let measure_distance =
        |known: &Kind| edit_distance(kind, known.kind).min(edit_distance(&normalized, &normalize_kind(known.kind)));
    let is_similar = |known: &Kind| measure_distance(known) <= if known.kind.len() < 8 { 1 } else { 2 };
    suggest_kind(list_group_kinds().filter(is_similar).min_by_key(measure_distance)?)
}

/// Converts `kind` to lower case and removes separators, [`KIND_PREFIXES`] and a plural suffix.
fn normalize_kind(kind: &str) -> String {
    let lower_case = kind.to_ascii_lowercase().replace(['_', '-'], "");
    let name = KIND_PREFIXES.iter().fold(&*lower_case, |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
    match name.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => {
            name.strip_suffix("es").filter(|stem| stem.ends_with("ss")).unwrap_or(name).trim_end_matches('s').into()
        }
    }
}

/// Finds the equivalent kind in the resource's group, such as `ElasticIPAddress` for `EIP` in ACK.
fn find_other_dialect_name(resource: &Resource) -> Option<Kind> {
    let dialects = kinds::IN_SCOPE.iter().find(|dialects| dialects.iter().any(|known| known.kind == resource.kind))?;
    dialects.iter().copied().find(|known| known.group == resource.group)
}

/// Finds the resource's kind in another group, preferring the same provider.
fn find_in_other_group(resource: &Resource) -> Option<Kind> {
    let (label, domain) = split_group(resource.group).unzip();
    let is_other_service = label.is_some_and(|label| !MODELLED_SERVICES.contains(&label));
    if is_other_service && SHARED_KIND_NAMES.contains(&resource.kind) {
        return None;
    }
    let candidates = list_known_kinds().filter(|known| known.kind == resource.kind);
    candidates.min_by_key(|known| split_group(known.group).unzip().1 != domain)
}
