//! The options that every request takes.

use std::path::{Path, PathBuf};

use cubfn_engine::Scope;
use cubfn_model::Argument;
use cubfn_model::descriptor::Descriptor;
use jiff::civil::Date;

/// The parameters that a function which creates Units takes from the scope lists of the same name.
pub const LOCATION_PARAMETERS: [&str; 4] = ["space", "cluster", "environment", "region"];

/// Locates the fleet, its baseline and its policy, and selects the resources to act on.
#[derive(Clone, Default)]
pub struct Options {
    /// A directory, one file, or `-` for standard input. Defaults to the working directory.
    pub dir: Option<PathBuf>,
    /// Whether the fleet is a ConfigHub organisation.
    pub hub: bool,
    /// The baseline: a git revision, a directory or a rendered file.
    pub against: Option<String>,
    /// The policy file. Defaults to `cubfn.yaml` at the fleet's root.
    pub config: Option<PathBuf>,
    pub crds: Vec<PathBuf>,
    /// Labels for input whose Space has none.
    pub space_labels: Vec<(String, String)>,
    pub today: Option<Date>,
    pub scope: Scope,
    /// Set by a long-running server: a request cannot name a component by its path, and frees the fleet that it loads.
    pub confined: bool,
}

impl Options {
    pub fn dir(&self) -> &Path {
        self.dir.as_deref().unwrap_or(Path::new("."))
    }
}

/// Parses `KEY=VALUE`.
pub fn parse_label(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or_else(|| format!("expected KEY=VALUE, found {text:?}"))?;
    Ok((key.into(), value.into()))
}

/// For a function that creates Units, removes each list in [`LOCATION_PARAMETERS`] that it has a parameter for from
/// `scope`, and returns the values as arguments.
pub(crate) fn take_location_arguments(descriptor: &Descriptor, scope: &mut Scope) -> Vec<Argument> {
    let lists = [&mut scope.spaces, &mut scope.clusters, &mut scope.environments, &mut scope.regions];
    let has_parameter =
        |name: &str| descriptor.creates_units && descriptor.parameters.iter().any(|parameter| parameter.name == name);
    let matching = LOCATION_PARAMETERS.into_iter().zip(lists).filter(|(name, _)| has_parameter(name));
    matching.flat_map(|(name, values)| values.drain(..).map(move |value| Argument::named(name, value))).collect()
}
