//! A token or assertion, which is hidden in debug output and error messages.

use std::sync::Arc;

use serde::Deserialize;

/// Text that must not be printed.
#[derive(Clone, PartialEq, Eq, Deserialize)]
pub struct Secret(Arc<str>);

impl Secret {
    pub(super) fn expose(&self) -> &str {
        &self.0
    }

    pub(super) fn redact(&self, text: &str) -> String {
        text.replace(self.expose(), "[hidden]")
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.trim().into())
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("[hidden]")
    }
}
