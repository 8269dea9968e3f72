//! Groups resources by cluster, even if the files do not define the Cluster.

use std::collections::HashSet;

use crate::fleet::list_discovery_names;
use crate::grading::tables::get_equivalent_kind;
use crate::{Dialect, Fleet, Managed, filter_resolved};

/// What identifies a resource's cluster, most precise first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    /// The index of the Cluster.
    Cluster(u32),
    Account {
        cluster_name: &'static str,
        provider_config: Option<&'static str>,
        region: Option<&'static str>,
    },
    /// The name in a node class's discovery tags, or in a `Cluster` label.
    Name(&'static str),
    Space(&'static str),
}

pub(super) struct Membership {
    pub scope: Scope,
    /// The less precise scopes that contain `scope`.
    outer_scopes: Vec<Scope>,
}

impl Membership {
    pub fn new(fleet: &Fleet, resource: Managed) -> Self {
        let space = Scope::Space(&resource.resource.unit.space.slug);
        if let Some(cluster) = fleet.cluster_of(resource) {
            let names = [Some(cluster.name()), cluster.aws_name()].into_iter().flatten().map(Scope::Name);
            return Self {
                scope: Scope::Cluster(cluster.resource.index),
                outer_scopes: names.chain([space]).collect(),
            };
        }
        if get_equivalent_kind(resource) == "NodePool" {
            let name = find_discovery_name(fleet, resource).or_else(|| resource.fleet_label("Cluster"));
            return Self { scope: name.map_or(space, Scope::Name), outer_scopes: vec![space] };
        }
        let get_text = |path| resource.get(path).str();
        match resource
            .declared_parent_name()
            .or_else(|| get_text("clusterName"))
            .or_else(|| get_text("clusterNameRef.name"))
        {
            Some(cluster_name) => Self {
                scope: Scope::Account {
                    cluster_name,
                    provider_config: resource.provider_config(),
                    region: resource.region(),
                },
                outer_scopes: vec![Scope::Name(cluster_name), space],
            },
            None => Self { scope: space, outer_scopes: Vec::new() },
        }
    }
}

/// A set of clusters. Two memberships match if the scope of one is, or contains, the scope of the other.
#[derive(Default)]
pub(super) struct ClusterSet {
    scopes: HashSet<Scope>,
    outer_scopes: HashSet<Scope>,
}

impl ClusterSet {
    pub fn insert_cluster_of(&mut self, fleet: &Fleet, resource: Managed) {
        let Membership { scope, outer_scopes } = Membership::new(fleet, resource);
        // The Karpenter objects of one Space are applied to one cluster, whichever tags their classes select.
        if resource.dialect() == Dialect::Plain && matches!(scope, Scope::Name(_)) {
            self.scopes.extend(&outer_scopes);
        }
        self.scopes.insert(scope);
        self.outer_scopes.extend(outer_scopes);
    }

    pub fn contains_cluster_of(&self, fleet: &Fleet, resource: Managed) -> bool {
        let Membership { scope, outer_scopes } = Membership::new(fleet, resource);
        self.scopes.contains(&scope)
            || self.outer_scopes.contains(&scope)
            || outer_scopes.iter().any(|outer| self.scopes.contains(outer))
    }
}

fn find_discovery_name(fleet: &Fleet, pool: Managed) -> Option<&'static str> {
    list_discovery_names(fleet.resolve_node_class(pool).single()?).find_map(filter_resolved)
}
