use std::collections::HashMap;

use cubfn_eks::text::format_upgrade_advice;
use cubfn_eks::{Cluster, Fleet, KubeVersion, analyze, filter_resolved, kinds};
use cubfn_sdk::{Check, Function, Output, Reach, Severity};

pub static FUNCTION: Function =
    Function::analyzer("vet-eks-inconsistent", |input, output| analyze(input, output, check_environments))
        .short_name("inconsistent")
        .summary("Finds clusters of one environment on different Kubernetes versions")
        .kinds(&[kinds::CLUSTER])
        .related(Reach::Fleet, &[kinds::CLUSTER])
        .checks(&[&ENVIRONMENT_DRIFT]);

macro_rules! prod_cluster {
    ($name:literal, $version:literal) => {
        concat!(
            "---\napiVersion: eks.aws.upbound.io/v1beta2\nkind: Cluster\nmetadata:\n  name: ",
            $name,
            "\n  labels: {Environment: prod}\nspec:\n  forProvider:\n    region: us-east-1\n    version: '",
            $version,
            "'\n"
        )
    };
}

static ENVIRONMENT_DRIFT: Check = Check {
    id: "environment-drift",
    severity: Severity::Medium,
    finds: "A cluster on an older version than another with the same `Environment` label. The label is read from its \
            Unit, its Space or its own metadata. Base Spaces are excluded.",
    why: "A change tested on one cluster of an environment may fail on the others, and an incomplete \
          upgrade is easily overlooked.",
    bad: concat!(prod_cluster!("east", "1.36"), prod_cluster!("west", "1.35")),
    good: concat!(prod_cluster!("east", "1.36"), prod_cluster!("west", "1.36")),
    before: None,
    source: "ConfigHub's convention of labelling Spaces by Environment",
};

fn check_environments(fleet: &Fleet, output: &mut Output) {
    let mut newest = HashMap::<&str, (KubeVersion, Cluster)>::new();
    for (cluster, environment, version) in fleet.all().filter_map(get_environment_version) {
        let newest_entry = newest.entry(environment).or_insert((version, cluster));
        if version > newest_entry.0 {
            *newest_entry = (version, cluster);
        }
    }
    for (cluster, environment, version) in fleet.under_test().filter_map(get_environment_version) {
        let (target, newest_cluster) = newest[environment];
        if version < target {
            let message = format!(
                "the cluster is on {version}, while {} of environment {environment} is on {target}",
                newest_cluster.name()
            );
            let advice = format_upgrade_advice(cluster, version, target);
            output.report(&ENVIRONMENT_DRIFT, &cluster.get("version"), message, advice);
        }
    }
}

fn get_environment_version(cluster: Cluster) -> Option<(Cluster, &'static str, KubeVersion)> {
    let environment = cluster.fleet_label("Environment").or_else(|| cluster.resource.label("Environment"))?;
    let is_deployed = !cluster.is_in_base() && !environment.is_empty() && filter_resolved(environment).is_some();
    is_deployed.then_some((cluster, environment, cluster.version()?))
}
