//! The hook that `cub plugin install` runs once to get the plugin's command manifest.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::json;

use crate::output::CommandOutput;

/// Writes the manifest if the process was started as a plugin hook; otherwise returns `None`.
pub fn run_plugin_hook() -> Option<Result<CommandOutput>> {
    let is_hook = env::var("CUB_PLUGIN_HOOK").is_ok_and(|hook| matches!(hook.as_str(), "install" | "upgrade"));
    (is_hook && env::args_os().len() == 1).then(write_manifest)
}

fn write_manifest() -> Result<CommandOutput> {
    let plugin_directory = env::var_os("CUB_PLUGIN_DIR").context("CUB_PLUGIN_HOOK needs CUB_PLUGIN_DIR")?;
    let program = env::current_exe()?;
    let entrypoint = program
        .file_name()
        .and_then(|name| name.to_str())
        .with_context(|| format!("the name of the executable {program:?} is not valid UTF-8"))?;
    let manifest = json!({
        "name": "fn",
        "version": env!("CARGO_PKG_VERSION"),
        "commands": [{ "name": "fn", "summary": "Check, grade and edit EKS clusters", "entrypoint": entrypoint }],
    });
    let file = Path::new(&plugin_directory).join("cub-plugin.yaml");
    // JSON is valid YAML.
    fs::write(&file, format!("{manifest:#}\n")).with_context(|| format!("cannot write {}", file.display()))?;
    Ok(CommandOutput::default())
}
