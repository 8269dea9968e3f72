//! An HTTP session with one repository: basic and bearer authentication, and redirects.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use http_auth::ChallengeRef;
use serde_json::Value;
use ureq::http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, LOCATION, WWW_AUTHENTICATE};
use ureq::http::{self, Method, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy};

use crate::credentials::load_basic_authorization;
use crate::reference::{DOCKER_HUB, Reference};
use crate::url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const HEADER_TIMEOUT: Duration = Duration::from_secs(60);
const BODY_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_REDIRECTS: usize = 10;
/// The limit for a token or an error response.
const MAX_JSON_BYTES: u64 = 1 << 20;

pub(crate) struct Client {
    agent: Agent,
    /// `/v2/REPOSITORY/` on the registry.
    repository_url: Url,
    scope: String,
    basic_authorization: Option<String>,
    /// The response to the registry's latest challenge.
    authorization: Option<String>,
}

pub(crate) struct Request<'a> {
    pub method: Method,
    pub url: Url,
    /// The `Accept` header of a GET, or the `Content-Type` header of another method.
    pub media_type: &'a str,
    pub body: &'a [u8],
}

pub(crate) struct Response {
    /// The URL after redirects.
    url: Url,
    message: http::Response<Body>,
}

impl Client {
    pub fn for_pull(reference: &Reference) -> Result<Self> {
        Self::connect(reference, "pull", load_basic_authorization(&reference.registry)?)
    }

    pub fn for_push(reference: &Reference) -> Result<Self> {
        Self::connect(reference, "pull,push", load_basic_authorization(&reference.registry)?)
    }

    /// Authenticates for `actions` if the registry's version endpoint sends a challenge.
    pub fn connect(reference: &Reference, actions: &str, basic_authorization: Option<String>) -> Result<Self> {
        let Reference { registry, repository, .. } = reference;
        let registry_url = Url::from_registry(if registry == DOCKER_HUB { "registry-1.docker.io" } else { registry })?;
        let mut client = Self {
            agent: build_agent(Proxy::try_from_env().filter(|_| !registry_url.is_loopback())),
            repository_url: registry_url.join(&format!("/v2/{repository}/"))?,
            scope: format!("repository:{repository}:{actions}"),
            basic_authorization,
            authorization: None,
        };
        let response = client.send_to_registry(&Request::get(registry_url.join("/v2/")?, "*/*"))?;
        client.answer_challenge(&response)?;
        Ok(client)
    }

    /// `path` is relative to the repository's URL.
    pub fn resolve_path(&self, path: &str) -> Result<Url> {
        self.repository_url.join(&format!("{}{path}", self.repository_url.as_uri().path()))
    }

    /// Any status but 2xx is an error. Retries once after a challenge, as a token may have expired.
    pub fn send(&mut self, request: &Request) -> Result<Response> {
        let mut response = self.send_to_registry(request)?;
        if self.answer_challenge(&response)? {
            response = self.send_to_registry(request)?;
        }
        let status = response.message.status();
        if status.is_success() {
            return Ok(response);
        }
        let summary = format!("{} {} returned {status}", request.method, response.url);
        if status == StatusCode::UNAUTHORIZED && !response.url.has_same_origin(&self.repository_url) {
            bail!("{summary}; credentials are sent only to the registry's own origin");
        }
        match response.read_json().unwrap_or_default()["errors"][0]["message"].as_str() {
            Some(message) => bail!("{summary}: {message:?}"),
            None => bail!(summary),
        }
    }

    fn send_to_registry(&self, request: &Request) -> Result<Response> {
        self.follow_redirects(request, &self.repository_url, self.authorization.as_deref())
    }

