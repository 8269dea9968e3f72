//! A fleet in a temporary directory.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::{RunOutput, TODAY};

/// The root directory is named `fleet`, which is therefore the Space of top-level files.
pub struct TempFleet {
    root: PathBuf,
    _parent: TempDir,
}

impl Default for TempFleet {
    fn default() -> Self {
        let parent = TempDir::new().unwrap();
        let root = parent.path().join("fleet");
        fs::create_dir(&root).unwrap();
        Self { root, _parent: parent }
    }
}

impl TempFleet {
    pub fn new() -> Self {
        Self::default()
    }

    /// `files` holds pairs of relative path and contents.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let fleet = Self::new();
        files.iter().for_each(|(path, text)| drop(fleet.write(path, text)));
        fleet
    }

    /// Copies the contents of `directory`.
    pub fn copy_from(directory: &Path) -> Self {
        let fleet = Self::new();
        read_files_recursively(directory).iter().for_each(|(path, bytes)| drop(fleet.write(path, bytes)));
        fleet
    }

    /// Resolves `path` against the root; `""` is the root itself.
    pub fn path(&self, path: &str) -> PathBuf {
        if path.is_empty() { self.root.clone() } else { self.root.join(path) }
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let file = self.path(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, contents).unwrap();
        file
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Replaces every occurrence of `from`, which must be in the file.
    #[track_caller]
    pub fn replace(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{path} does not contain {from:?}");
        self.write(path, text.replace(from, to));
    }

    /// Every file outside `.git`, by path.
    pub fn read_files(&self) -> BTreeMap<String, Vec<u8>> {
        read_files_recursively(&self.root)
    }

    #[track_caller]
    pub fn run_git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.current_dir(&self.root).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]);
        // By default, git would repack a large fleet in the background, concurrently with the next command.
        git.args(["-c", "gc.autoDetach=false"]);
        RunOutput::capture(git.args(arguments)).assert_exit_code(0).stdout
    }

    /// Initializes a git repository if there is none, and commits all files.
    #[track_caller]
    pub fn commit(&self) {
        self.run_git(&["init", "--quiet"]);
        self.run_git(&["add", "--all"]);
        self.run_git(&["commit", "--quiet", "--allow-empty", "--message", "Change the fleet"]);
    }

    /// A command that runs the binary in the root directory, with `--today` defaulting to the test date.
    pub fn create_command(&self, arguments: &[&str]) -> Command {
        let mut command = crate::create_command();
        if !arguments.iter().any(|argument| argument.starts_with("--today")) {
            command.args(["--today", TODAY]);
        }
        command.current_dir(&self.root).args(arguments);
        command
    }

    pub fn run_with_args(&self, arguments: &[&str]) -> RunOutput {
        RunOutput::capture(&mut self.create_command(arguments))
    }

    /// Like `run_with_args`, with `line` split by shell rules.
    pub fn run(&self, line: &str) -> RunOutput {
        let arguments = shlex::split(line).expect("unbalanced quotes in the command line");
        self.run_with_args(&arguments.iter().map(String::as_str).collect::<Vec<_>>())
    }
}

fn read_files_recursively(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    let mut directories = vec![root.to_owned()];
    while let Some(directory) = directories.pop() {
        for entry in fs::read_dir(&directory).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != ".git") {
            let (path, kind) = (entry.path(), entry.file_type().unwrap());
            if kind.is_dir() {
                directories.push(path);
            } else if kind.is_file() {
                files.insert(path.strip_prefix(root).unwrap().to_str().unwrap().into(), fs::read(&path).unwrap());
            }
        }
    }
    files
}
