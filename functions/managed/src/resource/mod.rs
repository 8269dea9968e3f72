//! A modelled resource in any dialect.

mod link;
mod model;
mod policies;

use cubfn_sdk::{Field, Json, Previous, Resource};
pub use link::{Link, Locator};
pub use model::{Model, NameSource, Parent};
pub use policies::Action;

use crate::kinds::Kinds;
use crate::{DefaultValue, Dialect, Setting, Shape, filter_resolved};

const FOR_PROVIDER: &str = "spec.forProvider";
const INIT_PROVIDER: &str = "spec.initProvider";

/// A Crossplane, ACK or plain resource, read by canonical paths. It equals its own previous revision.
#[derive(Clone, Copy)]
pub struct Managed {
    pub resource: &'static Resource,
    model: &'static Model,
    kind: &'static str,
    dialect: Dialect,
}

impl PartialEq for Managed {
    fn eq(&self, other: &Self) -> bool {
        self.resource.index == other.resource.index
    }
}

impl Eq for Managed {}

impl Managed {
    /// The annotation that holds a Crossplane resource's AWS name or id.
    pub const EXTERNAL_NAME: &str = "crossplane.io/external-name";
    pub(crate) const EXTERNAL_NAME_PATH: &str = "metadata.annotations.crossplane~1io/external-name";

