//! The result of a `create`, and the placeholders that remain.

use cubfn_model::RunError;
use cubfn_reports::Text;
use cubfn_reports::create::{ClusterSettings, Creation, Placeholder};
use serde::Serialize;

use super::kind::CreateKind;
use crate::options::Options;
use crate::result::{ExitStatus, Report};
use crate::text;
use crate::write::WriteReport;

/// A new cluster may contain placeholders. They block its release but not its creation.
pub(super) const PLACEHOLDER_CHECK: &str = "placeholder";

/// Serializes the keys of a write, then those of cub-eks's `create` output.
#[derive(Serialize)]
pub struct CreateReport {
    #[serde(flatten)]
    pub write: WriteReport,
    #[serde(flatten)]
    pub summary: Option<CreationSummary>,
    /// Such as `create cluster`.
    pub command: String,
    /// The number of Units written.
    pub created: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CreationSummary {
    pub cluster: String,
    pub space: String,
    /// The slugs of the Units that contain a placeholder.
    pub placeholders: Vec<String>,
    pub to_fill: Vec<Placeholder>,
    pub warnings: Vec<String>,
    #[serde(flatten)]
    pub settings: Option<ClusterSettings>,
    /// The Unit of the requested resource, as opposed to those of its supporting resources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The kind of the requested resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Text>,
}

impl CreateReport {
    pub(super) fn new(kind: CreateKind, mut write: WriteReport, creation: Option<Creation>, options: &Options) -> Self {
        let summary =
            creation.map(|Creation { cluster, space, units, placeholders, mut to_fill, warnings, settings }| {
                for changed in &mut write.units {
                    changed.generated = units.iter().find(|unit| unit.slug == changed.unit).cloned();
                }
                // Placeholder refusals are omitted because `to_fill` lists them with their commands.
                write.refusals.retain(|refusal| {
                    !(refusal.finding.check == PLACEHOLDER_CHECK && placeholders.contains(&refusal.finding.unit_slug))
                });
                let store_flags = format_store_flags(options);
                to_fill.iter_mut().for_each(|placeholder| placeholder.command += &store_flags);

                let kind_prefix = kind.name().replace('-', "");
                let requested = units.into_iter().find(|unit| unit.kind.to_lowercase().starts_with(&kind_prefix));
                let (unit, kind) = requested.map(|unit| (unit.slug, unit.kind)).unzip();
                CreationSummary { cluster, space, placeholders, to_fill, warnings, settings, unit, kind }
            });
        Self { summary, command: format!("create {}", kind.name()), created: write.count_written_units(), write }
    }
}

/// Returns the flags that make a suggested command use the same fleet.
fn format_store_flags(options: &Options) -> String {
    match &options.dir {
        _ if options.hub => " --hub --change-desc 'Fill in a placeholder'".into(),
        Some(dir) => format!(" {}", text::format_option("dir", &dir.to_string_lossy())),
        None => String::new(),
    }
}

impl Report for CreateReport {
    fn exit_status(&self) -> ExitStatus {
        self.write.exit_status()
    }

    fn errors(&self) -> &[RunError] {
        self.write.errors()
    }
}
