//! The tables that describe the kinds of one or more AWS services.

use cubfn_sdk::Resource;

use super::Managed;
use crate::kinds::{self, Kinds};
use crate::references::{Reference, ReferenceTable};
use crate::{DefaultValue, Dialect, ShapeTables};

/// The kinds that a function understands. Canonical kind names must be unique across its `services`.
pub struct Model {
    /// The first label of each API group, such as `rds`.
    pub services: &'static [&'static str],
    /// The kinds in [`Dialect::Plain`].
    pub plain_kinds: Kinds,
    pub shapes: ShapeTables,
    pub references: ReferenceTable,
    pub parent: Option<Parent>,
    /// Takes a canonical kind. None if AWS assigns the resource's identifier.
    pub get_name_source: fn(&str, Dialect) -> Option<NameSource>,
    /// Takes a canonical path.
    pub get_default: fn(Managed, &str) -> Option<DefaultValue>,
    /// Whether the default at a canonical path applies although the resource may be adopted.
    pub is_creation_default: fn(Managed, &str) -> bool,
}

/// The kind that contains the others, whose names are unique only within it.
pub struct Parent {
    pub kinds: Kinds,
    /// The canonical path at which a child references it.
    pub path: &'static str,
}

/// The field that contains a resource's AWS name.
pub enum NameSource {
    /// A canonical path.
    Setting(&'static str),
    /// Crossplane's external name, or else `metadata.name`.
    Metadata,
}

impl Model {
    /// Covers no kind. A model lists what it has, and takes the rest with `..Model::EMPTY`.
    pub const EMPTY: Self = Self {
        services: &[],
        plain_kinds: &[],
        shapes: ShapeTables::EMPTY,
        references: &[],
        parent: None,
        get_name_source: |_, _| None,
        get_default: |_, _| None,
        is_creation_default: |_, _| false,
    };

    /// None for a resource outside the model.
    pub fn read(&'static self, resource: &'static Resource) -> Option<Managed> {
        let mut kind = resource.kind;
        let (service, provider) = resource.group.split_once('.')?;
        let is_modelled_service = self.services.contains(&service);
        let has_list_shape =
            || resource.api_version.ends_with("/v1beta1") && !(self.shapes.get_crossplane_blocks)(kind).is_empty();
        let dialect = match provider {
            "aws.upbound.io" if is_modelled_service && has_list_shape() => Dialect::List,
            "aws.upbound.io" if is_modelled_service => Dialect::Object,
            "aws.m.upbound.io" if is_modelled_service => Dialect::Namespaced,
            "services.k8s.aws" if is_modelled_service => Dialect::Ack,
            _ if resource.is(self.plain_kinds) => Dialect::Plain,
            _ => return None,
        };
        if dialect == Dialect::Ack {
            kind = self.shapes.ack_kinds.iter().find(|(_, ack)| *ack == kind).map_or(kind, |(canonical, _)| canonical);
        }
        Some(Managed { resource, model: self, kind, dialect })
    }

    /// Reads a resource outside the model. Its kind is empty, so it matches no table, even if a modelled kind of another
    /// service has the same name.
    pub(crate) fn read_unmodelled(&'static self, resource: &'static Resource) -> Option<Managed> {
        let dialect = match resource.group.split_once('.')?.1 {
            "aws.upbound.io" | "aws.crossplane.io" => Dialect::Object,
            "aws.m.upbound.io" => Dialect::Namespaced,
            "services.k8s.aws" => Dialect::Ack,
            _ => Dialect::Plain,
        };
        Some(Managed { resource, model: self, kind: "", dialect })
    }

    /// Returns the reference fields of a canonical kind.
    pub fn list_references(&self, kind: &str) -> &'static [Reference] {
        let entry = self.references.iter().find(|(referrer_kind, _)| *referrer_kind == kind);
        entry.map_or(&[], |(_, references)| references)
    }

    /// Returns the reference of a canonical kind whose literal is at `path`.
    pub fn find_reference(&self, kind: &str, path: &str) -> Option<&'static Reference> {
        self.list_references(kind).iter().find(|reference| reference.path == path)
    }

    pub(crate) fn is_parent_kind(&self, kind: &str) -> bool {
        self.parent.as_ref().is_some_and(|parent| kinds::name(parent.kinds) == kind)
    }
}
