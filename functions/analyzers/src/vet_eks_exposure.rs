use cubfn_eks::{Cluster, cidr, judge_each, kinds};
use cubfn_guardrails::vet_eks_control_plane_logging::{LOGGING, check_logging};
use cubfn_guardrails::vet_eks_private_endpoint::{ENDPOINT_OPEN, check_public_endpoint};
use cubfn_guardrails::vet_eks_secrets_encryption::{CUSTOMER_KEY, check_customer_key};
use cubfn_sdk::{Check, Function, Output, Severity};

pub static FUNCTION: Function =
    Function::analyzer("vet-eks-exposure", |input, output| judge_each(input, output, check_cluster))
        .short_name("exposure")
        .summary(
            "Finds control planes that are public, unlogged, without a customer key or without deletion protection",
        )
        .kinds(&[kinds::CLUSTER])
        .checks(&[&ENDPOINT_OPEN, &ENDPOINT_PUBLIC, &ENDPOINT_UNREACHABLE, &LOGGING, &CUSTOMER_KEY, &DELETION_GUARD])
        .rejecting_checks(&[&ENDPOINT_UNREACHABLE]);

static ENDPOINT_PUBLIC: Check = Check {
    id: "endpoint-public",
    severity: Severity::Low,
    finds: "A public API endpoint that is limited to some ranges.",
    why: "The API server is still on the internet, and the list of ranges has to be maintained.",
    bad: cluster_yaml!("vpcConfig:", "  endpointPrivateAccess: true", "  publicAccessCidrs: [203.0.113.0/24]"),
    good: cluster_yaml!("vpcConfig:", "  endpointPrivateAccess: true", "  endpointPublicAccess: false"),
    before: None,
    source: "Amazon EKS Best Practices Guide, on making the cluster endpoint private",
};

static ENDPOINT_UNREACHABLE: Check = Check {
    id: "endpoint-unreachable",
    severity: Severity::High,
    finds: "The private endpoint off, as it is by default, while the public one is off (high) or limited to some \
            ranges (medium).",
    why: "AWS rejects a cluster with neither endpoint. Without the private one, nodes connect through the public one, \
          and a list that omits their NAT addresses blocks them. The fix enables the private endpoint.",
    bad: cluster_yaml!("vpcConfig:", "  endpointPublicAccess: false"),
    good: cluster_yaml!("vpcConfig:", "  endpointPublicAccess: false", "  endpointPrivateAccess: true"),
    before: None,
    source: "Amazon EKS API Reference, VpcConfigRequest",
};

static DELETION_GUARD: Check = Check {
    id: "deletion-guard",
    severity: Severity::Medium,
    finds: "A Cluster without deletionProtection, where deleting the object deletes the cluster.",
    why: "A pruned, renamed or mistakenly removed manifest destroys the control plane. Protection is off by default; \
          the fix enables it.",
    bad: cluster_yaml!("version: '1.36'"),
    good: cluster_yaml!("version: '1.36'", "deletionProtection: true"),
    before: None,
    source: "Amazon EKS API Reference, CreateCluster",
};

fn check_cluster(cluster: Cluster, output: &mut Output) {
    check_public_endpoint(cluster, output);
    check_endpoint_access(cluster, output);
    check_logging(cluster, output);
    check_customer_key(cluster, output);
    check_deletion_protection(cluster, output);
}

fn check_endpoint_access(cluster: Cluster, output: &mut Output) {
    const PRIVATE_ACCESS_PATH: &str = "vpcConfig.endpointPrivateAccess";
    let (public, private) = (cluster.get("vpcConfig.endpointPublicAccess"), cluster.get(PRIVATE_ACCESS_PATH));
    let ranges = cluster.get("vpcConfig.publicAccessCidrs").list().unwrap_or_default();
    let is_limited = public.bool() == Some(true) && !ranges.is_empty() && !cidr::covers_all_addresses(ranges);
    if is_limited {
        let advice =
            "Once its users can reach the VPC, set endpointPrivateAccess to true and endpointPublicAccess to false.";
        output.report(&ENDPOINT_PUBLIC, &public, "the API endpoint is public, for the listed ranges only", advice);
    }
    let (severity, message) = match (private.bool(), public.bool()) {
        (Some(false), Some(false)) => (Severity::High, "both API endpoints are off, which AWS rejects"),
        (Some(false), _) if is_limited => {
            (Severity::Medium, "the private endpoint is off, so nodes can join only from the listed public ranges")
        }
        _ => return,
    };
    let finding = output.report(&ENDPOINT_UNREACHABLE, &private, message, "Set endpointPrivateAccess to true.");
    finding.severity(severity).fix(cluster.enforced(PRIVATE_ACCESS_PATH).set(true));
}

fn check_deletion_protection(cluster: Cluster, output: &mut Output) {
    let protection = cluster.get("deletionProtection");
    if protection.bool() == Some(false) && cluster.is_deleted_with_object() {
        let message = "deletion protection is off, so deleting this object deletes the cluster";
        let finding = output.report(&DELETION_GUARD, &protection, message, "Set deletionProtection to true.");
        finding.fix(cluster.enforced("deletionProtection").set(true));
    }
}
