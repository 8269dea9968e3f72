//! Rules for the EKS kinds.

use cubfn_eks::{Dialect, Managed};

use super::Rules;
use crate::vet_eks_api_values::documents::{check_addon_configuration, check_identity_policy};
use crate::vet_eks_api_values::formats::*;
use crate::vet_eks_api_values::identifiers::{check_addon_name, check_key_region, check_principal, check_public_cidr};
use crate::vet_eks_api_values::labels::{
    check_fargate_selectors, check_node_labels, check_required_claims, check_taints,
};
use crate::vet_eks_api_values::rule::Rule::{self, *};

pub fn get_rules(resource: Managed) -> Option<Rules> {
    Some(match resource.kind() {
        "Cluster" => CLUSTER,
        "NodeGroup" => NODE_GROUP,
        // ACK has one field for both kinds of conflict.
        "Addon" if resource.dialect() == Dialect::Ack => &ADDON[1..],
        "Addon" => ADDON,
        "AccessEntry" => ACCESS_ENTRY,
        "AccessPolicyAssociation" => ACCESS_POLICY_ASSOCIATION,
        "FargateProfile" => FARGATE_PROFILE,
        "IdentityProviderConfig" => IDENTITY_PROVIDER_CONFIG,
        "PodIdentityAssociation" => POD_IDENTITY_ASSOCIATION,
        "Capability" => CAPABILITY,
        _ => return None,
    })
}

const ROLE_ARN: Rule = IamArn(&["role"]);
const LOG_TYPE: Rule = OpenEnum(&["api", "audit", "authenticator", "controllerManager", "scheduler"]);
const CONFLICT_RESOLUTION: Rule = OpenEnum(&["NONE", "OVERWRITE", "PRESERVE"]);
const SCOPE_TYPE: Rule = OpenEnum(&["cluster", "namespace"]);

const CLUSTER: Rules = &[
    ("roleArn", ROLE_ARN),
    ("accessConfig.authenticationMode", OpenEnum(&["API", "API_AND_CONFIG_MAP", "CONFIG_MAP"])),
    ("computeConfig.nodeRoleArn", ROLE_ARN),
    ("controlPlaneScalingConfig.tier", OpenEnum(&["standard", "tier-xl", "tier-2xl", "tier-4xl", "tier-8xl"])),
    ("enabledClusterLogTypes.*", LOG_TYPE),
    ("logging.clusterLogging.*.types.*", LOG_TYPE),
    ("encryptionConfig.resources.*", OpenEnum(&["secrets"])),
    ("encryptionConfig.provider.keyArn", Custom(check_key_region)),
    ("kubernetesNetworkConfig.ipFamily", OpenEnum(&["ipv4", "ipv6"])),
    ("kubeSchedulerConfig.nodeResourcesFit.scoringStrategy.type", OpenEnum(&["LeastAllocated", "MostAllocated"])),
    ("kubeSchedulerConfig.nodeResourcesFit.scoringStrategy.resources.*.weight", Between(1, 100)),
    ("outpostConfig.outpostArns", MaxItems(1)),
    ("outpostConfig.controlPlanePlacement.spreadLevel", OpenEnum(&["host", "rack"])),
    ("outpostConfig.etcdPlacement.spreadLevel", OpenEnum(&["host", "rack"])),
    ("upgradePolicy.supportType", OpenEnum(&["STANDARD", "EXTENDED"])),
    ("vpcConfig.controlPlaneEgressMode", OpenEnum(&["AWS_MANAGED", "CUSTOMER_ROUTED", "CUSTOMER_ISOLATED"])),
    ("vpcConfig.publicAccessCidrs", MaxItems(40)),
    ("vpcConfig.publicAccessCidrs.*", Format(CIDR)),
    ("vpcConfig.publicAccessCidrs.*", Custom(check_public_cidr)),
    ("vpcConfig.securityGroupIds", MaxItems(5)),
    ("vpcConfig.securityGroupIdRefs", MaxItems(5)),
    ("vpcConfig.securityGroupIds.*", IdPrefix("sg-")),
    ("vpcConfig.subnetIds.*", IdPrefix("subnet-")),
];

#[rustfmt::skip]
const AMI_TYPES: &[&str] = &[
    "AL2023_x86_64_STANDARD", "AL2023_x86_64_NVIDIA", "AL2023_x86_64_NEURON",
    "AL2023_ARM_64_STANDARD", "AL2023_ARM_64_NVIDIA",
    "BOTTLEROCKET_x86_64", "BOTTLEROCKET_x86_64_FIPS", "BOTTLEROCKET_x86_64_NVIDIA", "BOTTLEROCKET_x86_64_NVIDIA_FIPS",
    "BOTTLEROCKET_ARM_64", "BOTTLEROCKET_ARM_64_FIPS", "BOTTLEROCKET_ARM_64_NVIDIA", "BOTTLEROCKET_ARM_64_NVIDIA_FIPS",
    "WINDOWS_CORE_2019_x86_64", "WINDOWS_CORE_2022_x86_64", "WINDOWS_CORE_2025_x86_64",
    "WINDOWS_FULL_2019_x86_64", "WINDOWS_FULL_2022_x86_64", "WINDOWS_FULL_2025_x86_64",
    "AL2_x86_64", "AL2_x86_64_GPU", "AL2_ARM_64", "CUSTOM",
];

