//! Checks access to a cluster's Kubernetes API.

mod entries;
mod mode;
mod policies;
mod principal;

use cubfn_eks::{Cluster, kinds};
use cubfn_sdk::{Function, Input, Output, Reach, Result};

pub static FUNCTION: Function = Function::analyzer("vet-eks-access", run)
    .short_name("access")
    .summary("Checks the authentication mode, access entries and their policies")
    .checks(&[&mode::AUTH_MODE, &mode::AUTH_MODE_STEP, &mode::NO_ADMIN, &policies::ACCESS_ENTRY, &entries::NODE_ACCESS])
    .rejecting_checks(&[&mode::AUTH_MODE, &mode::AUTH_MODE_STEP, &policies::ACCESS_ENTRY])
    .kinds(&[
        kinds::CLUSTER,
        kinds::ACCESS_ENTRY,
        kinds::ACCESS_POLICY_ASSOCIATION,
        kinds::EC2_NODE_CLASS,
        kinds::NODE_CLASS,
    ])
    .related(
        Reach::Fleet,
        &[kinds::CLUSTER, kinds::ACCESS_ENTRY, kinds::ACCESS_POLICY_ASSOCIATION, kinds::NODE_GROUP, kinds::ROLE],
    )
    .reads_previous();

fn run(input: &'static Input, output: &mut Output) -> Result {
    cubfn_eks::analyze(input, output, |fleet, output| {
        for cluster in fleet.under_test::<Cluster>().filter(|cluster| !cluster.is_observe_only()) {
            mode::check(fleet, cluster, output);
        }
        let entries = entries::AccessEntries::new(fleet);
        policies::check(fleet, &entries, output);
        entries.check_nodes(output);
    })
}
