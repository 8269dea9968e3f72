//! Builds one component for each source file of each function family.
//!
//! Cargo compiles a family once, as a library. Each component is a one-line crate that exports one of its functions,
//! and the linker removes the others, so a component needs only a link step. The runtime wraps the resulting module
//! as a component when it first compiles it.

mod guests;
mod sdk;
mod toolchain;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use guests::{FAMILIES, Guest, Libraries, extract_descriptor};

fn main() -> Result<()> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let guest_crates = FAMILIES.into_iter().chain(["reports"]).map(|name| format!("functions/{name}"));
    let crates = sdk::CRATES.map(String::from).into_iter().chain(guest_crates);
    let sources = crates.flat_map(|directory| ["src", "Cargo.toml"].map(|part| format!("{directory}/{part}")));
    for source in sources.chain(["wit", "Cargo.toml", "Cargo.lock"].map(String::from)) {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }

    fs::write(out_dir.join("sdk_files.rs"), format!("&[\n{}]\n", sdk::format_file_rows(&root)?))?;
    fs::write(out_dir.join("sdk_workspace.toml"), sdk::build_workspace_manifest(&root)?)?;

    // Clippy does not need the components, and it lints the guest crates as libraries.
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    let table = if env::var_os("CLIPPY_ARGS").is_some() { String::new() } else { build_components(&root, &out_dir)? };
    Ok(fs::write(out_dir.join("builtins.rs"), format!("&[\n{table}]\n"))?)
}

/// Returns the rows of `BUILTINS`.
fn build_components(root: &Path, out_dir: &Path) -> Result<String> {
    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/HASH/out; every profile shares the guests.
    let guest_dir = out_dir.ancestors().nth(5).context("OUT_DIR is not inside a target directory")?.join("guests");
    fs::create_dir_all(&guest_dir)?;
    let lock = fs::File::create(guest_dir.join("lock"))?;
    lock.lock()?;

    toolchain::install_target()?;
    let libraries = Libraries::build(root, &guest_dir)?;
    let guests = Guest::discover(root)?;
    let guests_per_thread = guests.len().div_ceil(thread::available_parallelism()?.get()).max(1);
    thread::scope(|scope| {
        let build_rows = |guests: &[Guest]| {
            guests.iter().try_fold(String::new(), |mut rows, guest| {
                let module = guest.link(&libraries, &guest_dir)?;
                let file = out_dir.join(format!("{}.wasm", guest.name));
                fs::write(&file, &module)?;
                let (descriptor, digest) = (extract_descriptor(&module)?, hex::encode(Sha256::digest(&module)));
                writeln!(
                    rows,
                    "Embedded {{ descriptor: {descriptor:?}, module: include_bytes!({file:?}), digest: {digest:?} }},"
                )?;
                anyhow::Ok(rows)
            })
        };
        let workers: Vec<_> =
            guests.chunks(guests_per_thread).map(|guests| scope.spawn(move || build_rows(guests))).collect();
        workers.into_iter().map(|worker| worker.join().expect("a link thread panicked")).collect()
    })
}
