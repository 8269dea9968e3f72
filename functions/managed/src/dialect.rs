//! The API conventions in which a resource can be written.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// Cluster-scoped Crossplane, with single blocks as one-item lists: `v1beta1` of the kinds that have a `v1beta2`.
    List,
    /// Cluster-scoped Crossplane, with single blocks as objects.
    Object,
    /// Crossplane's namespaced `.m.` groups, which have the object shape.
    Namespaced,
    Ack,
    /// Any other controller's kinds, with their settings directly under `spec` and no management policies.
    Plain,
}

impl Dialect {
    pub fn is_crossplane(self) -> bool {
        matches!(self, Self::List | Self::Object | Self::Namespaced)
    }

    pub fn is_namespaced(self) -> bool {
        matches!(self, Self::Namespaced | Self::Ack)
    }

    /// Maps the dialects that are versions of one API group, and so serve the same objects, to one value.
    pub fn family(self) -> Self {
        if self == Self::List { Self::Object } else { self }
    }

    /// The path that canonical paths are relative to.
    pub fn root(self) -> &'static str {
        if self.is_crossplane() { "spec.forProvider" } else { "spec" }
    }
}
