//! Views: each describes the fleet as JSON.
//!
//! Each file in this directory is one component, named after the file, and declares `pub static FUNCTION`.

mod cluster_group;

automod::dir!(pub "src");
