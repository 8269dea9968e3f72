//! Parsed JSON.

/// A parsed value that borrows from the request.
pub type Json = serde_json_borrow::Value<'static>;

pub(crate) fn get_member(map: &'static Json, key: &str) -> &'static Json {
    map.as_object().and_then(|map| map.get(key)).unwrap_or(&Json::Null)
}
