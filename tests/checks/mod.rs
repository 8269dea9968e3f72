//! The guardrails and the analyzers, run as components by the built binary.
//!
//! A case that maps resources to findings belongs in `tables/`, in the notation that `scenario` describes. The other
//! modules hold the tests that need several commands or generated input.

mod advice;
mod example_fleet;
mod fixes;
mod properties;
mod repository;
mod scenario;
mod schema;
mod tables;

use cubfn_testkit::{Finding, TempFleet};

/// The analyzers that have a table of the same name.
const ANALYZERS: &str = "api-values,network,iam,access,nodes,karpenter";

/// The guardrails and the analyzers that `&cluster` and `&node_group` satisfy. `&cluster_checks` in a table.
const CLUSTER_CHECKS: &str = "private-endpoint,control-plane-logging,secrets-encryption,automode-invariant,no-latinit,\
    pinned-version-extended-support,exposure,autoscaler-conflict,version-skew,support-policy,bootstrap-addons,\
    dangling-ref,inconsistent,addons,auto-mode,identity";

#[track_caller]
fn collect_findings(fleet: &TempFleet, functions: &str) -> Vec<Finding> {
    fleet.run_with_args(&["findings", "--only", functions]).findings()
}
