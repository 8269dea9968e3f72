//! Mutations: each proposes edits.
//!
//! Each file in this directory is one component, named after the file, and declares `pub static FUNCTION`.

mod generator;
mod ineffective_edits;
mod setter;

automod::dir!(pub "src");
