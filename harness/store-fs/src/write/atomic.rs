//! Writes files so that a concurrent writer, a full disk or a killed process never corrupts one.
//!
//! Each new text is first written to a temporary file in its target's directory. Only after all are flushed to disk is
//! each renamed over its target.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cubfn_model::{CommitResult, RunError};
use rayon::iter::Either;
use rayon::prelude::*;
use tempfile::TempPath;

use super::FileChange;
use crate::file;
use crate::location::InputLocation;

const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

/// Up to this many files are flushed individually; for more, one `syncfs` is much faster.
const MAX_INDIVIDUAL_FLUSHES: usize = 32;

/// A rename blocks on disk I/O, so the thread count exceeds the core count.
const RENAME_THREAD_COUNT: usize = 8;

const CONFLICT_MESSAGE: &str = "it changed after it was read; run the command again";

/// Prevents other cubfn processes from writing under `root` until the result is dropped.
///
/// Shared locks on the ancestor directories also serialize a writer in a subdirectory with one at the fleet root.
pub(super) fn lock_directory(root: &Path) -> Result<Vec<File>> {
    let deadline = Instant::now() + LOCK_TIMEOUT;
    let mut locks = Vec::new();
    for (directory, handle) in root.ancestors().filter_map(|directory| Some((directory, File::open(directory).ok()?))) {
        // On a file system without locks, the check that each file is unchanged still applies.
        let try_lock = || if directory == root { handle.try_lock() } else { handle.try_lock_shared() };
        while matches!(try_lock(), Err(TryLockError::WouldBlock)) {
            ensure!(
                Instant::now() < deadline,
                "timed out waiting for another process to unlock {}",
                directory.display()
            );
            thread::sleep(Duration::from_millis(5));
        }
        locks.push(handle);
    }
    Ok(locks)
}

pub(super) fn has_text(path: &Path, text: &str) -> bool {
    path.is_file() && file::read(path).is_ok_and(|bytes| bytes == text.as_bytes())
}

/// Writes the Unit files, and then the auxiliary files if those all succeeded. On `Err`, no file was changed.
///
/// The Units come first in `changes`. `sources` has one entry per Unit: the file that its content is copied from, if
/// any.
pub(super) fn write_files(
    location: &InputLocation,
    changes: &[FileChange],
    sources: &[Option<PathBuf>],
) -> Result<CommitResult> {
    let unit_count = sources.len();
    let get_source = |index: usize| sources.get(index).and_then(Option::as_deref);
    let to_write_error = |change: &FileChange, error: anyhow::Error| {
        RunError::in_file(location.display_path(&change.path), format!("not written: {error:#}"))
    };
    let flush_each = changes.len() <= MAX_INDIVIDUAL_FLUSHES || !cfg!(target_os = "linux");
    let mut directories = CreatedDirectories::default();
    for (index, change) in changes.iter().enumerate().filter(|(_, change)| change.before.is_none()) {
        location
            .resolve_write_path(&change.path)
            .and_then(|target| Ok(directories.create_parents(&target, get_source(index))?))
            .map_err(|error| to_write_error(change, error))?;
    }
    let stage = |(index, change)| {
        StagedFile::new(location, change, get_source(index), flush_each).map_err(|error| to_write_error(change, error))
    };
    let mut staged: Vec<_> = changes.par_iter().enumerate().map(stage).collect::<Result<_, _>>()?;
    #[cfg(target_os = "linux")]
    if !flush_each {
        rustix::fs::syncfs(File::open(&location.root)?).context("cannot flush the new files to disk")?;
    }
    let auxiliary_files = staged.split_off(unit_count);
    let rename_pool =
        rayon::ThreadPoolBuilder::new().num_threads(RENAME_THREAD_COUNT.min(unit_count.max(1))).build()?;
    let persist = |(index, staged): (usize, StagedFile)| match staged.persist() {
        Ok(()) => Either::Left(index),
        Err(error) => Either::Right(to_write_error(&changes[index], error)),
    };
    let (written, mut failed): (_, Vec<_>) =
        rename_pool.install(|| staged.into_par_iter().enumerate().partition_map(persist));
    if failed.is_empty() {
        failed.extend((unit_count..).zip(auxiliary_files).map(persist).find_map(Either::right));
    }
    Ok(CommitResult { written, failed })
}

/// Directories created for new files. Those that are still empty are removed on drop.
#[derive(Default)]
struct CreatedDirectories(Vec<PathBuf>);

