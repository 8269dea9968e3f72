//! The ConfigHub HTTP client: one connection pool and one session, shared by all threads.

mod context;
mod credentials;
mod environment;
mod error;
mod key;
mod request;
mod secret;

use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::json;
use ureq::http::{Method, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

pub use credentials::Credentials;
pub use error::Error;
pub use key::ServiceAccountKey;
pub use request::{Request, Response};
pub use secret::Secret;

const MAX_IDLE_CONNECTIONS: usize = 256;

/// Clones share their connections and their token.
#[derive(Clone, Debug)]
pub struct Client {
    session: Arc<Session>,
}

struct Session {
    agent: Agent,
    server: String,
    credentials: Credentials,
    issued_token: Mutex<Option<Secret>>,
}

impl std::fmt::Debug for Session {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Session").field("server", &self.server).finish_non_exhaustive()
    }
}

impl Client {
    /// Uses a service account's key, else `CUB_SERVER` and `CUB_TOKEN`, else the active `cub` context.
    pub fn from_environment() -> anyhow::Result<Self> {
        let (server, credentials) = environment::load_login()?;
        Self::new(&server, credentials)
    }

    /// `server` is the base URL, without `/api`.
    pub fn new(server: &str, credentials: Credentials) -> anyhow::Result<Self> {
        let server = server.trim().trim_end_matches('/');
        // These messages omit the URL, because it may contain a password.
        let uri: Uri = server.parse().context("the ConfigHub server URL is invalid")?;
        let authority = uri.authority().filter(|_| matches!(uri.scheme_str(), Some("http" | "https")));
        let authority = authority.context("the ConfigHub server URL must start with https:// or http://")?;
        ensure!(!authority.as_str().contains('@'), "the ConfigHub server URL must not contain a user or password");

        #[allow(deprecated, reason = "the provider with post-quantum key exchange would add a second crypto library")]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .build();
        let agent = Agent::config_builder()
            .tls_config(tls)
            .proxy(Proxy::try_from_env().filter(|_| !is_loopback(authority.host())))
            .http_status_as_error(false)
            // The API never redirects, and following a redirect could send a token or an assertion to another host.
            .max_redirects(0)
            .max_idle_connections(MAX_IDLE_CONNECTIONS)
            .max_idle_connections_per_host(MAX_IDLE_CONNECTIONS)
            .user_agent(concat!("cubfn/", env!("CARGO_PKG_VERSION")))
            .build()
            .new_agent();
        let session = Session { agent, server: server.to_owned(), credentials, issued_token: Mutex::default() };
        Ok(Self { session: Arc::new(session) })
    }

    pub fn server(&self) -> &str {
        &self.session.server
    }

    /// Exchanges a service account's key for a token now, rather than on the first request.
    pub fn log_in(&self) -> Result<(), Error> {
        self.acquire_token(None).map(drop)
    }

    /// `path` is relative to `/api` and starts with a slash.
    pub fn get(&self, path: &str) -> Request<'_> {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &str) -> Request<'_> {
        self.request(Method::POST, path)
    }

    pub fn put(&self, path: &str) -> Request<'_> {
        self.request(Method::PUT, path)
    }

    pub fn patch(&self, path: &str) -> Request<'_> {
        self.request(Method::PATCH, path)
    }

    pub fn delete(&self, path: &str) -> Request<'_> {
        self.request(Method::DELETE, path)
    }

    fn request(&self, method: Method, path: &str) -> Request<'_> {
        Request::new(self, method, format!("/api{path}"))
    }

    fn can_renew(&self) -> bool {
        matches!(self.session.credentials, Credentials::Key(_))
    }

    /// Returns a token other than `rejected`. The lock is held during login, so that concurrent rejections cause one
    /// renewal.
    fn acquire_token(&self, rejected: Option<&Secret>) -> Result<Secret, Error> {
        let key = match &self.session.credentials {
            Credentials::Token(token) => return Ok(token.clone()),
            Credentials::Key(key) => key,
        };
        let mut issued = self.session.issued_token.lock().unwrap_or_else(PoisonError::into_inner);
        match issued.as_ref().filter(|token| Some(*token) != rejected) {
            Some(token) => Ok(token.clone()),
            None => Ok(issued.insert(self.exchange_key_for_token(key)?).clone()),
        }
    }

    fn exchange_key_for_token(&self, key: &ServiceAccountKey) -> Result<Secret, Error> {
        #[derive(Deserialize)]
        struct Grant {
            access_token: Secret,
        }
        let assertion = key.sign_assertion()?;
        let body = json!({
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": assertion.expose(),
        });
        match Request::new(self, Method::POST, "/auth/worker".to_owned()).json(&body).send_with_token(None) {
            Ok(response) => Ok(response.json::<Grant>()?.access_token),
            Err(error) if error.status() == Some(401) => Err(Error::KeyRejected { key_id: key.id().to_owned() }),
            Err(error) => Err(error.redact_secret(&assertion)),
        }
    }
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
