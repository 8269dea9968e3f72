use cubfn_eks::{Fleet, kinds};
use cubfn_sdk::{Function, Input, Output, Parameter, Reach, Result, refused};
use serde::Deserialize;

use crate::generator::{addons, existing};

pub static FUNCTION: Function = Function::mutation("create-addon", run)
    .summary("Adds an EKS add-on to a cluster")
    .documentation(
        "Writes one Unit next to the cluster's, in its dialect, region and provider config. Conflicts with changes made \
         in the cluster are overwritten, since the file is the source of truth. In Crossplane, deleting the object later \
         leaves the add-on's workloads running.",
    )
    .parameters(&[
        existing::CLUSTER,
        Parameter::text("name", "The add-on, such as aws-ebs-csi-driver").required(),
        Parameter::text("version", "Its version, such as v1.19.0-eksbuild.1 [default: EKS's choice for the cluster]"),
    ])
    .kinds(&[kinds::CLUSTER])
    .related(Reach::Fleet, &[kinds::ADDON, kinds::NODE_GROUP])
    .creates_units();

#[derive(Deserialize)]
struct Arguments {
    cluster: String,
    name: String,
    version: Option<String>,
}

fn run(input: &'static Input, output: &mut Output) -> Result {
    let Arguments { cluster, name, version } = input.arguments()?;
    let fleet = Fleet::new(input);
    let cluster = fleet.find_cluster_by_name(&cluster)?;
    if existing::has_addon(&fleet, cluster, &name) {
        return Err(refused(format!("{} already has the add-on {name}", cluster.name())));
    }
    let mut builder = existing::create_builder(&fleet, cluster);
    if cluster.is_auto_mode() && fleet.node_groups(cluster).next().is_none() {
        addons::warn_if_built_in(&mut builder, &name);
    }
    addons::add(&mut builder, &name, version.as_deref())?;
    existing::emit_units(builder, cluster, output)
}
