//! The URLs that a registry client may request.

use std::fmt;
use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use ureq::http::Uri;

/// An absolute HTTP or HTTPS URL. It is displayed without its query, which may hold a signature.
#[derive(Clone)]
pub(crate) struct Url(Uri);

impl Url {
    /// As in Docker, only a loopback registry is accessed without TLS.
    pub fn from_registry(registry: &str) -> Result<Self> {
        let https = Self::parse(&format!("https://{registry}/"))?;
        if https.is_loopback() { Self::parse(&format!("http://{registry}/")) } else { Ok(https) }
    }

    fn parse(text: &str) -> Result<Self> {
        let uri = text.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        uri.map(Self).context("the URL is not a valid HTTP or HTTPS URL")
    }

    /// Resolves `location` against this URL. Fails if the result would downgrade HTTPS to HTTP.
    pub fn join(&self, location: &str) -> Result<Self> {
        let (scheme, origin) = (self.0.scheme_str().unwrap_or_default(), self.format_origin());
        let has_scheme = location.split(['/', '?']).next().is_some_and(|segment| segment.contains(':'));
        let url = Self::parse(&match location.as_bytes() {
            _ if has_scheme => location.into(),
            [b'/', b'/', ..] => format!("{scheme}:{location}"),
            [b'/', ..] => format!("{origin}{location}"),
            [b'?', ..] => format!("{self}{location}"),
            _ => format!("{origin}{}/{location}", self.0.path().rsplit_once('/').unwrap_or_default().0),
        })?;
        ensure!(url.is_https() || !self.is_https(), "{origin} refers to {url}, which does not use TLS");
        Ok(url)
    }

    pub fn with_parameter(&self, name: &str, value: &str) -> Result<Self> {
        let separator = if self.0.query().is_some() { '&' } else { '?' };
        Self::parse(&format!("{}{separator}{name}={}", self.0, utf8_percent_encode(value, NON_ALPHANUMERIC)))
    }

    pub fn as_uri(&self) -> &Uri {
        &self.0
    }

    pub fn is_https(&self) -> bool {
        self.0.scheme_str() == Some("https")
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.0.host().unwrap_or_default();
        host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    pub fn has_same_origin(&self, other: &Self) -> bool {
        self.format_origin() == other.format_origin()
    }

    /// The scheme, the host in lower case, and the port unless it is the default.
    fn format_origin(&self) -> String {
        let default_port = if self.is_https() { 443 } else { 80 };
        let port = self.0.port_u16().filter(|port| *port != default_port).map(|port| format!(":{port}"));
        let (scheme, host) = (self.0.scheme_str().unwrap_or_default(), self.0.host().unwrap_or_default());
        format!("{scheme}://{}{}", host.to_ascii_lowercase(), port.unwrap_or_default())
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", self.format_origin(), self.0.path())
    }
}

#[cfg(test)]
mod tests {
    use super::Url;

    #[test]
    fn resolves_locations() {
        let base = Url::parse("https://a.example/v2/b/c?d=1").unwrap();
        for (location, expected, has_same_origin) in [
            ("/e?f=g:h", "https://a.example/e?f=g:h", true),
            ("e", "https://a.example/v2/b/e", true),
            ("?e", "https://a.example/v2/b/c?e", true),
            ("https://A.example:443/e", "https://A.example:443/e", true),
            ("https://a.example:444/e", "https://a.example:444/e", false),
            ("//b.example/e", "https://b.example/e", false),
        ] {
            let url = base.join(location).unwrap();
            assert_eq!((&*url.as_uri().to_string(), url.has_same_origin(&base)), (expected, has_same_origin));
        }
        for location in ["http://a.example/e", "http://localhost/e", "file:///e", "/a b"] {
            assert!(base.join(location).is_err(), "{location}");
        }
    }

    #[test]
    fn only_loopback_registries_use_http() {
        for (registry, is_https) in [("localhost:5000", false), ("127.0.0.1", false), ("localhost.example", true)] {
            assert_eq!(Url::from_registry(registry).unwrap().is_https(), is_https, "{registry}");
        }
    }
}
