//! Parses YAML with Kubernetes' semantics, and edits it in place.
//!
//! Text is parsed into a [`tree::Tree`] that records the source position of each node. Reading converts the tree to
//! JSON, [`Positions`] maps paths to lines, and [`edit`] converts changes to splices of the original bytes.

mod diff;
mod edit;
mod emit;
mod error;
mod json;
mod lines;
mod path;
mod positions;
mod read;
mod scalar;
mod secrets;
mod sops;
mod tree;

pub use diff::{DiffHunk, DiffLine, Replacement, diff_lines, diff_slices, format_diff};
pub use edit::{Change, Edit, edit, edit_and_read, edit_value, extract};
pub use emit::to_yaml;
pub use error::Error;
pub use path::{escape_key, lookup, path_steps};
pub use positions::{Location, Positions};
pub use read::{Resource, decode, read, read_value, read_values, read_with_metadata_filter};
pub use secrets::{SecretLines, find_secret_paths};
pub use sops::find_sops_documents;

/// The maximum size of one Unit, which is also ConfigHub's limit.
pub const MAX_UNIT_BYTES: usize = 64 << 20;

/// The maximum nesting depth of maps and lists, after alias expansion.
pub const MAX_DEPTH: usize = 100;

/// The maximum total size of the expanded aliases in one Unit.
pub const MAX_ALIAS_BYTES: usize = 64 << 20;

/// The maximum number of keys and values in one Unit.
pub const MAX_NODES: usize = 6_000_000;

/// The maximum number of documents in one Unit.
pub const MAX_DOCUMENTS: usize = 500_000;

/// The maximum total length of the paths in one Unit's [`Resource::spellings`].
pub const MAX_SPELLING_BYTES: usize = 64 << 20;
