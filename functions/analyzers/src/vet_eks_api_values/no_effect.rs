//! Settings that another setting of the same resource disables.

use cubfn_eks::{Managed, cidr};
use cubfn_sdk::{Check, Field, Output, Severity};

use crate::fields::{find_specified, get_leaf_key, is_specified, is_unspecified};

pub static NO_EFFECT: Check = Check {
    id: "no-effect",
    severity: Severity::Low,
    finds: "A setting that has no effect because of another: allowed ranges on a public endpoint that is off, repair \
            limits with node repair off, built-in node pools with Auto Mode off, an add-on's IRSA role together with \
            its pod identity, or PRESERVE for conflicts at an add-on's creation. Medium: deletionPolicy Orphan \
            together with managementPolicies that list Delete.",
    why: "The file implies that the setting is in effect, and nothing reports that it is not.",
    bad: crossplane!(NodeGroup, "web", "nodeRepairConfig: {maxParallelNodesRepairedCount: 2}"),
    good: crossplane!(NodeGroup, "web", "nodeRepairConfig: {enabled: true, maxParallelNodesRepairedCount: 2}"),
    before: None,
    source: "The EKS API model in botocore 1.45.11; the Amazon EKS User Guide, IAM roles for add-ons; \
             crossplane-runtime's management policies resolver; \
             https://github.com/pulumi/pulumi-eks/issues/1436",
};

/// A field's path, a predicate on its resource and value, the reason that it then has no effect, and the advice.
type NoEffectRule = (&'static str, fn(Managed, &Field) -> bool, &'static str, &'static str);

fn get_rules(kind: &str) -> &'static [NoEffectRule] {
    match kind {
        "Cluster" => &[
            (
                "vpcConfig.publicAccessCidrs",
                // Crossplane writes the default into the spec, even if the endpoint is disabled.
                |cluster, ranges| {
                    is_disabled(cluster, "vpcConfig.endpointPublicAccess")
                        && !cidr::covers_all_addresses(ranges.strings())
                },
                "the public endpoint is off",
                "Remove it. Security groups control access to the private endpoint.",
            ),
            (
                "computeConfig.nodePools",
                |cluster, _| is_disabled(cluster, "computeConfig.enabled"),
                "Auto Mode is off",
                "Remove it, or enable Auto Mode.",
            ),
        ],
        "NodeGroup" => &[(
            "nodeRepairConfig",
            |group, repair| {
                is_unspecified(group, "nodeRepairConfig.enabled")
                    && repair.entries().any(|(_, limit)| is_specified(&limit))
            },
            "node repair is off",
            "Set nodeRepairConfig.enabled to true, or remove the block.",
        )],
        "Addon" => &[
            (
                "serviceAccountRoleArn",
                |addon, _| find_specified(addon, "podIdentityAssociation").is_some(),
                "the add-on's pod identity takes precedence",
                "Keep only one of the two.",
            ),
            (
                "resolveConflictsOnCreate",
                // ACK uses the same field for updates.
                |addon, choice| choice.str() == Some("PRESERVE") && addon.dialect().is_crossplane(),
                "PRESERVE acts as NONE at creation, and a conflict still fails it",
                "Use OVERWRITE or NONE. PRESERVE is for resolveConflictsOnUpdate.",
            ),
        ],
        _ => &[],
    }
}

fn check_orphan(resource: Managed, output: &mut Output) {
    let is_orphan_requested = resource.resource.json.get("spec").get("deletionPolicy").as_str() == Some("Orphan");
    // The namespaced kinds have no such field, which `vet-eks-schema` reports.
    if is_orphan_requested && !resource.dialect().is_namespaced() && resource.is_deleted_with_object() {
        let message = "Orphan has no effect: managementPolicies lists Delete, so deleting the object deletes it in AWS";
        let advice = "Remove Delete from spec.managementPolicies.";
        output
            .report(&NO_EFFECT, &resource.resource.get("spec.deletionPolicy"), message, advice)
            .severity(Severity::Medium);
    }
}

fn is_disabled(resource: Managed, path: &str) -> bool {
    resource.get(path).bool() == Some(false)
}

pub fn check(resource: Managed, output: &mut Output) {
    check_orphan(resource, output);
    for &(path, is_ignored, cause, advice) in get_rules(resource.kind()) {
        if let Some(field) = find_specified(resource, path).filter(|field| is_ignored(resource, field)) {
            output.report(
                &NO_EFFECT,
                &field,
                format!("{} has no effect, because {cause}", get_leaf_key(&field)),
                advice,
            );
        }
    }
}
