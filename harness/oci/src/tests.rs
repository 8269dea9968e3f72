//! Tokens, redirects and limits, against mock servers on loopback. `make authoring` tests a real registry.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::Result;
use tiny_http::{Header, Response, ResponseBox, Server};

use crate::client::Client;
use crate::layout::{build_manifest, compute_digest};
use crate::reference::Reference;
use crate::registry;

const COMPONENT: &[u8] = b"component";
const BASIC: &str = "Basic dGVzdDp0ZXN0";

struct MockServer {
    address: String,
    /// `METHOD URL AUTHORIZATION` for each request.
    requests: Arc<Mutex<Vec<String>>>,
}

impl MockServer {
    /// `handler` receives the URL and the `Authorization` header.
    fn start(handler: impl Fn(&str, &str) -> ResponseBox + Send + 'static) -> Self {
        let server = Server::http("127.0.0.1:0").unwrap();
        let mock = Self { address: server.server_addr().to_string(), requests: Arc::default() };
        let requests = Arc::clone(&mock.requests);
        thread::spawn(move || {
            for request in server.incoming_requests() {
                let header = request.headers().iter().find(|header| header.field.equiv("Authorization"));
                let authorization = header.map_or("anonymous", |header| header.value.as_str());
                requests.lock().unwrap().push(format!("{} {} {authorization}", request.method(), request.url()));
                let response = handler(request.url(), authorization);
                request.respond(response).ok();
            }
        });
        mock
    }

    /// Requires basic authentication, and serves a manifest for `COMPONENT`. `handler` serves the blob endpoints.
    fn start_registry(handler: impl Fn(&str) -> ResponseBox + Send + 'static) -> Self {
        Self::start(move |url, authorization| match url {
            _ if authorization != BASIC => respond_with_header(401, "WWW-Authenticate", r#"Basic realm="test""#),
            _ if url.contains("/manifests/") => respond_with_body(build_manifest(b"{}", COMPONENT)),
            _ => handler(url),
        })
    }

    fn pull(&self, suffix: &str, max_bytes: usize) -> Result<Vec<u8>> {
        let reference = Reference::parse(&format!("{}/a/b{suffix}", self.address))?;
        Ok(registry::pull(&mut Client::connect(&reference, "pull", Some(BASIC.into()))?, &reference, max_bytes)?.1)
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn respond_with_body(body: impl Into<Vec<u8>>) -> ResponseBox {
    Response::from_data(body).boxed()
}

fn respond_with_header(status: u16, name: &str, value: &str) -> ResponseBox {
    Response::empty(status).with_header(Header::from_bytes(name, value).unwrap()).boxed()
}

#[track_caller]
fn assert_error_contains(result: Result<Vec<u8>>, expected: &str) -> String {
    let message = format!("{:#}", result.unwrap_err());
    assert!(message.contains(expected), "{message}");
    message
}

#[test]
fn exchanges_password_for_token_and_renews_it() {
    let token_count = AtomicUsize::new(0);
    let token_service = MockServer::start(move |_, _| match token_count.fetch_add(1, Ordering::Relaxed) {
        0 => respond_with_body(r#"{"token": "first"}"#),
        _ => respond_with_body(r#"{"access_token": "second"}"#),
    });
    let challenge = format!(r#"Bearer realm="http://{}/token",service="a, b""#, token_service.address);
    let registry = MockServer::start(move |url, authorization| match (url.contains("/blobs/"), authorization) {
        (false, "Bearer first") => respond_with_body(build_manifest(b"{}", COMPONENT)),
        (true, "Bearer second") => respond_with_body(COMPONENT),
        _ => respond_with_header(401, "WWW-Authenticate", &challenge),
    });
    assert_eq!(registry.pull(":1", 100).unwrap(), COMPONENT);
    let expected = format!("GET /token?scope=repository%3Aa%2Fb%3Apull&service=a%2C%20b {BASIC}");
    assert_eq!(token_service.requests(), [&*expected; 2]);
    assert!(!registry.requests().concat().contains(BASIC));
}

#[test]
fn redirect_keeps_credentials_only_within_the_origin() {
    let storage = MockServer::start(|_, _| respond_with_body(COMPONENT));
    let location = format!("http://{}/blob", storage.address);
    let registry = MockServer::start_registry(move |url| {
        respond_with_header(307, "Location", if url == "/moved" { &location } else { "/moved" })
    });
    assert_eq!(registry.pull(":1", 100).unwrap(), COMPONENT);
    assert_eq!(storage.requests(), ["GET /blob anonymous"]);
}

#[test]
fn ignores_challenge_from_another_origin() {
    let storage = MockServer::start(|_, _| respond_with_header(401, "WWW-Authenticate", r#"Bearer realm="/token""#));
    let location = format!("http://{}/blob?signature=secret", storage.address);
    let registry = MockServer::start_registry(move |_| respond_with_header(307, "Location", &location));
    let message = assert_error_contains(registry.pull(":1", 100), "/blob returned 401");
    assert!(!message.contains("secret"), "{message}");
    assert!(!registry.requests().concat().contains("/token"));
}

#[test]
fn upload_to_another_origin_has_no_credentials() {
    let storage = MockServer::start(|_, _| respond_with_body(""));
    let location = format!("http://{}/upload?id=1", storage.address);
    let registry = MockServer::start_registry(move |_| respond_with_header(202, "Location", &location));
    let reference = Reference::parse(&format!("{}/a/b:1", registry.address)).unwrap();
    let mut client = Client::connect(&reference, "pull,push", Some(BASIC.into())).unwrap();
    registry::upload_artifact(&mut client, &reference, b"{}", COMPONENT).unwrap();
    let expected = [COMPONENT, b"{}"]
        .map(|blob| format!("PUT /upload?id=1&digest={} anonymous", compute_digest(blob).replace(':', "%3A")));
    assert_eq!(storage.requests(), expected);
}

#[test]
fn rejects_redirect_loop() {
    let registry = MockServer::start_registry(|url| respond_with_header(302, "Location", url));
    assert_error_contains(registry.pull(":1", 100), "redirects more than 10 times");
}

#[test]
fn enforces_size_limits_and_digests() {
    let registry = MockServer::start_registry(|_| respond_with_body("component and more"));
    assert_error_contains(registry.pull(":1", COMPONENT.len() - 1), "the layer is larger than");
    assert_error_contains(registry.pull(":1", 100), "is larger than 9 bytes");
    assert_error_contains(registry.pull(&format!("@{}", compute_digest(b"other")), 100), "digest mismatch");
    let registry = MockServer::start_registry(|_| respond_with_body("corrupted"));
    assert_error_contains(registry.pull(":1", 100), "does not have the digest in its manifest");
}
