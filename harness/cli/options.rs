//! The flags that several commands share.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use cubfn_commands::write::WriteOptions;
use cubfn_commands::{Options, parse_label};
use cubfn_engine::Scope;
use cubfn_model::filter::Filter;
use cubfn_output::Format;
use jiff::civil::Date;

#[derive(Args)]
#[command(next_help_heading = "Options for every command")]
pub struct GlobalFlags {
    /// The fleet: a directory, one file, or - for standard input [default: .]
    #[arg(long, global = true, value_name = "PATH", conflicts_with = "hub")]
    dir: Option<PathBuf>,
    /// Use the ConfigHub organisation of your cub login
    #[arg(long, global = true)]
    hub: bool,
    /// The baseline: a git revision, a directory or a rendered file [default: HEAD, or a pull request's merge base]
    #[arg(long, global = true, value_name = "REV|PATH")]
    against: Option<String>,
    /// The policy file [default: cubfn.yaml at the fleet's root]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A file or directory of CRDs to use instead of the built-in field table
    #[arg(long, global = true, value_name = "PATH")]
    crds: Vec<PathBuf>,
    /// A label for input whose Space has none, such as a stream [default: the strictest of the policy's overrides]
    #[arg(long = "space-label", global = true, value_name = "KEY=VALUE", value_parser = parse_label)]
    space_labels: Vec<(String, String)>,
    /// Today's date, as YYYY-MM-DD
    #[arg(long, global = true, value_name = "DATE")]
    today: Option<Date>,
    /// The output format [default: table on a terminal, json otherwise]
    #[arg(short, long, global = true, value_name = "FORMAT")]
    output: Option<FormatFlag>,

    /// Only these Spaces; * is a wildcard
    #[arg(long, global = true, value_delimiter = ',', help_heading = "Scope")]
    space: Vec<String>,
    /// Only these Units, as UNIT or SPACE/UNIT
    #[arg(long, global = true, value_delimiter = ',', help_heading = "Scope")]
    unit: Vec<String>,
    /// Only resources of these clusters
    #[arg(long, alias = "cluster-name", global = true, value_delimiter = ',', help_heading = "Scope")]
    cluster: Vec<String>,
    /// Only resources of these environments
    #[arg(long, global = true, value_delimiter = ',', help_heading = "Scope")]
    environment: Vec<String>,
    /// Only resources in these regions
    #[arg(long, global = true, value_delimiter = ',', help_heading = "Scope")]
    region: Vec<String>,
    /// Only Spaces with this Component label
    #[arg(long, global = true, help_heading = "Scope")]
    component: Option<String>,
    /// Only Spaces with this Layer label
    #[arg(long, global = true, help_heading = "Scope")]
    layer: Option<String>,
    /// Only Spaces with this Owner label
    #[arg(long, global = true, help_heading = "Scope")]
    owner: Option<String>,
    /// Only Spaces with this Variant label
    #[arg(long, global = true, help_heading = "Scope")]
    variant: Option<String>,
    /// Only Units that match, such as "Space.Labels.Environment = 'prod'"
    #[arg(long = "where", global = true, value_name = "FILTER", help_heading = "Scope")]
    unit_filter: Option<String>,
    /// Only resources that match, such as "kind = 'NodeGroup'"
    #[arg(long = "where-resource", global = true, value_name = "FILTER", help_heading = "Scope")]
    resource_filter: Option<Filter>,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatFlag {
    Table,
    Json,
    /// Findings as compiler-style diagnostics, with the source line and the advice
    Source,
    /// For a pull request: findings, plans, writes and `function explain`
    Markdown,
    /// Findings, for code scanning
    Sarif,
    /// Findings, as GitHub Actions annotations
    Github,
    /// Findings, as a JUnit report
    Junit,
    /// `get`, as a diagram
    Mermaid,
}

impl GlobalFlags {
    pub fn format(&self) -> Format {
        match self.output {
            Some(FormatFlag::Table) => Format::Table,
            None if std::io::stdout().is_terminal() => Format::Table,
            Some(FormatFlag::Json) | None => Format::Json,
            Some(FormatFlag::Source) => Format::Source,
            Some(FormatFlag::Markdown) => Format::Markdown,
            Some(FormatFlag::Sarif) => Format::Sarif,
            Some(FormatFlag::Github) => Format::Github,
            Some(FormatFlag::Junit) => Format::Junit,
            Some(FormatFlag::Mermaid) => Format::Mermaid,
        }
    }

    pub fn into_options(self) -> Options {
        let labels =
            [("Component", self.component), ("Layer", self.layer), ("Owner", self.owner), ("Variant", self.variant)];
        let scope = Scope {
            space_labels: labels.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect(),
            spaces: self.space,
            units: self.unit,
            clusters: self.cluster,
            environments: self.environment,
            regions: self.region,
            unit_filter: self.unit_filter,
            resource_filter: self.resource_filter,
            includes_baseline: false,
        };
        let Self { dir, hub, against, config, crds, space_labels, today, .. } = self;
        // When run as a `cub` plugin, ConfigHub is the default store.
        let hub = hub || (dir.is_none() && std::env::var_os("CUB_PLUGIN").is_some_and(|value| value == "1"));
        Options { dir, hub, against, config, crds, space_labels, today, scope, confined: false }
    }
}

#[derive(Args)]
pub struct WriteFlags {
    /// Write the change. Without this, it is only shown and graded
    #[arg(long)]
    pub commit: bool,
    /// Show the change without writing it (the default)
    #[arg(long, conflicts_with = "commit")]
    dry_run: bool,
    /// The reason for the change; required on ConfigHub
    #[arg(long, value_name = "TEXT")]
    change_desc: Option<String>,
    /// Override the refusal by this check or function
    #[arg(long, value_name = "CHECK", value_delimiter = ',')]
    pub allow: Vec<String>,
}

impl WriteFlags {
    /// If `format` cannot render the report, the command fails after it has run, so it must not have written anything.
    pub fn into_options(self, format: Format) -> WriteOptions {
        WriteOptions {
            commit: self.commit && format.supports_writes(),
            change_description: self.change_desc,
            allow: self.allow,
        }
    }
}
