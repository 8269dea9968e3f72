//! The suites that drive the built binary. They share one test binary, so that a change is linked once.
//!
//! Select a suite by its module path: `cargo test --release --test suites verdict::`. The tests that need a tool or a
//! server are ignored by default, and each has a make target.

mod apiserver;
mod architecture;
mod authoring;
mod bot;
mod bot_memory;
mod change_table;
mod checks;
mod clusters;
mod confighub;
mod directory;
mod docs;
mod edits;
mod functions;
mod interop;
mod plan;
mod policy;
mod samples;
mod sandbox;
mod verdict;
