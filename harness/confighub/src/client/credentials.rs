//! The credentials with which a client authenticates.

use super::{Secret, ServiceAccountKey};

#[derive(Debug)]
pub enum Credentials {
    /// Exchanged for a token, and exchanged again when the token expires.
    Key(Box<ServiceAccountKey>),
    Token(Secret),
}

pub(super) fn parse_key(jwk: &str) -> anyhow::Result<Credentials> {
    Ok(Credentials::Key(Box::new(ServiceAccountKey::parse(jwk, read_variable("CONFIGHUB_ASSERTION_AUDIENCE"))?)))
}

pub(super) fn read_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
