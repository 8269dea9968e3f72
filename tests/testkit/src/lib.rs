//! Runs the built cubfn binary on temporary fleets.

mod guest;
mod page;
mod run;
mod temp_fleet;
mod terminal;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub use guest::{build_example_planner, build_misbehaving_guardrail, build_misbehaving_mutation};
pub use page::Page;
pub use run::{Finding, RunOutput};
pub use temp_fleet::TempFleet;

/// The `--today` value for every test that does not pass its own.
pub const TODAY: &str = "2027-01-02";

/// Resolves `path` against the repository root.
pub fn get_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join(path)
}

/// Resolves `path` against the reference data that some suites need: `$SHARED`, or `shared` next to the repository.
pub fn get_shared_path(path: &str) -> PathBuf {
    let path = env::var_os("SHARED").map_or_else(|| get_repository_path("../shared"), PathBuf::from).join(path);
    assert!(path.exists(), "this suite needs {}", path.display());
    path
}

/// Test executables are built in `build/PACKAGE/HASH/out`, under the binary's directory.
pub fn get_binary_path() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(5).unwrap().join("cubfn")
}

/// A command for the binary, with a warm code cache, isolated from the developer's credentials, proxies and CI
/// settings.
pub fn create_command() -> Command {
    // Filled once, so that parallel tests do not each compile the same components.
    static CACHE: LazyLock<PathBuf> = LazyLock::new(|| {
        let cache = env::var_os("CUBFN_CACHE_DIR")
            .map_or_else(|| get_binary_path().with_file_name("test-cache"), PathBuf::from);
        let directory = tempfile::tempdir().unwrap();
        RunOutput::capture(create_isolated_command(&cache).current_dir(&directory).args(["function", "export", "."]))
            .assert_exit_code(0);
        cache
    });
    create_isolated_command(&CACHE)
}

fn create_isolated_command(cache: &Path) -> Command {
    let mut command = Command::new(get_binary_path());
    command.env_clear().env("PATH", env::var_os("PATH").unwrap_or_default()).env("CUBFN_CACHE_DIR", cache);
    command.env("HOME", cache.join("no-home")).env("GIT_CONFIG_NOSYSTEM", "1");
    command
}
