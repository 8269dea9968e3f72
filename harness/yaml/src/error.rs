//! Parse and edit errors, with their positions.

use crate::lines::Lines;

/// A parse or edit error. The message never includes a value, which could be Secret data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct Error {
    /// 1-based.
    pub line: usize,
    /// 1-based, in characters.
    pub column: usize,
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error about the entire text, reported at line 1, column 1.
    pub(crate) fn without_position(message: impl Into<String>) -> Self {
        Self { line: 1, column: 1, message: message.into() }
    }

    /// An error at a byte offset.
    pub(crate) fn at_offset(text: &str, offset: usize, message: impl Into<String>) -> Self {
        let line = text[..offset].count_line_breaks() + 1;
        Self { line, column: text.column(offset) + 1, message: message.into() }
    }

    pub(crate) fn too_large() -> Self {
        Self::without_position(format!(
            "larger than the limit of {} MiB for one Unit; split it",
            crate::MAX_UNIT_BYTES >> 20
        ))
    }
}
