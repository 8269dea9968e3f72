use cubfn_eks::text::{format_list, format_space_option, quote_for_shell};
use cubfn_eks::{Action, Cluster, Fleet, analyze, kinds};
use cubfn_sdk::{Check, Function, Output, Reach, Severity};

pub static FUNCTION: Function =
    Function::analyzer("vet-eks-bootstrap-addons", |input, output| analyze(input, output, check_clusters))
        .short_name("bootstrap-addons")
        .summary("Finds clusters whose bootstrapSelfManagedAddons is incompatible with their mode or their add-ons")
        .kinds(&[kinds::CLUSTER])
        .related(Reach::Fleet, &[kinds::CLUSTER, kinds::ADDON])
        .reads_previous()
        .checks(&[&AUTO_CREATE, &CORE_ADDONS])
        .rejecting_checks(&[&AUTO_CREATE]);

static AUTO_CREATE: Check = Check {
    id: "auto-create",
    severity: Severity::High,
    finds: "A new Auto Mode cluster without `bootstrapSelfManagedAddons: false`.",
    why: "The flag defaults to true, and AWS refuses to create an Auto Mode cluster with it. On a cluster that \
          exists, Auto Mode is enabled in place and changing the flag would need a new cluster. A new file may \
          describe an old cluster, so there is no automatic fix.",
    bad: cluster_yaml!("computeConfig: {enabled: true}"),
    good: cluster_yaml!("computeConfig: {enabled: true}", "bootstrapSelfManagedAddons: false"),
    before: Some(""),
    source: "AWS's error, quoted in hashicorp/terraform-provider-aws pull request 40483",
};

static CORE_ADDONS: Check = Check {
    id: "core-addons",
    severity: Severity::Medium,
    finds: "A cluster without Auto Mode that has `bootstrapSelfManagedAddons: false` and no Addon for vpc-cni, coredns \
            or kube-proxy.",
    why: "Nothing else installs them, so nodes never become ready or pods have no DNS. If you use alternatives, such \
          as Cilium, make an exception for this check.",
    bad: concat!(cluster_yaml!("bootstrapSelfManagedAddons: false"), addon_yaml!("coredns")),
    good: concat!(
        cluster_yaml!("bootstrapSelfManagedAddons: false"),
        addon_yaml!("coredns"),
        addon_yaml!("kube-proxy"),
        addon_yaml!("vpc-cni"),
    ),
    before: None,
    source: "Amazon EKS API Reference, CreateCluster",
};

fn check_clusters(fleet: &Fleet, output: &mut Output) {
    for cluster in fleet.under_test::<Cluster>() {
        let bootstrap = cluster.get("bootstrapSelfManagedAddons");
        match (cluster.get("computeConfig.enabled").bool(), bootstrap.bool()) {
            (Some(true), Some(true)) if cluster.is_new() && cluster.allows(Action::Create) => {
                let message = "AWS creates an Auto Mode cluster only with bootstrapSelfManagedAddons false";
                let advice = "Set bootstrapSelfManagedAddons to false, unless the cluster already exists in AWS.";
                output.report(&AUTO_CREATE, &bootstrap, message, advice);
            }
            (Some(false), Some(false)) => {
                let missing = find_missing_core_addons(fleet, cluster).unwrap_or_default();
                let Some(first) = missing.first() else { continue };
                let message = format!("bootstrapping is off and no Addon installs {}", format_list(&missing));
                let (name, space) = (quote_for_shell(cluster.name()), format_space_option(cluster.resource));
                let advice = format!("Add each one, as in: cubfn create addon {name} {first} {space}");
                output.report(&CORE_ADDONS, &bootstrap, message, advice);
            }
            _ => {}
        }
    }
}

fn find_missing_core_addons(fleet: &Fleet, cluster: Cluster) -> Option<Vec<&'static str>> {
    let installed: Vec<_> = fleet.addons(cluster).map(|addon| addon.addon_name()).collect::<Option<_>>()?;
    let missing = ["vpc-cni", "coredns", "kube-proxy"].into_iter().filter(|name| !installed.contains(name));
    fleet.has_all_children(cluster, kinds::ADDON).then(|| missing.collect())
}
