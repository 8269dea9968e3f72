//! Finds resources that conflict over one role's policies.

use cubfn_eks::{Action, Fleet, Managed, kinds};
use cubfn_sdk::{Check, Output, Severity};

use crate::fields::{find_specified, get_leaf_key, list_reconciled};
use crate::ownership::{Claims, Target};

macro_rules! role_and_attachment {
    ($line:literal) => {
        concat!(
            crossplane!(Role, "nodes", $line),
            crossplane!(
                RolePolicyAttachment,
                "nodes-cni",
                "roleRef: {name: nodes}",
                "policyArn: arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy"
            )
        )
    };
}

pub static ROLE_POLICY_FIGHT: Check = Check {
    id: "role-policy-fight",
    severity: Severity::Medium,
    finds: "A role with managedPolicyArns and a RolePolicyAttachment, or with inlinePolicy and a RolePolicy; two \
            attachments of one policy to one role.",
    why: "The role's lists are exclusive: it removes what the other resource keeps restoring, and the permission \
          is intermittent. Of two equal attachments, deleting either detaches the policy.",
    bad: role_and_attachment!("managedPolicyArns: [arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy]"),
    good: role_and_attachment!("path: /"),
    before: None,
    source: "https://github.com/crossplane-contrib/provider-upjet-aws/issues/929; the field descriptions in \
             provider-upjet-aws's Role CRD",
};

pub fn check_exclusive_lists(fleet: &Fleet, role: Managed, output: &mut Output) {
    let lists = [
        ("managedPolicyArns", kinds::ROLE_POLICY_ATTACHMENT),
        ("inlinePolicy", kinds::ROLE_POLICY),
        ("inlinePolicies", kinds::ROLE_POLICY),
    ];
    for (path, kind) in lists {
        // A list that is used only at creation is not enforced.
        let Some(entry) = find_specified(role, path).filter(|field| !field.path().starts_with("spec.initProvider."))
        else {
            continue;
        };
        let other_owner = fleet.referrers(role, kind, "role").iter().find(|other_owner| !other_owner.is_observe_only());
        if let Some(other_owner) = other_owner.filter(|_| role.allows(Action::Update)) {
            let message = format!(
                "{} is exclusive, and {} {} also manages the role's policies",
                get_leaf_key(&entry),
                other_owner.kind(),
                other_owner.name()
            );
            let advice =
                format!("Give each policy a {} and remove the list, or keep only the list.", other_owner.kind());
            output.report(&ROLE_POLICY_FIGHT, &entry, message, advice);
        }
    }
}

pub fn check_attachments(fleet: &Fleet, output: &mut Output) {
    let mut claims = Claims::new();
    for attachment in list_reconciled(fleet, kinds::ROLE_POLICY_ATTACHMENT) {
        let pair = Target::resolve(fleet, attachment, "role").zip(Target::resolve(fleet, attachment, "policyArn"));
        if let Some((pair, policy)) = pair.zip(find_specified(attachment, "policyArn")) {
            claims.claim(pair, policy);
        }
    }
    for (policy, other_owner) in claims.into_conflicts() {
        let message =
            format!("{other_owner} attaches the same policy to the same role, and deleting either detaches it");
        output.report(
            &ROLE_POLICY_FIGHT,
            &policy,
            message,
            "Keep one. Remove Delete from the other's managementPolicies before removing it.",
        );
    }
}
