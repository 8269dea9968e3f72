//! The API groups of each kind. The first entry's `kind` is the canonical name.

use cubfn_managed::aws_kinds;
pub use cubfn_managed::kinds::{Kinds, name};
use cubfn_sdk::Kind;

pub const CLUSTER: Kinds = aws_kinds!("eks", "Cluster", ack = "Cluster");
pub const NODE_GROUP: Kinds = aws_kinds!("eks", "NodeGroup", ack = "Nodegroup");
pub const ADDON: Kinds = aws_kinds!("eks", "Addon", ack = "Addon");
pub const FARGATE_PROFILE: Kinds = aws_kinds!("eks", "FargateProfile", ack = "FargateProfile");
pub const ACCESS_ENTRY: Kinds = aws_kinds!("eks", "AccessEntry", ack = "AccessEntry");
pub const ACCESS_POLICY_ASSOCIATION: Kinds = aws_kinds!("eks", "AccessPolicyAssociation");
pub const POD_IDENTITY_ASSOCIATION: Kinds = aws_kinds!("eks", "PodIdentityAssociation", ack = "PodIdentityAssociation");
pub const IDENTITY_PROVIDER_CONFIG: Kinds = aws_kinds!("eks", "IdentityProviderConfig", ack = "IdentityProviderConfig");
pub const CAPABILITY: Kinds = aws_kinds!("eks", "Capability", ack = "Capability");
pub const CLUSTER_AUTH: Kinds = aws_kinds!("eks", "ClusterAuth");

pub const VPC: Kinds = aws_kinds!("ec2", "VPC", ack = "VPC");
pub const SUBNET: Kinds = aws_kinds!("ec2", "Subnet", ack = "Subnet");
pub const INTERNET_GATEWAY: Kinds = aws_kinds!("ec2", "InternetGateway", ack = "InternetGateway");
pub const NAT_GATEWAY: Kinds = aws_kinds!("ec2", "NATGateway", ack = "NATGateway");
pub const EIP: Kinds = aws_kinds!("ec2", "EIP", ack = "ElasticIPAddress");
pub const ROUTE_TABLE: Kinds = aws_kinds!("ec2", "RouteTable", ack = "RouteTable");
pub const ROUTE: Kinds = aws_kinds!("ec2", "Route");
pub const ROUTE_TABLE_ASSOCIATION: Kinds = aws_kinds!("ec2", "RouteTableAssociation");
pub const SECURITY_GROUP: Kinds = aws_kinds!("ec2", "SecurityGroup", ack = "SecurityGroup");
pub const SECURITY_GROUP_RULE: Kinds = aws_kinds!("ec2", "SecurityGroupRule");
pub const SECURITY_GROUP_INGRESS_RULE: Kinds = aws_kinds!("ec2", "SecurityGroupIngressRule");
pub const SECURITY_GROUP_EGRESS_RULE: Kinds = aws_kinds!("ec2", "SecurityGroupEgressRule");
pub const LAUNCH_TEMPLATE: Kinds = aws_kinds!("ec2", "LaunchTemplate", ack = "LaunchTemplate");
pub const VPC_ENDPOINT: Kinds = aws_kinds!("ec2", "VPCEndpoint", ack = "VPCEndpoint");
pub const VPC_CIDR_ASSOCIATION: Kinds = aws_kinds!("ec2", "VPCIPv4CidrBlockAssociation");
pub const EGRESS_ONLY_INTERNET_GATEWAY: Kinds =
    aws_kinds!("ec2", "EgressOnlyInternetGateway", ack = "EgressOnlyInternetGateway");
pub const INSTANCE: Kinds = aws_kinds!("ec2", "Instance", ack = "Instance");
pub const MANAGED_PREFIX_LIST: Kinds = aws_kinds!("ec2", "ManagedPrefixList", ack = "ManagedPrefixList");
pub const NETWORK_INTERFACE: Kinds = aws_kinds!("ec2", "NetworkInterface");
pub const TRANSIT_GATEWAY: Kinds = aws_kinds!("ec2", "TransitGateway", ack = "TransitGateway");
pub const VPC_IPAM_POOL: Kinds = aws_kinds!("ec2", "VPCIpamPool");
pub const VPC_PEERING_CONNECTION: Kinds = aws_kinds!("ec2", "VPCPeeringConnection", ack = "VPCPeeringConnection");

