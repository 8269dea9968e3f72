//! Derives the names of a replacement node group.

use std::collections::HashSet;

use cubfn_eks::{Fleet, Managed, NodeGroup};
use cubfn_sdk::{Edit, Result, invalid, refused};

/// EKS's limit on the length of a node group name.
const MAX_AWS_NAME_LENGTH: usize = 63;

/// Fields that are specific to one live object, or bind it to one AWS resource.
const LIVE_FIELDS: [&str; 9] = [
    "status",
    "metadata.uid",
    "metadata.resourceVersion",
    "metadata.generation",
    "metadata.creationTimestamp",
    "metadata.managedFields",
    "metadata.finalizers",
    "metadata.ownerReferences",
    "spec.clientRequestToken",
];
const LIVE_ANNOTATIONS: [&str; 4] = [
    "crossplane.io/external-create-",
    "services.k8s.aws/adoption-",
    "kubectl.kubernetes.io/last-applied-configuration",
    "cubfn.dev/upstream-name",
];

pub struct Identity {
    pub object_name: String,
    pub aws_name: String,
    pub unit_slug: String,
}

impl Identity {
    pub fn for_replacement(fleet: &Fleet, group: NodeGroup, requested_name: Option<&str>) -> Result<Self> {
        let (mut objects, mut aws_names, mut units) = (HashSet::new(), HashSet::new(), HashSet::new());
        for other in fleet.all::<NodeGroup>() {
            let is_same_space = std::ptr::eq(other.resource.unit.space, group.resource.unit.space);
            let is_same_cluster =
                fleet.cluster_of(*other) == fleet.cluster_of(*group) && other.declared_parent_name().is_some();
            objects.extend((is_same_space || is_same_cluster).then(|| other.name()));
            aws_names.extend(other.aws_name().filter(|_| is_same_cluster || other == group));
            units.extend(is_same_space.then_some(other.resource.unit.slug.as_str()));
        }
        let is_available = |identity: &Self| {
            !(objects.contains(&*identity.object_name)
                || aws_names.contains(&*identity.aws_name)
                || units.contains(&*identity.unit_slug))
        };

        let replacement = match requested_name {
            Some(name) => Some(Self::from_aws_name(group, name))
                .filter(is_available)
                .ok_or_else(|| refused(format!("a node group named {name} already exists; pass a different --name")))?,
            None => {
                let (stem, generation) = split_generation(get_aws_name(group));
                let mut candidates =
                    (generation + 1..).map(|next| Self::from_aws_name(group, &format!("{stem}-v{next}")));
                candidates.find(is_available).expect("the set of used names is finite")
            }
        };
        let is_allowed = |character: char| character.is_ascii_alphanumeric() || character == '-' || character == '_';
        let aws = &replacement.aws_name;
        if aws.len() > MAX_AWS_NAME_LENGTH || !aws.starts_with(char::is_alphanumeric) || !aws.chars().all(is_allowed) {
            let rule = format!("up to {MAX_AWS_NAME_LENGTH} letters, digits, hyphens and underscores");
            return Err(invalid(format!("{aws:?} is not a valid EKS node group name; pass a --name of {rule}")));
        }
        Ok(replacement)
    }

    fn from_aws_name(group: NodeGroup, aws: &str) -> Self {
        let object = derive_name(group.name(), get_aws_name(group), aws);
        let slug = &group.resource.unit.slug;
        let unit = match slug.ends_with(group.name()) {
            true => derive_name(slug, group.name(), &object),
            false => derive_name(slug, get_aws_name(group), aws),
        };
        Self { object_name: object, aws_name: aws.into(), unit_slug: unit }
    }

    /// Returns the edits that rename a copy of `group` and remove its live state.
    pub fn build_edits(&self, group: NodeGroup) -> Vec<Edit> {
        let resource = group.resource;
        let mut edits = vec![resource.get("metadata.name").set(&*self.object_name)];
        match group.aws_name_field().filter(|field| field.path() != "metadata.name") {
            Some(field) => edits.push(field.set(&*self.aws_name)),
            None if self.aws_name == self.object_name => {}
            None => edits.push(resource.get("metadata.annotations").key(Managed::EXTERNAL_NAME).set(&*self.aws_name)),
        }
        let secret = resource.get("spec.writeConnectionSecretToRef.name");
        edits.extend(secret.str().map(|name| secret.set(derive_name(name, group.name(), &self.object_name))));

        let annotations = resource.get("metadata.annotations").entries();
        let live_annotations =
            annotations.filter(|(key, _)| LIVE_ANNOTATIONS.iter().any(|prefix| key.starts_with(prefix)));
        let fields = LIVE_FIELDS.iter().map(|path| resource.get(path)).chain(live_annotations.map(|(_, field)| field));
        edits.extend(fields.filter(|field| field.is_set()).map(|field| field.unset()));
        edits
    }
}

fn get_aws_name(group: NodeGroup) -> &'static str {
    group.aws_name().unwrap_or(group.name())
}

/// `system` is generation 1 of `system`, and `system-v2` is generation 2.
fn split_generation(name: &str) -> (&str, u64) {
    let numbered = name.rsplit_once("-v").and_then(|(stem, number)| Some((stem, number.parse::<u32>().ok()?.into())));
    numbered.unwrap_or((name, 1))
}

/// Replaces the suffix `old` of `name` with `new`. Without that suffix, appends the generation of `new`, or else all of
/// `new`.
fn derive_name(name: &str, old: &str, new: &str) -> String {
    let as_label = |name: &str| name.to_ascii_lowercase().replace('_', "-");
    let (old, new) = (as_label(old), as_label(new));
    match (name.strip_suffix(&old), new.strip_prefix(split_generation(&old).0)) {
        (Some(prefix), _) => format!("{prefix}{new}"),
        (None, Some(suffix)) if suffix.starts_with("-v") => format!("{}{suffix}", split_generation(name).0),
        (None, _) => format!("{}-{new}", split_generation(name).0),
    }
}
