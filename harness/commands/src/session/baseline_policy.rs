//! Loads the baseline's policy, so that a change is checked against both it and the current policy.

use std::fs;
use std::path::Path;

use anyhow::Result;
use cubfn_engine::{BaselinePolicy, Engine};
use cubfn_model::Policy;
use cubfn_store_fs::BaselineFiles;

use super::components;

/// Returns `None` if the policy and the components that it references are identical to the current ones.
pub fn load(engine: &Engine, files: &BaselineFiles) -> Result<Option<BaselinePolicy>> {
    let mut errors = Vec::new();
    // A change that repairs a broken policy must be able to merge.
    let policy = Policy::parse(&files.path, files.bytes.clone()).unwrap_or_else(|error| {
        errors.push(format!("{error:#}"));
        Policy::default()
    });
    let current_bytes = engine.policy.path.as_ref().map(fs::read).transpose()?.unwrap_or_default();
    let mut differs = current_bytes != files.bytes || !files.root_prefix.is_empty();
    for path in
        policy.file.components.iter().filter_map(|component| component.path.as_ref()).map(|path| policy.resolve(path))
    {
        differs = differs || files.read(&path)?.is_some_and(|bytes| fs::read(&path).ok() != Some(bytes));
    }
    if !differs {
        return Ok(None);
    }

    let mut catalogue = engine.catalogue.clone_built_ins();
    // Falls back to the working tree, because a component that is built in CI is not committed.
    let read = |path: &Path| files.read(path)?.map_or_else(|| components::read(path), Ok);
    for component in &policy.file.components {
        errors
            .extend(components::add(&mut catalogue, &policy, component, read).err().map(|error| format!("{error:#}")));
    }
    Ok(Some(BaselinePolicy { policy, catalogue, root_prefix: files.root_prefix.clone(), errors }))
}
