//! Adds resources to an existing cluster.

use cubfn_eks::{Cluster, Fleet, Link, Locator, Managed, kinds};
use cubfn_sdk::{Output, Parameter, Result};

use super::names::Arn;
use super::{ClusterContext, Target, UnitBuilder, region};

pub const CLUSTER: Parameter =
    Parameter::text("cluster", "The cluster's name, its AWS name or its Space's Cluster label").required();

/// Creates a builder for resources that use the dialect and conventions of `cluster`.
pub fn create_builder(fleet: &Fleet, cluster: Cluster) -> UnitBuilder {
    // Crossplane requires a region, so a placeholder or variable is copied unchanged.
    let unresolved_region = cluster.get("region").into_field().str();
    let environment = cluster.get("tags").key("Environment").str().or_else(|| cluster.fleet_label("Environment"));
    let get_role_partition = || Some(Arn::parse(cluster.get("roleArn").str()?)?.partition);
    UnitBuilder::new(ClusterContext {
        cluster: cluster.name().into(),
        dialect: cluster.dialect(),
        region: cluster.region().or(unresolved_region).map(Into::into),
        partition: cluster.region().map(region::get_partition).or_else(get_role_partition).unwrap_or("aws"),
        namespace: cluster.resource.namespace.filter(|_| cluster.dialect().is_namespaced()).map(Into::into),
        provider_config: cluster.resource.get("spec.providerConfigRef").to_value(),
        // An observe-only cluster implies no deletion policy for new resources.
        orphan: !cluster.is_deleted_with_object() && !cluster.is_adopted(),
        environment: environment.map(Into::into),
        shares_space: fleet.in_space_of(*cluster, kinds::CLUSTER).len() > 1,
    })
}

/// Writes the Units next to the cluster's Unit, and outputs the report.
pub fn emit_units(builder: UnitBuilder, cluster: Cluster, output: &mut Output) -> Result {
    let report = builder.emit(output, &cluster.resource.unit.space.slug, Some(*cluster))?;
    output.show(&report)
}

pub fn has_addon(fleet: &Fleet, cluster: Cluster, name: &str) -> bool {
    fleet.addons(cluster).any(|addon| addon.addon_name() == Some(name))
}

/// Returns the target of `link` for a new resource of `cluster`, or `None` if its dialect cannot reference the object.
pub fn convert_link_to_target(link: &Link, cluster: Cluster) -> Option<Target> {
    let namespace = link.namespace().filter(|&namespace| Some(namespace) != cluster.resource.namespace);
    match link.locator {
        Locator::Literal(literal) => Some(Target::Literal(literal.into())),
        _ if !can_reference(cluster, link.from) => None,
        Locator::Name(name) => Some(Target::Object { name: name.into(), namespace: namespace.map(Into::into) }),
        Locator::Selector(_) => Some(Target::Selector(link.field.to_value())),
    }
}

/// Returns a Ref to `resource` for a new resource of `cluster`, or `None` if its dialect cannot reference it.
pub fn build_target(resource: Managed, cluster: Cluster) -> Option<Target> {
    let is_other_namespace =
        |namespace: &&str| cluster.dialect().is_namespaced() && Some(*namespace) != cluster.resource.namespace;
    let namespace = resource.resource.namespace.filter(is_other_namespace).map(Into::into);
    can_reference(cluster, resource).then(|| Target::Object { name: resource.name().into(), namespace })
}

fn can_reference(cluster: Cluster, resource: Managed) -> bool {
    cluster.dialect().family() == resource.dialect().family()
}
