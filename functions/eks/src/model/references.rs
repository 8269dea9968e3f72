//! The table of reference fields and their target kinds.

use cubfn_managed::references::{RefSupport, Reference, ReferenceTable, TargetValue, ref_to};

use crate::kinds::*;

const CLUSTER_NAME: Reference = ref_to(CLUSTER, "clusterName").by_aws_name();

#[rustfmt::skip]
pub(super) const REFERENCES: ReferenceTable = &[
    ("AccessEntry", &[CLUSTER_NAME, ref_to(ROLE, "principalArn").with_stem("principalArnFromRole")]),
    ("AccessPolicyAssociation", &[CLUSTER_NAME, ref_to(ACCESS_ENTRY, "principalArn")]),
    ("Addon", &[
        CLUSTER_NAME,
        ref_to(ROLE, "serviceAccountRoleArn"),
        ref_to(ROLE, "podIdentityAssociation.*.roleArn").with_ref_support(RefSupport::AckOnly),
    ]),
    ("Capability", &[CLUSTER_NAME, ref_to(ROLE, "roleArn")]),
    ("Cluster", &[
        ref_to(ROLE, "roleArn"),
        ref_to(SUBNET, "vpcConfig.subnetIds").with_list_stem("subnetId"),
        ref_to(SECURITY_GROUP, "vpcConfig.securityGroupIds").with_list_stem("securityGroupId"),
        ref_to(KEY, "encryptionConfig.provider.keyArn").with_value(TargetValue::Id).with_ref_support(RefSupport::AckOnly),
    ]),
    ("ClusterAuth", &[CLUSTER_NAME]),
    ("FargateProfile", &[CLUSTER_NAME, ref_to(ROLE, "podExecutionRoleArn"), ref_to(SUBNET, "subnetIds").with_list_stem("subnetId")]),
    ("IdentityProviderConfig", &[CLUSTER_NAME]),
    ("NodeGroup", &[
        CLUSTER_NAME,
        ref_to(ROLE, "nodeRoleArn"),
        ref_to(SUBNET, "subnetIds").with_list_stem("subnetId"),
        ref_to(SECURITY_GROUP, "remoteAccess.sourceSecurityGroupIds").with_list_stem("sourceSecurityGroupId"),
        ref_to(CLUSTER, "version").with_value(TargetValue::SameField),
        ref_to(LAUNCH_TEMPLATE, "launchTemplate.name").by_aws_name().with_ref_support(RefSupport::None),
    ]),
    ("PodIdentityAssociation", &[CLUSTER_NAME, ref_to(ROLE, "roleArn"), ref_to(ROLE, "targetRoleArn")]),
    ("EIP", &[ref_to(INSTANCE, "instance"), ref_to(NETWORK_INTERFACE, "networkInterface")]),
    ("InternetGateway", &[ref_to(VPC, "vpcId").part_of_target()]),
    ("LaunchTemplate", &[
        ref_to(KEY, "blockDeviceMappings.*.ebs.kmsKeyId"),
        ref_to(INSTANCE_PROFILE, "iamInstanceProfile.arn"),
        ref_to(INSTANCE_PROFILE, "iamInstanceProfile.name").by_aws_name(),
        ref_to(NETWORK_INTERFACE, "networkInterfaces.*.networkInterfaceId"),
        ref_to(SECURITY_GROUP, "networkInterfaces.*.securityGroups").with_list_stem("securityGroup"),
        ref_to(SUBNET, "networkInterfaces.*.subnetId"),
        ref_to(SECURITY_GROUP, "securityGroupNames").with_list_stem("securityGroupName"),
        ref_to(SECURITY_GROUP, "vpcSecurityGroupIds").with_list_stem("vpcSecurityGroupId"),
    ]),
    ("NATGateway", &[
        ref_to(EIP, "allocationId"),
        ref_to(EIP, "availabilityZoneAddress.*.allocationIds").with_list_stem("allocationIds"),
        ref_to(EIP, "secondaryAllocationIds").with_list_stem("secondaryAllocationIds"),
        ref_to(SUBNET, "subnetId"),
        ref_to(VPC, "vpcId"),
    ]),
    ("Route", &[
        ref_to(ROUTE_TABLE, "routeTableId").part_of_target(),
        ref_to(MANAGED_PREFIX_LIST, "destinationPrefixListId"),
        ref_to(EGRESS_ONLY_INTERNET_GATEWAY, "egressOnlyGatewayId"),
        ref_to(INTERNET_GATEWAY, "gatewayId"),
        ref_to(NAT_GATEWAY, "natGatewayId"),
        ref_to(NETWORK_INTERFACE, "networkInterfaceId"),
        ref_to(TRANSIT_GATEWAY, "transitGatewayId"),
        ref_to(VPC_ENDPOINT, "vpcEndpointId"),
        ref_to(VPC_PEERING_CONNECTION, "vpcPeeringConnectionId"),
    ]),
    ("RouteTable", &[
        ref_to(VPC, "vpcId"),
        ref_to(INTERNET_GATEWAY, "routes.*.gatewayId").with_ref_support(RefSupport::AckOnly),
        ref_to(NAT_GATEWAY, "routes.*.natGatewayId").with_ref_support(RefSupport::AckOnly),
        ref_to(TRANSIT_GATEWAY, "routes.*.transitGatewayId").with_ref_support(RefSupport::AckOnly),
    ]),
    ("RouteTableAssociation", &[
        ref_to(SUBNET, "subnetId").part_of_target(),
        ref_to(ROUTE_TABLE, "routeTableId"),
        ref_to(INTERNET_GATEWAY, "gatewayId"),
    ]),
    ("SecurityGroup", &[ref_to(VPC, "vpcId")]),
    ("SecurityGroupEgressRule", &[
        ref_to(SECURITY_GROUP, "securityGroupId").part_of_target(),
        ref_to(SECURITY_GROUP, "referencedSecurityGroupId"),
        ref_to(MANAGED_PREFIX_LIST, "prefixListId"),
    ]),
    ("SecurityGroupIngressRule", &[
        ref_to(SECURITY_GROUP, "securityGroupId").part_of_target(),
        ref_to(SECURITY_GROUP, "referencedSecurityGroupId"),
        ref_to(MANAGED_PREFIX_LIST, "prefixListId"),
    ]),
    ("SecurityGroupRule", &[
        ref_to(SECURITY_GROUP, "securityGroupId").part_of_target(),
        ref_to(SECURITY_GROUP, "sourceSecurityGroupId"),
        ref_to(VPC, "cidrBlocks").with_list_stem("cidrBlocks"),
        ref_to(VPC, "ipv6CidrBlocks").with_list_stem("ipv6CidrBlocks"),
        ref_to(MANAGED_PREFIX_LIST, "prefixListIds").with_list_stem("prefixListId"),
    ]),
    ("Subnet", &[
        ref_to(VPC, "vpcId"),
        ref_to(VPC_IPAM_POOL, "ipv4IpamPoolId"),
        ref_to(ROUTE_TABLE, "routeTables").with_list_stem("routeTable").with_ref_support(RefSupport::AckOnly),
    ]),
    ("VPC", &[ref_to(VPC_IPAM_POOL, "ipv4IpamPoolId")]),
    ("VPCEndpoint", &[ref_to(VPC, "vpcId").part_of_target()]),
    ("VPCIPv4CidrBlockAssociation", &[ref_to(VPC, "vpcId").part_of_target()]),
    ("InstanceProfile", &[ref_to(ROLE, "role").by_aws_name().part_of_target()]),
    ("Role", &[ref_to(POLICY, "managedPolicyArns").with_list_stem("managedPolicyArns")]),
    ("RolePolicy", &[ref_to(ROLE, "role").by_aws_name().part_of_target()]),
    ("RolePolicyAttachment", &[ref_to(ROLE, "role").by_aws_name().part_of_target(), ref_to(POLICY, "policyArn")]),
];
