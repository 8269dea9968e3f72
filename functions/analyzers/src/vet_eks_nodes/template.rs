//! Finds conflicts between a node group and its launch template.

use std::collections::{HashMap, HashSet};

use cubfn_eks::{Fleet, Managed, NodeGroup, kinds};
use cubfn_sdk::{Check, Field, Output, Severity};

use super::operating_system::OperatingSystem;
use super::{user_data, volumes};
use crate::fields::{find_specified, get_leaf_key, is_specified, read_string};

pub static TEMPLATE_CONFLICT: Check = Check {
    id: "template-conflict",
    severity: Severity::High,
    finds: "A setting that EKS forbids together with a launch template: diskSize or remoteAccess; amiType, version or \
            releaseVersion when the template names an image; instance types in both. Also a template that names a \
            subnet, an instance profile, a shutdown behaviour, the Spot market or security groups by name. Medium: one \
            that puts tags in instance metadata.",
    why: "EKS refuses to create or update the node group.",
    bad: crossplane!(NodeGroup, "build", "launchTemplate: {name: build, version: '1'}", "diskSize: 120"),
    good: crossplane!(NodeGroup, "build", "launchTemplate: {name: build, version: '1'}"),
    before: None,
    source: "CreateNodegroup in the EKS API model (botocore 1.45.11); the Amazon EKS User Guide, on launch templates; \
             https://github.com/hashicorp/terraform-provider-aws/issues/18025; \
             https://github.com/terraform-aws-modules/terraform-aws-eks/issues/1785",
};

pub static TEMPLATE_FLOATING: Check = Check {
    id: "template-floating",
    severity: Severity::Medium,
    finds: "A node group whose launch template version is $Latest or $Default.",
    why: "EKS reports the number that it resolved to, so the controller detects a diff on every reconcile and requests \
          another update. Any edit of the template also replaces the nodes with no change to this file.",
    bad: crossplane!(NodeGroup, "build", "launchTemplate: {name: build, version: $Latest}"),
    good: crossplane!(NodeGroup, "build", "launchTemplate: {name: build, version: '3'}"),
    before: None,
    source: "https://github.com/crossplane-contrib/provider-upjet-aws/issues/1375; \
             https://github.com/terraform-aws-modules/terraform-aws-eks/issues/2087",
};

/// The settings that EKS controls for a managed node group.
const EKS_MANAGED_SETTINGS: [&str; 3] =
    ["iamInstanceProfile", "instanceInitiatedShutdownBehavior", "hibernationOptions.configured"];

/// The launch templates, and how the node groups checked so far use them.
pub struct Templates<'a> {
    fleet: &'a Fleet,
    /// The templates whose id is in the files.
    by_id: HashMap<&'static str, Managed>,
    checked: HashSet<u32>,
    /// The templates referenced by `$Latest` or `$Default`. `None` represents a template that was not found.
    tracked: HashSet<Option<u32>>,
}

impl<'a> Templates<'a> {
    pub fn new(fleet: &'a Fleet) -> Self {
        let with_id = |&template: &Managed| Some((template.resource.annotation(Managed::EXTERNAL_NAME)?, template));
        let by_id = fleet.of_kind(kinds::LAUNCH_TEMPLATE).iter().filter_map(with_id).collect();
        Self { fleet, by_id, checked: HashSet::new(), tracked: HashSet::new() }
    }

    pub fn find_for_group(&self, group: NodeGroup) -> Option<Managed> {
        let by_id = || self.by_id.get(read_string(&group.get("launchTemplate.id"))?).copied();
        find_specified(*group, "launchTemplate")
            .and_then(|_| self.fleet.resolve_target(*group, "launchTemplate.name").or_else(by_id))
    }

    /// Whether a node group may track `template` by `$Latest` or `$Default`, so that editing it replaces nodes.
    pub fn may_be_tracked(&self, template: Managed) -> bool {
        self.tracked.contains(&None) || self.tracked.contains(&Some(template.resource.index))
    }

