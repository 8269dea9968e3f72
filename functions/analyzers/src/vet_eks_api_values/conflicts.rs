//! Fields that are mutually exclusive, or that require each other.

use cubfn_eks::Managed;
use cubfn_sdk::{Field, Output};

use self::Constraint::{AnyOf, AtMostOne, ExactlyOne, ForbiddenIf, RequiredIf};
use super::checks::FIELD_CONFLICT;
use super::volumes;
use crate::fields::{find_fields, find_specified, get_leaf_key, is_node_entry, is_specified, read_string};

/// A constraint on the fields of one resource. Paths are canonical. A field counts as set if its Ref or Selector is.
enum Constraint {
    AtMostOne(&'static [&'static str]),
    AnyOf(&'static [&'static str]),
    ExactlyOne(&'static [&'static str]),
    /// A field that must not be set while the predicate is true, and a description of the predicate.
    ForbiddenIf(&'static str, fn(Managed) -> bool, &'static str),
    /// A field that must be set while the predicate is true, and a description of the predicate.
    RequiredIf(&'static str, fn(Managed) -> bool, &'static str),
}

#[rustfmt::skip]
const ROUTE_TARGETS: &[&str] = &[
    "gatewayId", "natGatewayId", "transitGatewayId", "egressOnlyGatewayId", "vpcPeeringConnectionId", "vpcEndpointId",
    "networkInterfaceId", "localGatewayId", "carrierGatewayId", "coreNetworkArn", "odbNetworkArn", "instanceId",
];

#[rustfmt::skip]
fn get_constraints(kind: &str) -> &'static [Constraint] {
    match kind {
        "Cluster" => &[ForbiddenIf("remoteNetworkConfig", is_ipv6, "on an ipv6 cluster, which cannot have hybrid nodes")],
        "NodeGroup" => &[
            AtMostOne(&["launchTemplate.name", "launchTemplate.id"]),
            RequiredIf("launchTemplate", |resource| has_value(resource, "capacityType", &["CAPACITY_BLOCK"]), "for a capacity block"),
            RequiredIf("launchTemplate.name", has_version_without_id, "with a version, unless the id is"),
            AtMostOne(&[
                "nodeRepairConfig.maxParallelNodesRepairedCount",
                "nodeRepairConfig.maxParallelNodesRepairedPercentage",
            ]),
            AtMostOne(&[
                "nodeRepairConfig.maxUnhealthyNodeThresholdCount",
                "nodeRepairConfig.maxUnhealthyNodeThresholdPercentage",
            ]),
        ],
        "AccessEntry" => &[
            ForbiddenIf("kubernetesGroups", is_node_entry, "on an entry whose type is not STANDARD"),
            ForbiddenIf("userName", is_node_entry, "on an entry whose type is not STANDARD"),
        ],
        "PodIdentityAssociation" => &[
            RequiredIf("disableSessionTags", |resource| find_specified(resource, "policy").is_some(), "with a policy"),
        ],
        "Capability" => &[
            ForbiddenIf("configuration.argoCd", |resource| has_value(resource, "type", &["ACK", "KRO"]), "unless the type is ARGOCD"),
        ],
        "VPC" => &[
            AtMostOne(&["cidrBlock", "ipv4NetmaskLength"]),
            AtMostOne(&["assignGeneratedIpv6CidrBlock", "ipv6IpamPoolId"]),
        ],
        "Subnet" => &[
            AtMostOne(&["availabilityZone", "availabilityZoneId"]),
            AtMostOne(&["cidrBlock", "ipv6Native"]),
            ForbiddenIf("assignIpv6AddressOnCreation", lacks_ipv6, "on a subnet with no IPv6 range"),
            ForbiddenIf("enableDns64", lacks_ipv6, "on a subnet with no IPv6 range"),
        ],
        "VPCEndpoint" => &[ForbiddenIf("privateDnsEnabled", is_gateway, "on a Gateway endpoint, which is the default type")],
        "NATGateway" => &[
            ForbiddenIf("allocationId", |resource| has_value(resource, "connectivityType", &["private"]), "on a private NAT gateway"),
            RequiredIf("allocationId", is_public_and_zonal, "on a public NAT gateway"),
        ],
        "Route" => &[
            ExactlyOne(&["destinationCidrBlock", "destinationIpv6CidrBlock", "destinationPrefixListId"]),
            ExactlyOne(ROUTE_TARGETS),
            ForbiddenIf("egressOnlyGatewayId", |resource| find_specified(resource, "destinationCidrBlock").is_some(), "on an IPv4 route"),
            ForbiddenIf("natGatewayId", |resource| has_value(resource, "destinationIpv6CidrBlock", &["::/0"]), "on the default IPv6 route"),
        ],
        "RouteTableAssociation" => &[ExactlyOne(&["subnetId", "gatewayId"])],
        "SecurityGroupRule" => &[
            AnyOf(&["cidrBlocks", "ipv6CidrBlocks", "prefixListIds", "sourceSecurityGroupId", "self"]),
            AtMostOne(&["cidrBlocks", "sourceSecurityGroupId", "self"]),
            ForbiddenIf("ipv6CidrBlocks", has_source_group, "with sourceSecurityGroupId or self"),
        ],
        "SecurityGroupIngressRule" | "SecurityGroupEgressRule" => &[
            ExactlyOne(&["cidrIpv4", "cidrIpv6", "prefixListId", "referencedSecurityGroupId"]),
        ],
        "LaunchTemplate" => &[
            AtMostOne(&["networkInterfaces", "vpcSecurityGroupIds", "securityGroupNames"]),
            AtMostOne(&["instanceType", "instanceRequirements"]),
            AtMostOne(&["defaultVersion", "updateDefaultVersion"]),
            AtMostOne(&["iamInstanceProfile.arn", "iamInstanceProfile.name"]),
            AtMostOne(&["placement.groupId", "placement.groupName"]),
        ],
        "EC2NodeClass" => &[ExactlyOne(&["role", "instanceProfile"])],
        "Key" => &[
            ForbiddenIf("enableKeyRotation", cannot_rotate, "on a key that is not symmetric"),
            RequiredIf("enableKeyRotation", |resource| find_specified(resource, "rotationPeriodInDays").is_some(), "with rotationPeriodInDays"),
        ],
        _ => &[],
    }
}

