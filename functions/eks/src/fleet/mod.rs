//! All the resources of one call, and the clusters that they belong to.

mod karpenter;
mod membership;

use std::cell::OnceCell;
use std::ops::Deref;

use cubfn_managed::Resolver;
use cubfn_sdk::Input;
pub(crate) use karpenter::list_discovery_names;

use crate::{MODEL, Typed, kinds};

/// A [`Resolver`] that also knows each resource's cluster. Each index is built on first use.
pub struct Fleet {
    resolver: &'static Resolver,
    node_classes: OnceCell<&'static karpenter::NodeClasses>,
    owners: OnceCell<&'static membership::Owners>,
    has_created_cluster: OnceCell<bool>,
}

impl Deref for Fleet {
    type Target = Resolver;

    fn deref(&self) -> &Resolver {
        self.resolver
    }
}

impl Fleet {
    pub fn new(input: &'static Input) -> Self {
        Self::from_resolver(Resolver::new(input, &MODEL))
    }

    /// The fleet at the baseline. A resource with an unknown baseline contributes its current revision.
    pub fn from_baseline(input: &'static Input) -> Self {
        Self::from_resolver(Resolver::from_baseline(input, &MODEL))
    }

    pub(crate) fn from_resolver(resolver: &'static Resolver) -> Self {
        Self { resolver, node_classes: OnceCell::new(), owners: OnceCell::new(), has_created_cluster: OnceCell::new() }
    }

    /// Whether any Cluster is created by these resources, and not adopted.
    pub fn has_created_cluster(&self) -> bool {
        *self
            .has_created_cluster
            .get_or_init(|| self.of_kind(kinds::CLUSTER).iter().any(|cluster| !cluster.may_be_adopted()))
    }

    /// Every `Cluster`, `NodeGroup`, `Addon` or `Managed`, in Unit order.
    pub fn all<T: Typed>(&self) -> impl Iterator<Item = T> {
        self.resources().iter().copied().filter_map(T::from_managed)
    }

    /// The subset of [`Fleet::all`] that findings and edits may target.
    pub fn under_test<T: Typed>(&self) -> impl Iterator<Item = T> {
        self.resources().iter().copied().filter(|managed| managed.resource.under_test).filter_map(T::from_managed)
    }
}
