//! Groups a fleet's resources by cluster, the same way for every view.

use std::collections::{BTreeMap, HashMap, HashSet};

use cubfn_eks::{Cluster, Dialect, Fleet, Managed, Typed, kinds};

/// A cluster and the resources that belong to it, or resources that belong to no cluster in the files.
pub struct ClusterGroup {
    pub name: &'static str,
    pub space: &'static str,
    pub control_plane: Option<Cluster>,
    /// In Unit order. A resource shared by clusters is a member of each.
    pub members: Vec<Managed>,
}

/// A resource's category within a cluster.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Category {
    ControlPlane,
    NodeGroup,
    Addon,
    NodePool,
    Network,
    Iam,
    Other,
}

impl Category {
    pub fn from_resource(resource: Managed) -> Self {
        let service = resource.resource.group.split('.').next();
        match (service, resource.kind()) {
            (Some("eks"), "Cluster") => Self::ControlPlane,
            (Some("eks"), "NodeGroup") => Self::NodeGroup,
            (Some("eks"), "Addon") => Self::Addon,
            (Some("karpenter"), "NodePool") => Self::NodePool,
            (Some("ec2"), _) => Self::Network,
            (Some("iam"), _) => Self::Iam,
            _ => Self::Other,
        }
    }
}

impl ClusterGroup {
    /// Every resource is in at least one group. The groups are sorted by name, then Space.
    pub fn group_fleet(fleet: &Fleet) -> Vec<Self> {
        let make_group = |cluster: Cluster| Self {
            name: cluster.name(),
            space: get_space_slug(*cluster),
            control_plane: Some(cluster),
            members: fleet.members(cluster),
        };
        let mut groups: Vec<_> = fleet.all::<Cluster>().map(make_group).collect();
        let position_by_index: HashMap<_, _> =
            fleet.all::<Cluster>().map(|cluster| cluster.resource.index).zip(0..).collect();
        let assigned: HashSet<_> =
            groups.iter().flat_map(|group| &group.members).map(|member| member.resource.index).collect();

        let mut unassigned = BTreeMap::<_, Vec<_>>::new();
        for resource in fleet.all::<Managed>().filter(|managed| !assigned.contains(&managed.resource.index)) {
            match infer_cluster(fleet, resource) {
                Some(cluster) => groups[position_by_index[&cluster.resource.index]].members.push(resource),
                None => unassigned
                    .entry((get_fallback_name(resource), get_space_slug(resource)))
                    .or_default()
                    .push(resource),
            }
        }
        for group in &mut groups {
            group.members.sort_by_key(|member| member.resource.index);
        }
        let unassigned = unassigned.into_iter();
        groups.extend(unassigned.map(|((name, space), members)| Self { name, space, control_plane: None, members }));
        groups.sort_by_key(|group| (group.name, group.space));
        groups
    }

    /// Whether the group is in a base Space, from which other Spaces are derived.
    pub fn is_base(&self) -> bool {
        self.control_plane.map_or(self.members[0], |cluster| *cluster).is_in_base()
    }

    /// Whether any member is in the user's scope.
    pub fn is_in_scope(&self, fleet: &Fleet) -> bool {
        // A VPC shared with one selected cluster must not select the other clusters.
        let is_exclusive = |member: Managed| !is_shared(fleet, member) || self.control_plane.is_none();
        self.members.iter().any(|&member| member.resource.under_test && is_exclusive(member))
    }

    pub fn filter_members(&self, category: Category) -> impl Iterator<Item = Managed> {
        self.members.iter().copied().filter(move |&member| Category::from_resource(member) == category)
    }

    pub fn region(&self) -> Option<&'static str> {
        match self.control_plane {
            Some(cluster) => get_region(*cluster),
            None => self.members.iter().find_map(|&member| get_region(member)),
        }
    }

    pub fn environment(&self) -> Option<&'static str> {
        find_environment(self.control_plane.map_or(self.members[0], |cluster| *cluster))
    }
}

pub fn get_space_slug(resource: Managed) -> &'static str {
    &resource.resource.unit.space.slug
}

pub fn get_region(resource: Managed) -> Option<&'static str> {
    resource.region().or_else(|| resource.fleet_label("Region"))
}

/// Reads the labels of `resource`'s Unit or Space, then its own labels, then its AWS tags.
pub fn find_environment(resource: Managed) -> Option<&'static str> {
    const KEYS: [&str; 3] = ["Environment", "environment", "env"];
    let find_first = |read: &dyn Fn(&str) -> Option<&'static str>| KEYS.into_iter().find_map(read);
    find_first(&|key| resource.fleet_label(key)).or_else(|| find_first(&|key| resource.resource.label(key))).or_else(
        || {
            let tags = resource.get("tags");
            find_first(&|key| tags.key(key).str())
        },
    )
}

/// The source text of the field at `path`, so that an unquoted `1.30` is not displayed as 1.3.
pub fn read_source_text(resource: Managed, path: &str) -> Option<String> {
    resource.get(path).as_written().map(Into::into)
}

fn is_shared(fleet: &Fleet, member: Managed) -> bool {
    fleet.cluster_of(member).is_none() && infer_cluster(fleet, member).is_none()
}

/// Infers the cluster of a resource that no cluster references, such as a role whose ARN is unresolved: the only
/// cluster in its Space, or the one there that its `cluster` label names.
fn infer_cluster(fleet: &Fleet, resource: Managed) -> Option<Cluster> {
    if resource.dialect() == Dialect::Plain || resource.declared_parent_name().is_some() {
        return None;
    }
    let cluster = match fleet.in_space_of(resource, kinds::CLUSTER) {
        [] => return None,
        [only] => *only,
        _ => fleet.find_parent_by_object_name(resource, resource.resource.label("cluster")?)?,
    };
    Cluster::from_managed(cluster).filter(|_| get_space_slug(cluster) == get_space_slug(resource))
}

fn get_fallback_name(resource: Managed) -> &'static str {
    resource.declared_parent_name().or_else(|| resource.fleet_label("Cluster")).unwrap_or(get_space_slug(resource))
}
