//! Rules for the IAM and KMS kinds.

use cubfn_eks::Managed;

use super::Rules;
use crate::vet_eks_api_values::documents::{
    check_identity_policy, check_inline_policies, check_resource_policy, check_trust_policy,
};
use crate::vet_eks_api_values::formats::*;
use crate::vet_eks_api_values::identifiers::{check_audiences, check_managed_policy};
use crate::vet_eks_api_values::rule::Rule::{self, *};

pub fn get_rules(resource: Managed) -> Option<Rules> {
    Some(match resource.kind() {
        "Role" => ROLE,
        "Policy" => {
            &[("policy", Custom(check_identity_policy)), ("path", Format(IAM_PATH)), ("description", MaxLength(1000))]
        }
        "RolePolicy" => &[("policy", Custom(check_identity_policy)), ("role", Format(ROLE_NAME))],
        "RolePolicyAttachment" => {
            &[("policyArn", POLICY_ARN), ("policyArn", Custom(check_managed_policy)), ("role", Format(ROLE_NAME))]
        }
        "OpenIDConnectProvider" => OIDC_PROVIDER,
        "Key" => KEY,
        _ => return None,
    })
}

const POLICY_ARN: Rule = IamArn(&["policy"]);

const ROLE: Rules = &[
    ("assumeRolePolicy", Custom(check_trust_policy)),
    ("description", Format(ROLE_DESCRIPTION)),
    ("inlinePolicy.*.name", Format(POLICY_NAME)),
    ("inlinePolicy.*.policy", Custom(check_identity_policy)),
    ("inlinePolicies", Custom(check_inline_policies)),
    ("managedPolicyArns.*", POLICY_ARN),
    ("managedPolicyArns.*", Custom(check_managed_policy)),
    ("maxSessionDuration", Between(3600, 43200)),
    ("path", Format(IAM_PATH)),
    ("permissionsBoundary", POLICY_ARN),
];

const OIDC_PROVIDER: Rules = &[
    ("url", Format(ISSUER)),
    ("clientIdList", Custom(check_audiences)),
    ("clientIdList.*", MaxLength(255)),
    ("thumbprintList", MaxItems(5)),
    ("thumbprintList.*", Format(THUMBPRINT)),
];

#[rustfmt::skip]
const KEY_SPECS: &[&str] = &[
    "SYMMETRIC_DEFAULT", "RSA_2048", "RSA_3072", "RSA_4096", "ECC_NIST_P256", "ECC_NIST_P384", "ECC_NIST_P521",
    "ECC_NIST_EDWARDS25519", "ECC_SECG_P256K1", "HMAC_224", "HMAC_256", "HMAC_384", "HMAC_512", "SM2",
    "ML_DSA_44", "ML_DSA_65", "ML_DSA_87", "ML_KEM_512", "ML_KEM_768", "ML_KEM_1024",
];

const KEY_USAGES: &[&str] =
    &["ENCRYPT_DECRYPT", "SIGN_VERIFY", "GENERATE_VERIFY_MAC", "KEY_AGREEMENT", "ENCAPSULATE_DECAPSULATE"];

const KEY: Rules = &[
    ("customerMasterKeySpec", OpenEnum(KEY_SPECS)),
    ("keyUsage", OpenEnum(KEY_USAGES)),
    ("deletionWindowInDays", Between(7, 30)),
    ("rotationPeriodInDays", Between(90, 2560)),
    ("description", MaxLength(8192)),
    ("policy", Custom(check_resource_policy)),
];
