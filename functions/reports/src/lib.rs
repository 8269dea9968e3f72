//! The JSON that the built-in views and generators output.
//!
//! A guest serializes these types and the host deserializes them, so a renamed field fails to compile on both sides.
//! Field names and their order are released JSON keys.

pub mod cluster;
pub mod create;
pub mod inventory;
pub mod replacement;
pub mod snapshot;
pub mod upgrade;
pub mod versions;

/// A guest borrows its text from the request, which it never frees. The host deserializes owned text.
pub type Text = std::borrow::Cow<'static, str>;

/// Displays a fieldless enum as its serialized name.
macro_rules! display_as_serialized {
    ($($name:ty),+) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, formatter)
            }
        }
    )+};
}

display_as_serialized!(
    upgrade::StageKind,
    upgrade::Status,
    upgrade::Disruption,
    versions::SupportPhase,
    create::NatMode
);
