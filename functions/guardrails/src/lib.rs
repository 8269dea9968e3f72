//! Guardrails: each validates one Unit.
//!
//! Each file in this directory is one component, named after the file, and declares `pub static FUNCTION`.

automod::dir!(pub "src");
