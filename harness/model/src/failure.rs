//! The error of a function call, and of a write that is refused.

use crate::RunError;

/// A function call that produced no result.
#[derive(Debug, thiserror::Error)]
#[error("{function}: {message}")]
pub struct Failure {
    pub function: String,
    pub message: String,
    /// True if the function refused the request; false if it failed.
    pub refused: bool,
}

impl Failure {
    pub fn new(function: &str, message: impl ToString) -> Self {
        Self { function: function.into(), message: message.to_string(), refused: false }
    }
}

impl From<Failure> for RunError {
    fn from(failure: Failure) -> Self {
        Self { function: Some(failure.function), message: failure.message, ..Self::default() }
    }
}
