//! A generated resource, whose fields are set by canonical path and written in the cluster's dialect.

use cubfn_eks::kinds::{self, Kinds};
use cubfn_eks::{Dialect, MODEL, NodeGroup, PLACEHOLDER, Shape};
use cubfn_sdk::{Value, escape_key, json, path_steps};

use super::{ClusterContext, MissingValue};

const MAX_LABEL_VALUE_LENGTH: usize = 63;

/// The target of a reference field.
#[derive(Clone)]
pub enum Target {
    /// An AWS name, id or ARN.
    Literal(String),
    /// An object's `metadata.name`, and its namespace if that differs from the referrer's.
    Object { name: String, namespace: Option<String> },
    /// A Crossplane Selector, copied verbatim.
    Selector(Value),
    /// A literal that the user must supply later. Written as a placeholder.
    Unknown(MissingValue),
}

impl Target {
    pub fn from_name(name: impl Into<String>) -> Self {
        Self::Object { name: name.into(), namespace: None }
    }

    pub fn from_optional_literal(literal: Option<String>, missing_value: MissingValue) -> Self {
        literal.map_or(Self::Unknown(missing_value), Self::Literal)
    }
}

pub struct Object {
    pub(super) unit: String,
    pub(super) group: &'static str,
    pub(super) kind: &'static str,
    pub(super) json: Value,
    /// The dialect-specific paths that contain a placeholder.
    pub(super) placeholders: Vec<(String, MissingValue)>,
    shape: Shape,
    orphan: bool,
    tags: Value,
}

