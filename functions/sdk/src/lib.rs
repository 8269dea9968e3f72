//! The SDK for writing cubfn functions.
//!
//! A function is a [`Function`] value and a `run` that reads an [`Input`] and fills an [`Output`].
//! [`export!`] makes it the component's entry point.
//!
//! Each call gets a fresh instance, so the input is never freed and everything borrowed from it is `'static`.

#[cfg(target_arch = "wasm32")]
mod allocator;
#[doc(hidden)]
pub mod bindings;
mod descriptor;
mod edit;
#[cfg(target_arch = "wasm32")]
mod entry_point;
mod field;
mod function;
mod input;
mod json;
mod output;
pub mod plan;
mod resource;
#[cfg(feature = "testing")]
pub mod testing;
mod unit;

pub use bindings::inventory::Membership;
pub use bindings::metadata::Capability;
pub use bindings::wit::{Failure, Reach, Role, Severity};
pub use descriptor::{Check, Kind, Parameter};
pub use edit::Edit;
pub use field::{Field, escape_key, path_steps};
pub use function::Function;
pub use input::Input;
pub use json::Json;
pub use output::{Destination, Finding, Output};
pub use resource::{Previous, Resource};
pub use serde_json::{Value, json};
pub use unit::{Labels, Space, Unit};

/// What `run` returns.
pub type Result<T = ()> = std::result::Result<T, Failure>;

/// A failure caused by an invalid argument or unreadable input.
pub fn invalid(message: impl Into<String>) -> Failure {
    Failure::Invalid(message.into())
}

/// A failure for a valid request that the function refuses.
pub fn refused(message: impl Into<String>) -> Failure {
    Failure::Refused(message.into())
}

/// Makes a `static` [`Function`] this component's entry point.
#[macro_export]
macro_rules! export {
    ($function:path) => {
        #[cfg_attr(target_arch = "wasm32", unsafe(no_mangle))]
        pub static CUBFN_FUNCTION: &$crate::Function = &$function;
    };
}
