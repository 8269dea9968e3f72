//! Checks that volume settings apply to the device that pods use.

use cubfn_eks::{Managed, NodeGroup};
use cubfn_sdk::{Check, Field, Output, Severity};

use super::operating_system::OperatingSystem;
use crate::fields::{find_specified, read_string};

macro_rules! bottlerocket_with {
    ($device:literal) => {
        karpenter!(
            EC2NodeClass,
            "general",
            "amiSelectorTerms: [{alias: bottlerocket@v1.50.0}]",
            concat!("blockDeviceMappings: [{deviceName: ", $device, ", ebs: {volumeSize: 100Gi}}]")
        )
    };
}

pub static WRONG_VOLUME: Check = Check {
    id: "wrong-volume",
    severity: Severity::Medium,
    finds: "A launch template or EC2NodeClass whose one volume is the wrong device: /dev/xvda on Bottlerocket or \
            Windows, /dev/sda1 on Amazon Linux. High: a root volume or diskSize smaller than the image.",
    why: "Pods use /dev/xvdb on Bottlerocket, /dev/xvda on Amazon Linux and /dev/sda1 on Windows. That disk keeps its \
          default size, and fills up while the large one is unused. EC2 launches nothing on a volume that is too \
          small.",
    bad: bottlerocket_with!("/dev/xvda"),
    good: bottlerocket_with!("/dev/xvdb"),
    before: None,
    source: "https://github.com/bottlerocket-os/bottlerocket/issues/1203; \
             https://github.com/terraform-aws-modules/terraform-aws-eks/issues/2005",
};

/// The default size of the disk that pods use on Linux, which is also the size of the Amazon Linux image.
const LINUX_GIB: u32 = 20;
const WINDOWS_GIB: u32 = 50;

/// The device that pods use, the device commonly mistaken for it, and the image's minimum volume size in GiB.
fn get_disk_layout(system: OperatingSystem) -> (&'static str, &'static str, u32) {
    match system {
        OperatingSystem::AmazonLinux2 | OperatingSystem::AmazonLinux2023 => ("/dev/xvda", "/dev/sda1", LINUX_GIB),
        OperatingSystem::Bottlerocket => ("/dev/xvdb", "/dev/xvda", 1),
        OperatingSystem::Windows => ("/dev/sda1", "/dev/xvda", WINDOWS_GIB),
    }
}

pub fn check_disk_size(group: NodeGroup, output: &mut Output) {
    if let Some(size) =
        find_specified(*group, "diskSize").filter(|_| find_specified(*group, "launchTemplate").is_none())
        && let Some(system) = OperatingSystem::from_node_group(group, None)
    {
        check_size(&size, system, output);
    }
}

/// `resource` is a launch template or an EC2NodeClass.
pub fn check_mappings(resource: Managed, system: OperatingSystem, output: &mut Output) {
    let (pod_device, wrong_device, _) = get_disk_layout(system);
    let mappings: Vec<Field> = resource.get("blockDeviceMappings").items().collect();
    for (index, mapping) in mappings.iter().enumerate() {
        let (device, size) =
            (mapping.get("deviceName"), resource.get(&format!("blockDeviceMappings.{index}.ebs.volumeSize")));
        // With an instance store policy, pods' storage is on the instance's own disks.
        let is_for_pods = mappings.len() == 1 && !resource.get("instanceStorePolicy").is_set();
        // A custom image may have another size.
        let is_aws_image = resource.kind() == "LaunchTemplate" || resource.get("amiSelectorTerms.0.alias").is_set();
        if read_string(&device) == Some(pod_device) && is_aws_image {
            check_size(&size, system, output);
        } else if read_string(&device) == Some(wrong_device) && is_for_pods && parse_gibibytes(&size) > Some(LINUX_GIB)
        {
            let message = format!("this sizes {wrong_device}, and on these nodes images and pods use {pod_device}");
            output.report(&WRONG_VOLUME, &device, message, format!("Set the size on {pod_device}."));
        }
    }
}

fn check_size(size: &Field, system: OperatingSystem, output: &mut Output) {
    let (.., min_gib) = get_disk_layout(system);
    if let Some(size_gib) = parse_gibibytes(size).filter(|size_gib| (1..min_gib).contains(size_gib)) {
        let message = format!("the volume has {size_gib} GiB, and the image needs {min_gib}");
        output.report(&WRONG_VOLUME, size, message, format!("Use {min_gib} GiB or more.")).severity(Severity::High);
    }
}

fn parse_gibibytes(size: &Field) -> Option<u32> {
    size.as_written()?.trim_end_matches(['G', 'i']).parse().ok()
}
