//! Implements the exported interfaces for the function that [`crate::export!`] names.
//!
//! The conversions are compiled once, here, so that building each component is only a link step.

#![allow(unsafe_code, reason = "the linker resolves the function")]

use crate::bindings::{self, inventory, metadata, planner, wit};
use crate::{Function, Result};

unsafe extern "Rust" {
    // SAFETY: only `export!` defines this symbol, and with this type.
    safe static CUBFN_FUNCTION: &'static Function;
}

struct EntryPoint;

impl wit::Guest for EntryPoint {
    fn describe() -> wit::Descriptor {
        CUBFN_FUNCTION.describe()
    }

    fn invoke(request: wit::Request) -> Result<wit::Response> {
        CUBFN_FUNCTION.invoke(request)
    }
}

impl metadata::Guest for EntryPoint {
    fn get_metadata() -> metadata::FunctionMetadata {
        CUBFN_FUNCTION.describe_metadata()
    }
}

impl planner::Guest for EntryPoint {
    fn plan(request: wit::Request) -> Result<Vec<planner::GradedResource>> {
        CUBFN_FUNCTION.plan(request)
    }
}

impl inventory::Guest for EntryPoint {
    fn list_memberships(request: wit::Request) -> Result<Vec<inventory::Membership>> {
        CUBFN_FUNCTION.list_memberships(request)
    }
}

bindings::export!(EntryPoint with_types_in bindings);
