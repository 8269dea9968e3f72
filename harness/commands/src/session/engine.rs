//! Builds the engine from the built-in functions and the policy.

use anyhow::{Context, Result, ensure};
use cubfn_builtins::BUILTINS;
use cubfn_engine::{Catalogue, Engine};
use cubfn_model::{LoadOptions, Policy, Store};
use cubfn_store_fs::DirectoryStore;

use super::components;
use crate::options::Options;
use crate::progress;

/// Builds only the engine, for a command that reads no fleet.
pub fn load_engine(options: &Options) -> Result<Engine> {
    build_engine(options, load_policy(options)?)
}

pub fn load_policy(options: &Options) -> Result<Policy> {
    match &options.config {
        Some(file) => Policy::read(file),
        None => Policy::find(DirectoryStore::open(options.dir(), None)?.root()),
    }
}

pub(super) fn build_engine(options: &Options, policy: Policy) -> Result<Engine> {
    let mut catalogue = load_built_ins()?;
    policy
        .file
        .components
        .iter()
        .try_for_each(|component| components::add(&mut catalogue, &policy, component, components::read))?;
    let crds: Vec<_> = policy.file.crds.iter().map(|path| policy.resolve(path)).chain(options.crds.clone()).collect();
    let mut engine = Engine::new(catalogue, policy, options.today)?;
    for path in crds {
        let crds = DirectoryStore::open(&path, None)?.load(&LoadOptions::default())?;
        crds.load_errors.into_iter().try_for_each(Err).context("cannot read the CRDs")?;
        let defines_kinds = |unit: &&std::sync::Arc<cubfn_model::Unit>| {
            unit.current.resources.iter().any(|resource| resource.kind == "CustomResourceDefinition")
        };
        let revisions: Vec<_> = crds.units.iter().filter(defines_kinds).map(|unit| unit.current.clone()).collect();
        ensure!(!revisions.is_empty(), "found no CustomResourceDefinition in {}", path.display());
        engine.external_crds.extend(revisions);
    }
    Ok(engine)
}

pub fn load_built_ins() -> Result<Catalogue> {
    Catalogue::new(BUILTINS.iter().copied(), |name| progress::set_message(format!("Compiling {name} (first use only)")))
}
