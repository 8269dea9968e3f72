//! Kubernetes' URL library: splits an absolute URL or an absolute path into its components.

use std::collections::HashMap;

use cel::common::types::{CelBool, CelList, CelMap, CelMapKey, CelString};
use cel::{Env, ExecutionError, add_member_overload, add_overload};

use super::super::values::BoxedValue;
use super::{CelResult, DeclarationResult, to_cel_strings};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Url {
    scheme: String,
    hostname: String,
    port: String,
    host: String,
    path: String,
    query: String,
}

opaque!(Url, "kubernetes.URL");

pub fn declare(env: &mut Env) -> DeclarationResult {
    add_overload!(env, fn url: (CelString) -> Result<Url>)?;
    add_overload!(env, fn is_url: (CelString) -> CelBool, name = "isURL")?;
    add_member_overload!(env, fn get_scheme: (Url) -> CelString)?;
    add_member_overload!(env, fn get_host: (Url) -> CelString)?;
    add_member_overload!(env, fn get_hostname: (Url) -> CelString)?;
    add_member_overload!(env, fn get_port: (Url) -> CelString)?;
    add_member_overload!(env, fn get_escaped_path: (Url) -> CelString)?;
    add_member_overload!(env, fn get_query: (Url) -> CelMap)
}

pub fn parse(text: &str) -> Option<Url> {
    if text.contains(|character: char| character.is_ascii_control()) {
        return None;
    }
    let text = text.split('#').next()?;
    let (text, query) = text.split_once('?').unwrap_or((text, ""));
    let (scheme, rest) = if text.starts_with('/') { ("", text) } else { text.split_once(':')? };
    let is_scheme_char = |character: char| character.is_ascii_alphanumeric() || "+-.".contains(character);
    let is_scheme_valid =
        scheme.starts_with(|first: char| first.is_ascii_alphabetic()) && scheme.chars().all(is_scheme_char);
    let (authority, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", if rest.starts_with('/') { rest } else { "" }),
    };
    let host = authority.rsplit('@').next()?;
    let (hostname, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, ""));
    let is_host_valid =
        !host.contains([' ', '%', '\\', '^', '`', '{', '|', '}']) && port.bytes().all(|byte| byte.is_ascii_digit());
    percent_decode(path)?;
    (is_host_valid && (is_scheme_valid || text.starts_with('/'))).then(|| Url {
        scheme: scheme.to_ascii_lowercase(),
        hostname: hostname.trim_matches(['[', ']']).to_owned(),
        port: port.to_owned(),
        host: host.to_owned(),
        path: path.to_owned(),
        query: query.to_owned(),
    })
}

fn percent_decode(text: &str) -> Option<String> {
    let mut segments = text.split('%');
    let mut bytes = segments.next()?.as_bytes().to_vec();
    for segment in segments {
        let (digits, rest) = segment.split_at_checked(2).filter(|(digits, _)| !digits.starts_with('+'))?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn url(text: &CelString) -> CelResult<Url> {
    // The error omits `text`, because a URL may contain a password.
    parse(text).ok_or_else(|| ExecutionError::function_error("url", "not an absolute URL or path"))
}

fn is_url(text: &CelString) -> CelBool {
    parse(text).is_some().into()
}

fn get_scheme(this: &Url) -> CelString<'static> {
    this.scheme.clone().into()
}

fn get_host(this: &Url) -> CelString<'static> {
    this.host.clone().into()
}

fn get_hostname(this: &Url) -> CelString<'static> {
    this.hostname.clone().into()
}

fn get_port(this: &Url) -> CelString<'static> {
    this.port.clone().into()
}

fn get_escaped_path(this: &Url) -> CelString<'static> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~/!$&'()*+,;=:@[]%".contains(&byte);
    let escape = |byte: u8| if is_allowed(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") };
    this.path.bytes().map(escape).collect::<String>().into()
}

fn get_query(this: &Url) -> CelMap<'static> {
    let mut values_by_key: HashMap<String, Vec<String>> = HashMap::new();
    for pair in this.query.replace('+', " ").split('&').filter(|pair| !pair.is_empty() && !pair.contains(';')) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        if let Some((key, value)) = percent_decode(key).zip(percent_decode(value)) {
            values_by_key.entry(key).or_default().push(value);
        }
    }
    let to_cel_list =
        |values: Vec<String>| Box::new(CelList::from(to_cel_strings(values.iter().map(String::as_str)))) as BoxedValue;
    values_by_key
        .into_iter()
        .map(|(key, values)| (CelMapKey::from(key), to_cel_list(values)))
        .collect::<HashMap<_, _>>()
        .into()
}
