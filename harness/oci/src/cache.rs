//! A content-addressed cache of pulled artifacts, so that pinned references work offline.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::client::Client;
use crate::layout::{compute_digest, parse_single_layer};
use crate::reference::Reference;
use crate::{Artifact, registry};

pub struct ArtifactCache {
    /// `None` disables caching.
    pub directory: Option<PathBuf>,
    pub max_bytes: usize,
}

impl ArtifactCache {
    /// Like `get`, but fails unless `reference` is pinned to a digest. Pulls only on a cache miss.
    pub fn get_pinned(&self, reference: &str) -> Result<Artifact> {
        ensure!(
            Reference::parse(reference)?.digest.is_some(),
            "{reference} is not pinned to a digest; `cubfn function pull` prints the pinned reference"
        );
        self.get(reference)
    }

    /// Returns the artifact for a tag or digest. Digests are verified for both cached and pulled content.
    pub fn get(&self, reference: &str) -> Result<Artifact> {
        let reference = Reference::parse(reference)?;
        let read_cached = |digest| {
            let component = self.read_blob(&parse_single_layer(&self.read_blob(digest)?).ok()?.digest)?;
            Some(Artifact { pinned_reference: reference.format_pinned(digest), component })
        };
        let pull = || -> Result<_> {
            let (manifest, component) = registry::pull(&mut Client::for_pull(&reference)?, &reference, self.max_bytes)?;
            // A failed cache write is ignored: it only causes another pull.
            self.write_blob(&component).and_then(|()| self.write_blob(&manifest)).ok();
            Ok(Artifact { pinned_reference: reference.format_pinned(&compute_digest(&manifest)), component })
        };
        (reference.digest.as_deref().and_then(read_cached))
            .map_or_else(|| pull().with_context(|| format!("cannot pull {reference}")), Ok)
    }

    fn get_blob_path(&self, digest: &str) -> Option<PathBuf> {
        let hex = digest.strip_prefix("sha256:").filter(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        Some(self.directory.as_ref()?.join(hex))
    }

    fn read_blob(&self, digest: &str) -> Option<Vec<u8>> {
        fs::read(self.get_blob_path(digest)?).ok().filter(|bytes| compute_digest(bytes) == digest)
    }

    fn write_blob(&self, bytes: &[u8]) -> io::Result<()> {
        let (Some(directory), Some(file)) = (&self.directory, self.get_blob_path(&compute_digest(bytes))) else {
            return Ok(());
        };
        fs::create_dir_all(directory)?;
        let mut temp_file = tempfile::NamedTempFile::new_in(directory)?;
        temp_file.write_all(bytes)?;
        temp_file.persist(file)?;
        Ok(())
    }
}
