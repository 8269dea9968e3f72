//! Loads user-defined components, referenced by the policy or on the command line.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cubfn_engine::{Catalogue, Function};
use cubfn_model::Policy;
use cubfn_model::policy::Component;
use cubfn_oci::ArtifactCache;

use crate::options::Options;

/// Adds a component of `policy` to `catalogue`. `read_file` is called if the component has a `path`.
pub fn add(
    catalogue: &mut Catalogue,
    policy: &Policy,
    component: &Component,
    read_file: impl Fn(&Path) -> Result<Vec<u8>>,
) -> Result<()> {
    let (origin, bytes) = match (&component.path, &component.reference) {
        (Some(path), None) => (policy.resolve(path).display().to_string(), read_file(&policy.resolve(path))?),
        (None, Some(reference)) => (reference.clone(), open_pull_cache().get_pinned(reference)?.component),
        _ => bail!("{}: a component has either a `path` or a `reference`", policy.display_path()),
    };
    catalogue.add(&origin, bytes, component.replaces_built_in)
}

/// Returns the catalogue function `name`. If `name` is a path, loads the component into `from_file` instead.
pub fn find_function<'a>(
    options: &Options,
    catalogue: &'a Catalogue,
    name: &str,
    from_file: &'a mut Option<Function>,
) -> Result<&'a Function> {
    if !name.contains(['/', '.']) {
        return catalogue.get(name);
    }
    ensure!(!options.confined, "only the functions that `function list` shows can be used here");
    Ok(from_file.insert(catalogue.load(name, &read(name.as_ref())?)?))
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    cubfn_runtime::read_component(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn open_pull_cache() -> ArtifactCache {
    let directory = cubfn_runtime::find_cache_directory().map(|cache| cache.join("pulled"));
    ArtifactCache { directory, max_bytes: cubfn_runtime::MAX_COMPONENT_BYTES }
}
