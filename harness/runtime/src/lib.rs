//! The sandbox that compiles, caches and calls components. It depends on the WIT interface and has no domain logic.

mod binary;
mod bindings;
mod cache;
mod component;
mod deadline;
mod error;
mod limits;
mod runtime;
mod semaphore;

// A dependency only to enable one of its features.
use cranelift_codegen as _;

pub use binary::{MAX_COMPONENT_BYTES, compute_digest, read_component, to_component};
pub use bindings::wit;
pub use cache::find_cache_directory;
pub use component::{CallResult, Component};
pub use error::Error;
pub use limits::Limits;
pub use runtime::Runtime;
