//! Crossplane and ACK resources of any AWS service.
//!
//! This crate knows how the controllers behave, and no service's kinds. A service crate describes its kinds in a
//! [`Model`], and their changes in [`grading::GradingTables`]. `tests/rds/service.rs` is a small, complete example.
//!
//! A field is named by its **canonical path**: Crossplane's object shape, below `spec.forProvider`.
//!
//! | To | Use |
//! |---|---|
//! | Read a field, the AWS name, the region or the policies | [`Managed`], [`Setting`] |
//! | Convert between canonical and dialect paths | [`Shape`] |
//! | List a resource's references, and find their targets | [`Managed::links`], [`Resolver`] |
//! | Validate a resource against its CRD | [`schema`] |
//! | Grade the changes since the baseline | [`grading`] |
//! | Format a message or a command | [`text`] |

mod dialect;
pub mod grading;
pub mod kinds;
pub mod references;
mod resolver;
mod resource;
pub mod schema;
mod setting;
mod shape;
pub mod text;
mod unresolved;

pub use dialect::Dialect;
pub use resolver::{Resolved, Resolver, SearchScope};
pub use resource::{Action, Link, Locator, Managed, Model, NameSource, Parent};
pub use setting::{DefaultValue, Setting};
pub use shape::{AckWrapper, Rename, Shape, ShapeTables};
pub use unresolved::{
    PLACEHOLDER, filter_resolved, has_manual_placeholder, has_placeholder, has_placeholder_text, has_variable,
    is_encrypted, is_unresolved, limit_findings_on_unresolved,
};
