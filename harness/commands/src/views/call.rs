//! Calls a view and deserializes its output.

use anyhow::{Context, Result};
use cubfn_engine::{Engine, Selection};
use cubfn_model::{Argument, Arguments, ResourceId};
use serde::de::DeserializeOwned;

/// Returns the output, and the id of each resource index in it.
///
/// Fails if no resource in scope has one of the view's kinds, because an empty table would suggest a healthy fleet.
pub fn call_view<T: DeserializeOwned>(
    engine: &Engine,
    view: &str,
    arguments: &[Argument],
    selection: &Selection,
) -> Result<(T, Vec<ResourceId>)> {
    let function = engine.catalogue.get(view)?;
    let mut result = engine.call(function, &Arguments::bind(function.descriptor(), arguments)?, selection)?;
    let output = result.outputs.pop().context("found no EKS resources in scope")?;
    let report = serde_json::from_str(&output.json).with_context(|| format!("the output of {view} is invalid"))?;
    Ok((report, output.resources))
}
