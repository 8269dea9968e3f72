//! An edit of one field.

use crate::bindings::wit;

/// A change to one field, created by a [`Field`](crate::Field)'s `set`, `unset`, `append` or `quote`.
pub struct Edit {
    pub(crate) resource: u32,
    pub(crate) inner: wit::FieldEdit,
}
