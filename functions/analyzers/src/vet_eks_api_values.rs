//! Finds values that the CRDs accept and AWS rejects, normalizes or ignores.

mod checks;
mod conflicts;
mod documents;
mod formats;
mod identifiers;
mod labels;
mod no_effect;
mod perpetual_diff;
mod rule;
mod table;
mod values;
mod volumes;

use cubfn_eks::{Managed, kinds};
use cubfn_sdk::{Function, Input, Output, Result};

pub static FUNCTION: Function = Function::analyzer("vet-eks-api-values", run)
    .short_name("api-values")
    .summary("Finds values that the CRDs accept and AWS rejects, rewrites or ignores")
    .documentation(
        "The Crossplane and ACK CRDs type most AWS values as any string or number, so a mistake shows only when the \
         controller calls AWS. This checks the EKS kinds, and the EC2, IAM and KMS kinds that a cluster is built from, \
         against the AWS API models. Unresolved template values (`confighubplaceholder`, `<NAME>`, \
         `${NAME}`, `{{ .name }}`), encrypted values and observe-only resources are skipped.",
    )
    .checks(&[&checks::API_VALUE, &checks::FIELD_CONFLICT, &perpetual_diff::NEVER_SETTLES, &no_effect::NO_EFFECT])
    .rejecting_checks(&[&checks::API_VALUE, &checks::FIELD_CONFLICT])
    .kinds(&[kinds::ANY_EKS, kinds::ANY_EC2, kinds::ANY_IAM, kinds::KEY, kinds::EC2_NODE_CLASS]);

fn run(input: &'static Input, output: &mut Output) -> Result {
    cubfn_eks::judge_each(input, output, |resource: Managed, output| {
        if !resource.is_observe_only() {
            values::check(resource, output);
            conflicts::check(resource, output);
            perpetual_diff::check(resource, output);
            no_effect::check(resource, output);
        }
    })?;
    cubfn_eks::limit_findings_on_unresolved(output);
    Ok(())
}
