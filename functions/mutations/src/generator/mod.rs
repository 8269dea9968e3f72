//! Shared code of the `create-*` functions. They set fields by canonical path, and [`Object`] converts to the dialect.

pub mod addons;
pub mod existing;
pub mod iam;
pub mod names;
pub mod nodes;
mod object;
pub mod region;
mod report;

use std::collections::HashSet;

use cubfn_eks::{Dialect, Managed};
use cubfn_sdk::{Destination, Output, Result, Value, invalid};
pub use object::{Object, Target};
pub use report::{MissingValue, Report};

/// The cluster that new resources belong to, and the conventions that they follow.
pub struct ClusterContext {
    /// The Cluster's `metadata.name`. It prefixes every name, because all clusters share the cluster-scoped names.
    pub cluster: String,
    pub dialect: Dialect,
    /// `None` selects the ACK controller's default region.
    pub region: Option<String>,
    pub partition: &'static str,
    pub namespace: Option<String>,
    /// Crossplane's `providerConfigRef`, or null.
    pub provider_config: Value,
    /// Whether the AWS resource is retained when its object is deleted.
    pub orphan: bool,
    pub environment: Option<String>,
    /// Whether the Space contains other clusters, in which case Unit slugs are prefixed with the cluster's name.
    pub shares_space: bool,
}

impl ClusterContext {
    pub fn format_name(&self, suffix: &str) -> String {
        format!("{}-{suffix}", self.cluster)
    }
}

/// Collects the resources and warnings that one invocation generates.
pub struct UnitBuilder {
    pub context: ClusterContext,
    objects: Vec<Object>,
    warnings: Vec<String>,
}

impl UnitBuilder {
    pub fn new(context: ClusterContext) -> Self {
        Self { context, objects: Vec::new(), warnings: Vec::new() }
    }

    /// Adds a resource in a new Unit. Its name is the cluster's name followed by `suffix`.
    pub fn add(&mut self, kind: cubfn_eks::kinds::Kinds, unit: &str, suffix: &str) -> &mut Object {
        let name = if suffix.is_empty() { self.context.cluster.clone() } else { self.context.format_name(suffix) };
        let unit = if self.context.shares_space { self.context.format_name(unit) } else { unit.into() };
        self.objects.push_mut(Object::new(&self.context, kind, unit, name))
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// Writes the Units to `space`, next to the Unit of `sibling` if that is set.
    pub fn emit(self, output: &mut Output, space: &str, sibling: Option<Managed>) -> Result<Report> {
        let mut report = Report::new(&self.context.cluster, space, self.warnings);
        let mut slugs = HashSet::new();
        for object in self.objects {
            let unit = object.unit.clone();
            if !slugs.insert(unit.clone()) {
                return Err(invalid(format!("two of the new resources would share the Unit {unit}")));
            }
            report.add_unit(&unit, object.group, object.kind);
            for (path, missing_value) in &object.placeholders {
                report.add_placeholder(&unit, object.kind, None, path, missing_value);
            }
            let destination = match sibling {
                Some(sibling) => Destination::Beside { neighbour: sibling.resource, unit },
                None => Destination::NewUnit { space: space.into(), unit },
            };
            output.add(&object.json, destination)?;
        }
        Ok(report)
    }
}
