//! Reads the user's Docker credentials, from `config.json` or a credential helper.

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use docker_credential::{CredentialRetrievalError, DockerCredential};

use crate::reference::DOCKER_HUB;

/// Returns the value of an `Authorization: Basic` header, or `None` for anonymous access.
pub(crate) fn load_basic_authorization(registry: &str) -> Result<Option<String>> {
    let server = if registry == DOCKER_HUB { "https://index.docker.io/v1/" } else { registry };
    match docker_credential::get_credential(server) {
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            Ok(Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))))
        }
        Ok(DockerCredential::IdentityToken(_)) => {
            bail!("Docker has an identity token for {registry}; log in with a user name and a password or access token")
        }
        Err(CredentialRetrievalError::CredentialDecodingError) => {
            bail!("Docker's credentials for {registry} are malformed")
        }
        // A credential helper also fails if it has no entry for `registry`. Its output may be secret, so drop the
        // error.
        Err(_) => Ok(None),
    }
}