pub const ROLE: Kinds = aws_kinds!("iam", "Role", ack = "Role");
pub const POLICY: Kinds = aws_kinds!("iam", "Policy", ack = "Policy");
pub const ROLE_POLICY_ATTACHMENT: Kinds = aws_kinds!("iam", "RolePolicyAttachment");
pub const ROLE_POLICY: Kinds = aws_kinds!("iam", "RolePolicy");
pub const OIDC_PROVIDER: Kinds = aws_kinds!("iam", "OpenIDConnectProvider", ack = "OpenIDConnectProvider");
pub const INSTANCE_PROFILE: Kinds = aws_kinds!("iam", "InstanceProfile", ack = "InstanceProfile");

pub const KEY: Kinds = aws_kinds!("kms", "Key", ack = "Key");

pub const NODE_POOL: Kinds = &[Kind::new("karpenter.sh", "NodePool")];
pub const NODE_CLAIM: Kinds = &[Kind::new("karpenter.sh", "NodeClaim")];
pub const NODE_OVERLAY: Kinds = &[Kind::new("karpenter.sh", "NodeOverlay")];
pub const EC2_NODE_CLASS: Kinds = &[Kind::new("karpenter.k8s.aws", "EC2NodeClass")];
/// Auto Mode's counterpart of an EC2NodeClass.
pub const NODE_CLASS: Kinds = &[Kind::new("eks.amazonaws.com", "NodeClass")];

pub const ANY_EKS: Kinds = aws_kinds!("eks", "*", ack = "*");
pub const ANY_EC2: Kinds = aws_kinds!("ec2", "*", ack = "*");
pub const ANY_IAM: Kinds = aws_kinds!("iam", "*", ack = "*");
pub const ANY_KMS: Kinds = aws_kinds!("kms", "*", ack = "*");
/// Karpenter's and Auto Mode's kinds, which are stored in the cluster that they configure.
pub const ANY_KARPENTER: Kinds = &[NODE_POOL[0], NODE_CLAIM[0], NODE_OVERLAY[0], EC2_NODE_CLASS[0], NODE_CLASS[0]];

/// Everything that the model reads.
pub const ALL: &[Kinds] = &[ANY_EKS, ANY_EC2, ANY_IAM, ANY_KMS, ANY_KARPENTER];

/// Every kind of provider-upjet-aws, ACK, Karpenter and Auto Mode, and the providers' configurations.
pub const ANY_SUPPORTED: Kinds = &[
    Kind::new("*.aws.upbound.io", "*"),
    Kind::new("*.aws.m.upbound.io", "*"),
    Kind::new("*.services.k8s.aws", "*"),
    Kind::new("aws.upbound.io", "*"),
    Kind::new("aws.m.upbound.io", "*"),
    Kind::new("aws.crossplane.io", "*"),
    Kind::new("services.k8s.aws", "*"),
    Kind::new("karpenter.sh", "*"),
    Kind::new("karpenter.k8s.aws", "*"),
    Kind::new("eks.amazonaws.com", "*"),
];

/// AWS resources that no check reads: eksctl's, and those of Crossplane's community provider.
pub const ANY_UNSUPPORTED: Kinds = &[Kind::new("*.aws.crossplane.io", "*"), Kind::new("eksctl.io", "*")];

/// Everything that must be checked or reported as unchecked. The host compares a malformed `apiVersion` or `kind` with
/// the kinds that are listed by name.
pub const IN_SCOPE: &[Kinds] = &[
    ANY_SUPPORTED,
    ANY_UNSUPPORTED,
    CLUSTER,
    NODE_GROUP,
    ADDON,
    FARGATE_PROFILE,
    ACCESS_ENTRY,
    ACCESS_POLICY_ASSOCIATION,
    POD_IDENTITY_ASSOCIATION,
    IDENTITY_PROVIDER_CONFIG,
    VPC,
    SUBNET,
    INTERNET_GATEWAY,
    NAT_GATEWAY,
    EIP,
    ROUTE_TABLE,
    ROUTE,
    ROUTE_TABLE_ASSOCIATION,
    SECURITY_GROUP,
    SECURITY_GROUP_RULE,
    SECURITY_GROUP_INGRESS_RULE,
    SECURITY_GROUP_EGRESS_RULE,
    LAUNCH_TEMPLATE,
    VPC_ENDPOINT,
    ROLE,
    POLICY,
    ROLE_POLICY_ATTACHMENT,
    ROLE_POLICY,
    OIDC_PROVIDER,
    INSTANCE_PROFILE,
    KEY,
    NODE_POOL,
    EC2_NODE_CLASS,
    NODE_CLASS,
];
