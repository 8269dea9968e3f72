//! The views of the whole fleet: its clusters, their versions and its resources.

use cubfn_commands::text::{escape_line, format_count};
use cubfn_commands::views::{ListedResource, ResourceListing, SnapshotReport, SnapshotRow, SnapshotTotals};
use cubfn_reports::Text;
use cubfn_reports::snapshot::Counts;
use cubfn_reports::versions::{NodeGroupVersion, Versions};

use super::layout::Table;
use super::values::{format_cell, format_list};

pub fn render_snapshot(report: &SnapshotReport, max_width: Option<usize>) -> String {
    let headings = [
        "CLUSTER",
        "VERSION",
        "REGION",
        "MODE",
        "NODEGROUPS",
        "ADDONS",
        "NETWORK",
        "IAM",
        "UNITS",
        "GATED",
        "UNRELEASED",
    ];
    let mut table = Table::new(&headings);
    let names =
        format_cluster_names(report.clusters.iter().map(|row| (&row.summary.cluster, &row.summary.space)).collect());
    for (SnapshotRow { summary, units }, name) in report.clusters.iter().zip(names) {
        let mode = if summary.no_control_plane { "no control plane".into() } else { format_mode(summary.auto_mode) };
        let Counts { node_groups, addons, network, iam, units: unit_count } = summary.counts;
        let counts = [node_groups, addons, network, iam, unit_count, units.gated_units].map(|count| count.to_string());
        let cells = [name, format_cell(&summary.version), format_cell(&summary.region), mode];
        table.add_row(cells.into_iter().chain(counts).chain([format_cell(&units.unreleased_units)]));
    }

    let SnapshotTotals { resources, units } = &report.totals;
    let sizes = [
        format_count(resources.clusters, "cluster"),
        format_count(resources.counts.node_groups, "node group"),
        format_count(resources.counts.addons, "add-on"),
        format_count(resources.counts.units, "Unit"),
    ];
    let unreleased = units.unreleased_units.map_or("no baseline".into(), |count| format!("{count} unreleased"));
    let mut out =
        format!("{}\n{} ({} gated, {unreleased})\n", table.render(max_width), sizes.join(", "), units.gated_units);
    if !report.bases.is_empty() {
        out += &format!("Bases, not counted: {}\n", escape_line(&format_list(&report.bases)));
    }
    out
}

pub fn render_versions(Versions { clusters, version_counts, totals }: &Versions, max_width: Option<usize>) -> String {
    let headings =
        ["CLUSTER", "ENV", "VERSION", "SUPPORT TYPE", "NOW IN", "DAYS LEFT", "MODE", "NODEGROUPS", "SKEW", "ADDONS"];
    let mut table = Table::new(&headings);
    let names = format_cluster_names(clusters.iter().map(|row| (&row.cluster, &row.space)).collect());
    for (row, name) in clusters.iter().zip(names) {
        table.add_row([
            name,
            format_cell(&row.environment),
            format_cell(&row.version),
            format_cell(&row.support_type),
            row.support.to_string(),
            format_cell(&row.days_left),
            format_mode(row.auto_mode),
            row.node_groups.len().to_string(),
            format_skew(&row.node_groups),
            row.addons.len().to_string(),
        ]);
    }

    let distribution: Vec<_> =
        version_counts.iter().rev().map(|(version, count)| format!("{} x{count}", escape_line(version))).collect();
    format!(
        "{}\n{} on {}: {}\n{} with node group skew, {} pinned under STANDARD support\n",
        table.render(max_width),
        format_count(totals.clusters, "cluster"),
        format_count(totals.distinct_versions, "pinned version"),
        format_cell(&distribution.join(", ")),
        totals.skewed_clusters,
        totals.support_type_risk,
    )
}

pub fn render_resources(report: &ResourceListing, max_width: Option<usize>) -> String {
    let mut table = Table::new(&["CLUSTER", "GROUP", "KIND", "NAME", "UNIT"]);
    for ListedResource { cluster, clusters, group, kind, name, space, unit, base } in &report.resources {
        let cluster = match (cluster.is_empty(), clusters.is_empty()) {
            (false, _) => cluster,
            (true, false) => "(shared)",
            (true, true) => "-",
        };
        let unit = format!("{space}/{unit}{}", if *base { " (base)" } else { "" });
        table.add_row([cluster, group.split('.').next().unwrap_or(group), kind, name, &unit]);
    }
    format!("{}\n{}\n", table.render(max_width), format_count(report.resources.len(), "resource"))
}

fn format_mode(is_auto_mode: bool) -> String {
    if is_auto_mode { "auto" } else { "classic" }.into()
}

/// Returns each cluster's name, with its Space appended if the name is not unique. `clusters` must be sorted by name.
fn format_cluster_names(clusters: Vec<(&Text, &Text)>) -> Vec<String> {
    let same_names = clusters.chunk_by(|(previous, _), (next, _)| previous == next);
    let names = same_names.flat_map(|clusters| {
        clusters.iter().map(move |&(name, space)| match clusters.len() {
            1 => format_cell(name),
            _ => format!("{} ({})", format_cell(name), format_cell(space)),
        })
    });
    names.collect()
}

/// Formats the maximum skew in each direction, in minor versions.
fn format_skew(groups: &[NodeGroupVersion]) -> String {
    let skews = || groups.iter().map(|group| i64::from(group.skew));
    let unpinned = groups.iter().filter(|group| group.unpinned).count() as i64;
    let notes = [(skews().fold(0, i64::max), "behind"), (-skews().fold(0, i64::min), "ahead"), (unpinned, "unpinned")];
    let notes: Vec<_> =
        notes.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
    format_cell(&notes.join(", "))
}
