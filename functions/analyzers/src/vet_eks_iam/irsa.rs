//! Roles that service accounts assume through a cluster's OIDC provider.

use std::collections::HashSet;

use cubfn_eks::text::get_arn_name;
use cubfn_eks::{Fleet, Managed, kinds};
use cubfn_sdk::{Check, Output, Severity};

use crate::fields::{find_specified, is_unresolved, is_unspecified, list_reconciled, quote_value, read_string};
use crate::policy_document::{PolicyDocument, Statement, list_strings};

macro_rules! role_with_condition {
    ($claim:literal) => {
        crossplane!(
            Role,
            "shop",
            "assumeRolePolicy: |",
            r#"  {"Version": "2012-10-17", "Statement": [{"#,
            r#"    "Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity","#,
            r#"    "Principal": {"Federated":"#,
            r#"      "arn:aws:iam::111122223333:oidc-provider/oidc.eks.eu-west-1.amazonaws.com/id/A1"},"#,
            r#"    "Condition": {"StringEquals": {"#,
            concat!(r#"      "oidc.eks.eu-west-1.amazonaws.com/id/A1:"#, $claim, "}}}]}")
        )
    };
}

pub static IRSA_TRUST: Check = Check {
    id: "irsa-trust",
    severity: Severity::High,
    finds: "Trust in a cluster's OIDC provider that allows every service account, because nothing restricts `sub`, or \
            that allows none: a wildcard under StringEquals, a `sub` that names no service account, a condition on \
            another issuer, or the wrong action. Also an add-on's serviceAccountRoleArn that allows no web identity.",
    why: "Either any pod in the cluster can assume the role, or the pod that it is intended for cannot.",
    bad: role_with_condition!(r#"aud": "sts.amazonaws.com""#),
    good: role_with_condition!(r#"sub": "system:serviceaccount:shop:api""#),
    before: None,
    source: "The Amazon EKS User Guide, on assigning IAM roles to service accounts",
};

const ACTION: &str = "sts:AssumeRoleWithWebIdentity";
const SUBJECT_PREFIX: &str = "system:serviceaccount:";

pub fn check(role: Managed, output: &mut Output) {
    let field = role.get("assumeRolePolicy");
    let Some(source_text) = field.json().as_str().filter(|source_text| source_text.contains("oidc.eks.")) else {
        return;
    };
    let Ok(document) = PolicyDocument::parse(source_text) else { return };
    // A Deny may restrict the subject in ways that only a policy simulator could evaluate.
    if document.statements().any(|statement| statement.0["Effect"] == "Deny") {
        return;
    }
    let is_assumable = document.statements().any(|statement| statement.allows(ACTION));
    let violation = document.statements().find_map(|statement| match find_issuer(statement)? {
        issuer if statement.allows(ACTION) => find_subject_violation(statement, issuer),
        _ if is_assumable => None,
        _ => Some(("no service account can assume the role with this action".into(), format!("Allow {ACTION}."))),
    });
    if let Some((message, advice)) = violation {
        output.report(&IRSA_TRUST, &field, message, advice);
    }
}

pub fn check_addons(fleet: &Fleet, output: &mut Output) {
    const ROLE: &str = "serviceAccountRoleArn";
    let mut seen = HashSet::new();
    for addon in list_reconciled(fleet, kinds::ADDON) {
        let Some(link) = find_specified(addon, ROLE).filter(|_| is_unspecified(addon, "podIdentityAssociation")) else {
            continue;
        };
        let role = fleet
            .resolve_target(addon, ROLE)
            .or_else(|| fleet.find_by_aws_name(addon, kinds::ROLE, get_arn_name(read_string(&link)?)));
        let Some(role) = role.filter(|role| !role.is_observe_only() && seen.insert(role.resource.index)) else {
            continue;
        };
        let trust = role.get("assumeRolePolicy");
        // `check` covers a trust policy that names an issuer.
        let document = trust
            .str()
            .filter(|policy| !policy.contains("oidc.eks."))
            .and_then(|policy| PolicyDocument::parse(policy).ok());
        if document.is_some_and(|document| !document.statements().any(|statement| statement.allows(ACTION))) {
            let message =
                format!("the add-on {} assumes this role through IRSA, which it does not allow", addon.name());
            let advice =
                format!("Allow the cluster's OIDC provider {ACTION}, or give the add-on a pod identity instead.");
            output.report(&IRSA_TRUST, &trust, message, advice);
        }
    }
}

/// The EKS issuer that `statement` trusts, in the form used in condition keys.
fn find_issuer(statement: Statement<'_>) -> Option<&str> {
    let providers = statement.list_principals().filter(|&(kind, _)| kind == "Federated");
    providers
        .filter_map(|(_, arn)| arn.split_once("oidc-provider/"))
        .map(|(_, issuer)| issuer)
        .find(|issuer| issuer.starts_with("oidc.eks."))
}

/// The message and the advice.
type Violation = (String, String);

fn find_subject_violation(statement: Statement, issuer: &str) -> Option<Violation> {
    let format_advice = || format!("Under StringEquals, set {issuer}:sub to {SUBJECT_PREFIX}NAMESPACE:NAME.");
    let may_be_subject_key = |key: &str| key.ends_with(":sub") || (is_unresolved(key) && !key.ends_with(":aud"));
    let conditions: Vec<_> = statement.list_conditions().filter(|(_, key, _)| may_be_subject_key(key)).collect();
    if conditions.is_empty() {
        return Some(("every service account in the cluster can assume the role".into(), format_advice()));
    }
    let has_one_issuer = statement.list_principals().count() == 1 && !is_unresolved(issuer);
    conditions.into_iter().filter(|(operator, ..)| !operator.contains("Not")).find_map(|(operator, key, values)| {
        if has_one_issuer && !is_unresolved(key) && !key.trim_end_matches(":sub").eq_ignore_ascii_case(issuer) {
            return Some((
                format!("the condition is on {}, which the trusted issuer never sends", quote_value(key)),
                format_advice(),
            ));
        }
        list_strings(values).filter(|subject| !is_unresolved(subject)).find_map(|subject| {
            let (violation, advice) = match subject.contains(['*', '?']) {
                true if !operator.contains("Like") => ("matches nothing without StringLike", "Use StringLike.".into()),
                true if SUBJECT_PREFIX.starts_with(subject.trim_end_matches(['*', ':'])) => {
                    ("matches every service account", format_advice())
                }
                false if subject.strip_prefix(SUBJECT_PREFIX).is_none_or(|account| !account.contains(':')) => {
                    ("names no service account", format_advice())
                }
                _ => return None,
            };
            Some((format!("the subject {} {violation}", quote_value(subject)), advice))
        })
    })
}
