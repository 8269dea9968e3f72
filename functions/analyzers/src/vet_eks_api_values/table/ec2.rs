//! Rules for the EC2 kinds, and for the fields that Karpenter forwards to EC2.

use cubfn_eks::Managed;

use super::Rules;
use crate::vet_eks_api_values::documents::check_user_data;
use crate::vet_eks_api_values::formats::*;
use crate::vet_eks_api_values::identifiers::check_zone_region;
use crate::vet_eks_api_values::labels::check_tags;
use crate::vet_eks_api_values::rule::Rule::{self, *};

pub fn get_rules(resource: Managed) -> Option<Rules> {
    Some(match resource.kind() {
        "VPC" => &[("instanceTenancy", OpenEnum(&["default", "dedicated"])), ("ipv4NetmaskLength", Between(16, 28))],
        "Subnet" => SUBNET,
        "NATGateway" => NAT_GATEWAY,
        "EIP" => &[("domain", OpenEnum(&["vpc", "standard"]))],
        "InternetGateway" => &[("vpcId", IdPrefix("vpc-"))],
        "RouteTable" => ROUTE_TABLE,
        "VPCEndpoint" => VPC_ENDPOINT,
        "Route" => ROUTE,
        "RouteTableAssociation" => &[("routeTableId", IdPrefix("rtb-")), ("subnetId", IdPrefix("subnet-"))],
        "SecurityGroup" => SECURITY_GROUP,
        "SecurityGroupRule" | "SecurityGroupIngressRule" | "SecurityGroupEgressRule" => SECURITY_GROUP_RULE,
        "LaunchTemplate" => LAUNCH_TEMPLATE,
        "EC2NodeClass" => EC2_NODE_CLASS,
        _ => return None,
    })
}

const ENABLED_OR_DISABLED: Rule = ClosedEnum(&["enabled", "disabled"]);
const HOSTNAME_TYPE: Rule = OpenEnum(&["ip-name", "resource-name"]);
const PORT: Rule = Between(-1, 65535);
/// The Terraform provider types these as strings.
const QUOTED_BOOL: Rule = Format(BOOLEAN);

const SUBNET: Rules = &[
    ("vpcId", IdPrefix("vpc-")),
    ("availabilityZone", Custom(check_zone_region)),
    ("availabilityZoneId", Format(ZONE_ID)),
    ("ipv6CidrBlock", Format(IPV6_SUBNET)),
    ("privateDnsHostnameTypeOnLaunch", HOSTNAME_TYPE),
    ("routeTables", MaxItems(1)),
    ("routeTableRefs", MaxItems(1)),
];

const NAT_GATEWAY: Rules = &[
    ("allocationId", IdPrefix("eipalloc-")),
    ("subnetId", IdPrefix("subnet-")),
    ("availabilityMode", OpenEnum(&["zonal", "regional"])),
    ("connectivityType", OpenEnum(&["public", "private"])),
];

const ROUTE: Rules = &[
    ("routeTableId", IdPrefix("rtb-")),
    ("destinationCidrBlock", Format(IPV4_CIDR)),
    ("destinationIpv6CidrBlock", Format(IPV6_CIDR)),
    ("natGatewayId", IdPrefix("nat-")),
    ("transitGatewayId", IdPrefix("tgw-")),
    ("vpcPeeringConnectionId", IdPrefix("pcx-")),
];

const ROUTE_TABLE: Rules = &[
    ("vpcId", IdPrefix("vpc-")),
    ("routes.*.destinationCidrBlock", Format(IPV4_CIDR)),
    ("routes.*.destinationIpv6CidrBlock", Format(IPV6_CIDR)),
    ("routes.*.natGatewayId", IdPrefix("nat-")),
    ("routes.*.transitGatewayId", IdPrefix("tgw-")),
];

const VPC_ENDPOINT: Rules = &[
    ("vpcId", IdPrefix("vpc-")),
    ("vpcEndpointType", OpenEnum(&["Gateway", "Interface", "GatewayLoadBalancer", "Resource", "ServiceNetwork"])),
];