const NODE_GROUP: Rules = &[
    ("clusterName", Format(EKS_NAME)),
    ("amiType", OpenEnum(AMI_TYPES)),
    ("capacityType", OpenEnum(&["ON_DEMAND", "SPOT", "CAPACITY_BLOCK"])),
    ("diskSize", Minimum(0)),
    ("instanceTypes", MaxItems(20)),
    ("instanceTypes.*", Format(INSTANCE_TYPE)),
    ("labels", Custom(check_node_labels)),
    ("launchTemplate.id", IdPrefix("lt-")),
    ("launchTemplate.version", Format(TEMPLATE_VERSION)),
    ("nodeRepairConfig.maxParallelNodesRepairedCount", Minimum(1)),
    ("nodeRepairConfig.maxParallelNodesRepairedPercentage", Between(1, 100)),
    ("nodeRepairConfig.maxUnhealthyNodeThresholdCount", Minimum(1)),
    ("nodeRepairConfig.maxUnhealthyNodeThresholdPercentage", Between(1, 100)),
    ("nodeRepairConfig.nodeRepairConfigOverrides.*.minRepairWaitTimeMins", Minimum(1)),
    ("nodeRepairConfig.nodeRepairConfigOverrides.*.repairAction", OpenEnum(&["Replace", "Reboot", "NoAction"])),
    ("nodeRoleArn", ROLE_ARN),
    ("releaseVersion", Format(RELEASE)),
    ("remoteAccess.sourceSecurityGroupIds.*", IdPrefix("sg-")),
    ("scalingConfig.desiredSize", Integer),
    ("scalingConfig.maxSize", Integer),
    ("scalingConfig.minSize", Integer),
    ("subnetIds.*", IdPrefix("subnet-")),
    ("taint", MaxItems(50)),
    ("taint", Custom(check_taints)),
    ("taint.*.effect", ClosedEnum(&["NO_SCHEDULE", "NO_EXECUTE", "PREFER_NO_SCHEDULE"])),
    ("updateConfig.maxUnavailable", Integer),
    ("updateConfig.maxUnavailablePercentage", Integer),
    ("updateConfig.updateStrategy", OpenEnum(&["DEFAULT", "MINIMAL"])),
];

const ADDON: Rules = &[
    ("resolveConflictsOnCreate", CONFLICT_RESOLUTION),
    ("resolveConflictsOnUpdate", CONFLICT_RESOLUTION),
    ("clusterName", Format(EKS_NAME)),
    ("addonName", Custom(check_addon_name)),
    ("configurationValues", Custom(check_addon_configuration)),
    ("namespaceConfig.namespace", Format(NAMESPACE)),
    ("podIdentityAssociation.*.roleArn", ROLE_ARN),
    ("podIdentityAssociation.*.serviceAccount", Format(SERVICE_ACCOUNT)),
    ("serviceAccountRoleArn", ROLE_ARN),
];

const ENTRY_TYPES: &[&str] =
    &["STANDARD", "EC2", "EC2_LINUX", "EC2_WINDOWS", "FARGATE_LINUX", "HYBRID_LINUX", "HYPERPOD_LINUX"];

const ACCESS_ENTRY: Rules = &[
    ("clusterName", Format(EKS_NAME)),
    ("type", OpenEnum(ENTRY_TYPES)),
    ("principalArn", Custom(check_principal)),
    ("kubernetesGroups.*", Format(KUBERNETES_GROUP)),
    ("userName", Format(USERNAME)),
    ("accessPolicies.*.policyArn", Format(ACCESS_POLICY)),
    ("accessPolicies.*.accessScope.type", SCOPE_TYPE),
    ("accessPolicies.*.accessScope.namespaces.*", Format(NAMESPACE_PATTERN)),
];

const ACCESS_POLICY_ASSOCIATION: Rules = &[
    ("clusterName", Format(EKS_NAME)),
    ("principalArn", Custom(check_principal)),
    ("policyArn", Format(ACCESS_POLICY)),
    ("accessScope.type", SCOPE_TYPE),
    ("accessScope.namespaces.*", Format(NAMESPACE_PATTERN)),
];

const FARGATE_PROFILE: Rules = &[
    ("clusterName", Format(EKS_NAME)),
    ("podExecutionRoleArn", ROLE_ARN),
    ("selector", MaxItems(5)),
    ("selector", Custom(check_fargate_selectors)),
    ("selector.*.namespace", Format(NAMESPACE_PATTERN)),
    ("subnetIds.*", IdPrefix("subnet-")),
];

const IDENTITY_PROVIDER_CONFIG: Rules = &[
    ("clusterName", Format(EKS_NAME)),
    ("oidc.issuerUrl", Format(ISSUER)),
    ("oidc.issuerUrl", Format(EXTERNAL_ISSUER)),
    ("oidc.groupsPrefix", Format(CLAIM_PREFIX)),
    ("oidc.usernamePrefix", Format(CLAIM_PREFIX)),
    ("oidc.requiredClaims", Custom(check_required_claims)),
];

const POD_IDENTITY_ASSOCIATION: Rules = &[
    ("clusterName", Format(EKS_NAME)),
    ("namespace", Format(NAMESPACE)),
    ("serviceAccount", Format(SERVICE_ACCOUNT)),
    ("roleArn", ROLE_ARN),
    ("targetRoleArn", ROLE_ARN),
    ("policy", Custom(check_identity_policy)),
];

const CAPABILITY: Rules = &[
    ("clusterName", Format(EKS_NAME)),
    ("type", OpenEnum(&["ACK", "KRO", "ARGOCD"])),
    ("deletePropagationPolicy", OpenEnum(&["RETAIN"])),
    ("roleArn", ROLE_ARN),
    ("configuration.argoCd.namespace", Format(NAMESPACE)),
    ("configuration.argoCd.networkAccess.vpceIds.*", IdPrefix("vpce-")),
    ("configuration.argoCd.rbacRoleMapping.*.role", OpenEnum(&["ADMIN", "EDITOR", "VIEWER"])),
    ("configuration.argoCd.rbacRoleMapping.*.identity.*.type", OpenEnum(&["SSO_USER", "SSO_GROUP"])),
];