    /// The canonical name of its kind. Empty if it is not [modelled](Managed::is_modelled).
    pub fn kind(self) -> &'static str {
        self.kind
    }

    /// Whether its [`Model`] covers its kind. Otherwise only its policies and its fields as written can be read.
    pub fn is_modelled(self) -> bool {
        !self.kind.is_empty()
    }

    pub fn shape(self) -> Shape {
        Shape { dialect: self.dialect, kind: self.kind, tables: &self.model.shapes }
    }

    pub fn is(self, kinds: Kinds) -> bool {
        self.resource.is(kinds)
    }

    pub fn dialect(self) -> Dialect {
        self.dialect
    }

    /// `metadata.name`.
    pub fn name(self) -> &'static str {
        self.resource.name
    }

    /// Returns a field from `forProvider`, or else from `initProvider`. If neither sets it, returns the absent
    /// `forProvider` field.
    pub fn get(self, canonical: &str) -> Setting {
        let enforced = self.enforced(canonical);
        if enforced.is_set() || !self.dialect().is_crossplane() || self.spec("initProvider").is_null() {
            return enforced;
        }
        Some(self.initial(canonical)).filter(|initial| initial.is_set()).unwrap_or(enforced)
    }

    /// Returns a field that the controller enforces: under `forProvider`, or under `spec` outside Crossplane.
    pub fn enforced(self, canonical: &str) -> Setting {
        let root_value =
            if self.dialect().is_crossplane() { self.spec("forProvider") } else { self.resource.json.get("spec") };
        self.read_setting(root_value, self.dialect().root(), canonical)
    }

    /// A field under Crossplane's `initProvider`, which is used only at creation.
    pub fn initial(self, canonical: &str) -> Setting {
        self.read_setting(self.spec("initProvider"), INIT_PROVIDER, canonical)
    }

    /// A fast test that rules out most absent fields, and their Refs and Selectors, without building a path.
    pub fn may_have_field(self, canonical: &str) -> bool {
        // `subnetIds` is also set by `subnetIdRefs` and `subnetIdSelector`.
        let stem = canonical.split_once('.').map_or(canonical, |(first, _)| first).trim_end_matches('s');
        let has_stem =
            |block| self.spec(block).iter_object().into_iter().flatten().any(|(key, _)| key.starts_with(stem));
        !self.dialect().is_crossplane() || has_stem("forProvider") || has_stem("initProvider")
    }

    fn read_setting(self, root_value: &'static Json, root: &str, canonical: &str) -> Setting {
        let mut path = String::with_capacity(root.len() + canonical.len() + 16);
        path.push_str(root);
        // The field's value, or a string written in place of a block above it.
        let nearest = self.shape().resolve_path(root_value, canonical, &mut path);
        let is_missing = nearest.is_null() && !self.is_omission_undecided(canonical);
        let default_value = if is_missing { self.default_value(canonical) } else { None };
        Setting::new(self.resource.get(&path), is_missing, default_value)
    }

    /// The default of the field at a canonical path, if it is known.
    pub fn default_value(self, canonical: &str) -> Option<DefaultValue> {
        (self.model.get_default)(self, canonical)
    }

    /// The value of a key of `spec`, as written.
    pub fn spec(self, key: &'static str) -> &'static Json {
        self.resource.json.get("spec").get(key)
    }

    /// The canonical form of a path from the resource's root, as written or with canonical steps. None for a path
    /// outside the AWS settings, such as `metadata.name` or `spec.deletionPolicy`.
    pub fn canonical_path(self, written: &str) -> Option<String> {
        let strip_root = |root: &str| written.strip_prefix(root)?.strip_prefix('.');
        let relative = match self.dialect() {
            Dialect::Plain => strip_root("spec"),
            Dialect::Ack => strip_root(FOR_PROVIDER).or_else(|| strip_root("spec")),
            _ => strip_root(FOR_PROVIDER).or_else(|| strip_root(INIT_PROVIDER)),
        };
        Some(self.shape().to_canonical_path(relative?))
    }

    /// Converts a canonical path to the path of the enforced field, from the resource's root.
    pub fn written_path(self, canonical: &str) -> String {
        self.enforced(canonical).path().into()
    }

    /// The AWS name, for the kinds with a user-defined name.
    pub fn aws_name(self) -> Option<&'static str> {
        self.aws_name_field()?.str().and_then(filter_resolved)
    }

    /// The field that contains [`Managed::aws_name`].
    pub fn aws_name_field(self) -> Option<Field> {
        Some(match (self.model.get_name_source)(self.kind, self.dialect)? {
            NameSource::Setting(path) => self.get(path).into_field(),
            NameSource::Metadata if self.external_name().is_some() => self.resource.get(Self::EXTERNAL_NAME_PATH),
            NameSource::Metadata => self.resource.get("metadata.name"),
        })
    }

    /// The value of [`Managed::EXTERNAL_NAME`], unless it is empty.
    pub fn external_name(self) -> Option<&'static str> {
        self.resource.annotation(Self::EXTERNAL_NAME).filter(|name| !name.is_empty())
    }

    /// None for IAM, and for an ACK resource that uses the controller's default region.
    pub fn region(self) -> Option<&'static str> {
        let region = match self.dialect() {
            Dialect::Ack => self.resource.annotation("services.k8s.aws/region"),
            Dialect::Plain => None,
            _ => self.spec("forProvider").get("region").as_str(),
        };
        region.and_then(filter_resolved)
    }

    /// The name of the Crossplane provider config, which chooses the AWS account.
    pub fn provider_config(self) -> Option<&'static str> {
        self.dialect().is_crossplane().then(|| self.spec("providerConfigRef").get("name").as_str().unwrap_or("default"))
    }

    /// Whether it is in a Space that is never deployed: a base Space, or one that cub-eks labels `role: policy`.
    pub fn is_in_base(self) -> bool {
        let space = self.resource.unit.space;
        space.is_base || space.labels.get("role") == Some("policy")
    }

    /// A label of its Unit, or else of its Space, such as `Environment`.
    pub fn fleet_label(self, key: &str) -> Option<&'static str> {
        let unit = self.resource.unit;
        unit.labels.get(key).or_else(|| unit.space.labels.get(key))
    }

    /// Its previous revision, if it is known to have had one.
    pub fn previous(self) -> Option<Self> {
        match self.resource.previous() {
            Previous::Present(previous) => self.model.read(previous),
            Previous::Absent | Previous::Unknown => None,
        }
    }

    /// Whether it is known to have had no previous revision.
    pub fn is_new(self) -> bool {
        matches!(self.resource.previous(), Previous::Absent)
    }
}
