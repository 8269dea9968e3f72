//! Creates a blue/green replacement for a node group.

use anyhow::Result;
use cubfn_model::{Argument, RunError};
use cubfn_reports::replacement::Replacement;
use serde::Serialize;
use serde_json::Value;

use crate::node_groups::{REPLACE_FUNCTION, select_node_groups};
use crate::options::Options;
use crate::result::{CommandResult, ExitStatus, Report};
use crate::scale::NodeCounts;
use crate::session::Session;
use crate::write::{WriteOptions, WriteReport};

/// A setting that is `None` is copied from the original.
pub struct ReplaceRequest {
    /// The Unit that contains the node group, as `SPACE/UNIT`.
    pub unit: String,
    pub instance_types: Option<Vec<String>>,
    pub capacity_type: Option<String>,
    pub ami_type: Option<String>,
    pub disk_size_gib: Option<u32>,
    pub sizes: NodeCounts,
    /// Defaults to the original's name with the next `-vN` suffix.
    pub name: Option<String>,
    pub write: WriteOptions,
}

impl ReplaceRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<ReplaceReport>> {
        let settings = [
            ("instance-types", self.instance_types.map(Value::from)),
            ("capacity-type", self.capacity_type.map(Value::from)),
            ("ami-type", self.ami_type.map(Value::from)),
            ("node-disk-size", self.disk_size_gib.map(Value::from)),
            ("name", self.name.map(Value::from)),
        ];
        let settings = settings.into_iter().filter_map(|(name, value)| Some(Argument::named(name, value?)));
        let arguments: Vec<_> = settings.chain(self.sizes.to_arguments()).collect();
        Session::run(options, |session| {
            let fleet = session.load(true)?;
            let selection = select_node_groups(session, &fleet, &self.unit)?;
            let mut write = self.write.mutate_by_name(session, REPLACE_FUNCTION, &arguments, &selection)?;
            session.build_result(&fleet, ReplaceReport { replacement: write.take_output(), write })
        })
    }
}

#[derive(Serialize)]
pub struct ReplaceReport {
    #[serde(flatten)]
    pub replacement: Option<Replacement>,
    #[serde(flatten)]
    pub write: WriteReport,
}

impl Report for ReplaceReport {
    fn exit_status(&self) -> ExitStatus {
        self.write.exit_status()
    }

    fn errors(&self) -> &[RunError] {
        self.write.errors()
    }
}
