//! Tests cubfn as a new user obtains it: the authoring guide, a registry, the archive and `cargo install`.

mod guide;
mod packages;
mod registry;
