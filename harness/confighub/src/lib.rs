//! A ConfigHub client, and an organisation as a store.

mod client;
pub mod entities;
pub mod query;
mod reads;
mod refresh;
mod store;

pub use client::{Client, Credentials, Error, Request, Response, Secret, ServiceAccountKey};
pub use entities::compute_data_hash;
pub use reads::{UnitSelection, UnitWithData};
pub use store::{ConfigHubStore, check_slug, unit_id};

/// The `OtherData` key for related resources of a Unit's own Space.
pub const SIBLINGS: &str = "siblings";
/// The `OtherData` key for related resources of the whole organisation.
pub const FLEET: &str = "fleet";
