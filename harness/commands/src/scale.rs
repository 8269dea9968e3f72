//! Sets a node group's desired, minimum or maximum size.

use anyhow::{Result, ensure};
use cubfn_model::Argument;

use crate::node_groups::select_node_groups;
use crate::options::Options;
use crate::result::CommandResult;
use crate::session::Session;
use crate::write::{WriteOptions, WriteReport};

pub struct ScaleRequest {
    /// The Unit that contains the node group, as `SPACE/UNIT`.
    pub unit: String,
    pub sizes: NodeCounts,
    pub write: WriteOptions,
}

/// A count that is `None` is left unchanged.
pub struct NodeCounts {
    pub desired: Option<i64>,
    pub minimum: Option<i64>,
    pub maximum: Option<i64>,
}

impl NodeCounts {
    pub(crate) fn to_arguments(&self) -> Vec<Argument> {
        let counts = [("nodes", self.desired), ("nodes-min", self.minimum), ("nodes-max", self.maximum)];
        counts.into_iter().filter_map(|(name, count)| Some(Argument::named(name, count?))).collect()
    }
}

impl ScaleRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<WriteReport>> {
        Session::run(options, |session| {
            let fleet = session.load(true)?;
            let selection = select_node_groups(session, &fleet, &self.unit)?;
            let group_count = selection.under_test().count();
            let hint = "choose one with --where-resource \"metadata.name = 'NAME'\"";
            ensure!(group_count == 1, "{} holds {group_count} node groups; {hint}", self.unit);

            let report = self.write.mutate_by_name(session, "scale", &self.sizes.to_arguments(), &selection)?;
            session.build_result(&fleet, report)
        })
    }
}
