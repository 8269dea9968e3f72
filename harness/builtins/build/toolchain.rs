//! Runs the host's cargo and rustc for the WebAssembly target.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub const TARGET: &str = "wasm32-unknown-unknown";

/// Installs the standard library for [`TARGET`] with rustup if it is missing.
pub fn install_target() -> Result<()> {
    let output = create_rustc_command()
        .args(["--print=target-libdir", "--target", TARGET])
        .output()
        .context("cannot run rustc")?;
    let is_installed = Path::new(str::from_utf8(&output.stdout)?.trim_end()).is_dir();
    let install =
        || Command::new("rustup").args(["target", "add", TARGET]).status().is_ok_and(|status| status.success());
    ensure!(is_installed || install(), "the {TARGET} target is not installed; run `rustup target add {TARGET}`");
    Ok(())
}

pub fn create_rustc_command() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
}

pub fn create_cargo_command() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    // These apply to the host's build only.
    for variable in ["RUSTC_WORKSPACE_WRAPPER", "RUSTC_WRAPPER", "CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS"] {
        cargo.env_remove(variable);
    }
    cargo
}
