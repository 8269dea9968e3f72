//! Where the dialects differ from the canonical shape. Paths are canonical, without list indexes.

use cubfn_managed::{AckWrapper, Rename, ShapeTables};

pub(super) const SHAPES: ShapeTables = ShapeTables {
    get_crossplane_blocks,
    other_v1beta2_kinds: &["Route"],
    get_ack_blocks,
    get_ack_names,
    common_ack_names: COMMON_ACK_NAMES,
    ack_kinds: &[("NodeGroup", "Nodegroup"), ("EIP", "ElasticIPAddress")],
    ack_wrappers: &[AckWrapper {
        kind: "LaunchTemplate",
        key: "data",
        top_level_keys: &["name", "tags", "defaultVersion", "versionDescription"],
    }],
};

fn get_crossplane_blocks(kind: &str) -> &'static [&'static str] {
    match kind {
        "Cluster" => &[
            "vpcConfig",
            "accessConfig",
            "computeConfig",
            "controlPlaneScalingConfig",
            "encryptionConfig",
            "encryptionConfig.provider",
            "kubernetesNetworkConfig",
            "kubernetesNetworkConfig.elasticLoadBalancing",
            "outpostConfig",
            "outpostConfig.controlPlanePlacement",
            "outpostConfig.etcdPlacement",
            "remoteNetworkConfig",
            "remoteNetworkConfig.remoteNodeNetworks",
            "remoteNetworkConfig.remotePodNetworks",
            "storageConfig",
            "storageConfig.blockStorage",
            "upgradePolicy",
            "zonalShiftConfig",
        ],
        "NodeGroup" => &["scalingConfig", "launchTemplate", "nodeRepairConfig", "remoteAccess", "updateConfig"],
        "IdentityProviderConfig" => &["oidc"],
        "LaunchTemplate" => &[
            "blockDeviceMappings.ebs",
            "capacityReservationSpecification",
            "capacityReservationSpecification.capacityReservationTarget",
            "cpuOptions",
            "creditSpecification",
            "enclaveOptions",
            "hibernationOptions",
            "iamInstanceProfile",
            "instanceMarketOptions",
            "instanceMarketOptions.spotOptions",
            "instanceRequirements",
            "instanceRequirements.acceleratorCount",
            "instanceRequirements.acceleratorTotalMemoryMib",
            "instanceRequirements.baselineEbsBandwidthMbps",
            "instanceRequirements.memoryGibPerVcpu",
            "instanceRequirements.memoryMib",
            "instanceRequirements.networkBandwidthGbps",
            "instanceRequirements.networkInterfaceCount",
            "instanceRequirements.totalLocalStorageGb",
            "instanceRequirements.vcpuCount",
            "maintenanceOptions",
            "metadataOptions",
            "monitoring",
            "networkInterfaces.connectionTrackingSpecification",
            "networkInterfaces.enaSrdSpecification",
            "networkInterfaces.enaSrdSpecification.enaSrdUdpSpecification",
            "networkPerformanceOptions",
            "placement",
            "privateDnsNameOptions",
        ],
        _ => &[],
    }
}

fn get_ack_blocks(kind: &str) -> &'static [&'static str] {
    match kind {
        "Cluster" => {
            &["encryptionConfig", "remoteNetworkConfig.remoteNodeNetworks", "remoteNetworkConfig.remotePodNetworks"]
        }
        _ => &[],
    }
}

const COMMON_ACK_NAMES: &[Rename] = &[
    ("clusterNameRef", "clusterRef"),
    ("roleArn", "roleARN"),
    ("roleArnRef", "roleRef"),
    ("vpcId", "vpcID"),
    ("vpcIdRef", "vpcRef"),
];

