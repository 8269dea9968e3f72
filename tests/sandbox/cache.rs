//! A corrupt, unwritable or non-private code cache affects only performance.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use cubfn_testkit::{RunOutput, TempFleet};

use crate::sandbox::create_fleet;

fn run_with_cache(fleet: &TempFleet, cache: &Path) {
    let run =
        RunOutput::capture(fleet.create_command(&["do", "./guardrail.wasm", "hello"]).env("CUBFN_CACHE_DIR", cache));
    assert_eq!(run.assert_exit_code(1).findings()[0].message, "hello");
}

/// The cache also holds the built-in functions that define the scope.
fn find_entry(cache: &Path) -> PathBuf {
    let digest = cubfn_runtime::compute_digest(cubfn_testkit::build_misbehaving_guardrail());
    let mut entries = fs::read_dir(cache.join("code")).unwrap().map(|entry| entry.unwrap().path());
    entries.find(|path| path.file_name().unwrap().to_str().unwrap().starts_with(&digest)).unwrap()
}

#[test]
fn cache_is_private_and_reused() {
    let fleet = create_fleet();
    let cache = fleet.path(".cache");
    run_with_cache(&fleet, &cache);
    let original_metadata = find_entry(&cache).metadata().unwrap();
    assert_eq!(
        (original_metadata.mode() & 0o777, cache.join("code").metadata().unwrap().mode() & 0o777),
        (0o600, 0o700)
    );

    run_with_cache(&fleet, &cache);
    assert_eq!(find_entry(&cache).metadata().unwrap().ino(), original_metadata.ino());
}

#[test]
fn replaces_corrupt_or_world_writable_entry() {
    let fleet = create_fleet();
    let cache = fleet.path(".cache");
    run_with_cache(&fleet, &cache);
    let entry = find_entry(&cache);
    let original = fs::read(&entry).unwrap();
    let mut flipped = original.clone();
    flipped[original.len() / 3] ^= 1;

    for (bytes, mode) in
        [(&flipped[..], 0o600), (&original[..original.len() / 2], 0o600), (&[], 0o600), (&original, 0o666)]
    {
        fs::write(&entry, bytes).unwrap();
        fs::set_permissions(&entry, Permissions::from_mode(mode)).unwrap();
        run_with_cache(&fleet, &cache);
        assert!(fs::read(&entry).unwrap() == original);
        assert_eq!(entry.metadata().unwrap().mode() & 0o777, 0o600);
    }
}

#[test]
fn runs_without_cache_when_directory_cannot_be_created() {
    let fleet = create_fleet();
    run_with_cache(&fleet, &fleet.path("settings.yaml/cache"));
}
