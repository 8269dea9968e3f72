//! Reads, encodes and validates function components.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};
use wasmtime::Engine;
use wasmtime::component::Component;

use crate::Error;
use crate::bindings::{INTERFACE, INTERFACE_VERSIONS};

/// Large enough for a component that embeds a Python interpreter.
pub const MAX_COMPONENT_BYTES: usize = 64 << 20;

const MODULE_HEADER: &[u8] = b"\0asm\x01\0\0\0";

/// SHA-256, in hex.
pub fn compute_digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Reads at most `MAX_COMPONENT_BYTES + 1` bytes, which is enough to detect an oversized file.
pub fn read_component(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_COMPONENT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Encodes a core module from `cargo build` as a component. Returns a component unchanged.
pub fn to_component(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    if bytes.len() > MAX_COMPONENT_BYTES {
        return Err(Error::TooLarge(MAX_COMPONENT_BYTES));
    }
    if !bytes.starts_with(MODULE_HEADER) {
        return Ok(bytes.to_vec());
    }
    let first_import = wasmtime::wasmparser::Parser::new(0).parse_all(bytes).find_map(|payload| match payload {
        Ok(wasmtime::wasmparser::Payload::ImportSection(imports)) => imports.into_imports().next()?.ok(),
        _ => None,
    });
    if let Some(import) = first_import {
        return Err(Error::HasImports(format!("{}.{}", import.module, import.name)));
    }
    let encode = || wit_component::ComponentEncoder::default().validate(false).module(bytes)?.encode();
    encode().map_err(|error| Error::NotAComponent(format!("{error:#}")))
}

pub(crate) fn check_interface(engine: &Engine, component: &Component) -> Result<(), Error> {
    let component_type = component.component_type();
    if let Some((import, _)) = component_type.imports(engine).next() {
        return Err(Error::HasImports(import.into()));
    }
    let expected = format!("{INTERFACE}@{}", INTERFACE_VERSIONS.join(" or "));
    let is_supported = |name: &str| INTERFACE_VERSIONS.iter().any(|version| name == format!("{INTERFACE}@{version}"));
    match component_type.exports(engine).map(|(name, _)| name).find(|name| name.starts_with(INTERFACE)) {
        Some(name) if is_supported(name) => Ok(()),
        Some(name) => Err(Error::WrongInterface { found: format!("exports {name}"), expected }),
        None => Err(Error::WrongInterface { found: "exports no cubfn function".into(), expected }),
    }
}
