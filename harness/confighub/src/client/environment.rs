//! Finds the server URL and the credentials in environment variables, or else in the `cub` context.

use anyhow::Context;

use super::context;
use super::credentials::{Credentials, parse_key, read_variable};

/// The server URL always comes from the same source as the credentials, so that a token is never sent to another
/// server.
pub(super) fn load_login() -> anyhow::Result<(String, Credentials)> {
    if let Some(jwk) = read_variable("CONFIGHUB_AUTH_PRIVATE_KEY") {
        let server = read_variable("CONFIGHUB_URL").context("CONFIGHUB_AUTH_PRIVATE_KEY needs CONFIGHUB_URL")?;
        return Ok((server, parse_key(&jwk).context("cannot use CONFIGHUB_AUTH_PRIVATE_KEY")?));
    }
    match read_variable("CUB_TOKEN") {
        Some(token) => {
            let server = read_variable("CUB_SERVER").context("CUB_TOKEN needs CUB_SERVER")?;
            Ok((server, Credentials::Token(token.as_str().into())))
        }
        None => context::load_active_context(),
    }
}
