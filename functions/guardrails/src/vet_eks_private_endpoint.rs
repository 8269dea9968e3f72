use cubfn_eks::{Cluster, cidr, cluster_yaml, judge_each, kinds};
use cubfn_sdk::{Check, Function, Output, Severity};

pub static FUNCTION: Function =
    Function::guardrail("vet-eks-private-endpoint", |input, output| judge_each(input, output, check_public_endpoint))
        .short_name("private-endpoint")
        .summary("The Kubernetes API endpoint is not open to the whole internet")
        .kinds(&[kinds::CLUSTER])
        .checks(&[&ENDPOINT_OPEN]);

pub static ENDPOINT_OPEN: Check = Check {
    id: "endpoint-open",
    severity: Severity::High,
    finds: "A public API endpoint whose allowed ranges are absent, empty, or together cover every address.",
    why: "Anyone can reach the API server, so one leaked credential is enough. This is AWS's default. There is no \
          automatic fix, since closing the endpoint can lock its users out.",
    bad: cluster_yaml!("vpcConfig:", "  publicAccessCidrs: [0.0.0.0/1, 128.0.0.0/1]"),
    good: cluster_yaml!("vpcConfig:", "  endpointPrivateAccess: true", "  endpointPublicAccess: false"),
    before: None,
    source: "Amazon EKS API Reference, VpcConfigRequest",
};

pub fn check_public_endpoint(cluster: Cluster, output: &mut Output) {
    let public = cluster.get("vpcConfig.endpointPublicAccess");
    if public.bool() != Some(true) {
        return;
    }
    let ranges = cluster.get("vpcConfig.publicAccessCidrs");
    let (field, cause) = if cidr::covers_all_addresses(ranges.strings()) {
        (&ranges, "its allowed ranges cover every address")
    } else if ranges.json().as_array().is_some_and(<[_]>::is_empty) {
        (&ranges, "an empty CIDR list allows every address")
    } else if ranges.is_missing() {
        (&public, if public.is_set() { "it is public and no range limits it" } else { "it is public by default" })
    } else {
        return;
    };
    let advice = format!(
        "Set endpointPrivateAccess to true. Then set endpointPublicAccess to false, or list only your ranges in {}.",
        cluster.written_path("vpcConfig.publicAccessCidrs")
    );
    output.report(&ENDPOINT_OPEN, field, format!("the API endpoint is open to the whole internet: {cause}"), advice);
}
