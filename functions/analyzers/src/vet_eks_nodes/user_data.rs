//! Checks that user data has the format that the nodes' operating system requires.

use cubfn_eks::Managed;
use cubfn_sdk::{Check, Output, Severity};

use super::operating_system::OperatingSystem;
use crate::fields::read_string;
use crate::user_data::decode_user_data;

macro_rules! bottlerocket_with {
    ($line:literal) => {
        karpenter!(EC2NodeClass, "general", "amiSelectorTerms: [{alias: bottlerocket@v1.50.0}]", $line)
    };
}

pub static USER_DATA: Check = Check {
    id: "user-data",
    severity: Severity::High,
    finds: "User data that is incompatible with the nodes' operating system: a script on Bottlerocket, a call of \
            bootstrap.sh on Amazon Linux 2023, or anything but a MIME multi-part archive in an Amazon Linux node \
            group's launch template.",
    why: "EKS and Karpenter merge it with their own. When they cannot, or when it fails at boot, no node joins.",
    bad: bottlerocket_with!("userData: '#!/bin/bash'"),
    good: bottlerocket_with!("userData: 'settings.kubernetes.max-pods = 58'"),
    before: None,
    source: "The Amazon EKS User Guide, on launch templates and on upgrading to Amazon Linux 2023",
};

/// A message and its advice.
type Violation = (&'static str, &'static str);

pub fn check_template(template: Managed, system: OperatingSystem, output: &mut Output) {
    let field = template.get("userData");
    let Some(bytes) = read_string(&field).and_then(decode_user_data).filter(|bytes| !bytes.is_empty()) else { return };
    let data = String::from_utf8_lossy(&bytes);
    let is_amazon_linux = matches!(system, OperatingSystem::AmazonLinux2 | OperatingSystem::AmazonLinux2023);
    let unmergeable = (is_amazon_linux && !data.to_ascii_lowercase().contains("multipart/")).then_some((
        "userData is not a MIME multi-part archive, so EKS cannot merge it with its own",
        "Wrap it in a multipart/mixed archive.",
    ));
    if let Some((message, advice)) = unmergeable.or_else(|| find_violation(&data, system)) {
        output.report(&USER_DATA, &field, message, advice);
    }
}

pub fn check_class(class: Managed, system: OperatingSystem, output: &mut Output) {
    let field = class.get("userData");
    if let Some((message, advice)) = field.json().as_str().and_then(|data| find_violation(data, system)) {
        output.report(&USER_DATA, &field, message, advice);
    }
}

fn find_violation(data: &str, system: OperatingSystem) -> Option<Violation> {
    let is_script = || ["#!", "MIME-Version", "Content-Type"].iter().any(|start| data.trim_start().starts_with(start));
    let calls_bootstrap =
        || data.lines().any(|line| line.trim().trim_start_matches("sudo ").starts_with("/etc/eks/bootstrap.sh"));
    match system {
        OperatingSystem::Bottlerocket if is_script() => {
            Some(("Bottlerocket runs no script, and reads userData as TOML", "Write the settings as TOML."))
        }
        OperatingSystem::AmazonLinux2023 if calls_bootstrap() => Some((
            "userData calls bootstrap.sh, which Amazon Linux 2023 replaced with nodeadm",
            "Remove the call, and put its options in a NodeConfig.",
        )),
        _ => None,
    }
}
