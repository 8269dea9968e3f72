//! Whether a role trusts the service that has to assume it.

use cubfn_sdk::{Check, Output, Severity};

use super::usage::RoleUsage;
use crate::fields::is_unresolved;
use crate::policy_document::{PolicyDocument, Statement};

macro_rules! role_allowing {
    ($action:literal) => {
        concat!(
            crossplane!(PodIdentityAssociation, "shop", "roleArnRef: {name: shop}"),
            crossplane!(
                Role,
                "shop",
                "assumeRolePolicy: |",
                r#"  {"Version": "2012-10-17", "Statement": [{"Effect": "Allow","#,
                r#"    "Principal": {"Service": "pods.eks.amazonaws.com"},"#,
                concat!(r#"    "Action": "#, $action, "}]}")
            )
        )
    };
}

pub static ROLE_TRUST: Check = Check {
    id: "role-trust",
    severity: Severity::High,
    finds: "A role that does not trust the service that its control plane, nodes, Fargate pods or pod identity assume \
            it through, or that lacks sts:TagSession for Auto Mode or Pod Identity. `--fix` adds sts:TagSession to a \
            statement that is for that service alone.",
    why: "The cluster or node group cannot be created, Auto Mode launches no node, or the pods get no credentials.",
    bad: role_allowing!(r#""sts:AssumeRole""#),
    good: role_allowing!(r#"["sts:AssumeRole", "sts:TagSession"]"#),
    before: None,
    source: "The Amazon EKS User Guide, on the IAM roles of clusters, nodes, Auto Mode, Fargate and Pod Identity",
};

const ASSUME_ROLE: &str = "sts:AssumeRole";
const TAG_SESSION: &str = "sts:TagSession";
/// Keeps the search for the edit offset linear in the document's length.
const MAX_EDIT_ATTEMPTS: usize = 8;

pub fn check(usage: &RoleUsage, output: &mut Output) {
    let field = usage.role.get("assumeRolePolicy");
    let Some(source_text) = field.str() else { return };
    let Ok(document) = PolicyDocument::parse(source_text) else { return };
    let mut reported = Vec::new();
    for purpose in &usage.purposes {
        let (service, user) = (purpose.service, purpose.assumed_by);
        let lacks_action =
            |action| !document.statements().any(|statement| statement.allows(action) && may_trust(statement, service));
        let action = if lacks_action(ASSUME_ROLE) { ASSUME_ROLE } else { TAG_SESSION };
        if reported.contains(&service)
            || (action == TAG_SESSION && !(purpose.needs_tag_session && lacks_action(TAG_SESSION)))
        {
            continue;
        }
        reported.push(service);
        let required_actions = if purpose.needs_tag_session && action == ASSUME_ROLE {
            format!("{ASSUME_ROLE} and {TAG_SESSION}")
        } else {
            action.into()
        };
        let message = format!("this is the role of {user}, and it does not allow {service} {action}");
        let finding =
            output.report(&ROLE_TRUST, &field, message, format!("Allow the service {service} {required_actions}."));
        if let Some(fixed) = (action == TAG_SESSION).then(|| add_tag_session(source_text, service)).flatten() {
            finding.fix(field.set(fixed));
        }
    }
}

fn may_trust(statement: Statement, service: &str) -> bool {
    // China's service principals end in `.cn`.
    let matches_service = |(kind, name): (&str, &str)| {
        name == "*" || (kind == "Service" && (name.trim_end_matches(".cn") == service || is_unresolved(name)))
    };
    statement.has_element("NotPrincipal") || statement.list_principals().any(matches_service)
}

/// Returns `source_text` with `sts:TagSession` added next to `sts:AssumeRole`, in a statement whose only principal is
/// `service`.
fn add_tag_session(source_text: &str, service: &str) -> Option<String> {
    let assume = format!("\"{ASSUME_ROLE}\"");
    let both = format!("{assume}, \"{TAG_SESSION}\"");
    source_text.match_indices(&assume).take(MAX_EDIT_ATTEMPTS).find_map(|(offset, _)| {
        let (before, after) = (&source_text[..offset], &source_text[offset + assume.len()..]);
        let is_scalar = before.trim_end().ends_with(':');
        let edited = if is_scalar { format!("{before}[{both}]{after}") } else { format!("{before}{both}{after}") };
        let is_for_service = |statement: Statement| {
            statement.allows(TAG_SESSION) && may_trust(statement, service) && statement.list_principals().count() == 1
        };
        let is_fixed = PolicyDocument::parse(&edited).ok()?.statements().any(is_for_service);
        is_fixed.then_some(edited)
    })
}
