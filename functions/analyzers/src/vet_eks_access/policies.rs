//! Access policies: Crossplane's associations, and the list in ACK's access entry.

use cubfn_eks::text::get_arn_name;
use cubfn_eks::{Fleet, Managed, kinds};
use cubfn_sdk::{Check, Field, Output, Severity};

use super::entries::AccessEntries;
use super::principal::resolve_principal;
use crate::fields::{find_fields, find_specified, is_omitted_by_adopted, is_specified, list_reconciled, read_string};
use crate::ownership::{Claims, Target};

pub static ACCESS_ENTRY: Check = Check {
    id: "access-entry",
    severity: Severity::High,
    finds: "An access policy for a principal with no access entry, or with an entry for nodes; a namespace scope with \
            no namespaces, or a cluster scope with some; one policy associated twice with a principal.",
    why: "EKS rejects the first two, so the access is never granted. A cluster scope is not narrowed by namespaces. A \
          principal can have a policy in one scope only, so two associations keep overwriting each other.",
    bad: crossplane!(AccessPolicyAssociation, "shop-edit", "accessScope: {type: namespace}"),
    good: crossplane!(AccessPolicyAssociation, "shop-edit", "accessScope: {type: namespace, namespaces: [shop]}"),
    before: None,
    source: "CreateAccessEntry and AssociateAccessPolicy in the EKS API model (botocore 1.45.11)",
};

pub fn check(fleet: &Fleet, entries: &AccessEntries, output: &mut Output) {
    let mut claims = Claims::new();
    let mut claim = |resource, policy: Field| {
        let grantee =
            Target::resolve(fleet, resource, "clusterName").zip(resolve_principal(fleet, resource, "principalArn"));
        if let Some(grant) = grantee.zip(read_string(&policy)) {
            claims.claim((grant, parse_account_id(resource)), policy);
        }
    };
    for association in list_reconciled(fleet, kinds::ACCESS_POLICY_ASSOCIATION) {
        check_entry(fleet, entries, association, output);
        find_fields(association, "accessScope").iter().for_each(|scope| check_scope(scope, output));
        claim(association, association.get("policyArn").into_field());
    }
    for entry in list_reconciled(fleet, kinds::ACCESS_ENTRY) {
        let Some(policies) = find_specified(entry, "accessPolicies") else { continue };
        check_entry_type(entry, &policies, output);
        find_fields(entry, "accessPolicies.*.accessScope").iter().for_each(|scope| check_scope(scope, output));
        find_fields(entry, "accessPolicies.*.policyArn").into_iter().for_each(|policy| claim(entry, policy));
    }
    for (policy, other_owner) in claims.into_conflicts() {
        let name = get_arn_name(policy.str().unwrap_or_default());
        let message = format!("{other_owner} also gives this principal {name}, and each overwrites the other's scope");
        output.report(&ACCESS_ENTRY, &policy, message, "Keep one, and list every namespace in it.");
    }
}

/// The account ID in `principalArn`. Roles in different accounts often share a name.
fn parse_account_id(resource: Managed) -> Option<&'static str> {
    resource.get("principalArn").str()?.split(':').nth(4)
}

fn check_entry(fleet: &Fleet, entries: &AccessEntries, association: Managed, output: &mut Output) {
    let Some(field) = find_specified(association, "principalArn") else { return };
    let find_grantee = || fleet.cluster_of(association).zip(resolve_principal(fleet, association, "principalArn"));
    let find_by_name = || find_grantee().and_then(|(cluster, name)| entries.find(cluster, name));
    if let Some(entry) = fleet.resolve_target(association, "principalArn").or_else(find_by_name) {
        check_entry_type(entry, &field, output);
    } else if let Some((cluster, name)) = find_grantee().filter(|&(cluster, name)| entries.is_missing(cluster, name)) {
        let message = format!("{} has no access entry for {name}, so the policy cannot be associated", cluster.name());
        output.report(&ACCESS_ENTRY, &field, message, "Add an AccessEntry for this principal and cluster.");
    }
}

fn check_entry_type(entry: Managed, field: &Field, output: &mut Output) {
    if let Some(kind @ ("EC2_LINUX" | "EC2_WINDOWS" | "FARGATE_LINUX")) = entry.get("type").str() {
        let message = format!("the access entry {} is of type {kind}, which accepts no access policy", entry.name());
        output.report(&ACCESS_ENTRY, field, message, "Remove the policy: EKS grants node permissions automatically.");
    }
}

fn check_scope(scope: &Field, output: &mut Output) {
    let (kind, namespaces) = (scope.get("type"), scope.get("namespaces"));
    match (kind.str(), is_specified(&namespaces)) {
        (Some("namespace"), false) if !is_omitted_by_adopted(&namespaces) => {
            output.report(
                &ACCESS_ENTRY,
                &namespaces,
                "the scope type is namespace, but namespaces is empty",
                "List the namespaces.",
            );
        }
        (Some("cluster"), true) => {
            let message = "the scope is the whole cluster, and the namespaces listed do not narrow it";
            output.report(&ACCESS_ENTRY, &kind, message, "Set the type to namespace, or remove the namespaces.");
        }
        _ => {}
    }
}
