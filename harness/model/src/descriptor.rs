//! What a function declares about itself. The fields are documented in `wit/function.wit` and `wit/metadata.wit`.

use serde::{Deserialize, Serialize};

use crate::Severity;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Descriptor {
    pub name: String,
    pub role: Role,
    pub summary: String,
    pub documentation: String,
    pub parameters: Vec<Parameter>,
    pub checks: Vec<Check>,
    pub kinds: Vec<Kind>,
    pub related_kinds: Vec<Kind>,
    pub reach: Reach,
    pub reads_previous: bool,
    pub creates_units: bool,
    pub metadata: Metadata,
}

/// The default is the metadata of a component that does not export the `metadata` interface.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Metadata {
    pub short_name: Option<String>,
    pub mandatory_by_default: bool,
    pub rejecting_checks: Vec<String>,
    pub capability: Option<Capability>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Capability {
    Planner,
    Inventory,
    Gate,
    Schema,
    RuleEvaluator,
    VariantCopier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Guardrail,
    Analyzer,
    Mutation,
    View,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    Unit,
    Space,
    Fleet,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Kind {
    pub group: String,
    pub kind: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub description: String,
    pub value_type: ValueType,
    pub required: bool,
    pub repeated: bool,
    pub default: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ValueType {
    Text,
    Integer,
    Boolean,
    TextList,
    Choice(Vec<String>),
    Cel,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Check {
    pub id: String,
    pub severity: Severity,
    pub finds: String,
    pub why: String,
    pub bad: String,
    pub good: String,
    pub before: Option<String>,
    pub source: String,
}

/// A module embedded in the executable.
#[derive(Clone, Copy)]
pub struct Embedded {
    /// The JSON form of its [`Descriptor`], which makes the descriptor available without compiling the module.
    pub descriptor: &'static str,
    pub module: &'static [u8],
    pub digest: &'static str,
}

impl Descriptor {
    /// The name that findings and policies use. It is `name` if the function declares no short name.
    pub fn short_name(&self) -> &str {
        self.metadata.short_name.as_deref().unwrap_or(&self.name)
    }

    /// Whether `name` is the function's full or short name.
    pub fn has_name(&self, name: &str) -> bool {
        self.name == name || self.short_name() == name
    }

    pub fn has_capability(&self, capability: Capability) -> bool {
        self.metadata.capability == Some(capability)
    }

    /// Whether it is a guardrail or an analyzer.
    pub fn is_validator(&self) -> bool {
        matches!(self.role, Role::Guardrail | Role::Analyzer)
    }
}

pub fn kind_matches(patterns: &[Kind], group: &str, kind: &str) -> bool {
    patterns.iter().any(|pattern| (pattern.kind == "*" || pattern.kind == kind) && group_matches(&pattern.group, group))
}

/// `pattern` is a group, `*` or `*.SUFFIX`.
pub(crate) fn group_matches(pattern: &str, group: &str) -> bool {
    pattern.strip_prefix('*').map_or(pattern == group, |suffix| group.ends_with(suffix))
}
