//! Renames a variant's resources, and redirects their references from the base's resources to the copies.

use std::collections::{HashMap, HashSet};

use cubfn_eks::{Cluster, Dialect, Link, Locator, Managed, kinds, text};

use super::copy::ResourceCopy;
use crate::generator::names::Arn;

/// The annotation with the resource's name in the base, by which `promote` matches the copy to its original.
pub const UPSTREAM_NAME: &str = "metadata.annotations.cubfn~1dev/upstream-name";
const EXTERNAL_NAME: &str = "metadata.annotations.crossplane~1io/external-name";
/// The kinds whose AWS name is unique per account or region. A node group's name is unique only per cluster.
const ACCOUNT_SCOPED_KINDS: [&str; 5] = ["Cluster", "Role", "Policy", "InstanceProfile", "LaunchTemplate"];

pub struct Renamer<'a> {
    /// The base cluster's `metadata.name` and AWS name.
    old_names: [&'static str; 2],
    new_name: &'a str,
    by_kind: HashMap<&'static str, Vec<Managed>>,
    /// Pairs of canonical kind and `metadata.name`.
    object_names: HashSet<(&'static str, &'static str)>,
    aws_names: HashSet<(&'a str, &'a str)>,
}

impl<'a> Renamer<'a> {
    pub fn new(cluster: Cluster, base: &[Managed], new_name: &'a str) -> Self {
        let aws_name = |managed: Managed| managed.aws_name_field()?.str();
        let mut by_kind = HashMap::<_, Vec<_>>::new();
        base.iter().for_each(|&managed| by_kind.entry(managed.kind()).or_default().push(managed));
        Self {
            old_names: [cluster.name(), aws_name(*cluster).unwrap_or(cluster.name())],
            new_name,
            by_kind,
            object_names: base.iter().map(|managed| (managed.kind(), managed.name())).collect(),
            aws_names: base
                .iter()
                .filter(|&&managed| needs_new_aws_name(managed))
                .filter_map(|&managed| Some((managed.kind(), aws_name(managed)?)))
                .collect(),
        }
    }

    pub fn apply(&self, resource: Managed, copy: &mut ResourceCopy) {
        self.rename_in_strings(copy);
        // Karpenter resources exist inside their own cluster, so their names cannot collide with the base's.
        if resource.dialect() == Dialect::Plain {
            if let Some(role) = resource.get("role").str().filter(|&name| self.aws_names.contains(&("Role", name))) {
                copy.set("spec.role", self.rename(role));
            }
            return;
        }
        copy.set("metadata.name", self.rename(resource.name()));
        copy.set(UPSTREAM_NAME, resource.name());
        copy.set("metadata.labels.cluster", self.new_name);
        if let Some(secret) = resource.resource.get("spec.writeConnectionSecretToRef.name").str() {
            copy.set("spec.writeConnectionSecretToRef.name", self.rename(secret));
        }
        self.update_aws_name(resource, copy);
        resource.links().for_each(|link| self.redirect_link(&link, copy));
    }

    /// `base` becomes `prod`, `base-vpc` becomes `prod-vpc`, and `nodes` becomes `prod-nodes`.
    fn rename(&self, name: &str) -> String {
        self.replace_prefix(name).unwrap_or_else(|| format!("{}-{name}", self.new_name))
    }

    fn replace_prefix(&self, text: &str) -> Option<String> {
        let strip_old_name =
            |old: &&str| text.strip_prefix(old).filter(|rest| rest.is_empty() || rest.starts_with('-'));
        self.old_names.iter().find_map(strip_old_name).map(|rest| [self.new_name, rest].concat())
    }

