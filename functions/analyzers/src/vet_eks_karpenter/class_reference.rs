//! Checks that a node pool's `nodeClassRef` resolves to a compatible node class.

use std::cell::LazyCell;
use std::collections::HashSet;

use cubfn_eks::{Cluster, Fleet, Managed, Resolved, kinds};
use cubfn_sdk::{Check, Field, Output, Severity};

use crate::fields::{find_specified, grade_unlisted, is_misspelt, quote_value, read_string};

macro_rules! pool_of {
    ($class:literal) => {
        concat!(
            karpenter!(EC2NodeClass, "general", "role: nodes"),
            karpenter!(
                NodePool,
                "general",
                "template:",
                "  spec:",
                concat!("    nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: ", $class, "}")
            )
        )
    };
}

pub static KARPENTER_WIRING: Check = Check {
    id: "karpenter-wiring",
    severity: Severity::High,
    finds: "A NodePool whose nodeClassRef matches nothing, mixes Karpenter's and Auto Mode's group and kind, or \
            requests Auto Mode on a cluster without it; one that uses the other's instance labels, or requires an OS \
            or reserved capacity that its class does not provide; a pool or class with the name of one that Auto Mode \
            manages. Medium: a node class whose subnet tags are on no subnet. A class named default may be created \
            elsewhere, unless the files define the cluster, or the Space's one class is unused. Low: a missing class \
            where the files define no class of its kind and create no cluster.",
    why: "The pool is accepted and launches nothing, or launches without the limits that its requirements seem to set.",
    bad: pool_of!("generic"),
    good: pool_of!("general"),
    before: None,
    source: "The CRDs of Karpenter's AWS provider; the Amazon EKS User Guide, on Auto Mode node pools",
};

const KARPENTER: &str = "karpenter.k8s.aws";
const AUTO_MODE: &str = "eks.amazonaws.com";

pub fn check(
    fleet: &Fleet,
    pool: Managed,
    cluster: Option<Cluster>,
    has_unused_class: impl Fn(Managed) -> bool,
    output: &mut Output,
) {
    let class = pool.get("template.spec.nodeClassRef");
    let (kind, group, name) = (class.get("kind"), class.get("group"), class.get("name"));
    let (expected_group, other_group) = match read_string(&kind) {
        Some("EC2NodeClass") => (KARPENTER, AUTO_MODE),
        Some("NodeClass") => (AUTO_MODE, KARPENTER),
        Some(unknown) => {
            let advice = format!("Use EC2NodeClass of {KARPENTER}, or NodeClass of {AUTO_MODE}.");
            let message = format!("{} is not a known node class kind on AWS", quote_value(unknown));
            let is_certain = ["AWSNodeTemplate", "AWSNodeClass"].contains(&unknown)
                || is_misspelt(unknown, &["EC2NodeClass", "NodeClass"]);
            output.report(&KARPENTER_WIRING, &kind, message, advice).severity(grade_unlisted(is_certain));
            return;
        }
        None => return,
    };
    let kind = kind.str().unwrap_or_default();
    if let Some(declared_group) = read_string(&group).filter(|&written| written != expected_group) {
        let message = format!("the group of {kind} is {expected_group}, not {}", quote_value(declared_group));
        output.report(
            &KARPENTER_WIRING,
            &group,
            message,
            format!("Set the group to {expected_group}, or use the other kind."),
        );
    } else if let Some(cluster) = cluster
        .filter(|cluster| expected_group == AUTO_MODE && cluster.get("computeConfig.enabled").bool() == Some(false))
    {
        let message = format!("a NodeClass requires Auto Mode, and {} has Auto Mode off", cluster.name());
        output.report(&KARPENTER_WIRING, &class, message, "Enable Auto Mode, or use an EC2NodeClass.");
    } else if let Some(class_name) = read_string(&name).filter(|_| matches!(fleet.resolve_node_class(pool), Resolved::Dangling))
        // The class named `default` often comes with Karpenter's installation, from Terraform or Helm.
        && (class_name != "default" || cluster.is_some_and(|cluster| !cluster.may_be_adopted()) || has_unused_class(pool))
    {
        report_missing_class(fleet, &name, kind, output);
    }
    for key in pool.get("template.spec.requirements").items().map(|requirement| requirement.get("key")) {
        let label = read_string(&key)
            .and_then(|key| key.strip_prefix(other_group))
            .filter(|suffix| suffix.starts_with("/instance-"));
        if let Some(label) = label {
            let message =
                format!("the instance types of {kind} pools are labelled under {expected_group}, not {other_group}");
            output.report(&KARPENTER_WIRING, &key, message, format!("Use {expected_group}{label}."));
        }
    }
    if let Some(class) = fleet.resolve_node_class(pool).single() {
        check_class_compatibility(pool, class, output);
    }
}

