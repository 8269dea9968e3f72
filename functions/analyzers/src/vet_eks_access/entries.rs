//! Indexes each cluster's access entries and checks that they authorize its nodes.

use std::collections::{BTreeMap, HashSet};

use cubfn_eks::text::get_arn_name;
use cubfn_eks::{Action, Cluster, Fleet, Managed, kinds};
use cubfn_sdk::{Check, Output, Severity};

use super::mode::MODE_PATH;
use super::principal::resolve_principal;
use crate::fields::{find_specified, list_reconciled, read_string};

macro_rules! entry_of_type {
    ($type:literal) => {
        concat!(
            crossplane!(Cluster, "prod", "accessConfig: {authenticationMode: API}"),
            karpenter!(EC2NodeClass, "general", "role: nodes"),
            crossplane!(
                AccessEntry,
                "nodes",
                "clusterName: prod",
                "principalArn: arn:aws:iam::111122223333:role/nodes",
                $type
            )
        )
    };
}

pub static NODE_ACCESS: Check = Check {
    id: "node-access",
    severity: Severity::High,
    finds: "A STANDARD access entry for a role that nodes use. Medium: a Karpenter or Auto Mode node class whose role \
            has no access entry, on a cluster that needs one, or has the entry type of the other class kind. Low: an \
            entry for a role for which EKS creates one automatically.",
    why: "A principal has only one entry, and only the node types grant kubelet permissions. The instances start, \
          incur cost and never join.",
    bad: entry_of_type!("type: STANDARD"),
    good: entry_of_type!("type: EC2_LINUX"),
    before: None,
    source: "The Amazon EKS User Guide, on access entries and on Auto Mode node classes; \
             https://github.com/aws/karpenter-provider-aws/issues/7558",
};

/// A cluster's index and a principal's name.
type Grantee = (u32, &'static str);

pub struct AccessEntries<'a> {
    fleet: &'a Fleet,
    declared: BTreeMap<Grantee, Managed>,
    /// The roles of managed node groups and built-in node pools, for which EKS creates the entry.
    automatic: HashSet<Grantee>,
    /// The clusters with an entry or a node role whose principal cannot be resolved from the files.
    unresolved_clusters: HashSet<u32>,
}

impl<'a> AccessEntries<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        let (mut declared, mut automatic, mut undecided) = (BTreeMap::new(), HashSet::new(), HashSet::new());
        for cluster in fleet.all::<Cluster>() {
            let index = cluster.resource.index;
            let mut make_grantee = |name: Option<&'static str>| {
                if name.is_none() {
                    undecided.insert(index);
                }
                Some((index, name?))
            };
            for &entry in fleet.children(cluster, kinds::ACCESS_ENTRY) {
                declared.extend(
                    make_grantee(resolve_principal(fleet, entry, "principalArn")).map(|grantee| (grantee, entry)),
                );
            }
            for &group in fleet.children(cluster, kinds::NODE_GROUP) {
                automatic.extend(make_grantee(resolve_principal(fleet, group, "nodeRoleArn")));
            }
            let pool_role = cluster.get("computeConfig.nodeRoleArn");
            if pool_role.is_set() {
                automatic.extend(make_grantee(read_string(&pool_role).map(get_arn_name)));
            }
        }
        Self { fleet, declared, automatic, unresolved_clusters: undecided }
    }

    pub fn find(&self, cluster: Cluster, principal: &'static str) -> Option<Managed> {
        self.declared.get(&(cluster.resource.index, principal)).copied()
    }

    /// Whether `principal` certainly has no entry, either declared or created by EKS.
    pub fn is_missing(&self, cluster: Cluster, principal: &'static str) -> bool {
        let index = cluster.resource.index;
        self.find(cluster, principal).is_none()
            && !self.automatic.contains(&(index, principal))
            && !self.unresolved_clusters.contains(&index)
            && self.fleet.has_all_children(cluster, kinds::ACCESS_ENTRY)
            && self.fleet.is_complete_for(kinds::NODE_GROUP)
    }

    pub fn check_nodes(&self, output: &mut Output) {
        let mut node_roles = self.automatic.clone();
        for class in
            list_reconciled(self.fleet, kinds::EC2_NODE_CLASS).chain(list_reconciled(self.fleet, kinds::NODE_CLASS))
        {
            let field = class.get("role");
            let Some((role, cluster)) = read_string(&field).map(get_arn_name).zip(self.fleet.cluster_of(class)) else {
                continue;
            };
            node_roles.insert((cluster.resource.index, role));
            let is_auto_mode = class.is(kinds::NODE_CLASS);
            if (is_auto_mode || cluster.get(MODE_PATH).str() == Some("API")) && self.is_missing(cluster, role) {
                let message = format!("{} has no access entry for {role}, so these nodes cannot join", cluster.name());
                let entry_type =
                    if is_auto_mode { "EC2, with the access policy AmazonEKSAutoNodePolicy" } else { "EC2_LINUX" };
                let advice = format!("Add an AccessEntry for the role, of type {entry_type}.");
                output.report(&NODE_ACCESS, &field, message, advice).severity(Severity::Medium);
            }
            let (expected_type, wrong_type) = if is_auto_mode { ("EC2", "EC2_LINUX") } else { ("EC2_LINUX", "EC2") };
            if let Some(type_field) =
                self.find(cluster, role).filter(|entry| !entry.is_observe_only()).map(|entry| entry.get("type"))
                && type_field.str() == Some(wrong_type)
            {
                let message =
                    format!("the nodes of {} {} need an entry of type {expected_type}", class.kind(), class.name());
                output
                    .report(&NODE_ACCESS, &type_field, message, format!("Replace it with one of type {expected_type}."))
                    .severity(Severity::Medium);
            }
        }
        for (grantee, entry) in &self.declared {
            let type_field = entry.get("type");
            if node_roles.contains(grantee) && type_field.str() == Some("STANDARD") && !entry.is_observe_only() {
                let message = format!("nodes use the role {}, and a STANDARD entry does not let them join", grantee.1);
                let advice = "Replace the entry with one of type EC2_LINUX, EC2_WINDOWS or, for Auto Mode, EC2.";
                output.report(&NODE_ACCESS, &type_field, message, advice);
            } else if self.automatic.contains(grantee)
                && entry.allows(Action::Create)
                && let Some(field) = find_specified(*entry, "principalArn")
            {
                let message = format!(
                    "EKS creates an entry for {} automatically, and rejects this one if it is created second",
                    grantee.1
                );
                let advice = "Let EKS manage the entry: remove this one with a policy that retains the AWS resource.";
                output.report(&NODE_ACCESS, &field, message, advice).severity(Severity::Low);
            }
        }
    }
}