    fn update_aws_name(&self, resource: Managed, copy: &mut ResourceCopy) {
        let field = resource.aws_name_field();
        match field.as_ref().and_then(|field| Some((field.path(), field.str()?))) {
            Some((path, name)) if needs_new_aws_name(resource) => copy.set(path, self.rename(name)),
            // A name that is unique only per cluster is unchanged, unless it starts with the cluster's name.
            Some((path @ ("metadata.name" | EXTERNAL_NAME | "spec.name"), name)) if resource.kind() != "Addon" => {
                let name = self.replace_prefix(name).filter(|_| !resource.is_adopted()).unwrap_or(name.into());
                if path != "metadata.name" {
                    copy.set(path, name);
                } else if copy.get_string(path).as_ref() != Some(&name) {
                    copy.set(EXTERNAL_NAME, name);
                }
            }
            // With the base's AWS id, the variant would adopt the base's resource.
            _ if !resource.is_adopted() => copy.unset(EXTERNAL_NAME),
            _ => {}
        }
    }

    fn redirect_link(&self, link: &Link, copy: &mut ResourceCopy) {
        let (kind, path) = (kinds::name(link.reference.target), link.field.path());
        match link.locator {
            Locator::Name(name) if self.object_names.contains(&(kind, name)) => {
                let ref_segment = if link.from.dialect() == Dialect::Ack { ".from" } else { "" };
                copy.set(&format!("{path}{ref_segment}.name"), self.rename(name));
            }
            Locator::Literal(name) if link.reference.by_aws_name && self.aws_names.contains(&(kind, name)) => {
                copy.set(path, self.rename(name));
            }
            Locator::Selector(labels) => {
                let selector_labels = || labels.iter_object().into_iter().flatten();
                let matches = |managed: &Managed| {
                    selector_labels().all(|(key, value)| managed.resource.label(key) == value.as_str())
                };
                if self.by_kind.get(kind).is_some_and(|candidates| candidates.iter().any(matches)) {
                    copy.set(&format!("{path}.matchLabels.cluster"), self.new_name);
                } else {
                    // The selector matches a shared resource, whose labels are unchanged, so restore the original
                    // selector.
                    copy.set(path, link.field.to_value());
                }
            }
            Locator::Name(_) | Locator::Literal(_) => {}
        }
    }

    /// Replaces the cluster's name in labels and tags, and role and policy names in ARNs.
    fn rename_in_strings(&self, copy: &mut ResourceCopy) {
        for (path, value) in copy.collect_strings() {
            let (parent_path, key) = path.rsplit_once('.').unwrap_or_default();
            let is_label =
                parent_path == "metadata.labels" || parent_path.ends_with(".matchLabels") || path.contains(".tags.");
            if let Some(arn) = self.rename_arn(&value) {
                copy.set(&path, arn);
            } else if is_label && !super::placement::is_environment_key(key) {
                let value = self.replace_prefix(&value).unwrap_or(value);
                // Such as `kubernetes.io/cluster/NAME`.
                match key.rsplit_once('/').filter(|(_, name)| self.old_names.contains(name)) {
                    Some((prefix, _)) => {
                        copy.unset(&path);
                        copy.set(&format!("{parent_path}.{prefix}/{}", self.new_name), value);
                    }
                    None => copy.set(&path, value),
                }
            }
        }
    }

    fn rename_arn(&self, text: &str) -> Option<String> {
        let arn = Arn::parse(text).filter(|arn| arn.service == "iam" && arn.account != "aws")?;
        let kind = match arn.resource.split_once('/')?.0 {
            "role" => "Role",
            "policy" => "Policy",
            _ => "InstanceProfile",
        };
        let name = text::get_arn_name(text);
        let is_renamed = self.aws_names.contains(&(kind, name));
        is_renamed.then(|| [&text[..text.len() - name.len()], &self.rename(name)].concat())
    }
}

/// An adopted resource keeps its AWS name: the base and the variant observe the same AWS resource.
fn needs_new_aws_name(resource: Managed) -> bool {
    ACCOUNT_SCOPED_KINDS.contains(&resource.kind()) && !resource.is_adopted()
}
