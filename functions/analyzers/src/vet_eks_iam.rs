//! The IAM roles of clusters, nodes and pods.

mod irsa;
mod owners;
mod pod_identity;
mod policies;
mod trust;
mod usage;

use cubfn_eks::kinds::{self, Kinds};
use cubfn_sdk::{Function, Input, Output, Reach, Result};

use crate::fields::list_reconciled;

const CHECKED_KINDS: &[Kinds] =
    &[kinds::ROLE, kinds::ROLE_POLICY_ATTACHMENT, kinds::ROLE_POLICY, kinds::POD_IDENTITY_ASSOCIATION, kinds::ADDON];

const RELATED_KINDS: &[Kinds] = &[
    kinds::ROLE,
    kinds::ROLE_POLICY_ATTACHMENT,
    kinds::ROLE_POLICY,
    kinds::POD_IDENTITY_ASSOCIATION,
    kinds::ADDON,
    kinds::CLUSTER,
    kinds::NODE_GROUP,
    kinds::FARGATE_PROFILE,
    kinds::EC2_NODE_CLASS,
    kinds::NODE_CLASS,
];

pub static FUNCTION: Function = Function::analyzer("vet-eks-iam", run)
    .short_name("iam")
    .summary("Checks the trust and policies of the roles that a cluster uses, Pod Identity and IRSA")
    .checks(&[
        &trust::ROLE_TRUST,
        &policies::ROLE_POLICIES,
        &owners::ROLE_POLICY_FIGHT,
        &pod_identity::POD_IDENTITY,
        &irsa::IRSA_TRUST,
    ])
    .kinds(CHECKED_KINDS)
    .related(Reach::Fleet, RELATED_KINDS);

fn run(input: &'static Input, output: &mut Output) -> Result {
    cubfn_eks::analyze(input, output, |fleet, output| {
        for role_usage in usage::collect_role_usages(fleet) {
            trust::check(&role_usage, output);
            policies::check(fleet, &role_usage, output);
        }
        for role in list_reconciled(fleet, kinds::ROLE).filter(|role| role.resource.under_test) {
            irsa::check(role, output);
            owners::check_exclusive_lists(fleet, role, output);
        }
        irsa::check_addons(fleet, output);
        owners::check_attachments(fleet, output);
        pod_identity::check(fleet, output);
    })
}
