//! The stages of a cluster's upgrade, in order.

mod stages;

use cubfn_eks::{Action, Cluster, Dialect, Fleet, KubeVersion, kinds, text};
use cubfn_reports::upgrade::{Stage, StageKind, Status, Upgrade, UpgradeSummary};
use cubfn_sdk::{Function, Input, Output, Parameter, Reach, Result, invalid};
use serde::Deserialize;

pub static FUNCTION: Function = Function::view("get-eks-upgrade", run)
    .summary("Lists the stages of a cluster's upgrade by one minor, and what blocks it")
    .documentation(
        "The order is: node groups that lag the control plane, the control plane, add-ons, node groups. Where there is \
         a baseline, a stage counts as done only once it is in it. Add-on versions are advice, since only AWS knows \
         which are compatible with a version.",
    )
    .parameters(&[
        Parameter::text("name", "The cluster's name").required(),
        Parameter::text("to", "The Kubernetes version, such as 1.35").required(),
    ])
    .kinds(&[kinds::CLUSTER])
    .related(Reach::Fleet, &[kinds::NODE_GROUP, kinds::ADDON, kinds::LAUNCH_TEMPLATE])
    .reads_previous();

#[derive(Deserialize)]
struct Arguments {
    name: String,
    to: String,
}

fn run(input: &'static Input, output: &mut Output) -> Result {
    let Arguments { name, to } = input.arguments()?;
    let to = KubeVersion::parse(&to).ok_or_else(|| invalid(format!("{to:?} is not a version such as 1.35")))?;
    let fleet = Fleet::new(input);
    let cluster = fleet.find_cluster_by_name(&name)?;
    let from = cluster.previous().unwrap_or(cluster).version();

    let (stages, reasons) = match validate_version_step(cluster, from, to) {
        Err(reason) => (Vec::new(), vec![reason]),
        Ok(from) => {
            let stages = stages::plan_stages(input, &fleet, cluster, from, to);
            let reasons = find_blocking_reason(&stages, from, to).into_iter().collect();
            (stages, reasons)
        }
    };
    let summary = UpgradeSummary {
        cluster: cluster.name().into(),
        from: from.map(|from| from.to_string()),
        to: to.to_string(),
        blocked: !reasons.is_empty(),
        reasons,
    };
    output.show(&Upgrade { summary, stages, index: cluster.resource.index })
}

/// Returns the control plane's current version, or the reason that it cannot move to `to`.
fn validate_version_step(
    cluster: Cluster,
    from: Option<KubeVersion>,
    to: KubeVersion,
) -> std::result::Result<KubeVersion, String> {
    let from = from.ok_or_else(|| match cluster.version() {
        Some(_) => "The baseline does not pin the control plane's version. Commit or release the pin first.",
        None => "The files do not pin the control plane's version. Write the one that it runs, and release that.",
    })?;
    let next = from.next();
    match to.minors_ahead_of(from) {
        0 => Ok(from),
        _ if !cluster.allows(Action::Update) => Err("The controller is not allowed to update this cluster.".into()),
        2.. if cluster.version() == Some(next) => Err(format!(
            "The move from {from} to {next} is not in the baseline yet. Commit or release it, and let it finish."
        )),
        2.. => Err(format!("The control plane is on {from}. {}", text::format_upgrade_advice(cluster, from, to))),
        ..0 if cluster.dialect() == Dialect::Ack => Err(format!("ACK rejects any downgrade, here from {from}.")),
        ..-1 => Err(format!("EKS rolls back one minor at most, and the control plane is on {from}.")),
        _ => Ok(from),
    }
}

fn find_blocking_reason(stages: &[Stage], from: KubeVersion, to: KubeVersion) -> Option<String> {
    let prerequisites: Vec<_> = stages
        .iter()
        .filter(|stage| stage.stage == StageKind::NodegroupCatchup && stage.status != Status::Advice)
        .collect();
    let (groups, required_version) = (text::format_count(prerequisites.len() as i64, "node group"), from.min(to));
    match prerequisites.iter().all(|stage| stage.status == Status::Unreleased) {
        _ if prerequisites.is_empty() => None,
        true => Some(format!(
            "The move of {groups} to {required_version} is not in the baseline yet. Commit or release it first."
        )),
        false => Some(format!("{groups} must reach {required_version} before the control plane moves to {to}.")),
    }
}
