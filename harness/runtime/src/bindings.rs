//! Host bindings generated from `wit/`.

#![allow(unsafe_code, reason = "generated code implements wasmtime's unsafe conversion traits")]

wasmtime::component::bindgen!({
    path: "../../wit",
    world: "full-guest",
});

pub(crate) use exports::cubfn::function::{function, inventory, metadata, planner};

/// The types of all interfaces.
pub mod wit {
    pub use super::function::*;
    pub use super::inventory::Membership;
    pub use super::metadata::{Capability, FunctionMetadata};
    pub use super::planner::{Disruption, GradedChange, GradedResource, Outcome};
}

/// The name of the interface that every function exports, without its version.
pub const INTERFACE: &str = "cubfn:function/function";
/// The versions that this host implements. Each adds optional interfaces to the one before.
pub const INTERFACE_VERSIONS: [&str; 2] = ["1.0.0", "1.1.0"];
