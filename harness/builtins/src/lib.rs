//! The built-in components, compiled from `functions/` and embedded.

use cubfn_model::descriptor::Embedded;

/// Sorted by family, then by name.
pub static BUILTINS: &[Embedded] = include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

/// The WIT interface, the SDK, the EKS model and the lock file, keyed by path in a new function's directory.
pub static SDK_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sdk_files.rs"));

/// The `[workspace]` tables that [`SDK_FILES`] need.
pub static SDK_WORKSPACE: &str = include_str!(concat!(env!("OUT_DIR"), "/sdk_workspace.toml"));
