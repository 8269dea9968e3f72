//! Compiles the function families and links each function into its own module.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use wasmparser::{Parser, Payload};

use crate::toolchain::{TARGET, create_cargo_command, create_rustc_command};

pub const FAMILIES: [&str; 4] = ["guardrails", "analyzers", "mutations", "views"];

/// The stack is at the start of linear memory, so an overflow traps. The pages a call writes are reset after it.
const STACK_BYTES: usize = 256 << 10;
/// A larger stack for the CEL parser, which uses 5 KB per nesting level.
const STACK_BYTES_OVERRIDE: (&str, usize) = ("vet-cel", 1 << 20);

/// The files of each compiled guest crate, with the crate's name.
pub struct Libraries(Vec<(String, Vec<PathBuf>)>);

impl Libraries {
    pub fn build(root: &Path, guest_dir: &Path) -> Result<Self> {
        let output = create_cargo_command()
            .current_dir(root)
            .args(["build", "--profile=guest", "--message-format=json-render-diagnostics", "--target", TARGET])
            .args(FAMILIES.map(|family| format!("--package=cubfn-{family}")))
            .arg("--target-dir")
            .arg(guest_dir)
            .stderr(Stdio::inherit())
            .output()
            .context("cannot run cargo")?;
        ensure!(output.status.success(), "the functions do not compile");

        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
        let parse_library = |message: Value| {
            let files = message["filenames"].as_array()?.iter().filter_map(Value::as_str).map(PathBuf::from);
            Some((message["target"]["name"].as_str()?.to_owned(), files.collect()))
        };
        Ok(Self(messages.flatten().filter_map(parse_library).collect()))
    }

    fn get(&self, name: &str) -> Result<&Path> {
        let library = self.0.iter().find(|(crate_name, _)| crate_name == name).and_then(|(_, files)| files.first());
        library.map(PathBuf::as_path).with_context(|| format!("cargo produced no artifact for crate {name}"))
    }

    /// Cargo writes each crate to a separate directory.
    fn list_directories(&self) -> BTreeSet<&Path> {
        self.0.iter().flat_map(|(_, files)| files).filter_map(|file| file.parent()).collect()
    }
}

pub struct Guest {
    pub name: String,
    pub family: &'static str,
}

impl Guest {
    pub fn discover(root: &Path) -> Result<Vec<Self>> {
        let mut guests = Vec::new();
        for family in FAMILIES {
            let mut names = Vec::new();
            for entry in fs::read_dir(root.join("functions").join(family).join("src"))? {
                let file_name = entry?.file_name();
                let module = file_name.to_str().and_then(|name| name.strip_suffix(".rs"));
                names.extend(module.filter(|module| *module != "lib").map(|module| module.replace('_', "-")));
            }
            names.sort();
            guests.extend(names.into_iter().map(|name| Self { name, family }));
        }
        Ok(guests)
    }

    pub fn link(&self, libraries: &Libraries, guest_dir: &Path) -> Result<Vec<u8>> {
        let family = libraries.get(&format!("cubfn_{}", self.family))?;
        let module = self.name.replace('-', "_");
        let output_path = |extension: &str| guest_dir.join(&module).with_extension(extension);
        let newest_input = get_modified_time(family).max(get_modified_time(&env::current_exe()?));
        if get_modified_time(&output_path("wasm")) > newest_input {
            return Ok(fs::read(output_path("wasm"))?);
        }

        fs::write(
            output_path("rs"),
            format!(
                "use family::{module}::FUNCTION;\ncubfn_sdk::export!(FUNCTION);\ncubfn_sdk::embed_descriptor!(FUNCTION);\n"
            ),
        )?;
        let stack_bytes = if self.name == STACK_BYTES_OVERRIDE.0 { STACK_BYTES_OVERRIDE.1 } else { STACK_BYTES };
        let status = create_rustc_command()
            .args(["--edition=2024", "--crate-type=cdylib", "--target", TARGET])
            .args(["-Cpanic=abort", "-Cstrip=symbols"])
            .arg(format!("-Clink-arg=-zstack-size={stack_bytes}"))
            .arg(format!("--extern=family={}", family.display()))
            .arg(format!("--extern=cubfn_sdk={}", libraries.get("cubfn_sdk")?.display()))
            .args(libraries.list_directories().iter().map(|directory| format!("-Ldependency={}", directory.display())))
            .arg(output_path("rs"))
            .arg("-o")
            .arg(output_path("partial"))
            .status()?;
        ensure!(status.success(), "functions/{}/src/{module}.rs must declare `pub static FUNCTION`", self.family);
        fs::rename(output_path("partial"), output_path("wasm"))?;
        Ok(fs::read(output_path("wasm"))?)
    }
}

/// Returns the JSON text that `cubfn_sdk::embed_descriptor!` stored in `module`.
pub fn extract_descriptor(module: &[u8]) -> Result<&str> {
    for payload in Parser::new(0).parse_all(module) {
        if let Payload::CustomSection(section) = payload?
            && section.name() == "cubfn-descriptor"
        {
            return Ok(str::from_utf8(section.data())?);
        }
    }
    bail!("the module has no cubfn-descriptor section")
}

fn get_modified_time(file: &Path) -> Option<SystemTime> {
    fs::metadata(file).and_then(|metadata| metadata.modified()).ok()
}
