//! Pushes functions to an OCI registry, and pulls them.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::options::Options;
use crate::result::{CommandResult, Report};
use crate::session::{self, components};

pub struct PushRequest {
    /// A component, or a module built with the SDK.
    pub file: PathBuf,
    /// `REGISTRY/REPOSITORY:TAG`.
    pub reference: String,
}

pub struct PullRequest {
    /// By tag or by digest. `None` pulls every reference in the policy.
    pub reference: Option<String>,
    /// A file that the component is also written to.
    pub output_file: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct RegistryReport {
    pub functions: Vec<PinnedFunction>,
}

#[derive(Serialize)]
pub struct PinnedFunction {
    pub name: String,
    pub reference: String,
}

impl PushRequest {
    pub fn run(self) -> Result<CommandResult<RegistryReport>> {
        let bytes = components::read(&self.file)?;
        let name = session::load_built_ins()?.load(&self.file.to_string_lossy(), &bytes)?.name().to_owned();
        let reference = cubfn_oci::push(&self.reference, cubfn_runtime::to_component(&bytes)?)?;
        Ok(CommandResult::without_fleet(RegistryReport { functions: vec![PinnedFunction { name, reference }] }))
    }
}

impl PullRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<RegistryReport>> {
        let references = match self.reference {
            Some(reference) => vec![reference],
            None => session::load_policy(options)?
                .file
                .components
                .into_iter()
                .filter_map(|component| component.reference)
                .collect(),
        };
        ensure!(!references.is_empty(), "specify a reference, or list references under `components` in cubfn.yaml");
        let catalogue = session::load_built_ins()?;
        let pull = |reference: &String| {
            let artifact = components::open_pull_cache().get(reference)?;
            let name = catalogue.load(reference, &artifact.component)?.name().to_owned();
            if let Some(file) = &self.output_file {
                fs::write(file, &artifact.component).with_context(|| format!("cannot write {}", file.display()))?;
            }
            Ok(PinnedFunction { name, reference: artifact.pinned_reference })
        };
        let functions = references.iter().map(pull).collect::<Result<_>>()?;
        Ok(CommandResult::without_fleet(RegistryReport { functions }))
    }
}

impl Report for RegistryReport {}
