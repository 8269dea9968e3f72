//! The default format on a terminal: aligned tables and styled text.

mod cluster;
mod columns;
mod findings;
mod fleet;
mod function;
mod guardrails;
mod layout;
mod plan;
mod policy;
mod upgrade;
mod values;
mod write;

use cubfn_commands::text::escape_multiline;
use cubfn_commands::{AnyReport, Coverage};

pub use self::findings::format_footer as format_findings_footer;

pub fn render(report: &AnyReport, coverage: &Coverage, max_width: Option<usize>) -> String {
    match report {
        AnyReport::Findings(report) => findings::render(report, max_width),
        AnyReport::Plan(report) => plan::render(report, coverage.baseline.as_deref()),
        AnyReport::Write(report) => write::render(report),
        AnyReport::Fix(report) => write::render_fixes(report),
        AnyReport::Create(report) => write::render_creation(report),
        AnyReport::Replace(report) => write::render_replacement(report),
        AnyReport::Promote(report) => write::render_promotion(report, max_width),
        AnyReport::Upgrade(report) => upgrade::render(report, max_width),
        AnyReport::Snapshot(report) => fleet::render_snapshot(report, max_width),
        AnyReport::Versions(report) => fleet::render_versions(report, max_width),
        AnyReport::Resources(report) => fleet::render_resources(report, max_width),
        AnyReport::Cluster(cluster) => cluster::render(cluster, max_width),
        AnyReport::View(report) => escape_multiline(&cubfn_yaml::to_yaml(&report.0.clone().into())).into(),
        AnyReport::Functions(report) => function::render_listing(report, max_width),
        AnyReport::Function(function) => function::render_page(function),
        AnyReport::Export(report) => function::render_export(report),
        AnyReport::Scaffold(report) => function::render_scaffold(report),
        AnyReport::Test(report) => function::render_tests(report),
        AnyReport::Registry(report) => function::render_references(report),
        AnyReport::GuardrailStatus(report) => guardrails::render_status(report, max_width),
        AnyReport::GuardrailSteps(report) => guardrails::render_steps(report, max_width),
    }
}
