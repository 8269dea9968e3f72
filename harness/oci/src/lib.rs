//! Pushes and pulls components as OCI artifacts, in the CNCF's Wasm layout.

mod cache;
mod client;
mod credentials;
mod layout;
mod reference;
mod registry;
#[cfg(test)]
mod tests;
mod url;

pub use cache::ArtifactCache;
pub use registry::push;

/// A component and its digest-pinned reference.
pub struct Artifact {
    /// `registry/repository@sha256:…`.
    pub pinned_reference: String,
    pub component: Vec<u8>,
}
