//! Resolves Karpenter and Auto Mode objects. They are stored in the cluster that they configure, so their names are
//! unique only per cluster.

use std::collections::HashMap;

use cubfn_managed::SearchScope;

use super::Fleet;
use crate::{Cluster, Dialect, Managed, Resolved, Typed, kinds};

/// Node classes by kind, name and cluster index, if known.
pub(super) type NodeClasses = HashMap<(&'static str, &'static str, Option<u32>), &'static [Managed]>;

impl Fleet {
    /// Resolves the EC2NodeClass or NodeClass of a NodePool or NodeClaim, first in its Space, then in its cluster.
    pub fn resolve_node_class(&self, pool: Managed) -> Resolved {
        let Some((kind, name)) = get_node_class_ref(pool) else { return Resolved::Undecided };
        let in_space = self.list_by_name(kind, SearchScope::from_space_of(pool), Dialect::Plain, name);
        if !in_space.is_empty() {
            return Resolved::from_name_matches(in_space);
        }
        let exists_in = |scope| !self.list_by_name(kind, scope, Dialect::Plain, name).is_empty();
        let classes = self.node_classes.get_or_init(|| Box::leak(Box::new(self.index_node_classes())));
        let cluster = self.find_enclosing_cluster(pool).map(|cluster| cluster.resource.index);
        if let Some(found) = cluster.and_then(|_| classes.get(&(kind, name, cluster))) {
            return Resolved::from_name_matches(found);
        }
        // Auto Mode creates the NodeClass named `default`.
        let may_exist = (kind, name) == ("NodeClass", "default")
            || classes.contains_key(&(kind, name, None))
            || exists_in(SearchScope::Bases)
            || (cluster.is_none() && exists_in(SearchScope::Deployed));
        let target = if kind == "NodeClass" { kinds::NODE_CLASS } else { kinds::EC2_NODE_CLASS };
        self.downgrade_if_partial(pool, target, if may_exist { Resolved::Undecided } else { Resolved::Dangling })
    }

    /// Returns the cluster that the object's discovery tags name, or else the enclosing cluster.
    pub(super) fn find_karpenter_cluster(&self, object: Managed) -> Option<Cluster> {
        let class =
            if get_node_class_ref(object).is_some() { self.resolve_node_class(object).single() } else { Some(object) };
        class
            .and_then(|class| self.find_cluster_by_discovery_tags(class))
            .or_else(|| self.find_enclosing_cluster(object))
    }

    fn find_cluster_by_discovery_tags(&self, class: Managed) -> Option<Cluster> {
        let mut names = list_discovery_names(class);
        names.find_map(|name| self.find_by_aws_name(class, kinds::CLUSTER, name)).and_then(Cluster::from_managed)
    }

    /// Returns the only Cluster in the object's Space, else the one that its `Cluster` label names, else the one in an
    /// ancestor directory.
    fn find_enclosing_cluster(&self, object: Managed) -> Option<Cluster> {
        let cluster = match self.in_space_of(object, kinds::CLUSTER) {
            [only] => *only,
            _ => match object.fleet_label("Cluster") {
                Some(name) => self.find_by_aws_name(object, kinds::CLUSTER, name)?,
                None => self.find_ancestor_cluster(object)?,
            },
        };
        Cluster::from_managed(cluster)
    }

    /// Returns the only Cluster of an ancestor directory. A Cluster in a sibling directory may be unrelated.
    fn find_ancestor_cluster(&self, object: Managed) -> Option<Managed> {
        let clusters = |directory| (directory, self.list_in_scope("Cluster", directory));
        match SearchScope::list_ancestor_directories(object).map(clusters).find(|(_, clusters)| !clusters.is_empty())? {
            (directory, &[only]) if SearchScope::list_ancestor_directories(only).next() == Some(directory) => {
                Some(only)
            }
            _ => None,
        }
    }

    fn index_node_classes(&self) -> NodeClasses {
        let mut classes = HashMap::<_, Vec<_>>::new();
        for &class in self.of_kind(kinds::EC2_NODE_CLASS).iter().chain(self.of_kind(kinds::NODE_CLASS)) {
            let cluster = self.find_karpenter_cluster(class).map(|cluster| cluster.resource.index);
            classes.entry((class.kind(), class.name(), cluster)).or_default().push(class);
        }
        classes.into_iter().map(|(key, classes)| (key, &*classes.leak())).collect()
    }
}

/// Returns the cluster names in the tags that a node class selects by.
pub(crate) fn list_discovery_names(class: Managed) -> impl Iterator<Item = &'static str> {
    // Clusters share subnets more often than security groups.
    let terms =
        ["securityGroupSelectorTerms", "subnetSelectorTerms"].into_iter().flat_map(move |path| class.get(path).items());
    terms.flat_map(|term| term.get("tags").entries()).filter_map(|(key, value)| match key {
        "karpenter.sh/discovery" | "aws:eks:cluster-name" => value.str(),
        _ => key.strip_prefix("kubernetes.io/cluster/"),
    })
}

/// Returns the canonical kind and the name of the node class that a NodePool or NodeClaim references.
fn get_node_class_ref(pool: Managed) -> Option<(&'static str, &'static str)> {
    let path = match pool.kind() {
        "NodePool" => "template.spec.nodeClassRef",
        "NodeClaim" => "nodeClassRef",
        _ => return None,
    };
    let get_ref_field = |key| pool.get(&format!("{path}.{key}")).str();
    // Before Karpenter 1.0, `kind` was optional.
    let kind = get_ref_field("kind").unwrap_or("EC2NodeClass");
    matches!(kind, "EC2NodeClass" | "NodeClass").then_some((kind, get_ref_field("name")?))
}