fn has_value(resource: Managed, path: &str, values: &[&str]) -> bool {
    resource.get(path).str().is_some_and(|value| values.contains(&value))
}

fn is_ipv6(cluster: Managed) -> bool {
    has_value(cluster, "kubernetesNetworkConfig.ipFamily", &["ipv6"])
}

fn has_version_without_id(group: Managed) -> bool {
    find_specified(group, "launchTemplate.version").is_some() && find_specified(group, "launchTemplate.id").is_none()
}

fn lacks_ipv6(subnet: Managed) -> bool {
    ["ipv6CidrBlock", "ipv6IpamPoolId"].iter().all(|path| subnet.get(path).is_missing())
}

fn is_gateway(endpoint: Managed) -> bool {
    endpoint.get("vpcEndpointType").is_missing() || has_value(endpoint, "vpcEndpointType", &["Gateway"])
}

fn is_public_and_zonal(gateway: Managed) -> bool {
    has_value(gateway, "connectivityType", &["public"])
        && (gateway.get("availabilityMode").is_missing() || has_value(gateway, "availabilityMode", &["zonal", ""]))
}

fn has_source_group(rule: Managed) -> bool {
    find_specified(rule, "sourceSecurityGroupId").or_else(|| find_specified(rule, "self")).is_some()
}

/// A provider that is newer than [`ROUTE_TARGETS`] may have more kinds of target.
fn has_unlisted_target(route: Managed) -> bool {
    route.resource.get(route.dialect().root()).entries().any(|(key, field)| {
        is_specified(&field) && !["region", "routeTable", "destination"].iter().any(|prefix| key.starts_with(prefix))
    })
}

fn cannot_rotate(key: Managed) -> bool {
    read_string(&key.get("customerMasterKeySpec"))
        .is_some_and(|spec| ["RSA_", "ECC_", "HMAC_", "ML_", "SM2"].iter().any(|prefix| spec.starts_with(prefix)))
}

pub fn check(resource: Managed, output: &mut Output) {
    for constraint in get_constraints(resource.kind()) {
        constraint.check(resource, output);
    }
    if matches!(resource.kind(), "LaunchTemplate" | "EC2NodeClass") {
        find_fields(resource, "blockDeviceMappings.*.ebs").iter().for_each(|volume| volumes::check(volume, output));
    }
}

impl Constraint {
    fn check(&self, resource: Managed, output: &mut Output) {
        match *self {
            AtMostOne(paths) | AnyOf(paths) | ExactlyOne(paths) => {
                let specified: Vec<Field> = paths.iter().filter_map(|path| find_specified(resource, path)).collect();
                match &specified[..] {
                    [] if paths == ROUTE_TARGETS && has_unlisted_target(resource) => {}
                    [] if !matches!(self, AtMostOne(_)) && !resource.may_be_adopted() => {
                        let message = format!("none of {} is set", paths.join(", "));
                        output.report(&FIELD_CONFLICT, &resource.get(paths[0]), message, "Set one of them.");
                    }
                    [first, second, ..] if !matches!(self, AnyOf(_)) => {
                        let message =
                            format!("{} cannot be combined with {}", get_leaf_key(second), get_leaf_key(first));
                        output.report(&FIELD_CONFLICT, second, message, "Keep only one of them.");
                    }
                    _ => {}
                }
            }
            ForbiddenIf(path, predicate, condition) => {
                if let Some(field) = find_specified(resource, path).filter(|_| predicate(resource)) {
                    let message = format!("{} cannot be set {condition}", get_leaf_key(&field));
                    output.report(&FIELD_CONFLICT, &field, message, format!("Remove {}.", field.path()));
                }
            }
            RequiredIf(path, predicate, condition) => {
                if find_specified(resource, path).is_none() && !resource.may_be_adopted() && predicate(resource) {
                    let field = resource.get(path);
                    let message = format!("{} must be set {condition}", get_leaf_key(&field));
                    output.report(&FIELD_CONFLICT, &field, message, format!("Set {}.", field.path()));
                }
            }
        }
    }
}