fn report_missing_class(fleet: &Fleet, name: &Field, kind: &str, output: &mut Output) {
    let classes = fleet.of_kind(if kind == "NodeClass" { kinds::NODE_CLASS } else { kinds::EC2_NODE_CLASS });
    let class_name = quote_value(name.str().unwrap_or_default());
    if classes.is_empty() && !fleet.has_created_cluster() {
        let message = format!("the files define no {kind}, so {class_name} is assumed to be defined elsewhere");
        let advice = format!("Check that it exists in the cluster, or add the {kind}.");
        output.report(&KARPENTER_WIRING, name, message, advice).severity(Severity::Low);
    } else {
        let message = format!("the pool's cluster has no {kind} named {class_name}");
        output.report(&KARPENTER_WIRING, name, message, format!("Add the {kind}, or name one that exists."));
    }
}

/// Reports a requirement that only another class could meet.
fn check_class_compatibility(pool: Managed, class: Managed, output: &mut Output) {
    let image = class.get("amiSelectorTerms.0.alias").str().or_else(|| class.get("amiFamily").str());
    let is_windows =
        image.filter(|&image| image != "Custom").map(|image| image.to_ascii_lowercase().starts_with("windows"));
    for requirement in pool
        .get("template.spec.requirements")
        .items()
        .filter(|requirement| requirement.get("operator").str() == Some("In"))
    {
        let values = requirement.get("values");
        let missing = match (requirement.get("key").str(), &values.strings().take(2).collect::<Vec<_>>()[..]) {
            (Some("kubernetes.io/os"), ["windows"]) if is_windows == Some(false) => "a Windows image",
            (Some("kubernetes.io/os"), ["linux"]) if is_windows == Some(true) => "a Linux image",
            (Some("karpenter.sh/capacity-type"), ["reserved"])
                if find_specified(class, "capacityReservationSelectorTerms").is_none() =>
            {
                "capacityReservationSelectorTerms"
            }
            _ => continue,
        };
        let message = format!("this needs {missing}, which {} {} does not have", class.kind(), class.name());
        output.report(&KARPENTER_WIRING, &values, message, "Change the requirement, or use a class that meets it.");
    }
}

/// Returns a predicate: whether a pool's Space has exactly one EC2NodeClass and no pool uses it, which makes it the
/// likely intended target.
pub fn make_unused_class_predicate(fleet: &Fleet) -> impl Fn(Managed) -> bool {
    let used = LazyCell::new(|| {
        let classes =
            fleet.of_kind(kinds::NODE_POOL).iter().filter_map(|&pool| fleet.resolve_node_class(pool).single());
        classes.map(|class| class.resource.index).collect::<HashSet<u32>>()
    });
    move |pool| matches!(fleet.in_space_of(pool, kinds::EC2_NODE_CLASS), [only] if !used.contains(&only.resource.index))
}

pub fn check_built_in_name(object: Managed, cluster: Option<Cluster>, output: &mut Output) {
    let Some(cluster) = cluster.filter(|cluster| cluster.is_auto_mode()) else { return };
    let mut built_in = cluster.get("computeConfig.nodePools").strings();
    let is_reserved = match object.kind() {
        "NodePool" => built_in.any(|pool| pool == object.name()),
        "NodeClass" => object.name() == "default" && built_in.next().is_some(),
        _ => false,
    };
    if is_reserved {
        let message = format!("Auto Mode manages the {} {} of {} itself", object.kind(), object.name(), cluster.name());
        output.report(&KARPENTER_WIRING, &object.resource.get("metadata.name"), message, "Rename this resource.");
    }
}
