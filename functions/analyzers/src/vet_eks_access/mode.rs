//! Checks a cluster's authentication mode, and that the cluster has an administrator.

use cubfn_eks::{Cluster, Fleet, kinds};
use cubfn_sdk::{Check, Output, Severity};

use crate::fields::is_node_entry;

pub static AUTH_MODE: Check = Check {
    id: "auth-mode",
    severity: Severity::Medium,
    finds: "A cluster in CONFIG_MAP mode, which is the API's default. High if it has access entries or Auto Mode.",
    why: "Access is then defined only in the aws-auth ConfigMap, where one invalid edit revokes all access. EKS \
          rejects access entries and Auto Mode on such a cluster.",
    bad: crossplane!(Cluster, "prod", "version: '1.35'"),
    good: crossplane!(Cluster, "prod", "version: '1.35'", "accessConfig: {authenticationMode: API_AND_CONFIG_MAP}"),
    before: None,
    source: "CreateAccessConfigRequest in the EKS API model (botocore 1.45.11); the Amazon EKS User Guide, on access \
             entries",
};

pub static AUTH_MODE_STEP: Check = Check {
    id: "auth-mode-step",
    severity: Severity::High,
    finds: "An authentication mode that moves backwards, or from CONFIG_MAP straight to API.",
    why: "EKS moves a cluster one step at a time, from CONFIG_MAP to API_AND_CONFIG_MAP to API, and never in reverse. \
          The rejected update also blocks the cluster's other changes.",
    bad: crossplane!(Cluster, "prod", "accessConfig: {authenticationMode: CONFIG_MAP}"),
    good: crossplane!(Cluster, "prod", "accessConfig: {authenticationMode: API}"),
    before: Some(crossplane!(Cluster, "prod", "accessConfig: {authenticationMode: API_AND_CONFIG_MAP}")),
    source: "The Amazon EKS User Guide, on changing the authentication mode; UpdateClusterConfig's error \
             \"Unsupported authentication mode update from CONFIG_MAP to API\"",
};

macro_rules! cluster_without_admin {
    () => {
        crossplane!(
            Cluster,
            "prod",
            "accessConfig: {authenticationMode: API, bootstrapClusterCreatorAdminPermissions: false}"
        )
    };
}

pub static NO_ADMIN: Check = Check {
    id: "no-admin",
    severity: Severity::High,
    finds: "A cluster in API mode with no admin permissions for its creator and no access entry except those of nodes. \
            Crossplane gives the creator none when accessConfig omits the flag; that is medium where the \
            cluster's role, and so perhaps its access, is managed elsewhere.",
    why: "The cluster is created and is inaccessible until an access entry is added.",
    bad: cluster_without_admin!(),
    good: concat!(
        cluster_without_admin!(),
        crossplane!(
            AccessEntry,
            "admins",
            "clusterNameRef: {name: prod}",
            "principalArn: arn:aws:iam::111122223333:role/admin",
            "kubernetesGroups: [admins]"
        )
    ),
    before: None,
    source: "CreateAccessConfigRequest in the EKS API model (botocore 1.45.11); offline plans with the Terraform \
             provider 6.46.0",
};

pub const MODE_PATH: &str = "accessConfig.authenticationMode";
const MODES_IN_ORDER: [&str; 3] = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

pub fn check(fleet: &Fleet, cluster: Cluster, output: &mut Output) {
    check_transition(cluster, output);
    let mode = cluster.get(MODE_PATH);
    match mode.str() {
        Some("CONFIG_MAP") => {
            let has_entries = [kinds::ACCESS_ENTRY, kinds::ACCESS_POLICY_ASSOCIATION]
                .into_iter()
                .any(|kind| !fleet.children(cluster, kind).is_empty());
            let (consequence, severity) = match (cluster.is_auto_mode(), has_entries) {
                (true, _) => ("Auto Mode cannot be enabled", Severity::High),
                (_, true) => ("the cluster's access entries cannot be created", Severity::High),
                _ => ("access is governed by the aws-auth ConfigMap alone", Severity::Medium),
            };
            let by_default = if mode.is_set() { "" } else { " by default" };
            let message = format!("the authentication mode is CONFIG_MAP{by_default}, so {consequence}");
            let advice = format!("Set {} to API_AND_CONFIG_MAP. This cannot be undone.", mode.path());
            output.report(&AUTH_MODE, &mode, message, advice).severity(severity);
        }
        Some("API") => check_admin(fleet, cluster, output),
        _ => {}
    }
}

fn check_transition(cluster: Cluster, output: &mut Output) {
    let mode = cluster.get(MODE_PATH);
    // Deleting the field changes nothing in AWS, and `initProvider` is read only at creation.
    let Some(previous) = cluster.previous().filter(|_| mode.is_set() && !mode.is_initial()) else { return };
    let rank = |mode: Option<&str>| MODES_IN_ORDER.iter().position(|&known| Some(known) == mode);
    let Some((from, to)) = rank(previous.get(MODE_PATH).str()).zip(rank(mode.str())) else { return };
    let advice = if to < from {
        format!("Keep {}; only a new cluster can have an earlier mode.", MODES_IN_ORDER[from])
    } else if to > from + 1 {
        "Apply API_AND_CONFIG_MAP first, and API once aws-auth's users have access entries.".into()
    } else {
        return;
    };
    let message = format!("EKS cannot move a cluster from {} to {}", MODES_IN_ORDER[from], MODES_IN_ORDER[to]);
    output.report(&AUTH_MODE_STEP, &mode, message, advice);
}

fn check_admin(fleet: &Fleet, cluster: Cluster, output: &mut Output) {
    let creator_admin = cluster.get("accessConfig.bootstrapClusterCreatorAdminPermissions");
    if creator_admin.bool() != Some(false)
        || !fleet.children(cluster, kinds::ACCESS_ENTRY).iter().all(|&entry| is_node_entry(entry))
        || !fleet.has_all_children(cluster, kinds::ACCESS_ENTRY)
    {
        return;
    }
    let cause = if creator_admin.is_set() { "" } else { " (Crossplane sends false for the omitted flag)" };
    let message = format!("nobody can use the cluster: it has no access entry, and its creator is not an admin{cause}");
    let advice = "Add an AccessEntry for an administrator, with the access policy AmazonEKSClusterAdminPolicy.";
    let is_certain = creator_admin.is_set() || fleet.resolve_target(*cluster, "roleArn").is_some();
    output.report(&NO_ADMIN, &creator_admin, message, advice).severity(if is_certain {
        Severity::High
    } else {
        Severity::Medium
    });
}
