//! Transport-independent request and response types.

use std::collections::HashMap;

use serde_json::{Value, json};

#[derive(Default)]
pub struct Request {
    pub method: String,
    pub path: String,
    query: HashMap<String, String>,
    /// Keyed by lowercase name.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

#[derive(Debug)]
pub struct ApiError {
    pub status: u16,
    pub message: String,
}

pub type ApiResult<T = Response> = Result<T, ApiError>;

pub fn reject<T>(status: u16, message: impl Into<String>) -> ApiResult<T> {
    Err(ApiError { status, message: message.into() })
}

impl Request {
    pub fn new(method: &str, target: &str) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        Self { method: method.to_owned(), path: path.to_owned(), query, ..Self::default() }
    }

    /// Returns an empty string if the parameter is absent.
    pub fn query(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.query(name) == "true"
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn json_media_type(&self) -> &'static str {
        if self.method == "PATCH" { "application/merge-patch+json" } else { "application/json" }
    }

    pub fn parse_json(&self) -> ApiResult<Value> {
        if !self.header("content-type").starts_with(self.json_media_type()) {
            return reject(415, format!("expected {}", self.json_media_type()));
        }
        serde_json::from_slice(&self.body).or_else(|error| reject(400, error.to_string()))
    }
}

impl Response {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new() }
    }

    pub fn ok(body: &Value) -> Self {
        Self::json_text(200, body.to_string())
    }

    pub fn json_text(status: u16, body: String) -> Self {
        Self { body: body.into_bytes(), ..Self::empty(status) }.with_header("Content-Type", "application/json")
    }

    /// The status is 207 if any item has an `Error`, and 200 otherwise.
    pub fn bulk(items: Vec<Value>) -> Self {
        let status = if items.iter().all(|item| item["Error"].is_null()) { 200 } else { 207 };
        Self::json_text(status, Value::Array(items).to_string())
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

impl ApiError {
    pub fn to_json(&self) -> Value {
        let category = match self.status {
            401 => "Authentication",
            403 => "Permission",
            404 => "NotFound",
            409 => "Conflict",
            412 => "PreconditionFailed",
            422 => "Unprocessable",
            429 => "TooManyRequests",
            500.. => "Unexpected",
            _ => "UserInput",
        };
        json!({ "Status": self.status, "Type": category, "Message": self.message })
    }
}

impl From<ApiError> for Response {
    fn from(error: ApiError) -> Self {
        Self::json_text(error.status, json!({ "Error": error.to_json(), "message": error.message }).to_string())
    }
}
