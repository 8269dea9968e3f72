//! Describes each kind of resource.

use cubfn_eks::{Addon, Cluster, Managed, NodeGroup};
use cubfn_reports::Text;
use cubfn_reports::cluster::{
    AutoMode, ControlPlane, Identity, InstalledAddon, NodeGroupDetails, NodePool, Origin, Policies, SupportingResource,
};

use crate::cluster_group::{get_space_slug, read_source_text};

fn to_text_list(items: Vec<&'static str>) -> Vec<Text> {
    items.into_iter().map(Text::from).collect()
}

fn describe_identity(managed: Managed) -> Identity {
    let resource = managed.resource;
    let origin = Origin { space: get_space_slug(managed).into(), unit_slug: resource.unit.slug.as_str().into() };
    Identity {
        name: resource.name.into(),
        api_version: resource.api_version.into(),
        region: managed.region().map(Text::from),
        origin,
    }
}

fn describe_policies(resource: Managed) -> Policies {
    let policies = resource.management_policies();
    let listed = || if policies.is_set() { policies.strings().collect() } else { vec!["*"] };
    Policies {
        deletion_policy: if resource.is_deleted_with_object() { "Delete" } else { "Orphan" }.into(),
        management_policies: resource.dialect().is_crossplane().then(listed).map(to_text_list),
    }
}

pub fn describe_control_plane(cluster: Cluster) -> ControlPlane {
    let [compute_enabled, load_balancing_enabled, block_storage_enabled] =
        Cluster::AUTO_MODE_SWITCHES.map(|switch| cluster.get(switch).bool());
    let is_public = cluster.get("vpcConfig.endpointPublicAccess").bool();
    let ranges = cluster.get("vpcConfig.publicAccessCidrs").list().filter(|_| is_public != Some(false));
    let key = read_source_text(*cluster, "encryptionConfig.provider.keyArn")
        .or_else(|| read_source_text(*cluster, "encryptionConfig.provider.keyArnRef.from.name"));
    ControlPlane {
        identity: describe_identity(*cluster),
        external_name: cluster.aws_name().map(Text::from),
        version: read_source_text(*cluster, "version"),
        endpoint_public_access: is_public,
        endpoint_private_access: cluster.get("vpcConfig.endpointPrivateAccess").bool(),
        // An empty list is not sent, so it restricts nothing.
        public_access_cidrs: ranges
            .map(|ranges| if ranges.is_empty() { vec!["0.0.0.0/0"] } else { ranges })
            .map(to_text_list),
        enabled_cluster_log_types: cluster.log_types().map(to_text_list),
        encryption_configured: key.is_some(),
        encryption_key: key,
        deletion_protection: cluster.get("deletionProtection").bool(),
        authentication_mode: cluster.get("accessConfig.authenticationMode").str().map(Text::from),
        upgrade_support_type: cluster.get("upgradePolicy.supportType").str().map(Text::from),
        bootstrap_self_managed_addons: cluster.get("bootstrapSelfManagedAddons").bool(),
        auto_mode: AutoMode {
            compute_enabled,
            load_balancing_enabled,
            block_storage_enabled,
            node_pools: cluster.get("computeConfig.nodePools").list().map(to_text_list),
            node_role_arn: read_source_text(*cluster, "computeConfig.nodeRoleArn"),
        },
        policies: describe_policies(*cluster),
    }
}

pub fn describe_node_group(group: NodeGroup) -> NodeGroupDetails {
    NodeGroupDetails {
        identity: describe_identity(*group),
        cluster_name: group.declared_parent_name().map(Text::from),
        external_name: group.aws_name().map(Text::from),
        version: read_source_text(*group, "version").or_else(|| Some(group.version()?.to_string())),
        release_version: group.get("releaseVersion").str().map(Text::from),
        ami_type: group.get("amiType").str().map(Text::from),
        capacity_type: group.get("capacityType").str().map(Text::from),
        instance_types: group.get("instanceTypes").list().map(to_text_list),
        disk_size: group.get("diskSize").int(),
        min_size: group.min_size().int(),
        max_size: group.max_size().int(),
        desired_size: group.desired_size().int(),
        desired_size_in_init_provider: group.is_desired_size_external(),
        launch_template_id: group.get("launchTemplate.id").str().map(Text::from),
        launch_template_name: group.get("launchTemplate.name").str().map(Text::from),
        launch_template_version: read_source_text(*group, "launchTemplate.version"),
        policies: describe_policies(*group),
    }
}

pub fn describe_addon(addon: Addon) -> InstalledAddon {
    InstalledAddon {
        identity: describe_identity(*addon),
        cluster_name: addon.declared_parent_name().map(Text::from),
        addon_name: addon.addon_name().map(Text::from),
        addon_version: read_source_text(*addon, "addonVersion"),
        resolve_conflicts_on_create: addon.get("resolveConflictsOnCreate").str().map(Text::from),
        resolve_conflicts_on_update: addon.get("resolveConflictsOnUpdate").str().map(Text::from),
        preserve: addon.get("preserve").bool(),
    }
}

pub fn describe_node_pool(pool: Managed) -> NodePool {
    NodePool {
        identity: describe_identity(pool),
        node_class_kind: pool.get("template.spec.nodeClassRef.kind").str().map(Text::from),
        node_class: pool.get("template.spec.nodeClassRef.name").str().map(Text::from),
        limits: pool.get("limits").to_value(),
    }
}

pub fn describe_supporting_resource(managed: Managed) -> SupportingResource {
    let resource = managed.resource;
    let version = resource.api_version.rsplit('/').next().unwrap_or_default();
    SupportingResource {
        group: resource.group.into(),
        version: version.into(),
        kind: resource.kind.into(),
        identity: describe_identity(managed),
    }
}
