//! Resolves a user-supplied path to its input source, fleet root and git repository.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};

use crate::file_names::{CHART_FILE, POLICY_FILE};
use crate::{file, paths};

/// The path assigned to a stream, and therefore its Unit's slug.
pub(crate) const STREAM_PATH: &str = "stdin";

pub(crate) struct InputLocation {
    pub source: Source,
    /// The canonical path of the fleet root.
    pub root: PathBuf,
    /// The directory that is read, or that contains the input file, relative to `root`.
    pub start: String,
    /// The root of the git work tree.
    pub repository: Option<PathBuf>,
    /// `start` as specified on the command line.
    specified_path: PathBuf,
}

pub(crate) enum Source {
    Directory,
    /// The path relative to the fleet root.
    File(String),
    /// Standard input or a pipe, which can be read once and never written.
    Stream {
        path: PathBuf,
        bytes: OnceLock<io::Result<Vec<u8>>>,
    },
}

impl InputLocation {
    pub fn resolve(path: &Path) -> Result<Self> {
        let describe_read_error = || format!("cannot read {}", path.display());
        let metadata = (path != "-").then(|| fs::metadata(path)).transpose().with_context(describe_read_error)?;
        let (is_directory, is_file) =
            metadata.map_or((false, false), |metadata| (metadata.is_dir(), metadata.is_file()));
        // `/dev/stdin` resolves to a file when input is redirected, but that file's directory is not a fleet.
        let is_file = is_file && !path.parent().is_some_and(|parent| parent == "/dev" || parent == "/dev/fd");
        let specified_path =
            if is_directory { path } else { path.parent().filter(|_| is_file).unwrap_or(Path::new("")) };
        let directory = Path::new(".").join(specified_path).canonicalize().with_context(describe_read_error)?;

        let repository = directory.ancestors().find(|ancestor| ancestor.join(".git").exists()).map(Path::to_owned);
        let is_in_repository =
            |ancestor: &&Path| repository.as_ref().is_none_or(|repository_root| ancestor.starts_with(repository_root));
        let ancestors = || directory.ancestors().take_while(is_in_repository);
        let root = ancestors().find(|ancestor| ancestor.join(POLICY_FILE).is_file());
        let root = root
            .or_else(|| ancestors().find(|ancestor| file::is_space_directory(ancestor)))
            .unwrap_or(&directory)
            .to_owned();

        let start =
            directory.strip_prefix(&root)?.to_str().context("the directory name is not valid UTF-8")?.to_owned();
        let source = match path.file_name() {
            _ if is_directory => Source::Directory,
            Some(name) if is_file => {
                Source::File(paths::join(&start, name.to_str().context("the file name is not valid UTF-8")?))
            }
            _ => Source::Stream { path: path.to_owned(), bytes: OnceLock::new() },
        };
        let specified_path = specified_path.strip_prefix(".").unwrap_or(specified_path).to_owned();
        Ok(Self { source, root, start, repository, specified_path })
    }

    /// Returns the name and the bytes of a stream source, which is read on the first call.
    pub fn read_stream(&self) -> Option<(&Path, &io::Result<Vec<u8>>)> {
        let Source::Stream { path, bytes } = &self.source else { return None };
        Some((path, bytes.get_or_init(|| if path == "-" { file::read_from(io::stdin()) } else { file::read(path) })))
    }

    /// The path of the one file or stream that is read. `None` for a directory.
    pub fn single_path(&self) -> Option<&str> {
        match &self.source {
            Source::Directory => None,
            Source::File(path) => Some(path),
            Source::Stream { .. } => Some(STREAM_PATH),
        }
    }

    /// Whether `path` is in the directory that is listed recursively.
    pub fn is_in_listed_directory(&self, path: &str) -> bool {
        matches!(self.source, Source::Directory) && paths::contains(&self.start, path)
    }

