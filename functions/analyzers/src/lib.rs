//! Analyzers: each ranks findings across Units.
//!
//! Each file in this directory is one component, named after the file, and declares `pub static FUNCTION`.

// The example macros nest inside `concat!`, where a macro imported by `use` does not always resolve.
#[macro_use]
extern crate cubfn_eks;

mod fields;
mod ownership;
mod policy_document;
mod user_data;

automod::dir!(pub "src");
