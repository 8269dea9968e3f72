//! The defaults that AWS or the controller applies to omitted fields.

use cubfn_managed::{Action, DefaultValue, Managed};

/// None if the field has no default, or if it depends on the creation date.
pub(super) fn get_default(resource: Managed, canonical: &str) -> Option<DefaultValue> {
    use DefaultValue::{Bool, Int, List, Text};

    let has_template = || resource.get("launchTemplate").is_set();
    Some(match (resource.kind(), canonical) {
        ("Cluster", "vpcConfig.endpointPublicAccess" | "bootstrapSelfManagedAddons") => Bool(true),
        (
            "Cluster",
            "vpcConfig.endpointPrivateAccess"
            | "deletionProtection"
            | "computeConfig.enabled"
            | "kubernetesNetworkConfig.elasticLoadBalancing.enabled"
            | "storageConfig.blockStorage.enabled"
            | "zonalShiftConfig.enabled",
        ) => Bool(false),
        ("Cluster", "vpcConfig.publicAccessCidrs") => List(&["0.0.0.0/0"]),
        ("Cluster", "upgradePolicy.supportType") => Text("EXTENDED"),
        ("Cluster", "accessConfig.authenticationMode") => Text("CONFIG_MAP"),
        // Crossplane sends false if the block is present and omits the flag.
        ("Cluster", "accessConfig.bootstrapClusterCreatorAdminPermissions") => {
            Bool(!resource.dialect().is_crossplane() || !resource.get("accessConfig").is_set())
        }
        ("Cluster", "kubernetesNetworkConfig.ipFamily") => Text("ipv4"),
        ("NodeGroup", "capacityType") => Text("ON_DEMAND"),
        ("NodeGroup", "instanceTypes") if !has_template() => List(&["t3.medium"]),
        ("NodeGroup", "diskSize") if !has_template() => {
            Int(if resource.get("amiType").str().is_some_and(|ami| ami.starts_with("WINDOWS")) { 50 } else { 20 })
        }
        ("AccessEntry", "type") => Text("STANDARD"),
        ("VPC", "enableDnsSupport") => Bool(true),
        ("VPC", "enableDnsHostnames") | ("Subnet", "mapPublicIpOnLaunch") | ("Key", "enableKeyRotation") => Bool(false),
        ("VPC", "instanceTenancy") => Text("default"),
        ("NATGateway", "connectivityType") => Text("public"),
        ("Role" | "Policy", "path") => Text("/"),
        ("NodePool", "template.spec.expireAfter") => Text("720h"),
        ("EC2NodeClass", "metadataOptions.httpTokens") => Text("required"),
        ("EC2NodeClass", "metadataOptions.httpPutResponseHopLimit") => Int(1),
        _ => return None,
    })
}

/// ACK creates a cluster that has a role and does not exist yet, so an adoption annotation must not hide the insecure
/// defaults that it would get.
pub(super) fn is_creation_default(resource: Managed, canonical: &str) -> bool {
    const SECURITY_BLOCKS: [&str; 3] = ["vpcConfig", "logging", "encryptionConfig"];
    resource.kind() == "Cluster"
        && resource.allows(Action::Create)
        && !(resource.spec("roleARN").is_null() && resource.spec("roleRef").is_null())
        && SECURITY_BLOCKS.iter().any(|block| canonical.starts_with(block))
}