    pub fn check(&mut self, group: NodeGroup, template: Option<Managed>, output: &mut Output) {
        let is_custom = group.get("amiType").str() == Some("CUSTOM");
        let mut report_missing_image = || {
            let message = "amiType is CUSTOM, and no launch template names an image";
            let advice = "Name the image in a launch template, or choose another amiType.";
            output.report(&TEMPLATE_CONFLICT, &group.get("amiType"), message, advice);
        };
        if find_specified(*group, "launchTemplate").is_none() {
            if is_custom && !group.may_be_adopted() {
                report_missing_image();
            }
            return;
        }
        if is_custom
            && template
                .is_some_and(|template| !template.may_be_adopted() && find_specified(template, "imageId").is_none())
        {
            report_missing_image();
        }
        let version = group.get("launchTemplate.version");
        if let Some(alias @ ("$Latest" | "$Default")) = version.str() {
            self.tracked.insert(template.map(|template| template.resource.index));
            let message = format!("the template's version is {alias}, which EKS reports back as a number");
            output.report(&TEMPLATE_FLOATING, &version, message, "Write the version's number.");
        }
        check_group(group, template, is_custom, output);
        if let Some(template) =
            template.filter(|template| !template.is_observe_only() && self.checked.insert(template.resource.index))
        {
            check_template(template, group, output);
            if let Some(system) = OperatingSystem::from_node_group(group, Some(template)) {
                volumes::check_mappings(template, system, output);
                user_data::check_template(template, system, output);
            }
        }
    }
}

fn check_group(group: NodeGroup, template: Option<Managed>, is_custom: bool, output: &mut Output) {
    let mut forbid = |path, conflicting: &str, advice_suffix: &str| {
        if let Some(field) = find_specified(*group, path) {
            let message = format!("{} cannot be combined with {conflicting}", get_leaf_key(&field));
            output.report(&TEMPLATE_CONFLICT, &field, message, format!("Remove it{advice_suffix}."));
        }
    };
    forbid("diskSize", "a launch template", ", and set the volume's size in the template's blockDeviceMappings");
    forbid("remoteAccess", "a launch template", ", and set keyName and the security groups in the template");
    let template_specifies = |setting| template.is_some_and(|template| find_specified(template, setting).is_some());
    if template_specifies("instanceType") {
        forbid("instanceTypes", "a launch template that names an instance type", " here or in the template");
    }
    if template_specifies("imageId") || is_custom {
        for path in ["amiType", "version", "releaseVersion"].into_iter().skip(usize::from(is_custom)) {
            forbid(path, "a launch template that names an image", ": the image determines it");
        }
    }
}

fn check_template(template: Managed, group: NodeGroup, output: &mut Output) {
    let interfaces = find_specified(template, "networkInterfaces");
    let subnets = interfaces.iter().flat_map(Field::items).flat_map(|interface| interface.entries());
    let subnets =
        subnets.filter(|(key, field)| key.starts_with("subnet") && is_specified(field)).map(|(_, field)| field);
    for field in EKS_MANAGED_SETTINGS.into_iter().filter_map(|setting| find_specified(template, setting)).chain(subnets)
    {
        let message =
            format!("EKS sets {} itself, and rejects this template for {}", get_leaf_key(&field), group.name());
        output.report(&TEMPLATE_CONFLICT, &field, message, format!("Remove {}.", field.path()));
    }

    let market = find_specified(template, "instanceMarketOptions");
    if let Some(market) = market.filter(|market| market.get("marketType").str() == Some("spot")) {
        let message = format!("EKS rejects a template that requests Spot instances, which {} uses", group.name());
        output.report(
            &TEMPLATE_CONFLICT,
            &market,
            message,
            "Remove it, and set the node group's capacityType to SPOT.",
        );
    }

    if let Some(names) = find_specified(template, "securityGroupNames") {
        let message = "EC2 accepts security groups by name only without a subnet, and a node group always has one";
        let advice = format!("Move them to {}, as ids.", template.written_path("vpcSecurityGroupIds"));
        output.report(&TEMPLATE_CONFLICT, &names, message, advice);
    }
    let metadata_tags = template.get("metadataOptions.instanceMetadataTags");
    if metadata_tags.str() == Some("enabled") {
        let message = "this forbids `/` in tag keys, which EKS's own tags have, so it is dropped or the launch fails";
        output.report(&TEMPLATE_CONFLICT, &metadata_tags, message, "Set it to disabled.").severity(Severity::Medium);
    }
}
