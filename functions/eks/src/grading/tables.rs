//! The data from which `cubfn_managed` grades the changes to a cluster.

use cubfn_managed::grading::{Disruption, GradingTables, PossibleValues, Units};
use cubfn_sdk::Kind;

use crate::{KubeVersion, MODEL, Managed, kinds};

const AMAZON_LINUX_2: &str = "AL2_x86_64";
const AMAZON_LINUX_2023: &str = "AL2023_x86_64_STANDARD";

pub(super) static TABLES: GradingTables = GradingTables {
    model: &MODEL,
    change_table: include_str!("changes.txt"),
    plain_family: "karpenter",
    computed_values: &[("<by-version>", infer_ami_type), ("<by-alias>", infer_ami_family)],
    // An EC2NodeClass's `kubelet` is not listed: Karpenter hashes it as text, so `1024Mi` to `1Gi` replaces the nodes.
    units: Units {
        duration_paths: &[
            "spec.template.spec.expireAfter",
            "spec.template.spec.terminationGracePeriod",
            "spec.disruption.consolidateAfter",
            "spec.disruption.expireAfter",
            "spec.disruption.budgets.duration",
            "spec.expireAfter",
            "spec.terminationGracePeriod",
            "spec.forProvider.refreshPeriod",
            "spec.kubeAPIServerConfig.eventTTL",
        ],
        quantity_paths: &[
            "spec.limits",
            "spec.capacity",
            "spec.resources.requests",
            "spec.template.spec.resources.requests",
            "spec.blockDeviceMappings.ebs.volumeSize",
            "spec.ephemeralStorage.size",
        ],
    },
    init_provider_advice: &[(
        "scalingConfig",
        "To resize the existing group, run `aws eks update-nodegroup-config --scaling-config`.",
    )],
    get_replacement_disruption,
    unmodelled_kinds: &[kinds::ANY_SUPPORTED, kinds::ANY_UNSUPPORTED],
    namespaced_plain_kinds: &[Kind::new("eks.amazonaws.com", "TargetGroupBinding")],
    metadata_settings: &[(
        "eksctl.io",
        &["metadata.region", "metadata.version", "metadata.accountID", "metadata.tags", "metadata.forceUpdateVersion"],
    )],
    controller_domains: &["karpenter.sh", "eks.amazonaws.com", "eksctl.io"],
    kind_suffixes: &["nodeclass"],
};

/// The canonical kind of a modelled resource, or the kind that an unmodelled one is equivalent to.
pub(super) fn get_equivalent_kind(resource: Managed) -> &'static str {
    match (resource.resource.group, resource.resource.kind) {
        ("eks.aws.crossplane.io", kind) => kind,
        ("eksctl.io", "ClusterConfig") => "Cluster",
        ("karpenter.sh", "Provisioner") => "NodePool",
        _ => resource.kind(),
    }
}

fn get_replacement_disruption(resource: Managed) -> Disruption {
    if get_equivalent_kind(resource) == "Cluster" { Disruption::ReplaceCluster } else { Disruption::Replace }
}

/// The default depends on the version at creation. A group on 1.33 or later cannot run Amazon Linux 2, regardless of
/// when it was created.
fn infer_ami_type(group: Managed) -> PossibleValues {
    match KubeVersion::from_field(&group.get("version")).map(|version| version.minor) {
        Some(..30) => PossibleValues::Known(AMAZON_LINUX_2.into()),
        _ if group.get("launchTemplate").is_set() => {
            PossibleValues::OneOf(vec![AMAZON_LINUX_2023, AMAZON_LINUX_2, "CUSTOM"])
        }
        Some(30..33) => PossibleValues::OneOf(vec![AMAZON_LINUX_2023, AMAZON_LINUX_2]),
        _ => PossibleValues::Known(AMAZON_LINUX_2023.into()),
    }
}

fn infer_ami_family(class: Managed) -> PossibleValues {
    let alias = class.get("amiSelectorTerms").items().find_map(|term| term.get("alias").str());
    let families = ["AL2", "AL2023", "Bottlerocket", "Windows2019", "Windows2022", "Windows2025"];
    let alias_family = alias.and_then(|alias| alias.split('@').next()).unwrap_or_default();
    PossibleValues::Known(families.into_iter().find(|family| family.eq_ignore_ascii_case(alias_family)).into())
}
