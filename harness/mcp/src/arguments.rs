//! The arguments that several tools share. A doc comment on a field is its description in the schema.

use anyhow::{Context, Result, bail};
use cubfn_commands::Options;
use cubfn_engine::Scope;
use cubfn_model::Severity;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::confinement::check_baseline;

/// The arguments of every tool.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CommonArguments {
    /// The baseline: a git revision, or a path inside the fleet [default: HEAD]
    against: Option<String>,
    /// Today's date, as YYYY-MM-DD
    today: Option<String>,
    /// Only these Spaces; * is a wildcard
    space: Vec<String>,
    /// Only these Units, as UNIT or SPACE/UNIT
    unit: Vec<String>,
    /// Only resources of these clusters
    cluster: Vec<String>,
    /// Only resources of these environments
    environment: Vec<String>,
    /// Only resources in these regions
    region: Vec<String>,
    /// Only Spaces with this Component label
    component: Option<String>,
    /// Only Spaces with this Layer label
    layer: Option<String>,
    /// Only Spaces with this Owner label
    owner: Option<String>,
    /// Only Spaces with this Variant label
    variant: Option<String>,
    /// Only Units that match, such as "Space.Labels.Environment = 'prod'"
    #[serde(rename = "where")]
    unit_filter: Option<String>,
    /// Only resources that match, such as "kind = 'NodeGroup'"
    where_resource: Option<String>,
    /// The maximum length of each list in the reply [default: 20]
    pub limit: Option<usize>,
    /// Return the complete report: every field, and no default limit
    pub detail: bool,
}

impl CommonArguments {
    /// The store, the policy, the CRDs and the Space labels always come from `server`.
    pub fn into_options(self, server: &Options) -> Result<Options> {
        self.against.iter().try_for_each(|against| check_baseline(server, against))?;
        let labels =
            [("Component", self.component), ("Layer", self.layer), ("Owner", self.owner), ("Variant", self.variant)];
        let scope = Scope {
            space_labels: labels.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect(),
            spaces: split_list(&self.space),
            units: split_list(&self.unit),
            clusters: split_list(&self.cluster),
            environments: split_list(&self.environment),
            regions: split_list(&self.region),
            unit_filter: self.unit_filter,
            resource_filter: self
                .where_resource
                .map(|text| text.parse())
                .transpose()
                .context("argument `where_resource`")?,
            includes_baseline: false,
        };
        let today = self.today.map(|text| text.parse()).transpose().context("argument `today`")?;
        let (against, today) = (self.against.or(server.against.clone()), today.or(server.today));
        Ok(Options { against, today, scope, confined: true, ..server.clone() })
    }
}

/// The argument of every tool that gives a verdict or edits.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AllowArguments {
    /// Override these checks or functions; `disruption` approves deletions and changes over the threshold
    pub allow: Vec<String>,
}

/// The arguments of every tool that edits, on a server that allows writes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CommitArguments {
    /// Write the change. Without this, it is only shown and graded
    pub commit: bool,
    /// The reason for the change; required with `commit`
    pub change_desc: Option<String>,
}

/// Splits each item at commas, as the command line does.
pub fn split_list(items: &[String]) -> Vec<String> {
    items.iter().flat_map(|item| item.split(',')).map(String::from).collect()
}

pub fn parse_severity(name: &str, text: Option<String>, default: Severity) -> Result<Severity> {
    text.map_or(Ok(default), |text| text.parse().with_context(|| format!("argument `{name}`")))
}

/// Returns `explicit`, or else removes and returns the only item of `list`, which is the argument `name`.
pub fn take_single(name: &str, explicit: Option<String>, list: &mut Vec<String>) -> Result<String> {
    match (explicit, list.len()) {
        (Some(value), _) => Ok(value),
        (None, 1) => Ok(list.remove(0)),
        (None, 0) => bail!("argument `{name}` is required"),
        (None, count) => bail!("argument `{name}`: expected one value, found a list of {count}"),
    }
}

/// Returns the value of an argument that has two names.
pub fn take_either(name: &str, value: Option<String>, alias_value: Option<String>) -> Result<String> {
    take_single(name, None, &mut value.into_iter().chain(alias_value).collect())
}
