use cubfn_sdk::{Check, Output, Severity};

use crate::{KubeVersion, Managed, cluster_yaml, is_unresolved};

pub static VERSION_TYPE: Check = Check {
    id: "version-type",
    severity: Severity::High,
    finds: "A Cluster's or node group's version that is a number, or is not of the form `1.MINOR`.",
    why: "The CRD accepts only a string, and YAML reads an unquoted 1.30 as the number 1.3. EKS accepts no `v` and no \
          patch number. The fix quotes a version exactly as it is written.",
    bad: cluster_yaml!("version: 1.30"),
    good: cluster_yaml!("version: '1.30'"),
    before: None,
    source: "The Cluster and NodeGroup CRDs; Amazon EKS API Reference, CreateCluster",
};

/// `resource` is a Cluster or a node group.
pub fn check_version_type(resource: Managed, output: &mut Output) {
    let version = resource.get("version");
    let Some(source_text) = version.as_written().filter(|text| !text.is_empty() && !is_unresolved(version.json()))
    else {
        return;
    };
    if KubeVersion::parse(&source_text).is_none() {
        let suggestion = source_text.trim().trim_start_matches('v').split('.').take(2).collect::<Vec<_>>().join(".");
        let advice = match KubeVersion::parse(&suggestion) {
            Some(suggestion) => format!("Write \"{suggestion}\"."),
            None => "Write the major and minor version in quotes, such as \"1.35\".".into(),
        };
        output.report(&VERSION_TYPE, &version, format!("{source_text:?} is not a version that EKS accepts"), advice);
    } else if !version.json().is_string() {
        let message = format!("version {source_text} is a number, and the CRD accepts only a string");
        output.report(&VERSION_TYPE, &version, message, format!("Quote it: \"{source_text}\".")).fix(version.quote());
    }
}