impl Object {
    pub(super) fn new(context: &ClusterContext, kinds: Kinds, unit: String, name: String) -> Self {
        let (api_version, kind) = MODEL
            .shapes
            .get_type_meta(kinds, context.dialect)
            .expect("generators request only kinds that exist in the dialect");
        let group =
            kinds.iter().map(|known| known.group).find(|group| api_version.starts_with(group)).unwrap_or_default();
        let mut tags = json!({"Cluster": context.cluster});
        if let Some(environment) = &context.environment {
            tags["Environment"] = environment.as_str().into();
        }
        if group.starts_with("ec2.") {
            tags["Name"] = name.as_str().into();
        }
        let mut object = Self {
            unit,
            group,
            kind,
            json: json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}}),
            placeholders: Vec::new(),
            shape: Shape { dialect: context.dialect, kind: kinds::name(kinds), tables: &MODEL.shapes },
            orphan: context.orphan,
            tags,
        };
        object.apply_context(context);
        object
    }

    fn apply_context(&mut self, context: &ClusterContext) {
        if context.cluster.len() <= MAX_LABEL_VALUE_LENGTH {
            self.set_label("cluster", &context.cluster);
        }
        if let Some(namespace) = &context.namespace {
            self.set_absolute("metadata.namespace", namespace.as_str());
        }
        if !context.provider_config.is_null() {
            self.set_absolute("spec.providerConfigRef", context.provider_config.clone());
        }
        match context.region.as_deref() {
            Some(region) if self.is_ack() => self.set_annotation("services.k8s.aws/region", region),
            Some(region) if !self.group.starts_with("iam.") => self.set("region", region),
            _ => self,
        };
        match context.dialect {
            _ if !context.orphan => self,
            Dialect::Ack => self.set_annotation("services.k8s.aws/deletion-policy", "retain"),
            Dialect::Namespaced => {
                self.set_absolute("spec.managementPolicies", ["Observe", "Create", "Update", "LateInitialize"])
            }
            _ => self.set_absolute("spec.deletionPolicy", "Orphan"),
        };
    }

    pub fn is_ack(&self) -> bool {
        self.shape.dialect == Dialect::Ack
    }

    pub fn set(&mut self, canonical: &str, value: impl Into<Value>) -> &mut Self {
        self.set_absolute(&self.to_dialect_path(canonical), value)
    }

    pub fn set_label(&mut self, key: &str, value: &str) -> &mut Self {
        self.set_absolute(&format!("metadata.labels.{}", escape_key(key)), value)
    }

    fn set_annotation(&mut self, key: &str, value: &str) -> &mut Self {
        self.set_absolute(&format!("metadata.annotations.{}", escape_key(key)), value)
    }

    /// Sets the cluster's AWS tags. Not every kind supports tags.
    pub fn set_default_tags(&mut self) -> &mut Self {
        self.set("tags", self.tags.clone())
    }

    /// Sets the resource's name in AWS.
    pub fn set_aws_name(&mut self, name: &str) -> &mut Self {
        match self.json["metadata"]["name"] == name {
            _ if self.is_ack() => self.set("name", name),
            true => self,
            false => self.set_annotation("crossplane.io/external-name", name),
        }
    }

    /// Stops Crossplane from copying observed AWS values into the spec, where they would be enforced.
    pub fn disable_late_initialization(&mut self) -> &mut Self {
        let policies = ["Observe", "Create", "Update", "Delete"];
        let policies = if self.orphan { &policies[..3] } else { &policies };
        if self.is_ack() { self } else { self.set_absolute("spec.managementPolicies", policies) }
    }

    /// Sets a node group's sizes. If `min` and `max` differ, an autoscaler owns the desired size after creation.
    pub fn set_sizes(&mut self, min: i64, desired: i64, max: i64) -> &mut Self {
        let is_autoscaled = min != max;
        if is_autoscaled && self.is_ack() {
            let (key, value) = NodeGroup::ACK_AUTOSCALED;
            self.set_annotation(key, value);
        }
        for (name, size) in [("minSize", min), ("maxSize", max), ("desiredSize", desired)] {
            let path = format!("scalingConfig.{name}");
            // provider-upjet-aws 2.6.0 enforces an initial desiredSize if forProvider has any of scalingConfig.
            if is_autoscaled && !self.is_ack() {
                self.set_absolute(&format!("spec.initProvider.{}", self.shape.to_written_path(&path)), size);
            } else {
                self.set(&path, size);
            }
        }
        self
    }

    /// Sets the field at the path `canonical`, or its Ref or Selector field, to `target`.
    pub fn set_reference(&mut self, canonical: &str, target: Target) -> &mut Self {
        self.set_references(canonical, &[target])
    }

    /// Lists each target explicitly, because a Selector would miss targets that are applied later.
    pub fn set_references(&mut self, canonical: &str, targets: &[Target]) -> &mut Self {
        let reference = MODEL.find_reference(self.shape.kind, canonical);
        let get_reference = || reference.expect("only fields with a Ref field can reference objects");
        for (index, target) in targets.iter().enumerate() {
            let index_suffix =
                if reference.is_some_and(|reference| reference.is_list) { format!(".{index}") } else { String::new() };
            match target {
                Target::Literal(literal) => self.set(&format!("{canonical}{index_suffix}"), literal.as_str()),
                Target::Selector(selector) => self.set(&get_reference().selector_path(), selector.clone()),
                Target::Unknown(missing_value) => {
                    self.placeholders.push((self.to_dialect_path(canonical), missing_value.clone()));
                    self.set(&format!("{canonical}{index_suffix}"), PLACEHOLDER)
                }
                Target::Object { name, namespace } => {
                    let mut object_ref = json!({"name": name});
                    if let Some(namespace) = namespace {
                        object_ref["namespace"] = namespace.as_str().into();
                    }
                    let object_ref = if self.is_ack() { json!({"from": object_ref}) } else { object_ref };
                    self.set(&(get_reference().ref_path() + &index_suffix), object_ref)
                }
            };
        }
        self
    }

    fn to_dialect_path(&self, canonical: &str) -> String {
        format!("{}.{}", self.shape.dialect.root(), self.shape.to_written_path(canonical))
    }

    /// Sets `path`, relative to the resource's root, creating missing parent maps and lists.
    fn set_absolute(&mut self, path: &str, value: impl Into<Value>) -> &mut Self {
        let slot = path_steps(path).fold(&mut self.json, |parent, step| match step.parse::<usize>() {
            Ok(index) => {
                if parent.is_null() {
                    *parent = json!([]);
                }
                let items = parent.as_array_mut().expect("the parent of a numeric path segment is a list");
                items.resize(items.len().max(index + 1), Value::Null);
                &mut items[index]
            }
            Err(_) => &mut parent[&*step],
        });
        *slot = value.into();
        self
    }
}
