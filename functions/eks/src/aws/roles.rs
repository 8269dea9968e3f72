//! The trusted principal and the policies that each IAM role of a cluster requires.

/// The requirements for one use of a role.
#[derive(PartialEq, Eq, Hash)]
pub struct RoleRequirements {
    /// Completes "the role of ..." in messages.
    pub assumed_by: &'static str,
    /// The service principal that assumes the role.
    pub service: &'static str,
    /// Whether that service also needs `sts:TagSession`.
    pub needs_tag_session: bool,
    pub policies: &'static [PolicyAlternatives],
}

/// AWS managed policies, any one of which satisfies the requirement. The first is the recommended one.
pub type PolicyAlternatives = &'static [&'static str];

pub const CNI: PolicyAlternatives = &["AmazonEKS_CNI_Policy", "AmazonEC2FullAccess"];

const REGISTRY: PolicyAlternatives = &[
    "AmazonEC2ContainerRegistryPullOnly",
    "AmazonEC2ContainerRegistryReadOnly",
    "AmazonEC2ContainerRegistryPowerUser",
    "AmazonEC2ContainerRegistryFullAccess",
];

pub const CLUSTER: RoleRequirements = RoleRequirements {
    assumed_by: "a control plane",
    service: "eks.amazonaws.com",
    needs_tag_session: false,
    policies: &[&["AmazonEKSClusterPolicy"]],
};

pub const AUTO_MODE_CLUSTER: RoleRequirements = RoleRequirements {
    assumed_by: "an Auto Mode control plane",
    needs_tag_session: true,
    policies: &[
        &["AmazonEKSClusterPolicy"],
        &["AmazonEKSComputePolicy"],
        &["AmazonEKSLoadBalancingPolicy"],
        &["AmazonEKSNetworkingPolicy"],
        &["AmazonEKSBlockStoragePolicyV2", "AmazonEKSBlockStoragePolicy"],
    ],
    ..CLUSTER
};

/// [`CNI`] must be attached either to this role or to a dedicated CNI role.
pub const NODE: RoleRequirements = RoleRequirements {
    assumed_by: "nodes",
    service: "ec2.amazonaws.com",
    needs_tag_session: false,
    policies: &[&["AmazonEKSWorkerNodePolicy"], REGISTRY],
};

pub const AUTO_MODE_NODE: RoleRequirements = RoleRequirements {
    assumed_by: "Auto Mode nodes",
    policies: &[&["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEKSWorkerNodePolicy"], REGISTRY],
    ..NODE
};

pub const FARGATE: RoleRequirements = RoleRequirements {
    assumed_by: "Fargate pods",
    service: "eks-fargate-pods.amazonaws.com",
    needs_tag_session: false,
    policies: &[&["AmazonEKSFargatePodExecutionRolePolicy"]],
};

pub const POD_IDENTITY: RoleRequirements = RoleRequirements {
    assumed_by: "a pod identity",
    service: "pods.eks.amazonaws.com",
    needs_tag_session: true,
    policies: &[],
};