const SECURITY_GROUP: Rules = &[
    ("vpcId", IdPrefix("vpc-")),
    ("name", Format(SECURITY_GROUP_NAME)),
    ("description", Format(SECURITY_GROUP_TEXT)),
    ("ingressRules.*.ipProtocol", Format(PROTOCOL)),
    ("ingressRules.*.ipRanges.*.cidrIP", Format(IPV4_CIDR)),
    ("ingressRules.*.ipRanges.*.description", Format(SECURITY_GROUP_TEXT)),
    ("ingressRules.*.ipv6Ranges.*.cidrIPv6", Format(IPV6_CIDR)),
    ("ingressRules.*.toPort", PORT),
    ("egressRules.*.ipProtocol", Format(PROTOCOL)),
    ("egressRules.*.ipRanges.*.cidrIP", Format(IPV4_CIDR)),
    ("egressRules.*.ipRanges.*.description", Format(SECURITY_GROUP_TEXT)),
    ("egressRules.*.ipv6Ranges.*.cidrIPv6", Format(IPV6_CIDR)),
    ("egressRules.*.toPort", PORT),
];

const SECURITY_GROUP_RULE: Rules = &[
    ("type", ClosedEnum(&["ingress", "egress"])),
    ("securityGroupId", IdPrefix("sg-")),
    ("description", Format(SECURITY_GROUP_TEXT)),
    ("protocol", Format(PROTOCOL)),
    ("ipProtocol", Format(PROTOCOL)),
    ("fromPort", PORT),
    ("toPort", PORT),
    ("cidrBlocks.*", Format(IPV4_CIDR)),
    ("cidrIpv4", Format(IPV4_CIDR)),
    ("ipv6CidrBlocks.*", Format(IPV6_CIDR)),
    ("cidrIpv6", Format(IPV6_CIDR)),
];

const VOLUME_TYPES: &[&str] = &["gp2", "gp3", "gp3a", "io1", "io2", "io2a", "sc1", "st1", "standard"];

const TAGGED_AT_LAUNCH: &[&str] = &["instance", "volume", "network-interface", "spot-instances-request", "elastic-gpu"];

const LAUNCH_TEMPLATE: Rules = &[
    ("blockDeviceMappings.*.ebs.volumeType", OpenEnum(VOLUME_TYPES)),
    ("blockDeviceMappings.*.ebs.volumeSize", Between(1, 65536)),
    ("blockDeviceMappings.*.ebs.throughput", Between(125, 2000)),
    ("blockDeviceMappings.*.ebs.encrypted", QUOTED_BOOL),
    ("blockDeviceMappings.*.ebs.deleteOnTermination", QUOTED_BOOL),
    ("blockDeviceMappings.*.ebs.iops", Integer),
    (
        "capacityReservationSpecification.capacityReservationPreference",
        OpenEnum(&["open", "none", "capacity-reservations-only"]),
    ),
    ("creditSpecification.cpuCredits", OpenEnum(&["standard", "unlimited"])),
    ("ebsOptimized", QUOTED_BOOL),
    ("imageId", Format(IMAGE)),
    ("instanceInitiatedShutdownBehavior", OpenEnum(&["stop", "terminate"])),
    ("instanceMarketOptions.marketType", OpenEnum(&["spot", "capacity-block", "interruptible-capacity-reservation"])),
    ("instanceType", Format(INSTANCE_TYPE)),
    ("metadataOptions.httpEndpoint", ENABLED_OR_DISABLED),
    ("metadataOptions.httpProtocolIpv6", ENABLED_OR_DISABLED),
    ("metadataOptions.httpPutResponseHopLimit", Between(1, 64)),
    ("metadataOptions.httpTokens", ClosedEnum(&["required", "optional"])),
    ("metadataOptions.instanceMetadataTags", ENABLED_OR_DISABLED),
    ("networkInterfaces.*.associatePublicIpAddress", QUOTED_BOOL),
    ("placement.tenancy", OpenEnum(&["default", "dedicated", "host"])),
    ("privateDnsNameOptions.hostnameType", HOSTNAME_TYPE),
    ("tagSpecifications.*.resourceType", OpenEnum(TAGGED_AT_LAUNCH)),
    ("tagSpecifications.*.tags", Custom(check_tags)),
    ("userData", Custom(check_user_data)),
    ("vpcSecurityGroupIds.*", IdPrefix("sg-")),
];

const EC2_NODE_CLASS: Rules = &[
    ("role", Format(ROLE_NAME_OR_PATH)),
    ("instanceProfile", Format(PROFILE_NAME)),
    ("amiSelectorTerms.*.id", IdPrefix("ami-")),
    ("blockDeviceMappings.*.ebs.throughput", Between(125, 2000)),
];
