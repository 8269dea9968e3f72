//! Bindings generated from `wit/`.

#![allow(unsafe_code, reason = "the canonical ABI passes raw pointers")]

wit_bindgen::generate!({
    path: "../../wit",
    world: "full-guest",
});

pub use exports::cubfn::function::{function as wit, inventory, metadata, planner};
