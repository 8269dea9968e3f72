use cubfn_sdk::{Check, Field, Output, Severity};

use crate::{KubeVersion, node_group_yaml};

pub static AMI_AL2: Check = Check {
    id: "ami-al2",
    severity: Severity::High,
    finds: "Nodes on Amazon Linux 2: high from Kubernetes 1.33, medium before it.",
    why: "AWS has no Amazon Linux 2 image for 1.33 or later, so such nodes cannot be created or upgraded. Images for \
          older versions have had no security patches since 2025-11-26.",
    bad: node_group_yaml!("version: '1.34'", "amiType: AL2_x86_64"),
    good: node_group_yaml!("version: '1.34'", "amiType: AL2023_x86_64_STANDARD"),
    before: None,
    source: "Amazon EKS User Guide, on the end of EKS-optimized Amazon Linux 2 AMIs",
};

const FIRST_VERSION_WITHOUT_AL2: KubeVersion = KubeVersion::new(33);

/// `version` is the nodes' Kubernetes version, if known.
pub fn get_al2_severity(version: Option<KubeVersion>) -> Severity {
    if version >= Some(FIRST_VERSION_WITHOUT_AL2) { Severity::High } else { Severity::Medium }
}

/// The Amazon Linux 2023 counterpart of an Amazon Linux 2 `amiType`; None for any other type.
pub fn get_al2_successor(ami_type: &str) -> Option<&'static str> {
    match ami_type {
        "AL2_x86_64" => Some("AL2023_x86_64_STANDARD"),
        "AL2_x86_64_GPU" => Some("AL2023_x86_64_NVIDIA"),
        "AL2_ARM_64" => Some("AL2023_ARM_64_STANDARD"),
        _ => None,
    }
}

/// Reports a field that selects Amazon Linux 2.
pub fn report_al2(field: &Field, version: Option<KubeVersion>, advice: impl Into<String>, output: &mut Output) {
    let message = match version {
        Some(version) if version >= FIRST_VERSION_WITHOUT_AL2 => {
            format!("there is no Amazon Linux 2 image for Kubernetes {version}")
        }
        _ => {
            format!(
                "Amazon Linux 2 gets no more patches, and has no image for Kubernetes {FIRST_VERSION_WITHOUT_AL2} or later"
            )
        }
    };
    output.report(&AMI_AL2, field, message, advice).severity(get_al2_severity(version));
}
