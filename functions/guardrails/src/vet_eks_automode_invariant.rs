use cubfn_eks::text::format_list;
use cubfn_eks::{Cluster, cluster_yaml, judge_each, kinds};
use cubfn_sdk::{Check, Function, Output, Severity};

pub static FUNCTION: Function = Function::guardrail("vet-eks-automode-invariant", |input, output| {
    judge_each(input, output, check_auto_mode_switches)
})
.short_name("automode-invariant")
.summary("Auto Mode's compute, load balancing and storage switches have the same value")
.kinds(&[kinds::CLUSTER])
.checks(&[&AUTO_SWITCHES])
.rejecting_checks(&[&AUTO_SWITCHES]);

pub static AUTO_SWITCHES: Check = Check {
    id: "auto-switches",
    severity: Severity::High,
    finds: "Auto Mode's three switches with different values. An absent switch is off.",
    why: "AWS requires all three to be on or all off, and the error blocks every other change to the cluster.",
    bad: cluster_yaml!("computeConfig: {enabled: true}"),
    good: cluster_yaml!(
        "computeConfig: {enabled: true}",
        "kubernetesNetworkConfig: {elasticLoadBalancing: {enabled: true}}",
        "storageConfig: {blockStorage: {enabled: true}}",
    ),
    before: None,
    source: "Amazon EKS User Guide, on enabling Auto Mode",
};

pub fn check_auto_mode_switches(cluster: Cluster, output: &mut Output) {
    let filter_switches =
        |state| Cluster::AUTO_MODE_SWITCHES.into_iter().filter(move |path| cluster.get(path).bool() == Some(state));
    let enabled: Vec<_> = filter_switches(true).collect();
    if enabled.is_empty() {
        return;
    }
    let disabled: Vec<_> = filter_switches(false).collect();
    if let [outlier] = if enabled.len() < disabled.len() { &enabled[..] } else { &disabled[..] } {
        let message = format!("Auto Mode is on in {} but off in {}", format_list(&enabled), format_list(&disabled));
        output.report(
            &AUTO_SWITCHES,
            &cluster.get(outlier),
            message,
            "Set all three to the same value, in one change.",
        );
    }
}
