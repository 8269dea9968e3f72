//! Request errors.

use serde_json::Value;

use super::Secret;

const MAX_MESSAGE_LENGTH: usize = 1024;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("ConfigHub returned {status} for {request}: {message}{}", suggest_remediation(*.status))]
    Status { request: String, status: u16, message: String },
    #[error("no response from ConfigHub to {request}: {cause}")]
    Transport { request: String, cause: String },
    #[error("invalid response from ConfigHub to {request}: {cause}")]
    Malformed { request: String, cause: String },
    #[error(
        "ConfigHub rejected the key {key_id}; check that it is one of the service account's keys and that the system clock is correct"
    )]
    KeyRejected { key_id: String },
    #[error("{0}")]
    InvalidRequest(String),
}

impl Error {
    /// The HTTP status, if the server returned an error response.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Status { status, .. } => Some(*status),
            Self::KeyRejected { .. } => Some(401),
            _ => None,
        }
    }

    /// Whether the same request may succeed later: a network error, a 5xx or a 429.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Transport { .. } | Self::Status { status: 429 | 500.., .. })
    }

    pub(super) fn from_response(request: String, status: u16, body: &[u8], token: Option<&Secret>) -> Self {
        let parsed = serde_json::from_slice(body).ok().and_then(|body| extract_message(&body));
        let message = parsed.unwrap_or_else(|| String::from_utf8_lossy(body).trim().to_owned());
        let message = token.map_or(message.clone(), |token| token.redact(&message));
        let printable = message.chars().map(|character| if character.is_control() { ' ' } else { character });
        Self::Status { request, status, message: printable.take(MAX_MESSAGE_LENGTH).collect() }
    }

    /// Servers and proxies sometimes echo the request in their error message.
    pub(super) fn redact_secret(mut self, secret: &Secret) -> Self {
        if let Self::Status { message, .. } = &mut self {
            *message = secret.redact(message);
        }
        self
    }
}

fn suggest_remediation(status: u16) -> &'static str {
    match status {
        300..=399 => " (redirects are not followed; specify the final server URL)",
        401 => " (run `cub auth login`)",
        _ => "",
    }
}

/// Extracts the message and its details from an error response body.
fn extract_message(body: &Value) -> Option<String> {
    let candidates = [&body["Error"]["Message"], &body["Message"], &body["message"]];
    let message = candidates.into_iter().filter_map(Value::as_str).find(|message| !message.is_empty())?;
    let details = body["Error"]["Details"].as_array().into_iter().flatten().filter_map(Value::as_str);
    Some(std::iter::once(message).chain(details).collect::<Vec<_>>().join("; "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extracts_message_from_each_error_body_format() {
        for (body, message) in [
            (r#"{"Error":{"Status":404,"Message":"no Unit","Details":["a"]},"message":"x"}"#, "no Unit; a"),
            (r#"{"Code":"404","Message":"no Unit"}"#, "no Unit"),
            (r#"{"Error":null,"message":"no Unit"}"#, "no Unit"),
            ("no\u{1b}[2J Unit\n", "no [2J Unit"),
            ("bad header: Bearer hunter2", "bad header: Bearer [hidden]"),
        ] {
            let error = Error::from_response("GET /x".into(), 404, body.as_bytes(), Some(&Secret::from("hunter2")));
            assert_eq!(error.to_string(), format!("ConfigHub returned 404 for GET /x: {message}"));
        }
    }
}
