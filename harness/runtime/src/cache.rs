//! An on-disk cache of compiled code. Any cache error falls back to compiling the component.

use std::fs::{DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use etcetera::BaseStrategy;
use wasmtime::Engine;
use wasmtime::component::Component;

/// The CRC-32 of any byte sequence that ends in its own CRC-32.
const CRC32_RESIDUE: u32 = 0x2144_df1c;

/// `store` deletes entries older than this. An entry that is still in use is then recompiled.
const ENTRY_TTL: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Returns `$CUBFN_CACHE_DIR`, or `cubfn` in the user's cache directory.
pub fn find_cache_directory() -> Option<PathBuf> {
    let default = || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("cubfn"));
    env::var_os("CUBFN_CACHE_DIR").map(PathBuf::from).or_else(default)
}

pub(crate) struct Cache {
    /// The per-user cache, the only one that is written.
    user_directory: Option<PathBuf>,
    /// The read-only cache that a package installs with the binary.
    package_directory: Option<PathBuf>,
    engine_hash: u64,
}

impl Cache {
    pub fn new(engine: &Engine) -> Self {
        let prefix = env::current_exe()
            .and_then(fs::canonicalize)
            .ok()
            .and_then(|binary| Some(binary.parent()?.parent()?.to_owned()));
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self {
            user_directory: find_cache_directory().map(|root| root.join("code")),
            package_directory: prefix.map(|prefix| prefix.join("lib/cubfn/code")),
            engine_hash: hasher.finish(),
        }
    }

    fn file_name(&self, digest: &str) -> String {
        format!("{digest}-{:016x}", self.engine_hash)
    }

    pub fn load(&self, engine: &Engine, digest: &str) -> Option<Component> {
        let name = self.file_name(digest);
        let effective_uid = rustix::process::geteuid().as_raw();
        // The owner of the executable is trusted, because that user already controls the code that runs.
        let get_executable_owner = || Some(env::current_exe().ok()?.metadata().ok()?.uid());
        let file =
            (self.user_directory.as_ref().and_then(|directory| open_trusted(&directory.join(&name), effective_uid)))
                .or_else(|| open_trusted(&self.package_directory.as_ref()?.join(&name), get_executable_owner()?))?;
        #[allow(unsafe_code, reason = "loading machine code")]
        // SAFETY: this descriptor is the file that `open_trusted` verified. Only a trusted user can write it, its
        // checksum shows that it is unchanged since `store` wrote it, and `store` replaces files by renaming, never in
        // place. Wasmtime rejects code from another version or configuration.
        unsafe {
            Component::deserialize_file(engine, format!("/dev/fd/{}", file.as_raw_fd())).ok()
        }
    }

    pub fn store(&self, digest: &str, component: &Component) {
        let (Some(directory), Ok(code)) = (&self.user_directory, component.serialize()) else { return };
        let write = || -> io::Result<()> {
            DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
            let mut file = tempfile::NamedTempFile::new_in(directory)?;
            file.write_all(&code)?;
            file.write_all(&crc32fast::hash(&code).to_le_bytes())?;
            file.persist(directory.join(self.file_name(digest)))?;
            for entry in fs::read_dir(directory)?.flatten() {
                if entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > ENTRY_TTL) {
                    fs::remove_file(entry.path())?;
                }
            }
            Ok(())
        };
        write().ok();
    }
}

/// Opens `path` if it is a regular file that only `owner` can write and its checksum is valid.
fn open_trusted(path: &Path, owner: u32) -> Option<File> {
    let file = File::open(path).ok()?;
    let metadata = file.metadata().ok()?;
    if !metadata.is_file() || metadata.uid() != owner || metadata.mode() & 0o022 != 0 {
        return None;
    }
    let (mut checksum, mut buffer) = (crc32fast::Hasher::new(), [0; 32 << 10]);
    while let length @ 1.. = (&file).read(&mut buffer).ok()? {
        checksum.update(&buffer[..length]);
    }
    (checksum.finalize() == CRC32_RESIDUE).then_some(file)
}
