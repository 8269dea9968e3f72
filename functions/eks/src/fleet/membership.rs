//! Determines the cluster that a resource belongs to, by references and not by directory.

use std::collections::{HashMap, HashSet};

use cubfn_sdk::{Output, Result, invalid};

use super::Fleet;
use crate::kinds::{self, Kinds};
use crate::{Addon, Cluster, Dialect, Managed, NodeGroup, Typed, text};

/// The cluster that uses each VPC, subnet, role or other shareable resource.
#[derive(Default)]
pub(super) struct Owners {
    /// None if more than one cluster uses the resource.
    by_resource: HashMap<u32, Option<Cluster>>,
    /// The resources that only one cluster uses, by the cluster's index.
    owned: HashMap<u32, Vec<Managed>>,
    /// The dependencies of each assigned resource, by its index.
    dependencies: HashMap<u32, Vec<Managed>>,
}

impl Fleet {
    /// Returns the cluster that `resource` is, references or runs in, or else the only one that uses it.
    pub fn cluster_of(&self, resource: Managed) -> Option<Cluster> {
        if is_cluster_bound(resource) {
            return self.find_bound_cluster(resource);
        }
        self.owners().by_resource.get(&resource.resource.index).copied().flatten()
    }

    /// Finds the Cluster under test with this name. A deployed Space takes precedence over a base Space, and
    /// `metadata.name` over other names.
    pub fn find_cluster_by_name(&self, name: &str) -> Result<Cluster> {
        let mut candidates: Vec<_> = self.under_test::<Cluster>().filter(|cluster| cluster.is_named(name)).collect();
        let rank = |cluster: &Cluster| (cluster.is_in_base(), cluster.name() != name);
        let best_rank = candidates.iter().map(rank).min();
        candidates.retain(|cluster| Some(rank(cluster)) == best_rank);
        match candidates[..] {
            [only] => Ok(only),
            [] => Err(invalid(format!("no cluster is named {name}; `cubfn snapshot` lists them"))),
            _ => {
                let spaces =
                    text::format_list(candidates.iter().take(5).map(|cluster| &cluster.resource.unit.space.slug));
                Err(invalid(format!("{name} names clusters in {spaces}; choose one with --space or --region")))
            }
        }
    }