    /// Reads a regular file that another file references. Returns `None` if it is missing or outside the repository.
    pub fn read_file(&self, path: &str) -> Option<Vec<u8>> {
        let absolute_path = self.root.join(path);
        let is_inside = self.repository.is_none() || !self.to_repository_path(path).starts_with("..");
        (is_inside && absolute_path.is_file()).then(|| file::read(&absolute_path).ok()).flatten()
    }

    /// Finds the chart directories among `paths` and among the ancestors of `start`.
    pub fn find_charts<'p>(&self, paths: impl Iterator<Item = &'p str>) -> HashSet<String> {
        let listed = paths
            .filter(|path| paths::file_name(path) == CHART_FILE)
            .map(|path| paths::parent_directory(path).to_owned());
        let ancestors =
            paths::ancestors(&self.start).filter(|directory| self.root.join(directory).join(CHART_FILE).is_file());
        listed.chain(ancestors.map(String::from)).collect()
    }

    /// Converts `file`, which is in the repository but need not exist, to a path relative to the fleet root.
    pub fn to_root_relative(&self, file: &Path) -> Option<String> {
        let file = std::path::absolute(file).ok()?;
        let (existing, directory) =
            file.ancestors().skip(1).find_map(|ancestor| Some((ancestor, ancestor.canonicalize().ok()?)))?;
        let absolute_path = directory.join(file.strip_prefix(existing).ok()?);
        let repository_path = absolute_path.strip_prefix(self.repository.as_ref()?).ok()?.to_str()?;
        Some(paths::rebase(repository_path, &self.to_repository_path(""), ""))
    }

    /// The name of the root directory, which is the slug of the root Space.
    pub fn root_name(&self) -> String {
        self.root.file_name().map_or("root".into(), |name| name.to_string_lossy().into_owned())
    }

    /// Formats `path` so that it resolves from the working directory, using the prefix that the user specified.
    pub fn display_path(&self, path: &str) -> String {
        if let Some((name, _)) = self.read_stream().filter(|_| path == STREAM_PATH) {
            return if name == "-" { "<stdin>".into() } else { name.display().to_string() };
        }
        let display_path = match paths::strip_directory(&self.start, path)
            .filter(|rest| !rest.starts_with("../") && *rest != "..")
        {
            Some("") => self.specified_path.clone(),
            Some(rest) => self.specified_path.join(rest),
            None => {
                let absolute_path = self.root.join(path);
                env::current_dir()
                    .ok()
                    .and_then(|working_directory| Some(absolute_path.strip_prefix(working_directory).ok()?.to_owned()))
                    .unwrap_or(absolute_path)
            }
        };
        if display_path == Path::new("") { ".".into() } else { display_path.to_string_lossy().into_owned() }
    }

    /// Converts the display path of a loaded file to a path relative to the fleet root.
    pub fn parse_display_path(&self, display_path: &str) -> Result<String> {
        let rest = Path::new(display_path).strip_prefix(&self.specified_path).ok().and_then(Path::to_str);
        Ok(paths::join(
            &self.start,
            rest.with_context(|| format!("{display_path} is outside the directory that was read"))?,
        ))
    }

    /// Returns the absolute path for writing `path`. Fails if it or an ancestor is a symbolic link.
    pub fn resolve_write_path(&self, path: &str) -> Result<PathBuf> {
        let is_link = |path: &&str| !path.is_empty() && self.root.join(path).is_symlink();
        let link = std::iter::once(path).chain(paths::ancestors(path)).find(is_link);
        ensure!(
            link.is_none(),
            "{} is a symbolic link, and cubfn writes only inside the fleet",
            self.display_path(link.unwrap_or(path))
        );
        Ok(self.root.join(path))
    }

    /// Converts a path relative to the fleet root to one relative to the repository root.
    pub fn to_repository_path(&self, path: &str) -> String {
        let root = self.repository.as_ref().and_then(|repository_root| self.root.strip_prefix(repository_root).ok());
        paths::join(&root.unwrap_or(Path::new("")).to_string_lossy(), path)
    }
}
