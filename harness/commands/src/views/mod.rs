//! Read-only descriptions of the fleet, each from a built-in view.

mod call;
mod list;
mod snapshot;

use anyhow::Result;
use cubfn_model::Argument;
use cubfn_reports::cluster::ClusterDetails;
use cubfn_reports::versions::Versions;

use self::call::call_view;
pub use self::list::{ListRequest, ListedResource, ResourceListing};
pub use self::snapshot::{SnapshotReport, SnapshotRequest, SnapshotRow, SnapshotTotals, UnitCounts};
use crate::options::Options;
use crate::result::{CommandResult, Report};
use crate::session::Session;

/// Assembles one cluster from its resources.
pub struct GetRequest {
    /// The cluster's name, its AWS name or its Space's `Cluster` label.
    pub cluster: String,
}

impl GetRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<ClusterDetails>> {
        Session::run(options, |session| {
            let fleet = session.load(false)?;
            let arguments = [Argument::named("cluster", self.cluster)];
            let (details, _) = call_view(&session.engine, "get-eks-cluster", &arguments, &session.select(&fleet)?)?;
            session.build_result(&fleet, details)
        })
    }
}

impl Report for ClusterDetails {}

/// Lists each cluster's version, remaining support, node group skew and add-ons.
pub struct VersionsRequest;

impl VersionsRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<Versions>> {
        Session::run(options, |session| {
            let fleet = session.load(false)?;
            let (versions, _) = call_view(&session.engine, "get-eks-versions", &[], &session.select(&fleet)?)?;
            session.build_result(&fleet, versions)
        })
    }
}

impl Report for Versions {}
