//! Upgrades a control plane or a node group to another Kubernetes version.

mod report;

use anyhow::{Context, Result};
use cubfn_engine::Selection;
use cubfn_model::{Argument, Arguments, Fleet};
use cubfn_reports::upgrade::Upgrade;

pub use self::report::{StageProgress, UpgradeReport};
use crate::node_groups::select_node_groups;
use crate::options::Options;
use crate::result::CommandResult;
use crate::session::Session;
use crate::text::format_option;
use crate::write::{WriteOptions, WriteReport};

const VIEW: &str = "get-eks-upgrade";
const MUTATION: &str = "set-version";

/// Lists the stages of an upgrade by one minor version, and writes the control plane stage.
pub struct UpgradeClusterRequest {
    pub cluster: String,
    pub version: String,
    pub write: WriteOptions,
}

pub struct UpgradeNodeGroupRequest {
    /// The Unit that contains the node group, as `SPACE/UNIT`.
    pub unit: String,
    pub version: String,
    pub write: WriteOptions,
}

impl UpgradeNodeGroupRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<WriteReport>> {
        Session::run(options, |session| {
            let fleet = session.load(true)?;
            let selection = select_node_groups(session, &fleet, &self.unit)?;
            session.build_result(&fleet, set_version(session, &selection, &self.version, &self.write)?)
        })
    }
}

impl UpgradeClusterRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<UpgradeReport>> {
        Session::run(options, |session| {
            let fleet = session.load(true)?;
            session.build_result(&fleet, self.upgrade_control_plane(session, &fleet)?)
        })
    }

    fn upgrade_control_plane(&self, session: &Session, fleet: &Fleet) -> Result<UpgradeReport> {
        let (view, selection) = (session.engine.catalogue.get(VIEW)?, session.select(fleet)?);
        let arguments = [Argument::named("name", &*self.cluster), Argument::named("to", &*self.version)];
        let result = session.engine.call(view, &Arguments::bind(view.descriptor(), &arguments)?, &selection)?;
        let output = result.outputs.first().with_context(|| format!("no cluster is named {}", self.cluster))?;
        let Upgrade { summary, mut stages, index } = serde_json::from_str(&output.json).context(VIEW)?;
        let flags = format_write_flags(session.options, &format!("Upgrade {} to {}", summary.cluster, summary.to));
        stages.iter_mut().filter_map(|stage| stage.command.as_mut()).for_each(|command| *command += &flags);

        let control_plane = output.resources.get(index as usize).copied();
        let selection = selection.narrow(|id| Some(id) == control_plane);
        let write = (!summary.blocked).then(|| set_version(session, &selection, &self.version, &self.write));
        Ok(UpgradeReport::new(summary, stages, write.transpose()?, self.write.commit))
    }
}

fn set_version(session: &Session, selection: &Selection, version: &str, write: &WriteOptions) -> Result<WriteReport> {
    write.mutate_by_name(session, MUTATION, &[Argument::named("version", version)], selection)
}

/// Returns the flags that make a suggested command write to the same fleet.
fn format_write_flags(options: &Options, description: &str) -> String {
    let paths = [("dir", &options.dir), ("config", &options.config)];
    let paths = paths.into_iter().filter_map(|(flag, path)| Some(format_option(flag, path.as_ref()?.to_str()?)));
    let against = options.against.as_deref().map(|against| format_option("against", against));
    let hub = options.hub.then(|| format!("--hub {}", format_option("change-desc", description)));
    paths.chain(against).chain(hub).chain(["--commit".into()]).map(|option| format!(" {option}")).collect()
}
