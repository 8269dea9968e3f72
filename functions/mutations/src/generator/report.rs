//! The JSON output of a generator.

use cubfn_eks::text::{format_option, format_unit_options};
use cubfn_reports::create::{ClusterSettings, Creation, NewUnit, Placeholder};
use serde::Serialize;

/// A value that only the user can supply.
#[derive(Clone)]
pub struct MissingValue {
    pub description: &'static str,
    /// An example value, with the parts to replace in upper case.
    pub example: String,
}

/// Builds a [`Creation`], and serializes as it.
#[derive(Serialize)]
pub struct Report(Creation);

impl Report {
    pub fn new(cluster: &str, space: &str, warnings: Vec<String>) -> Self {
        let (cluster, space) = (cluster.into(), space.into());
        Self(Creation {
            cluster,
            space,
            units: Vec::new(),
            placeholders: Vec::new(),
            to_fill: Vec::new(),
            warnings,
            settings: None,
        })
    }

    pub fn with_settings(self, settings: ClusterSettings) -> Self {
        Self(Creation { settings: Some(settings), ..self.0 })
    }

    pub fn add_unit(&mut self, slug: &str, group: &'static str, kind: &'static str) {
        if self.0.units.last().is_none_or(|last| last.slug != slug) {
            self.0.units.push(NewUnit {
                slug: slug.into(),
                group: group.split('.').next().unwrap_or(group).into(),
                kind: kind.into(),
            });
        }
    }

    pub fn warn(&mut self, warning: String) {
        self.0.warnings.push(warning);
    }

    /// Records a placeholder and the command that sets it. `name` selects one of several resources of `kind` in `unit`.
    pub fn add_placeholder(
        &mut self,
        unit: &str,
        kind: &'static str,
        name: Option<&str>,
        path: &str,
        missing_value: &MissingValue,
    ) {
        // The filter language has no escapes, and no valid name needs one.
        let filter = name.filter(|name| !name.contains('\'')).map(|name| format!("metadata.name = '{name}'"));
        let flags = [("kind", kind)].into_iter();
        let flags = flags.chain(filter.as_deref().map(|filter| ("where-resource", filter)));
        let flags = flags.chain([("path", path), ("value", &missing_value.example)]);
        let flags: String = flags.map(|(flag, value)| format_option(flag, value) + " ").collect();
        let command = format!("cubfn fleet-edit {} {flags}--commit", format_unit_options(&self.0.space, unit));
        self.0.to_fill.push(Placeholder {
            unit: unit.into(),
            kind: kind.into(),
            path: path.into(),
            description: missing_value.description.into(),
            command,
        });
        if self.0.placeholders.last().is_none_or(|last| last != unit) {
            self.0.placeholders.push(unit.into());
        }
    }
}