impl CreatedDirectories {
    fn create_parents(&mut self, file: &Path, source: Option<&Path>) -> io::Result<()> {
        // The file's parent directory gets no wider permissions than the directory of `source`.
        let source_mode =
            source.and_then(|source| source.parent()?.metadata().ok()).map_or(0o777, |metadata| metadata.mode());
        let missing: Vec<_> = file.ancestors().skip(1).take_while(|directory| !directory.exists()).collect();
        for directory in missing.into_iter().rev() {
            let mode = if file.parent() == Some(directory) { source_mode & 0o777 | 0o700 } else { 0o777 };
            DirBuilder::new().mode(mode).create(directory)?;
            self.0.push(directory.to_owned());
        }
        Ok(())
    }
}

impl Drop for CreatedDirectories {
    fn drop(&mut self) {
        self.0.iter().rev().for_each(|directory| drop(fs::remove_dir(directory)));
    }
}

struct StagedFile {
    target: PathBuf,
    /// The expected current content of `target`. `None` if it is new.
    original: Option<Vec<u8>>,
    /// None if the target is to be deleted.
    temporary: Option<TempPath>,
}

impl StagedFile {
    fn new(location: &InputLocation, change: &FileChange, source: Option<&Path>, flush: bool) -> Result<Self> {
        let target = location.resolve_write_path(&change.path)?;
        let original = change.before.as_ref().map(|_| file::read(&target)).transpose().context(CONFLICT_MESSAGE)?;
        ensure!(
            original.clone().and_then(|bytes| cubfn_yaml::decode(bytes).ok()).as_deref() == change.before.as_deref(),
            CONFLICT_MESSAGE
        );
        let Some(text) = &change.after else { return Ok(Self { target, original, temporary: None }) };
        // An interrupted commit may have created the file already.
        let original = original.or_else(|| has_text(&target, text).then(|| text.as_bytes().to_vec()));
        let source = source.map(fs::metadata).transpose().context(CONFLICT_MESSAGE)?;

        // The name is deterministic, so that the next write removes a file left by a killed process.
        let name = format!(".{}.cubfn-new", crate::paths::file_name(&change.path));
        let directory = target.parent().unwrap_or(&location.root);
        let _ = fs::remove_file(directory.join(&name));
        let mode = Permissions::from_mode(if original.is_some() || source.is_some() { 0o600 } else { 0o666 });
        let (mut handle, temporary) = tempfile::Builder::new()
            .prefix(&name)
            .rand_bytes(0)
            .permissions(mode)
            .tempfile_in(directory)
            .map_err(|error| io::Error::from(error.kind()))?
            .into_parts();
        handle.write_all(&file::encode_like(original.as_deref().unwrap_or_default(), text))?;
        if original.is_some() {
            let metadata = fs::metadata(&target)?;
            // Changing the owner needs root; on failure the current user owns the file.
            let _ = fchown(&handle, Some(metadata.uid()), Some(metadata.gid()))
                .or_else(|_| fchown(&handle, None, Some(metadata.gid())));
            // Content from a file that the group or others cannot read does not become readable to them.
            let is_readable = |read_bit: u32| source.as_ref().is_none_or(|source| source.mode() & read_bit != 0);
            let denied = if is_readable(0o004) {
                0
            } else if is_readable(0o040) {
                0o007
            } else {
                0o077
            };
            handle.set_permissions(Permissions::from_mode(metadata.mode() & !denied))?;
        } else if let Some(source) = source {
            // If the source's group cannot be preserved, limit the group permissions to those of others.
            let mode = source.mode() & 0o777;
            let keeps_group = fchown(&handle, None, Some(source.gid())).is_ok();
            let mode = if keeps_group { mode } else { mode & (0o707 | (mode & 0o007) << 3) };
            handle.set_permissions(Permissions::from_mode(mode))?;
        }
        if flush {
            handle.sync_all()?;
        }
        Ok(Self { target, original, temporary: Some(temporary) })
    }

    fn persist(self) -> Result<()> {
        // Editors take no lock, so compare the content again immediately before the rename.
        ensure!(self.original.is_none() || file::read(&self.target).ok() == self.original, CONFLICT_MESSAGE);
        match self.temporary {
            Some(temporary) if self.original.is_some() => {
                temporary.persist(&self.target).map_err(|failure| failure.error)?
            }
            Some(temporary) => temporary.persist_noclobber(&self.target).map_err(|failure| failure.error)?,
            None => fs::remove_file(&self.target)?,
        }
        Ok(())
    }
}
