//! Short manifests for the `bad` and `good` examples of checks. Each is one document, so `concat!` joins them.

/// A Crossplane resource, given its kind, its name and the lines of its `forProvider`.
#[macro_export]
macro_rules! crossplane {
    ($kind:ident, $name:literal $(, $line:expr)* $(,)?) => {
        concat!($crate::manifest_head!($kind, $name), "  forProvider:\n", $("    ", $line, "\n",)*)
    };
}

/// A Karpenter resource, given its kind, its name and the lines of its `spec`.
#[macro_export]
macro_rules! karpenter {
    ($kind:ident, $name:literal $(, $line:expr)* $(,)?) => {
        concat!($crate::manifest_head!($kind, $name), $("  ", $line, "\n",)*)
    };
}

/// The Cluster `prod`.
#[macro_export]
macro_rules! cluster_yaml {
    ($($line:literal),* $(,)?) => {
        $crate::crossplane!(Cluster, "prod", "region: us-east-1" $(, $line)*)
    };
}

/// The NodeGroup `web`, of the Cluster `prod`.
#[macro_export]
macro_rules! node_group_yaml {
    ($($line:literal),* $(,)?) => {
        $crate::crossplane!(NodeGroup, "web", "region: us-east-1", "clusterNameRef: {name: prod}" $(, $line)*)
    };
}

/// An Addon of the Cluster `prod`. The first argument is the add-on name.
#[macro_export]
macro_rules! addon_yaml {
    ($name:literal $(, $line:literal)* $(,)?) => {
        $crate::crossplane!(Addon, $name, "clusterNameRef: {name: prod}", concat!("addonName: ", $name) $(, $line)*)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! manifest_head {
    ($kind:ident, $name:literal) => {
        concat!(
            "---\napiVersion: ",
            $crate::api_version!($kind),
            "\nkind: ",
            stringify!($kind),
            "\nmetadata:\n  name: ",
            $name,
            "\nspec:\n"
        )
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! api_version {
    (Cluster) => {
        "eks.aws.upbound.io/v1beta2"
    };
    (NodeGroup) => {
        "eks.aws.upbound.io/v1beta2"
    };
    (AccessEntry) => {
        "eks.aws.upbound.io/v1beta1"
    };
    (AccessPolicyAssociation) => {
        "eks.aws.upbound.io/v1beta1"
    };
    (Addon) => {
        "eks.aws.upbound.io/v1beta1"
    };
    (PodIdentityAssociation) => {
        "eks.aws.upbound.io/v1beta1"
    };
    (Role) => {
        "iam.aws.upbound.io/v1beta1"
    };
    (RolePolicyAttachment) => {
        "iam.aws.upbound.io/v1beta1"
    };
    (LaunchTemplate) => {
        "ec2.aws.upbound.io/v1beta2"
    };
    (Route) => {
        "ec2.aws.upbound.io/v1beta2"
    };
    (NodePool) => {
        "karpenter.sh/v1"
    };
    (EC2NodeClass) => {
        "karpenter.k8s.aws/v1"
    };
    ($any_other_ec2_kind:ident) => {
        "ec2.aws.upbound.io/v1beta1"
    };
}
