//! Pod Identity associations, both standalone and inline in an add-on.

use std::collections::HashMap;

use cubfn_eks::{Cluster, Fleet, Managed, kinds};
use cubfn_sdk::{Check, Field, Output, Severity};

use crate::fields::{find_fields, list_reconciled, read_string};
use crate::ownership::{Claims, Target};

macro_rules! cluster_and_association {
    () => {
        concat!(
            crossplane!(Cluster, "prod", "version: '1.35'"),
            crossplane!(PodIdentityAssociation, "shop", "clusterName: prod", "namespace: shop", "serviceAccount: api")
        )
    };
}

pub static POD_IDENTITY: Check = Check {
    id: "pod-identity",
    severity: Severity::High,
    finds: "A pod identity on a cluster with neither Auto Mode nor the eks-pod-identity-agent add-on; two \
            associations, or an association and an add-on's own, for one service account.",
    why: "Without the agent the association is created and the pods get no credentials. A service account has one \
          association, so the second is rejected on every reconcile.",
    bad: cluster_and_association!(),
    good: concat!(
        cluster_and_association!(),
        crossplane!(Addon, "agent", "clusterName: prod", "addonName: eks-pod-identity-agent")
    ),
    before: None,
    source: "The Amazon EKS User Guide, on Pod Identity and on IAM roles for add-ons",
};

const AGENT: &str = "eks-pod-identity-agent";

pub fn check(fleet: &Fleet, output: &mut Output) {
    let mut claims = Claims::new();
    let mut lacks_agent_cache = HashMap::new();
    for resource in list_reconciled(fleet, kinds::POD_IDENTITY_ASSOCIATION).chain(list_reconciled(fleet, kinds::ADDON))
    {
        let (namespace, accounts) = find_service_accounts(resource);
        let Some(first) = accounts.first() else { continue };
        if let Some(cluster) = fleet.cluster_of(resource)
            && *lacks_agent_cache.entry(cluster.resource.index).or_insert_with(|| lacks_agent(fleet, cluster))
        {
            let message = format!("{} has no {AGENT} add-on, so the pods get no credentials", cluster.name());
            output.report(&POD_IDENTITY, first, message, format!("Add an Addon for {AGENT}."));
        }
        let Some(scope) = Target::resolve(fleet, resource, "clusterName").zip(namespace) else { continue };
        for account in accounts {
            if let Some(name) = read_string(&account) {
                claims.claim((scope, name), account);
            }
        }
    }
    for (account, other_owner) in claims.into_conflicts() {
        let message = format!("{other_owner} also gives this service account a role, and it can have only one");
        output.report(&POD_IDENTITY, &account, message, "Keep one of the two.");
    }
}

/// The service accounts' namespace, if the files specify it, and the fields that name them.
fn find_service_accounts(resource: Managed) -> (Option<&'static str>, Vec<Field>) {
    if !resource.is(kinds::ADDON) {
        return (read_string(&resource.get("namespace")), find_fields(resource, "serviceAccount"));
    }
    let accounts = find_fields(resource, "podIdentityAssociation.*.serviceAccount");
    if accounts.is_empty() {
        return (None, accounts);
    }
    let declared = resource.get("namespaceConfig.namespace");
    (
        if declared.is_set() { read_string(&declared) } else { resource.aws_name().and_then(get_default_namespace) },
        accounts,
    )
}

fn get_default_namespace(addon: &'static str) -> Option<&'static str> {
    match addon {
        "amazon-cloudwatch-observability" => Some("amazon-cloudwatch"),
        "external-dns" | "cert-manager" => Some(addon),
        _ if addon == "vpc-cni" || addon.ends_with("-csi-driver") => Some("kube-system"),
        _ => None,
    }
}

fn lacks_agent(fleet: &Fleet, cluster: Cluster) -> bool {
    cluster.get("computeConfig.enabled").bool() == Some(false)
        && fleet.has_all_children(cluster, kinds::ADDON)
        && fleet.addons(cluster).all(|addon| addon.addon_name().is_some_and(|name| name != AGENT))
}
