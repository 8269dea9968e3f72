//! The format of `cubfn.yaml`. Its JSON Schema is generated from these types and their comments.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use jiff::civil::Date;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{Labels, RawFinding, Severity};

pub const FORMAT_VERSION: u32 = 1;

/// The policy of a fleet.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map of settings")]
#[schemars(title = "cubfn.yaml")]
pub struct PolicyFile {
    /// The version of this format: 1.
    #[serde(default)]
    pub version: Option<u32>,
    /// The level and arguments of functions and rules, by short or full name.
    #[serde(default)]
    pub functions: BTreeMap<String, Setting>,
    /// Settings for Spaces with specific labels. The last matching override takes precedence.
    #[serde(default)]
    pub overrides: Vec<Override>,
    /// Checks written in CEL.
    #[serde(default)]
    pub rules: Vec<Rule>,
    /// Findings that are accepted.
    #[serde(default)]
    pub exceptions: Vec<Exception>,
    /// Additional functions to load.
    #[serde(default)]
    pub components: Vec<Component>,
    /// Globs of files and directories that are not read. This also accepts an input that cannot be checked.
    #[serde(default)]
    pub exclude: Vec<String>,
    /// Files or directories of CustomResourceDefinitions to use instead of the built-in field table.
    #[serde(default)]
    pub crds: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Any finding fails the run, and refuses a write that adds it.
    Mandatory,
    /// Findings are reported, and fail the run by their severity.
    #[default]
    Advisory,
    /// The function does not run.
    Off,
}

impl Level {
    pub fn strictness(self) -> u8 {
        match self {
            Self::Off => 0,
            Self::Advisory => 1,
            Self::Mandatory => 2,
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A level alone, or a level and arguments.
#[derive(Debug, Default)]
pub struct Setting {
    pub level: Option<Level>,
    pub arguments: BTreeMap<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FullSetting {
    level: Option<Level>,
    /// By parameter name; see `cubfn function explain`.
    #[serde(default)]
    arguments: BTreeMap<String, Value>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Override {
    /// A Space matches if it has all of these labels.
    pub space_labels: Labels,
    pub functions: BTreeMap<String, Setting>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Rule {
    /// Its name in reports, levels and exceptions.
    pub name: String,
    /// A CEL expression that is true if the resource `r` passes. It has the variables and result forms of `vet-cel`.
    pub expression: String,
    /// A filter for the resources that the rule applies to, as for `--where-resource`. Defaults to all resources.
    pub where_resource: Option<String>,
    /// The message of the finding.
    pub message: Option<String>,
    /// How to fix the finding.
    pub advice: Option<String>,
    /// Defaults to high.
    pub severity: Option<Severity>,
    #[serde(default)]
    pub level: Level,
}

/// Accepts the findings of one check on one resource.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    /// The id of the check, or the name of the rule.
    pub check: String,
    pub kind: String,
    /// The resource's `metadata.name`.
    pub name: String,
    /// Required if other namespaces have a resource of that kind and name.
    pub namespace: Option<String>,
    /// Required if other Spaces have a resource of that kind and name.
    pub space: Option<String>,
    /// Why the finding is acceptable.
    pub reason: String,
    /// The last day on which the exception applies, as YYYY-MM-DD.
    #[schemars(with = "Option<String>")]
    pub expires: Option<Date>,
}

/// Set either `path` or `reference`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Component {
    /// A component, or a module built with the SDK.
    pub path: Option<PathBuf>,
    /// An OCI reference that ends in `@sha256:…`.
    pub reference: Option<String>,
    /// Allows it to replace the built-in function of the same name.
    #[serde(default)]
    pub replaces_built_in: bool,
}

// Implemented manually, because an untagged enum would not report the misspelled key or its line.
impl<'de> Deserialize<'de> for Setting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct SettingVisitor;
        impl<'de> Visitor<'de> for SettingVisitor {
            type Value = Setting;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("mandatory, advisory, off, or a map with `level` and `arguments`")
            }

            fn visit_str<E: de::Error>(self, level: &str) -> Result<Setting, E> {
                Ok(Setting {
                    level: Some(Level::deserialize(StrDeserializer::new(level))?),
                    arguments: BTreeMap::new(),
                })
            }

            fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<Setting, M::Error> {
                let FullSetting { level, arguments } = FullSetting::deserialize(MapAccessDeserializer::new(map))?;
                Ok(Setting { level, arguments })
            }
        }
        deserializer.deserialize_any(SettingVisitor)
    }
}

impl JsonSchema for Setting {
    fn schema_name() -> Cow<'static, str> {
        "Setting".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<Level>(), generator.subschema_for::<FullSetting>()]})
    }
}

impl PolicyFile {
    pub fn json_schema() -> Value {
        schemars::schema_for!(Self).to_value()
    }
}

impl Rule {
    /// Attributes a `vet-cel` finding to this rule. A finding about an invalid rule keeps its message and severity.
    pub fn apply_to_finding(&self, finding: &mut RawFinding) {
        if std::mem::replace(&mut finding.check, self.name.clone()) != "cel" {
            return;
        }
        finding.severity = self.severity.unwrap_or(finding.severity);
        finding.message = self.message.clone().unwrap_or(std::mem::take(&mut finding.message));
        finding.advice = self.advice.clone().unwrap_or(std::mem::take(&mut finding.advice));
    }
}
