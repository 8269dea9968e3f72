//! Access to a node through SSH and the instance metadata service.

use cubfn_eks::{Dialect, Fleet, NodeGroup, kinds};
use cubfn_sdk::{Check, Output, Severity};

use super::template::Templates;
use crate::fields::{find_specified, list_reconciled};

pub static SSH_OPEN: Check = Check {
    id: "ssh-open",
    severity: Severity::High,
    finds: "A node group with an SSH key and no source security groups.",
    why: "EKS then opens port 22, or 3389 on Windows, to 0.0.0.0/0.",
    bad: crossplane!(NodeGroup, "web", "remoteAccess: {ec2SshKey: ops}"),
    good: crossplane!(NodeGroup, "web", "remoteAccess: {ec2SshKey: ops, sourceSecurityGroupIds: [sg-0a1b2c3d]}"),
    before: None,
    source: "RemoteAccessConfig in the EKS API model (botocore 1.45.11)",
};

pub static IMDS: Check = Check {
    id: "imds",
    severity: Severity::High,
    finds: "A launch template or EC2NodeClass that makes instance metadata tokens optional. `--fix` requires them \
            only where that replaces no node: in a template that no node group tracks through $Latest or $Default.",
    why: "Without tokens (IMDSv1), any request that a pod can be tricked into making can read the node role's \
          credentials.",
    bad: crossplane!(LaunchTemplate, "web", "metadataOptions: {httpTokens: optional}"),
    good: crossplane!(LaunchTemplate, "web", "metadataOptions: {httpTokens: required}"),
    before: None,
    source: "LaunchTemplateInstanceMetadataOptionsRequest in the EC2 API model (botocore 1.45.11)",
};

pub fn check_ssh(group: NodeGroup, output: &mut Output) {
    const SOURCES: &str = "remoteAccess.sourceSecurityGroupIds";
    if find_specified(*group, "remoteAccess.ec2SshKey").is_some()
        && find_specified(*group, SOURCES).is_none()
        && !group.may_be_adopted()
    {
        let advice = format!(
            "Set {}, or remove remoteAccess. A node group that exists must be replaced for either.",
            group.written_path(SOURCES)
        );
        output.report(&SSH_OPEN, &group.get("remoteAccess"), "the nodes accept SSH or RDP from every address", advice);
    }
}

pub fn check_imds(fleet: &Fleet, templates: &Templates, output: &mut Output) {
    for resource in list_reconciled(fleet, kinds::LAUNCH_TEMPLATE).chain(list_reconciled(fleet, kinds::EC2_NODE_CLASS))
    {
        let find_setting =
            |setting, value| find_specified(resource, setting).filter(|field| field.str() == Some(value));
        let Some(tokens) = find_setting("metadataOptions.httpTokens", "optional") else { continue };
        if find_setting("metadataOptions.httpEndpoint", "disabled").is_some() {
            continue;
        }
        let advice = format!("Set {} to required. It takes effect on a node when the node is replaced.", tokens.path());
        let finding = output.report(&IMDS, &tokens, "instance metadata is accessible without a token", advice);
        if resource.dialect() != Dialect::Plain && !templates.may_be_tracked(resource) {
            finding.fix(tokens.set("required"));
        }
    }
}
