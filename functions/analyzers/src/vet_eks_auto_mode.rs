use cubfn_eks::{Cluster, judge_each, kinds};
use cubfn_sdk::{Check, Function, Output, Severity};

use crate::fields::{grade_unlisted, is_misspelt};

pub static FUNCTION: Function =
    Function::analyzer("vet-eks-auto-mode", |input, output| judge_each(input, output, check_built_in_pools))
        .short_name("auto-mode")
        .summary("Finds Auto Mode built-in node pools that AWS rejects")
        .kinds(&[kinds::CLUSTER])
        .checks(&[&AUTO_POOLS])
        .rejecting_checks(&[&AUTO_POOLS]);

static AUTO_POOLS: Check = Check {
    id: "auto-pools",
    severity: Severity::High,
    finds: "Auto Mode built-in node pools without a node role, a node role without them, or a misspelling of \
            `system` or `general-purpose`. Medium: any other pool, which may be newer than cubfn.",
    why: "The built-in pools launch nodes with that role. Any other pool is a NodePool object inside the cluster.",
    bad: cluster_yaml!("computeConfig:", "  enabled: true", "  nodePools: [system]"),
    good: cluster_yaml!(
        "computeConfig:",
        "  enabled: true",
        "  nodePools: [system]",
        "  nodeRoleArn: arn:aws:iam::111122223333:role/prod-auto-node",
    ),
    before: None,
    source: "Amazon EKS API Reference, ComputeConfigRequest; \
             https://github.com/terraform-aws-modules/terraform-aws-eks/issues/3483",
};

const BUILT_IN_POOLS: [&str; 2] = ["system", "general-purpose"];

fn check_built_in_pools(cluster: Cluster, output: &mut Output) {
    if !cluster.is_auto_mode() {
        return;
    }
    let pools = cluster.get("computeConfig.nodePools");
    for pool in pools.items().filter(|pool| !cubfn_eks::is_unresolved(pool.json())) {
        if let Some(name) = pool.str().filter(|name| !BUILT_IN_POOLS.contains(name)) {
            let advice = "List only system and general-purpose here, and create any other pool as a NodePool object.";
            let message = format!("{name:?} is not a known built-in node pool");
            output
                .report(&AUTO_POOLS, &pool, message, advice)
                .severity(grade_unlisted(is_misspelt(name, &BUILT_IN_POOLS)));
        }
    }
    let role = cluster.get("computeConfig.nodeRoleArn");
    if pools.items().next().is_some() && (role.is_missing() || role.str() == Some("")) {
        let advice = format!("Set {} to the node role's ARN. It cannot be changed afterwards.", role.path());
        output.report(&AUTO_POOLS, &role, "the built-in node pools have no node role", advice);
    } else if pools.list().is_some_and(|pools| pools.is_empty()) && role.str().is_some_and(|arn| !arn.is_empty()) {
        let advice = "List a built-in pool, or remove the role here and name it in a NodeClass.";
        output.report(&AUTO_POOLS, &role, "AWS accepts a node role only with built-in node pools", advice);
    }
}
