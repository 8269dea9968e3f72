//! A launch template's `userData`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// Returns `None` if `encoded` is not base64.
pub fn decode_user_data(encoded: &str) -> Option<Vec<u8>> {
    STANDARD.decode(encoded.split_ascii_whitespace().collect::<String>()).ok()
}
