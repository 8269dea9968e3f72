//! The IDs that ConfigHub sends, which the bot puts in URLs.

/// Whether `text` is a valid URL path segment without escaping.
pub fn is_valid_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
