//! The reader and the editor, through the crate's public interface.

mod block_yaml_generator;
mod diff;
mod documents;
mod edits;
mod fuzz;
mod limits;
mod model;
mod positions;
mod properties;
mod reading;
mod yaml_generator;

use cubfn_yaml::{Change, Edit, read};
use serde_json::Value;

/// The two lines that make a map a resource.
const RESOURCE_HEADER: &str = "apiVersion: v1\nkind: Thing\n";

#[track_caller]
fn parse_resources(text: &str) -> Vec<Value> {
    let resources = read(text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    resources.iter().map(|resource| serde_json::from_str(&resource.json).unwrap()).collect()
}

fn build_field_edit(resource: usize, path: &str, change: Change) -> Edit {
    Edit::Field { resource, path: path.into(), change }
}
