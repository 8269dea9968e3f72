use cubfn_eks::text::format_list;
use cubfn_eks::{Cluster, Dialect, cluster_yaml, judge_each, kinds};
use cubfn_sdk::{Check, Edit, Function, Output, Severity, json};

pub static FUNCTION: Function =
    Function::guardrail("vet-eks-control-plane-logging", |input, output| judge_each(input, output, check_logging))
        .short_name("control-plane-logging")
        .summary("The control plane's api, audit and authenticator logs are enabled")
        .kinds(&[kinds::CLUSTER])
        .checks(&[&LOGGING]);

pub static LOGGING: Check = Check {
    id: "logging",
    severity: Severity::Medium,
    finds: "A Cluster without the api, audit or authenticator log.",
    why: "EKS disables control-plane logs by default, so past requests cannot be audited. The fix enables the missing \
          logs; CloudWatch charges for them.",
    bad: cluster_yaml!("enabledClusterLogTypes: [audit]"),
    good: cluster_yaml!("enabledClusterLogTypes: [api, audit, authenticator]"),
    before: None,
    source: "Amazon EKS User Guide, on control plane logs",
};

pub fn check_logging(cluster: Cluster, output: &mut Output) {
    let Some(enabled) = cluster.log_types() else { return };
    let missing: Vec<_> =
        ["api", "audit", "authenticator"].into_iter().filter(|log_type| !enabled.contains(log_type)).collect();
    if missing.is_empty() {
        return;
    }
    let (logging, names) = (cluster.logging(), format_list(&missing));
    let advice = match cluster.dialect() {
        Dialect::Ack => {
            format!("List {names} in an entry of {} that has `enabled: true`, and in no other.", logging.path())
        }
        _ => format!("Add {names} to enabledClusterLogTypes."),
    };
    let finding = output.report(&LOGGING, &logging, format!("control-plane logging is off for {names}"), advice);
    for edit in build_enable_edits(cluster, &enabled, &missing) {
        finding.fix(edit);
    }
}

fn build_enable_edits(cluster: Cluster, enabled: &[&str], missing: &[&str]) -> Vec<Edit> {
    let logging = cluster.logging();
    let list = match cluster.dialect() {
        // A log type listed in a disabled entry was disabled deliberately, so there is no automatic fix.
        Dialect::Ack
            if logging
                .items()
                .flat_map(|entry| entry.get("types").strings())
                .any(|log_type| missing.contains(&log_type)) =>
        {
            return Vec::new();
        }
        Dialect::Ack => match logging.items().find(|entry| entry.get("enabled").bool() == Some(true)) {
            Some(entry) => entry.get("types"),
            None => return vec![logging.append(json!({"enabled": true, "types": missing}))],
        },
        // A change to `initProvider` has no effect on an existing cluster.
        _ if logging.is_initial() => {
            return vec![cluster.enforced("enabledClusterLogTypes").set([enabled, missing].concat())];
        }
        _ => logging.into_field(),
    };
    if list.is_set() { missing.iter().map(|&log| list.append(log)).collect() } else { vec![list.set(missing)] }
}
