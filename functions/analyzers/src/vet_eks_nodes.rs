//! Managed node groups and their launch templates.

mod image;
mod instance_access;
mod operating_system;
mod template;
mod update;
mod user_data;
mod volumes;

use cubfn_eks::{NodeGroup, kinds};
use cubfn_sdk::{Function, Input, Output, Reach, Result};

use self::operating_system::OperatingSystem;

pub static FUNCTION: Function = Function::analyzer("vet-eks-nodes", run)
    .short_name("nodes")
    .summary("Checks node groups' images, launch templates, volumes, update settings, SSH and instance metadata")
    .checks(&[
        &image::AMI_ARCH,
        &image::RELEASE_MISMATCH,
        &update::UPDATE_CONFIG,
        &template::TEMPLATE_CONFLICT,
        &template::TEMPLATE_FLOATING,
        &user_data::USER_DATA,
        &volumes::WRONG_VOLUME,
        &instance_access::SSH_OPEN,
        &instance_access::IMDS,
    ])
    .rejecting_checks(&[
        &image::AMI_ARCH,
        &image::RELEASE_MISMATCH,
        &update::UPDATE_CONFIG,
        &template::TEMPLATE_CONFLICT,
        &volumes::WRONG_VOLUME,
    ])
    .kinds(&[kinds::NODE_GROUP, kinds::LAUNCH_TEMPLATE, kinds::EC2_NODE_CLASS])
    .related(Reach::Fleet, &[kinds::CLUSTER, kinds::NODE_GROUP, kinds::LAUNCH_TEMPLATE]);

fn run(input: &'static Input, output: &mut Output) -> Result {
    cubfn_eks::analyze(input, output, |fleet, output| {
        let mut templates = template::Templates::new(fleet);
        for group in fleet.all::<NodeGroup>().filter(|group| !group.is_observe_only()) {
            let template = templates.find_for_group(group);
            image::check_architecture(group, template, output);
            image::check_release(group, output);
            update::check(group, output);
            templates.check(group, template, output);
            volumes::check_disk_size(group, output);
            instance_access::check_ssh(group, output);
        }
        for &class in fleet.of_kind(kinds::EC2_NODE_CLASS) {
            if let Some(system) = OperatingSystem::from_node_class(class) {
                volumes::check_mappings(class, system, output);
                user_data::check_class(class, system, output);
            }
        }
        instance_access::check_imds(fleet, &templates, output);
    })
}
