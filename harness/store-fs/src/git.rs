//! Runs the `git` command. Paths are relative to the repository root.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result, ensure};

const UNSHALLOW_ADVICE: &str =
    "; this clone is shallow, so run `git fetch --unshallow` (in GitHub Actions, check out with `fetch-depth: 0`)";

#[derive(Clone, Copy)]
pub(crate) struct Git<'p>(pub &'p Path);

pub(crate) struct Object {
    pub id: String,
    pub kind: String,
    pub bytes: Vec<u8>,
}

impl Git<'_> {
    pub fn build_command(self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        // A hook's environment may describe another repository, or an index that is not the work tree's.
        for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"] {
            command.env_remove(inherited);
        }
        command.current_dir(self.0).args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments);
        command
    }

    /// Runs git with `path` as a literal pathspec and returns its standard output.
    pub fn run_for_path(self, arguments: &[&str], path: &str) -> Result<String> {
        capture_stdout(self.build_command(arguments).args(["--", &to_pathspec(path)]))
    }

    /// Reads objects by name, such as `HEAD:a.yaml`. A missing object is `None`.
    pub fn read_objects<S: AsRef<str> + Sync>(self, names: &[S]) -> Result<Vec<Option<Object>>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let request: String = names.iter().map(|name| name.as_ref().replace('\n', " ") + "\n").collect();
        let response = run_with_stdin(
            &mut self.build_command(&["cat-file", "--batch", "--buffer", "--follow-symlinks"]),
            request.as_bytes(),
        )?;
        let mut rest = &response[..];
        let mut parse_next = || {
            let (header, after) = rest.split_at(rest.iter().position(|&byte| byte == b'\n')? + 1);
            rest = after;
            // A link that cannot be followed has a header of two words, and a body.
            let (object, size) = match str::from_utf8(header).ok()?.split_whitespace().collect::<Vec<_>>()[..] {
                [id, kind, size] => (Some((id, kind)), size),
                ["symlink" | "dangling" | "loop" | "notdir", size] => (None, size),
                _ => return None,
            };
            let (bytes, after) = after.split_at_checked(size.parse().ok()?)?;
            rest = after.get(1..)?;
            object.map(|(id, kind)| Object { id: id.into(), kind: kind.into(), bytes: bytes.into() })
        };
        Ok(names.iter().map(|_| parse_next()).collect())
    }

    /// Resolves `revision` to a commit id.
    pub fn resolve_commit(self, revision: &str) -> Result<Option<String>> {
        Ok(self.read_objects(&[format!("{revision}^{{commit}}")])?.pop().flatten().map(|commit| commit.id))
    }

    /// Lists the object id of each file under `directory` in `tree`. A symbolic link or a submodule has `None`.
    pub fn list_files(self, tree: &str, directory: &str) -> Result<HashMap<String, Option<String>>> {
        let listing = self.run_for_path(&["ls-tree", "-r", "-z", tree], directory)?;
        let parse_entry = |line: &str| {
            let (details, path) = line.split_once('\t')?;
            let id = details.rsplit(' ').next().filter(|_| details.starts_with("100"));
            Some((path.to_owned(), id.map(str::to_owned)))
        };
        Ok(listing.split('\0').filter_map(parse_entry).collect())
    }

    /// The entries of the index below the working directory, as `git ls-files -z -v --stage` prints them.
    pub fn list_index(self) -> Result<String> {
        capture_stdout(&mut self.build_command(&["ls-files", "-z", "-v", "--stage"]))
    }

    /// Returns the remediation for a missing revision if the clone is shallow.
    pub fn suggest_unshallow(self) -> Option<&'static str> {
        let is_shallow = capture_stdout(&mut self.build_command(&["rev-parse", "--is-shallow-repository"])).ok()?;
        (is_shallow == "true").then_some(UNSHALLOW_ADVICE)
    }
}

pub(crate) fn to_pathspec(path: &str) -> String {
    if path.is_empty() { ".".into() } else { format!(":(literal){path}") }
}

/// Runs `command` and returns its standard output without trailing newlines.
pub(crate) fn capture_stdout(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8_lossy(&run_with_stdin(command, b"")?).trim_end_matches('\n').to_owned())
}

fn run_with_stdin(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().context(
        "cannot run git, which is required to list the repository's files and read the baseline; install it",
    )?;
    let stdin = child.stdin.take().filter(|_| !input.is_empty());
    let output = thread::scope(|scope| {
        // If git closes its input early, its exit status reports the error.
        let _writer = stdin.map(|mut stdin| scope.spawn(move || stdin.write_all(input).ok()));
        child.wait_with_output()
    })?;
    ensure!(output.status.success(), "git failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}
