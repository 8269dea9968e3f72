//! The setters, `scale` and `set-version`, through the built binary.

mod cases;
mod fleets;
mod ineffective_edits;
mod interrupted;
mod properties;
mod scale;
mod setters;
mod versions;
