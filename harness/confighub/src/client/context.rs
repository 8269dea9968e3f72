//! Reads the login context that `cub` stores in its configuration directory.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::credentials::{self, Credentials, read_variable};

const NOT_LOGGED_IN: &str = "not logged in to ConfigHub; run `cub auth login`, or set CONFIGHUB_URL and \
                             CONFIGHUB_AUTH_PRIVATE_KEY, or CUB_SERVER and CUB_TOKEN";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Config {
    current_context: String,
    contexts: Vec<Context>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Context {
    name: String,
    coordinate: Coordinate,
    metadata: Metadata,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Coordinate {
    #[serde(rename = "serverURL")]
    server_url: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    token_file: String,
    private_key: String,
}

pub(super) fn load_active_context() -> anyhow::Result<(String, Credentials)> {
    let config_directory = match read_variable("CUB_CONFIG") {
        Some(config_directory) => PathBuf::from(config_directory),
        None => etcetera::home_dir()?.join(".confighub"),
    };
    let file = config_directory.join("config.yaml");
    let config: Config = yaml_serde::from_str(&read_file(&file).context(NOT_LOGGED_IN)?)
        .with_context(|| format!("cannot read {}", file.display()))?;
    let name = read_variable("CUB_CONTEXT").unwrap_or(config.current_context);
    let Context { coordinate: Coordinate { server_url }, metadata, .. } =
        (config.contexts.into_iter().find(|context| context.name == name))
            .with_context(|| format!("{} has no context {name:?}", file.display()))
            .context(NOT_LOGGED_IN)?;

    // Silently using the context's organisation when the user specified another server would give wrong results.
    for variable_name in ["CUB_SERVER", "CONFIGHUB_URL"] {
        let is_same_server = read_variable(variable_name)
            .is_none_or(|url| url.trim_end_matches('/') == server_url.trim_end_matches('/'));
        ensure!(
            is_same_server,
            "{variable_name} is not the server of the `cub` context {name:?}, and has no credentials of its own"
        );
    }

    if !metadata.private_key.is_empty() {
        let file = resolve_key_file(&config_directory, &metadata.private_key)?;
        let key =
            credentials::parse_key(&read_file(&file)?).with_context(|| format!("cannot use {}", file.display()))?;
        return Ok((server_url, key));
    }
    let tokens =
        read_file(&config_directory.join("tokens").join(expand_home(&metadata.token_file)?)).context(NOT_LOGGED_IN)?;
    let tokens: Value = serde_json::from_str(&tokens).context(NOT_LOGGED_IN)?;
    let token = tokens["accessToken"].as_str().filter(|token| !token.is_empty()).context(NOT_LOGGED_IN)?;
    Ok((server_url, Credentials::Token(token.into())))
}

/// `reference` is a path, or an alias for a file under `keys/`.
fn resolve_key_file(config_directory: &Path, reference: &str) -> anyhow::Result<PathBuf> {
    if reference.contains(std::path::is_separator) || reference.ends_with(".jwk") {
        return expand_home(reference);
    }
    Ok(config_directory.join("keys").join(format!("{reference}.jwk")))
}

fn expand_home(path: &str) -> anyhow::Result<PathBuf> {
    Ok(match path.strip_prefix("~/") {
        Some(rest) => etcetera::home_dir()?.join(rest),
        None => PathBuf::from(path),
    })
}

fn read_file(file: &Path) -> anyhow::Result<String> {
    std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))
}
