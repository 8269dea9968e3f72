//! The stages, notes and follow-up commands of an upgrade.

use cubfn_commands::text;
use cubfn_commands::upgrade::{StageProgress, UpgradeReport};
use cubfn_reports::upgrade::{Stage, UpgradeSummary};

pub const HEADINGS: [&str; 7] = ["#", "STAGE", "UNIT", "FROM", "TO", "DISRUPTION", "STATUS"];

pub fn format_rows(report: &UpgradeReport) -> impl Iterator<Item = [String; 7]> {
    report.stages.iter().map(|StageProgress { stage, applied }| {
        let [from, to] = [&stage.from, &stage.to].map(|version| version.as_deref().unwrap_or("-").to_owned());
        let (order, unit) = (stage.order.to_string(), format!("{}/{}", stage.space, stage.unit));
        let status = if *applied { "written".into() } else { stage.status.to_string() };
        [order, stage.stage.to_string(), unit, from, to, stage.disruption.to_string(), status]
    })
}

pub fn format_title(report: &UpgradeReport) -> String {
    let UpgradeSummary { cluster, from, to, .. } = &report.summary;
    format!("Upgrade {cluster} from {} to {to}", from.as_deref().unwrap_or("an unknown version"))
}

/// Returns the commands before and after the control plane stage, each group with its heading.
pub fn group_commands(report: &UpgradeReport) -> impl Iterator<Item = (&'static str, String)> {
    let headings = [
        (
            true,
            "Run these, commit or release the result, wait for the rolling update, and then run this command again:",
        ),
        (false, "Once the control plane's stage is committed or released, and has finished:"),
    ];
    headings.into_iter().filter_map(|(is_earlier, heading)| {
        let stages = list_stages(report).filter(|stage| (Some(stage.order) < report.control_plane_stage) == is_earlier);
        let commands: Vec<_> = stages.filter_map(|stage| stage.command.as_deref()).map(text::escape_line).collect();
        (!commands.is_empty()).then(|| (heading, commands.join("\n")))
    })
}

pub fn format_notes(report: &UpgradeReport) -> impl Iterator<Item = String> {
    let stages_with_notes = list_stages(report).filter(|stage| !stage.note.is_empty());
    stages_with_notes.map(|Stage { order, resource, note, .. }| format!("Stage {order}, {resource}: {note}"))
}

fn list_stages(report: &UpgradeReport) -> impl Iterator<Item = &Stage> {
    report.stages.iter().map(|progress| &progress.stage)
}
