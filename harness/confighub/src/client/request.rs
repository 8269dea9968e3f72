//! Builds and sends one API request, and paginates its response.

use std::fmt::Write;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::header::AUTHORIZATION;
use ureq::http::{self, HeaderMap, Method};

use super::{Client, Error, Secret};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_RESPONSE_BYTES: u64 = 1 << 30;
const PAGE_SIZE: usize = 1000;
const RETRY_DELAYS: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];

#[derive(Clone)]
#[must_use]
pub struct Request<'a> {
    client: &'a Client,
    method: Method,
    path: String,
    query: String,
    headers: Vec<(&'static str, String)>,
    body: Result<Vec<u8>, String>,
    timeout: Duration,
}

/// A response with a 2xx status.
pub struct Response {
    pub status: u16,
    pub body: Vec<u8>,
    headers: HeaderMap,
    request: String,
}

impl<'a> Request<'a> {
    pub(super) fn new(client: &'a Client, method: Method, path: String) -> Self {
        let (query, headers, body) = (String::new(), Vec::new(), Ok(Vec::new()));
        Self { client, method, path, query, headers, body, timeout: DEFAULT_TIMEOUT }
    }

    /// Adds a query parameter, unless its value is empty.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        if !value.is_empty() {
            let separator = if self.query.is_empty() { '?' } else { '&' };
            let _ = write!(self.query, "{separator}{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC));
        }
        self
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Sets the timeout for each phase: connecting, sending, waiting for the response and reading it.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Sends `body` as JSON; on a PATCH, as a merge patch.
    pub fn json(mut self, body: &impl Serialize) -> Self {
        self.body = serde_json::to_vec(body).map_err(|error| error.to_string());
        let media_type = if self.method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
        self.header("Content-Type", media_type)
    }

    pub fn bytes(mut self, media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        self.body = Ok(body.into());
        self.header("Content-Type", media_type)
    }

    /// Any status but 2xx is an error. A GET is retried briefly after a transient failure.
    pub fn send(&self) -> Result<Response, Error> {
        if self.method == Method::GET { self.send_with_retries() } else { self.send_authenticated() }
    }

    /// Use only for idempotent requests.
    pub fn send_with_retries(&self) -> Result<Response, Error> {
        let mut delays = RETRY_DELAYS.into_iter();
        loop {
            match (self.send_authenticated(), delays.next()) {
                (Err(error), Some(delay)) if error.is_transient() => std::thread::sleep(delay),
                (result, _) => return result,
            }
        }
    }

    /// Fetches all pages of a list or of an idempotent bulk call.
    pub fn fetch_all_pages<T: DeserializeOwned>(self) -> Result<Vec<T>, Error> {
        let base_request = self.query("limit", &PAGE_SIZE.to_string());
        let (mut items, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = base_request.clone().query("continue", &cursor).send_with_retries()?;
            items.extend(page.json::<Option<Vec<T>>>()?.into_iter().flatten());
            match page.header("ConfigHub-Continue").unwrap_or_default() {
                "" => return Ok(items),
                next if next == cursor => {
                    return Err(page.create_malformed_error("the ConfigHub-Continue cursor repeats the previous page"));
                }
                next => cursor = next.to_owned(),
            }
        }
    }

    fn send_authenticated(&self) -> Result<Response, Error> {
        let token = self.client.acquire_token(None)?;
        match self.send_with_token(Some(&token)) {
            Err(error) if error.status() == Some(401) && self.client.can_renew() => {
                self.send_with_token(Some(&self.client.acquire_token(Some(&token))?))
            }
            result => result,
        }
    }

    pub(super) fn send_with_token(&self, token: Option<&Secret>) -> Result<Response, Error> {
        let session = &self.client.session;
        let name = format!("{} {}", self.method, self.path);
        let to_request_error = |cause: String| Error::InvalidRequest(format!("cannot send {name}: {cause}"));
        let uri = format!("{}{}{}", session.server, self.path, self.query);
        let mut builder = http::Request::builder().method(&self.method).uri(uri);
        for (name, value) in &self.headers {
            builder = builder.header(*name, value);
        }
        if let Some(token) = token {
            builder = builder.header(AUTHORIZATION, format!("Bearer {}", token.expose()));
        }
        let body = self.body.as_deref().map_err(|cause| to_request_error(cause.clone()))?;
        let result = match self.method {
            Method::GET | Method::DELETE => builder.body(()).map(|request| self.execute_request(request)),
            _ => builder.body(body).map(|request| self.execute_request(request)),
        };
        let (head, body) = result.map_err(|error| to_request_error(error.to_string()))?.map_err(|error| {
            Error::Transport { request: format!("{name} at {}", session.server), cause: error.to_string() }
        })?;
        match head.status.as_u16() {
            status @ 200..300 => Ok(Response { status, body, headers: head.headers, request: name }),
            status => Err(Error::from_response(name, status, &body, token)),
        }
    }

    fn execute_request(
        &self,
        request: http::Request<impl ureq::AsSendBody>,
    ) -> Result<(http::response::Parts, Vec<u8>), ureq::Error> {
        let (agent, timeout) = (&self.client.session.agent, Some(self.timeout));
        // With one overall timeout, ureq would start a thread for every request, to resolve the host name.
        let request = (agent.configure_request(request))
            .timeout_connect(timeout)
            .timeout_send_request(timeout)
            .timeout_send_body(timeout)
            .timeout_recv_response(timeout)
            .timeout_recv_body(timeout)
            .build();
        let (head, body) = agent.run(request)?.into_parts();
        Ok((head, body.into_with_config().limit(MAX_RESPONSE_BYTES).read_to_vec()?))
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        // serde's message includes the unexpected value, which may be a token or a Secret's data.
        serde_json::from_slice(&self.body).map_err(|error| {
            self.create_malformed_error(&format!("unexpected JSON at line {}, column {}", error.line(), error.column()))
        })
    }

    pub fn text(&self) -> Result<&str, Error> {
        str::from_utf8(&self.body).map_err(|error| self.create_malformed_error(&error.to_string()))
    }

    fn create_malformed_error(&self, cause: &str) -> Error {
        Error::Malformed { request: self.request.clone(), cause: cause.to_owned() }
    }
}
