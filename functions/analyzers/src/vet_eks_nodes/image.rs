//! Checks that a node group's image matches its instance types and its version.

use cubfn_eks::aws::Family;
use cubfn_eks::{KubeVersion, Managed, NodeGroup};
use cubfn_sdk::{Check, Output, Severity};

use crate::fields::{find_specified, is_unspecified, read_string};

pub static AMI_ARCH: Check = Check {
    id: "ami-arch",
    severity: Severity::High,
    finds: "An instance type of another architecture than the node group's AMI type, which is x86 when omitted. Low: \
            a GPU instance type on an AMI without NVIDIA drivers.",
    why: "EKS refuses to create the node group. On an AMI without drivers, the GPUs are paid for and no pod can use \
          them until drivers are installed by other means.",
    bad: crossplane!(NodeGroup, "web", "amiType: AL2023_x86_64_STANDARD", "instanceTypes: [m7g.large]"),
    good: crossplane!(NodeGroup, "web", "amiType: AL2023_ARM_64_STANDARD", "instanceTypes: [m7g.large]"),
    before: None,
    source: "CreateNodegroup in the EKS API model (botocore 1.45.11)",
};

pub static RELEASE_MISMATCH: Check = Check {
    id: "release-mismatch",
    severity: Severity::High,
    finds: "An Amazon Linux releaseVersion for another Kubernetes version than the node group's version.",
    why: "No image satisfies both, so the node group can be neither created nor upgraded.",
    bad: crossplane!(NodeGroup, "web", "version: '1.35'", "releaseVersion: 1.34.0-20260101"),
    good: crossplane!(NodeGroup, "web", "version: '1.35'", "releaseVersion: 1.35.0-20260201"),
    before: None,
    source: "ACK's eks-controller, pkg/resource/nodegroup/hook.go",
};

pub fn check_architecture(group: NodeGroup, template: Option<Managed>, output: &mut Output) {
    let ami_field = group.get("amiType");
    let has_custom_image = || match template {
        Some(template) => !is_unspecified(template, "imageId"),
        None => find_specified(*group, "launchTemplate").is_some(),
    };
    let (ami, architecture) = match read_string(&ami_field) {
        Some(ami) if ami.contains("ARM_64") => (ami, "arm64"),
        Some(ami) if ami.contains("x86_64") => (ami, "amd64"),
        None if ami_field.is_missing() && !has_custom_image() => ("the default AMI type", "amd64"),
        _ => return,
    };
    let types_field = group.get("instanceTypes");
    let mut types = types_field.list().unwrap_or_default();
    types.extend(template.and_then(|template| read_string(&find_specified(template, "instanceType")?)));
    let families = || types.iter().filter_map(|&name| Some((name, Family::parse(name)?)));

    let architectures = || families().filter_map(|(name, family)| Some((name, family.architecture()?)));
    if let Some((name, other)) = architectures().find(|&(_, other)| other != architecture) {
        let is_mixed = architectures().any(|(_, other)| other == architecture);
        let field = if is_mixed { &types_field } else { &ami_field };
        let message = format!("{name} is {other}, and {ami} is for {architecture}");
        output.report(&AMI_ARCH, field, message, "Use an amiType and instance types of one architecture.");
    } else if let Some((name, _)) = families().find(|(_, family)| family.has_nvidia_gpu())
        && !(ami.contains("NVIDIA") || ami.contains("GPU") || ami.starts_with("WINDOWS"))
    {
        let message = format!("{name} has NVIDIA GPUs, and {ami} has no drivers for them");
        output.report(&AMI_ARCH, &ami_field, message, "Use an NVIDIA amiType.").severity(Severity::Low);
    }
}

pub fn check_release(group: NodeGroup, output: &mut Output) {
    let Some(release) = group.release_version() else { return };
    if let Some(version) = KubeVersion::from_field(&group.get("version")).filter(|&version| version != release) {
        let message = format!("the release is an image for Kubernetes {release}, and version is {version}");
        let advice = format!("Specify a release of {version}, or omit releaseVersion to get the newest.");
        output.report(&RELEASE_MISMATCH, &group.get("releaseVersion"), message, advice);
    }
}