fn get_ack_names(kind: &str) -> &'static [Rename] {
    match kind {
        "Cluster" => &[
            ("vpcConfig", "resourcesVPCConfig"),
            ("vpcConfig.subnetIds", "subnetIDs"),
            ("vpcConfig.subnetIdRefs", "subnetRefs"),
            ("vpcConfig.securityGroupIds", "securityGroupIDs"),
            ("vpcConfig.securityGroupIdRefs", "securityGroupRefs"),
            ("vpcConfig.publicAccessCidrs", "publicAccessCIDRs"),
            ("computeConfig.nodeRoleArn", "nodeRoleARN"),
            ("encryptionConfig.provider.keyArn", "keyARN"),
            ("encryptionConfig.provider.keyArnRef", "keyRef"),
            ("kubernetesNetworkConfig.serviceIpv4Cidr", "serviceIPv4CIDR"),
            ("outpostConfig.outpostArns", "outpostARNs"),
        ],
        "NodeGroup" => &[
            ("nodeRoleArn", "nodeRole"),
            ("nodeRoleArnRef", "nodeRoleRef"),
            ("subnetIds", "subnets"),
            ("subnetIdRefs", "subnetRefs"),
            ("taint", "taints"),
            ("remoteAccess.sourceSecurityGroupIds", "sourceSecurityGroups"),
            ("remoteAccess.sourceSecurityGroupIdRefs", "sourceSecurityGroupRefs"),
        ],
        "Addon" => &[
            ("addonName", "name"),
            ("resolveConflictsOnUpdate", "resolveConflicts"),
            ("resolveConflictsOnCreate", "resolveConflicts"),
            ("serviceAccountRoleArn", "serviceAccountRoleARN"),
            ("serviceAccountRoleArnRef", "serviceAccountRoleRef"),
            ("podIdentityAssociation", "podIdentityAssociations"),
            ("podIdentityAssociation.roleArn", "roleARN"),
            ("podIdentityAssociation.roleArnRef", "roleRef"),
        ],
        "FargateProfile" => &[
            ("selector", "selectors"),
            ("podExecutionRoleArn", "podExecutionRoleARN"),
            ("podExecutionRoleArnRef", "podExecutionRoleRef"),
            ("subnetIds", "subnets"),
            ("subnetIdRefs", "subnetRefs"),
        ],
        "AccessEntry" => {
            &[("principalArn", "principalARN"), ("userName", "username"), ("accessPolicies.policyArn", "policyARN")]
        }
        "PodIdentityAssociation" => &[("targetRoleArn", "targetRoleARN"), ("targetRoleArnRef", "targetRoleRef")],
        "IdentityProviderConfig" => &[("oidc.clientId", "clientID"), ("oidc.issuerUrl", "issuerURL")],
        "Capability" => &[
            ("capabilityName", "name"),
            ("configuration.argoCd", "argoCD"),
            ("configuration.argoCd.awsIdc", "awsIDC"),
            ("configuration.argoCd.awsIdc.idcInstanceArn", "idcInstanceARN"),
            ("configuration.argoCd.networkAccess.vpceIds", "vpceIDs"),
            ("configuration.argoCd.rbacRoleMapping", "rbacRoleMappings"),
            ("configuration.argoCd.rbacRoleMapping.identity", "identities"),
        ],
        "VPC" => &[
            ("enableDnsSupport", "enableDNSSupport"),
            ("enableDnsHostnames", "enableDNSHostnames"),
            ("assignGeneratedIpv6CidrBlock", "amazonProvidedIPv6CIDRBlock"),
            ("ipv4IpamPoolId", "ipv4IPAMPoolID"),
            ("ipv6IpamPoolId", "ipv6IPAMPoolID"),
            ("ipv6CidrBlock", "ipv6CIDRBlock"),
        ],
        "Subnet" => &[
            ("availabilityZoneId", "availabilityZoneID"),
            ("mapPublicIpOnLaunch", "mapPublicIPOnLaunch"),
            ("ipv6CidrBlock", "ipv6CIDRBlock"),
            ("outpostArn", "outpostARN"),
            ("assignIpv6AddressOnCreation", "assignIPv6AddressOnCreation"),
            ("enableDns64", "enableDNS64"),
            ("privateDnsHostnameTypeOnLaunch", "hostnameType"),
        ],
        "VPCEndpoint" => &[("privateDnsEnabled", "privateDNSEnabled")],
        "LaunchTemplate" => &[
            ("imageId", "imageID"),
            ("vpcSecurityGroupIds", "securityGroupIDs"),
            ("securityGroupNames", "securityGroups"),
            ("blockDeviceMappings.ebs.kmsKeyId", "kmsKeyID"),
            ("blockDeviceMappings.ebs.snapshotId", "snapshotID"),
            ("metadataOptions.httpProtocolIpv6", "httpProtocolIPv6"),
            ("networkInterfaces.associatePublicIpAddress", "associatePublicIPAddress"),
            ("networkInterfaces.securityGroups", "groups"),
            ("networkInterfaces.subnetId", "subnetID"),
            ("placement.groupId", "groupID"),
            ("privateDnsNameOptions", "privateDNSNameOptions"),
        ],
        "InternetGateway" => &[("vpcId", "vpc")],
        "NATGateway" => &[
            ("allocationId", "allocationID"),
            ("allocationIdRef", "allocationRef"),
            ("subnetId", "subnetID"),
            ("subnetIdRef", "subnetRef"),
        ],
        "RouteTable" => &[
            ("routes.destinationCidrBlock", "destinationCIDRBlock"),
            ("routes.destinationIpv6CidrBlock", "destinationIPv6CIDRBlock"),
            ("routes.transitGatewayId", "transitGatewayID"),
            ("routes.transitGatewayIdRef", "transitGatewayRef"),
            ("routes.gatewayId", "gatewayID"),
            ("routes.gatewayIdRef", "gatewayRef"),
            ("routes.natGatewayId", "natGatewayID"),
            ("routes.natGatewayIdRef", "natGatewayRef"),
        ],
        "Role" => &[
            ("assumeRolePolicy", "assumeRolePolicyDocument"),
            ("managedPolicyArns", "policies"),
            ("managedPolicyArnsRefs", "policyRefs"),
        ],
        "Policy" => &[("policy", "policyDocument")],
        "OpenIDConnectProvider" => &[("clientIdList", "clientIDs"), ("thumbprintList", "thumbprints")],
        "Key" => &[("customerMasterKeySpec", "keySpec")],
        _ => &[],
    }
}