    /// The display name of [`Fleet::cluster_of`], or else the cluster name that `resource` declares.
    pub fn cluster_name(&self, resource: Managed) -> Option<&'static str> {
        self.cluster_of(resource).map(|cluster| cluster.name()).or_else(|| resource.declared_parent_name())
    }

    /// Sets the cluster name of each finding in `output`.
    pub fn assign_clusters(&self, output: &mut Output) {
        output.name_clusters(|resource| self.cluster_name(Managed::from_resource(resource)?).map(Into::into));
    }

    /// The resources of `kind` that reference `cluster` in `clusterName`.
    pub fn children(&self, cluster: Cluster, kind: Kinds) -> &'static [Managed] {
        self.referrers(*cluster, kind, "clusterName")
    }

    /// Whether the result of [`Fleet::children`] is known to be complete.
    pub fn has_all_children(&self, cluster: Cluster, kind: Kinds) -> bool {
        self.has_all_referrers(*cluster, kind, "clusterName")
    }

    pub fn node_groups(&self, cluster: Cluster) -> impl Iterator<Item = NodeGroup> + use<> {
        self.children(cluster, kinds::NODE_GROUP).iter().copied().filter_map(NodeGroup::from_managed)
    }

    pub fn addons(&self, cluster: Cluster) -> impl Iterator<Item = Addon> + use<> {
        self.children(cluster, kinds::ADDON).iter().copied().filter_map(Addon::from_managed)
    }

    /// Whether `group` is known to use a custom AMI, in which case AWS accepts no version for it.
    pub fn has_custom_ami(&self, group: NodeGroup) -> bool {
        group.get("amiType").str() == Some("CUSTOM")
            || self
                .resolve_target(*group, "launchTemplate.name")
                .is_some_and(|template| template.get("imageId").is_set())
    }

    /// The Cluster, the resources bound to it and their transitive dependencies, shared or not, in Unit order.
    pub fn members(&self, cluster: Cluster) -> Vec<Managed> {
        let owners = self.owners();
        let mut members = owners.owned.get(&cluster.resource.index).cloned().unwrap_or_default();
        let mut seen: HashSet<u32> = members.iter().map(|member| member.resource.index).collect();
        let mut next_index = 0;
        while let Some(&member) = members.get(next_index) {
            members.extend(
                owners.dependencies[&member.resource.index]
                    .iter()
                    .filter(|dependency| seen.insert(dependency.resource.index)),
            );
            next_index += 1;
        }
        members.sort_unstable_by_key(|member| member.resource.index);
        members
    }

    fn find_bound_cluster(&self, resource: Managed) -> Option<Cluster> {
        match resource.dialect() {
            Dialect::Plain => self.find_karpenter_cluster(resource),
            _ => Cluster::from_managed(resource)
                .or_else(|| Cluster::from_managed(self.resolve_target(resource, "clusterName")?)),
        }
    }

    fn owners(&self) -> &Owners {
        self.owners.get_or_init(|| {
            let mut owners = Owners::default();
            for &resource in self.resources().iter().filter(|&&candidate| is_cluster_bound(candidate)) {
                if let Some(cluster) = self.find_bound_cluster(resource) {
                    self.propagate_owner(&mut owners, resource, cluster);
                }
            }
            // A resource that no cluster uses, such as a load balancer subnet, gets the cluster of a resource that it
            // references.
            for &resource in self.resources().iter().filter(|&&candidate| !is_cluster_bound(candidate)) {
                if owners.by_resource.contains_key(&resource.resource.index) {
                    continue;
                }
                let mut targets = resource.links().flat_map(|link| self.resolve(&link).found());
                if let Some(cluster) = targets.find_map(|target| *owners.by_resource.get(&target.resource.index)?) {
                    self.propagate_owner(&mut owners, resource, cluster);
                }
            }
            for &resource in self.resources() {
                if let Some(Some(cluster)) = owners.by_resource.get(&resource.resource.index) {
                    owners.owned.entry(cluster.resource.index).or_default().push(resource);
                }
            }
            Box::leak(Box::new(owners))
        })
    }

    /// Assigns `cluster` to `start` and its transitive dependencies. A resource changes state at most twice, so the
    /// total time is linear.
    fn propagate_owner(&self, owners: &mut Owners, start: Managed, cluster: Cluster) {
        let mut pending = vec![start];
        while let Some(resource) = pending.pop() {
            let owner = match owners.by_resource.get(&resource.resource.index) {
                None => Some(cluster),
                Some(Some(other)) if *other != cluster => None,
                Some(_) => continue,
            };
            owners.by_resource.insert(resource.resource.index, owner);
            pending.extend(
                owners
                    .dependencies
                    .entry(resource.resource.index)
                    .or_insert_with(|| self.find_dependencies(resource))
                    .iter(),
            );
        }
    }

    /// Returns the resources that `resource` references, and its subresources.
    fn find_dependencies(&self, resource: Managed) -> Vec<Managed> {
        let mut dependencies = Vec::new();
        for link in resource.links() {
            dependencies.extend(self.resolve(&link).found());
            if let crate::Locator::Literal(arn) = link.locator
                && kinds::name(link.reference.target) == "Role"
            {
                dependencies.extend(self.find_by_aws_name(resource, kinds::ROLE, text::get_arn_name(arn)));
            }
        }
        // These fields name a role and have no Ref field.
        let role = match resource.kind() {
            "Cluster" => resource.get("computeConfig.nodeRoleArn").str(),
            "EC2NodeClass" | "NodeClass" => resource.get("role").str(),
            _ => None,
        };
        dependencies
            .extend(role.and_then(|role| self.find_by_aws_name(resource, kinds::ROLE, text::get_arn_name(role))));
        dependencies.extend(self.list_subresources(resource));
        dependencies.retain(|&candidate| !is_cluster_bound(candidate));
        dependencies
    }
}

/// Whether `resource` can belong to only one cluster.
fn is_cluster_bound(resource: Managed) -> bool {
    resource.dialect() == Dialect::Plain || resource.resource.group.starts_with("eks.")
}