    /// Sends `authorization` only to the origin of `trusted_url`. Redirects are followed here because ureq's own
    /// policy ignores the port, and does not resend a body.
    fn follow_redirects(&self, request: &Request, trusted_url: &Url, authorization: Option<&str>) -> Result<Response> {
        let mut url = request.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut builder = http::Request::builder().method(&request.method).uri(url.as_uri());
            if let Some(authorization) = authorization.filter(|_| url.has_same_origin(trusted_url)) {
                builder = builder.header(AUTHORIZATION, authorization);
            }
            let result = match request.method {
                Method::GET => self.agent.run(builder.header(ACCEPT, request.media_type).body(())?),
                _ => self.agent.run(builder.header(CONTENT_TYPE, request.media_type).body(request.body)?),
            };
            let response = Response { message: result.with_context(|| format!("{} {url}", request.method))?, url };
            if !response.message.status().is_redirection() {
                return Ok(response);
            }
            url = response.resolve_location()?;
        }
        bail!("{} redirects more than {MAX_REDIRECTS} times", request.url)
    }

    /// Returns whether `response` is a challenge from the registry for which there is now a new authorization.
    fn answer_challenge(&mut self, response: &Response) -> Result<bool> {
        // A challenge from a redirect's target must not choose the realm that receives the password.
        if response.message.status() != StatusCode::UNAUTHORIZED || !response.url.has_same_origin(&self.repository_url)
        {
            return Ok(false);
        }
        let headers = response.message.headers().get_all(WWW_AUTHENTICATE).into_iter();
        let mut challenges =
            headers.filter_map(|value| http_auth::parse_challenges(value.to_str().ok()?).ok()).flatten();
        let authorization = match challenges.find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer")) {
            Some(challenge) => Some(format!("Bearer {}", self.fetch_token(&challenge)?)),
            None => self.basic_authorization.clone(),
        };
        Ok(std::mem::replace(&mut self.authorization, authorization) != self.authorization)
    }

    fn fetch_token(&self, challenge: &ChallengeRef) -> Result<String> {
        let find_parameter = |name| {
            let (_, value) = challenge.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
            Some(value.to_unescaped())
        };
        let realm = self.repository_url.join(&find_parameter("realm").context("the bearer challenge has no realm")?)?;
        ensure!(realm.is_https() || realm.is_loopback(), "the token service {realm} does not use TLS");
        let mut url = realm.with_parameter("scope", &self.scope)?;
        if let Some(service) = find_parameter("service") {
            url = url.with_parameter("service", &service)?;
        }
        let request = Request::get(url, "application/json");
        let response = self.follow_redirects(&request, &realm, self.basic_authorization.as_deref())?;
        // These errors omit the body, which may contain a credential.
        let status = response.message.status();
        ensure!(status.is_success(), "the token service {realm} returned {status}");
        let grant = response.read_json().unwrap_or_default();
        let token = grant["token"].as_str().filter(|token| !token.is_empty()).or(grant["access_token"].as_str());
        token.map(String::from).ok_or_else(|| anyhow!("the token service {realm} returned no token"))
    }
}

impl<'a> Request<'a> {
    pub fn get(url: Url, media_type: &'a str) -> Self {
        Self { method: Method::GET, url, media_type, body: &[] }
    }
}

impl Response {
    pub fn resolve_location(&self) -> Result<Url> {
        let location = self.message.headers().get(LOCATION).and_then(|value| value.to_str().ok());
        (location.context("it is missing or not ASCII").and_then(|location| self.url.join(location)))
            .with_context(|| format!("invalid Location header from {}", self.url))
    }

    pub fn read_body(self, max_bytes: u64) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        let mut reader = self.message.into_body().into_reader().take(max_bytes.saturating_add(1));
        reader.read_to_end(&mut body).with_context(|| format!("cannot read {}", self.url))?;
        ensure!(body.len() as u64 <= max_bytes, "{} is larger than {max_bytes} bytes", self.url);
        Ok(body)
    }

    fn read_json(self) -> Option<Value> {
        serde_json::from_slice(&self.read_body(MAX_JSON_BYTES).ok()?).ok()
    }
}

fn build_agent(proxy: Option<Proxy>) -> Agent {
    #[allow(deprecated, reason = "the provider with post-quantum key exchange would add a second crypto library")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build();
    Agent::config_builder()
        .tls_config(tls)
        .proxy(proxy)
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_send_request(Some(HEADER_TIMEOUT))
        .timeout_send_body(Some(BODY_TIMEOUT))
        .timeout_recv_response(Some(HEADER_TIMEOUT))
        .timeout_per_read(Some(HEADER_TIMEOUT))
        .timeout_recv_body(Some(BODY_TIMEOUT))
        .user_agent(concat!("cubfn/", env!("CARGO_PKG_VERSION")))
        .build()
        .new_agent()
}
