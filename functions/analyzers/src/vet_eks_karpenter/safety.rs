//! Settings that are valid but risky in production.

use cubfn_eks::Managed;
use cubfn_sdk::{Check, Output, Severity};

use super::budgets::Budget;
use crate::fields::find_specified;

pub static KARPENTER_SAFETY: Check = Check {
    id: "karpenter-safety",
    severity: Severity::Low,
    finds: "A NodePool with no limits or with an unscheduled budget of 0 on drift; an EC2NodeClass whose AMI alias is \
            @latest.",
    why: "Without limits, one workload can incur unbounded cost. With the budget, no edit or new image ever reaches \
          a running node. With @latest, each new AMI replaces the nodes of every environment at once, untested.",
    bad: karpenter!(NodePool, "general", "weight: 10"),
    good: karpenter!(NodePool, "general", "weight: 10", "limits: {cpu: '400'}"),
    before: None,
    source: "The CRDs of Karpenter's AWS provider",
};

pub fn check_pool(pool: Managed, output: &mut Output) {
    // A pool with replicas does not grow.
    if find_specified(pool, "limits").is_none() && !pool.get("replicas").is_set() {
        output.report(
            &KARPENTER_SAFETY,
            &pool.get("limits"),
            "the pool can grow without limit",
            "Set spec.limits.cpu.",
        );
    }
    if let Some(Budget(zero_budget)) = Budget::list(pool)
        .iter()
        .find(|budget| budget.is_always_active() && budget.is_zero() && budget.applies_to("Drifted"))
    {
        let message = "an unscheduled budget of 0 keeps drifted nodes from ever being replaced";
        output.report(
            &KARPENTER_SAFETY,
            &zero_budget.get("nodes"),
            message,
            "Give it a schedule, or remove Drifted from its reasons.",
        );
    }
}
