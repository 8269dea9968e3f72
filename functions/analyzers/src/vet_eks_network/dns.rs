//! DNS in a cluster's VPC.

use cubfn_eks::Managed;
use cubfn_sdk::{Check, Output, Severity};

use crate::fields::get_leaf_key;

macro_rules! cluster_in_vpc {
    ($($line:literal),*) => {
        concat!(
            crossplane!(Cluster, "prod", "vpcConfig: {subnetIdRefs: [{name: private-a}]}"),
            crossplane!(Subnet, "private-a", "vpcIdRef: {name: main}"),
            crossplane!(VPC, "main", "cidrBlock: 10.0.0.0/16", $($line),*)
        )
    };
}

pub static VPC_DNS: Check = Check {
    id: "vpc-dns",
    severity: Severity::High,
    finds: "A cluster's VPC with DNS support or DNS hostnames off. Hostnames are off by default. \
            `--fix` enables both.",
    why: "Nodes cannot register with the cluster, and its private endpoint does not resolve.",
    bad: cluster_in_vpc!(),
    good: cluster_in_vpc!("enableDnsHostnames: true"),
    before: None,
    source: "The Amazon EKS User Guide, on VPC and subnet requirements",
};

pub fn check(vpc: Managed, output: &mut Output) {
    for path in ["enableDnsSupport", "enableDnsHostnames"] {
        let setting = vpc.get(path);
        if setting.bool() == Some(false) && !vpc.is_observe_only() {
            let state = if setting.is_set() { "off" } else { "off by default" };
            let message =
                format!("{} is {state}, and the nodes of a cluster in this VPC need it", get_leaf_key(&setting));
            let advice = format!("Set {} to true.", vpc.written_path(path));
            output.report(&VPC_DNS, &setting, message, advice).fix(vpc.enforced(path).set(true));
        }
    }
}
