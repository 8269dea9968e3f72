use cubfn_eks::checks::{AMI_AL2, get_al2_successor, report_al2};
use cubfn_eks::grading::format_node_group_arguments;
use cubfn_eks::{Cluster, Fleet, NodeGroup, analyze, calendar, kinds};
use cubfn_guardrails::vet_eks_pinned_version_extended_support::{
    VERSION_POLICY, VERSION_SUPPORT, check_version_policy, check_version_support, is_expiring,
};
use cubfn_sdk::{Function, Input, Output, Reach, Result};

pub static FUNCTION: Function = Function::analyzer("vet-eks-support-policy", run)
    .short_name("support-policy")
    .summary("Finds Kubernetes versions and node images whose support has ended or soon will")
    .kinds(&[kinds::CLUSTER, kinds::NODE_GROUP])
    .related(Reach::Fleet, &[kinds::CLUSTER])
    .checks(&[&VERSION_SUPPORT, &VERSION_POLICY, &AMI_AL2])
    .rejecting_checks(&[&AMI_AL2]);

fn run(input: &'static Input, output: &mut Output) -> Result {
    let today = calendar::parse_today(input)?;
    analyze(input, output, |fleet, output| {
        for cluster in fleet.under_test::<Cluster>() {
            if cluster.version().is_some_and(|version| is_expiring(version, today)) {
                check_version_support(cluster, today, output);
                check_version_policy(cluster, today, output);
            }
        }
        for group in fleet.under_test() {
            check_al2_ami(fleet, group, output);
        }
    })
}

fn check_al2_ami(fleet: &Fleet, group: NodeGroup, output: &mut Output) {
    let ami = group.get("amiType");
    let Some(successor) = ami.str().and_then(get_al2_successor) else { return };
    let version = group.version().or_else(|| fleet.cluster_of(*group)?.version());
    let command =
        format!("cubfn replace-nodegroup {} --ami-type {successor}", format_node_group_arguments(fleet, *group));
    let advice =
        format!("Use {successor}. A node group that exists has to be replaced, and the old one removed: {command}");
    report_al2(&ami, version, advice, output);
}
