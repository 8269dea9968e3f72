//! Lists of API groups and kinds. The first entry's `kind` is the canonical name.

pub use cubfn_sdk::Kind;

/// One kind in all its API groups, or a family of kinds.
pub type Kinds = &'static [Kind];

/// Lists a Crossplane kind, cluster-scoped and namespaced, and its ACK equivalent if there is one.
#[macro_export]
macro_rules! aws_kinds {
    ($service:literal, $kind:literal $(, ack = $ack:literal)?) => {
        &[
            $crate::kinds::Kind::new(concat!($service, ".aws.upbound.io"), $kind),
            $crate::kinds::Kind::new(concat!($service, ".aws.m.upbound.io"), $kind),
            $($crate::kinds::Kind::new(concat!($service, ".services.k8s.aws"), $ack),)?
        ]
    };
}

/// The canonical name of one kind, as in [`Managed::kind`](crate::Managed::kind).
pub const fn name(kinds: Kinds) -> &'static str {
    kinds[0].kind
}
