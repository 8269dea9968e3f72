//! Determines how each role in the files is used.

use std::collections::{BTreeMap, HashSet};

use cubfn_eks::aws::roles::{self, RoleRequirements};
use cubfn_eks::text::get_arn_name;
use cubfn_eks::{Cluster, Fleet, Managed, kinds};

use crate::fields::{find_fields, find_specified, is_unspecified, list_reconciled, read_string};

/// A role with all its purposes, so that a role shared by clusters is checked once.
pub struct RoleUsage {
    pub role: Managed,
    pub purposes: Vec<&'static RoleRequirements>,
    /// Whether the VPC CNI of some cluster has no role other than this one.
    pub runs_cni: bool,
}

struct UsageCollector<'a> {
    fleet: &'a Fleet,
    by_index: BTreeMap<u32, RoleUsage>,
    /// The clusters whose VPC CNI has only the nodes' role.
    node_role_cni_clusters: HashSet<u32>,
}

pub fn collect_role_usages(fleet: &Fleet) -> impl Iterator<Item = RoleUsage> + use<> {
    let mut collector =
        UsageCollector { fleet, by_index: BTreeMap::new(), node_role_cni_clusters: find_node_role_cni_clusters(fleet) };
    for cluster in fleet.all::<Cluster>().filter(|cluster| !cluster.is_observe_only()) {
        // A local cluster on Outposts has different role requirements.
        if find_specified(*cluster, "outpostConfig").is_none() {
            let purpose = if cluster.is_auto_mode() { &roles::AUTO_MODE_CLUSTER } else { &roles::CLUSTER };
            collector.add(*cluster, "roleArn", purpose);
        }
        collector.add(*cluster, "computeConfig.nodeRoleArn", &roles::AUTO_MODE_NODE);
    }
    let users = [
        (kinds::NODE_GROUP, "nodeRoleArn", &roles::NODE),
        (kinds::EC2_NODE_CLASS, "role", &roles::NODE),
        (kinds::NODE_CLASS, "role", &roles::AUTO_MODE_NODE),
        (kinds::FARGATE_PROFILE, "podExecutionRoleArn", &roles::FARGATE),
        (kinds::ADDON, "podIdentityAssociation.*.roleArn", &roles::POD_IDENTITY),
    ];
    for (kind, path, purpose) in users {
        list_reconciled(fleet, kind).for_each(|user| collector.add(user, path, purpose));
    }
    for association in list_reconciled(fleet, kinds::POD_IDENTITY_ASSOCIATION) {
        let is_untagged = !is_unspecified(association, "disableSessionTags");
        collector.add(association, "roleArn", if is_untagged { &UNTAGGED_POD_IDENTITY } else { &roles::POD_IDENTITY });
    }
    collector.by_index.into_values().filter(|usage| usage.role.resource.under_test && !usage.role.is_observe_only())
}

const UNTAGGED_POD_IDENTITY: RoleRequirements = RoleRequirements { needs_tag_session: false, ..roles::POD_IDENTITY };

impl UsageCollector<'_> {
    fn add(&mut self, user: Managed, path: &str, purpose: &'static RoleRequirements) {
        let fleet = self.fleet;
        let by_name = |field| fleet.find_by_aws_name(user, kinds::ROLE, get_arn_name(read_string(&field)?));
        let by_link = user.links_at(path).into_iter().filter_map(|link| fleet.resolve(&link).single());
        for role in by_link.chain(find_fields(user, path).into_iter().filter_map(by_name)) {
            let new_usage = || RoleUsage { role, purposes: Vec::new(), runs_cni: false };
            let usage = self.by_index.entry(role.resource.index).or_insert_with(new_usage);
            if !usage.purposes.contains(&purpose) {
                usage.purposes.push(purpose);
            }
            usage.runs_cni |= *purpose == roles::NODE
                && fleet
                    .cluster_of(user)
                    .is_some_and(|cluster| self.node_role_cni_clusters.contains(&cluster.resource.index));
        }
    }
}

fn find_node_role_cni_clusters(fleet: &Fleet) -> HashSet<u32> {
    // IRSA can be configured by an annotation inside the cluster. The files then show only the role's trust policy.
    let trusts_cni =
        |role: &&Managed| role.get("assumeRolePolicy").str().is_some_and(|policy| policy.contains(":aws-node"));
    let space = |resource: &Managed| resource.resource.unit.space.slug.as_str();
    let with_irsa: HashSet<&str> = fleet.of_kind(kinds::ROLE).iter().filter(trusts_cni).map(space).collect();

    let uses_node_role = |&cluster: &Cluster| {
        let addon = fleet.addons(cluster).find(|addon| addon.addon_name() == Some("vpc-cni"));
        let has_role = |addon| {
            ["serviceAccountRoleArn", "podIdentityAssociation"].iter().any(|path| find_specified(addon, path).is_some())
        };
        let is_for_cni =
            |association: &Managed| association.get("serviceAccount").str().is_none_or(|account| account == "aws-node");
        (addon.is_some() || cluster.get("bootstrapSelfManagedAddons").bool() == Some(true))
            && cluster.get("kubernetesNetworkConfig.ipFamily").str() == Some("ipv4")
            && fleet.has_all_children(cluster, kinds::ADDON)
            && fleet.is_complete_for(kinds::POD_IDENTITY_ASSOCIATION)
            && fleet.is_complete_for(kinds::ROLE)
            && !addon.is_some_and(|addon| addon.may_be_adopted() || has_role(*addon))
            && !fleet.children(cluster, kinds::POD_IDENTITY_ASSOCIATION).iter().any(is_for_cni)
            && !with_irsa.contains(space(&cluster))
    };
    fleet.all::<Cluster>().filter(uses_node_role).map(|cluster| cluster.resource.index).collect()
}
