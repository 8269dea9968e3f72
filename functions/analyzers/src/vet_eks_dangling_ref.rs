mod stale_reference;

use std::cell::LazyCell;

use cubfn_eks::references::Reference;
use cubfn_eks::{Fleet, Link, Locator, Managed, Resolved, analyze, kinds, schema};
use cubfn_sdk::{Check, Function, Input, Output, Reach, Result, Severity};

pub static FUNCTION: Function = Function::analyzer("vet-eks-dangling-ref", run)
    .short_name("dangling-ref")
    .summary("Finds references that are dangling, ambiguous or resolve to an unintended target")
    .documentation(
        "A reference is resolved in its own Space, then in the fleet, where among resources with the same name the one \
         in the nearest directory is selected. It dangles only if the whole fleet is loaded, so never for one file or \
         standard input, and never in a base Space. A literal id or ARN is not checked.\n\nA literal `clusterName` \
         holds the cluster's AWS name. It is high when it holds a Cluster's `metadata.name` instead or is a near miss \
         of its AWS name, and medium when it matches no Cluster while its Space has just one.",
    )
    .kinds(&[kinds::ANY_EKS, kinds::ANY_EC2, kinds::ANY_IAM])
    .related(Reach::Fleet, &[kinds::ANY_EKS, kinds::ANY_EC2, kinds::ANY_IAM, kinds::KEY])
    .reads_previous()
    .checks(&[&REFERENCE]);

static REFERENCE: Check = Check {
    id: "reference",
    severity: Severity::High,
    finds: "A Ref or Selector that matches nothing, a Selector for one resource that matches several, a target in \
            another region, or an edited Ref or Selector that Crossplane will not resolve again.",
    why: "A resource waits indefinitely for a target that does not exist. Of several matches, Crossplane selects an \
          arbitrary one. It stores the first result in the live object and keeps it, even if the Ref changes later.",
    bad: concat!(crossplane!(Cluster, "production", "region: us-east-1"), node_group_yaml!()),
    good: concat!(cluster_yaml!(), node_group_yaml!()),
    before: None,
    source: "Crossplane documentation, on referencing other resources; crossplane-runtime's reference resolver",
};

/// Limits the search for a similar name, which would be quadratic in a large Space.
const MAX_NAMES_COMPARED: usize = 100;

fn run(input: &'static Input, output: &mut Output) -> Result {
    let baseline = LazyCell::new(|| Fleet::from_baseline(input));
    analyze(input, output, |fleet, output| {
        for resource in fleet.under_test::<Managed>() {
            let previous = resource.previous().filter(|_| !resource.resource.is_unchanged());
            for reference in resource.references() {
                let links = resource.links_of(reference);
                links.iter().for_each(|link| check_link(fleet, link, output));
                if let Some(previous) = previous {
                    stale_reference::check((fleet, &links), (&baseline, &previous.links_of(reference)), output);
                }
            }
        }
    })
}

fn check_link(fleet: &Fleet, link: &Link, output: &mut Output) {
    match fleet.resolve(link) {
        Resolved::Dangling if !link.is_optional() => report_dangling(fleet, link, output),
        Resolved::Ambiguous(targets) => {
            let (count, kind, first) = (targets.len(), targets[0].kind(), targets[0].name());
            let message =
                format!("the selector matches {count} of kind {kind}, and Crossplane selects an arbitrary one");
            let advice = format!("Narrow its labels, or name one, such as {first}, in {}.", get_ref_key(link));
            output.report(&REFERENCE, &link.field, message, advice);
        }
        Resolved::Found(targets) if !may_cross_regions(link.reference) => {
            let Some(own_region) = link.from.region() else { return };
            if let Some((target, target_region)) = targets
                .iter()
                .find_map(|target| Some((target, target.region().filter(|&region| region != own_region)?)))
            {
                let message = format!(
                    "{} {} is in {target_region}, but this resource is in {own_region}",
                    target.kind(),
                    target.name()
                );
                output.report(
                    &REFERENCE,
                    &link.field,
                    message,
                    format!("Reference one in {own_region}, or correct the region."),
                );
            }
        }
        _ => {}
    }
}

fn may_cross_regions(reference: &Reference) -> bool {
    [kinds::VPC_PEERING_CONNECTION, kinds::VPC_IPAM_POOL, kinds::ROLE, kinds::POLICY, kinds::INSTANCE_PROFILE]
        .contains(&reference.target)
        || matches!(reference.path, "cidrBlocks" | "ipv6CidrBlocks" | "version")
}

fn report_dangling(fleet: &Fleet, link: &Link, output: &mut Output) {
    let kind = kinds::name(link.reference.target);
    let candidates = fleet.in_space_of(link.from, link.reference.target);
    let candidates = if candidates.len() > MAX_NAMES_COMPARED { &[] } else { candidates };
    let (message, advice) = match link.locator {
        Locator::Literal(name) => return report_dangling_cluster_name(fleet, link, name, output),
        Locator::Selector(_) => (
            format!("the selector matches no {kind}"),
            format!("Match labels that a {kind} has in metadata.labels; AWS tags do not count."),
        ),
        Locator::Name(name) => {
            let by_aws_name = || fleet.find_by_aws_name(link.from, link.reference.target, name).map(Managed::name);
            let advice = match by_aws_name()
                .or_else(|| schema::find_nearest(name, candidates.iter().map(|candidate| candidate.name())))
            {
                Some(suggestion) if suggestion != name => {
                    format!("Write {suggestion}, if that is the intended target; a Ref holds a metadata.name.")
                }
                Some(_) => format!(
                    "The {kind} of that name is in another namespace or API group. Move it, or use its id or ARN."
                ),
                None => format!(
                    "Correct the name, or add that {kind}. If it is managed elsewhere, use its AWS name, id or ARN."
                ),
            };
            let namespace_suffix =
                link.namespace().map(|namespace| format!(" in namespace {namespace}")).unwrap_or_default();
            (format!("there is no {kind} named {name}{namespace_suffix}"), advice)
        }
    };
    output.report(&REFERENCE, &link.field, message, advice);
}

fn report_dangling_cluster_name(fleet: &Fleet, link: &Link, name: &'static str, output: &mut Output) {
    let same_name = fleet.find_parent_by_object_name(link.from, name);
    let intended = same_name.or_else(|| fleet.in_space_of(link.from, kinds::CLUSTER).first().copied());
    let Some((cluster, aws_name)) = intended.and_then(|cluster| Some((cluster.name(), cluster.aws_name()?))) else {
        return;
    };
    let is_certain = same_name.is_some() || schema::find_nearest(name, [aws_name]).is_some();
    let message = format!("no Cluster has the AWS name {name}; that of Cluster {cluster} is {aws_name}");
    let finding = output.report(&REFERENCE, &link.field, message, format!("Set clusterName to {aws_name}."));
    finding.severity(if is_certain { Severity::High } else { Severity::Medium });
}

fn get_ref_key(link: &Link) -> String {
    link.reference.ref_path().rsplit('.').next().unwrap_or_default().into()
}
