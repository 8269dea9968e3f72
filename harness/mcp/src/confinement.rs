//! Keeps a call inside the fleet that the server was started on.

use std::path::Path;

use anyhow::{Result, ensure};
use cubfn_commands::Options;

/// Fails if the server's own options would read from the protocol's stream, or would set a scope.
pub fn check_server_options(options: &Options) -> Result<()> {
    let baseline = options.against.as_deref().map(Path::new);
    let paths = [("--dir", Some(options.dir())), ("--against", baseline), ("--config", options.config.as_deref())];
    let paths = paths.into_iter().filter_map(|(flag, path)| Some((flag, path?)));
    for (flag, path) in paths.chain(options.crds.iter().map(|path| ("--crds", path.as_path()))) {
        reject_stream(flag, path)?;
    }
    ensure!(options.scope.is_everything(), "a scope belongs in each tool's arguments; narrow the server with --dir");
    Ok(())
}

/// Fails unless a call's `against` is a git revision, or a file or directory inside the server's fleet.
pub fn check_baseline(server: &Options, against: &str) -> Result<()> {
    let path = Path::new(against);
    reject_stream("`against`", path)?;
    let is_allowed = !path.exists() || path.canonicalize()?.starts_with(server.dir().canonicalize()?);
    ensure!(is_allowed, "`against` must be a git revision, or a path inside the fleet");
    Ok(())
}

/// Reading standard input would consume protocol messages, and reading a pipe or a device may block forever.
fn reject_stream(parameter: &str, path: &Path) -> Result<()> {
    ensure!(path != "-", "standard input carries the protocol, so it cannot be {parameter}");
    let is_stream = path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
    ensure!(!is_stream, "{parameter} must be a regular file or a directory, and {} is neither", path.display());
    Ok(())
}
