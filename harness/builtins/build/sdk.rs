//! The sources that `cubfn function new` copies, so that a new function builds without a cubfn checkout.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The YAML crate is compiled only for the SDK's `testing` feature.
pub const CRATES: [&str; 4] = ["functions/sdk", "functions/managed", "functions/eks", "harness/yaml"];

/// The rows of `SDK_FILES`.
pub fn format_file_rows(root: &Path) -> Result<String> {
    let sources = CRATES.iter().flat_map(|directory| ["Cargo.toml", "src"].map(|part| Path::new(directory).join(part)));
    let mut pending: Vec<_> = sources.chain([PathBuf::from("wit")]).collect();
    let mut rows = format!("(\"Cargo.lock\", include_str!({:?})),\n", root.join("Cargo.lock"));
    while let Some(path) = pending.pop() {
        if root.join(&path).is_dir() {
            for entry in fs::read_dir(root.join(&path))? {
                pending.push(path.join(entry?.file_name()));
            }
        } else {
            writeln!(rows, "({:?}, include_str!({:?})),", Path::new("cubfn").join(&path), root.join(&path))?;
        }
    }
    Ok(rows)
}

/// The parts of the workspace's manifest that those sources inherit.
pub fn build_workspace_manifest(root: &Path) -> Result<String> {
    let workspace = fs::read_to_string(root.join("Cargo.toml"))?;
    let members = CRATES
        .iter()
        .map(|directory| fs::read_to_string(root.join(directory).join("Cargo.toml")))
        .collect::<Result<String, _>>()?;
    let find_table = |name: &str| {
        let body = workspace.split(&format!("[workspace.{name}]\n")).nth(1).and_then(|rest| rest.split("\n[").next());
        body.with_context(|| format!("Cargo.toml has no [workspace.{name}]"))
    };
    let extract_inherited_keys = |name: &str| {
        let is_used = |line: &&str| {
            line.split_once(" = ").is_some_and(|(key, _)| {
                key == "cubfn-eks"
                    || [".workspace", " = { workspace"]
                        .iter()
                        .any(|suffix| members.contains(&format!("\n{key}{suffix}")))
            })
        };
        anyhow::Ok(find_table(name)?.lines().filter(is_used).collect::<Vec<_>>().join("\n"))
    };
    let package = extract_inherited_keys("package")?;
    let dependencies = extract_inherited_keys("dependencies")?.replace("path = \"", "path = \"cubfn/");
    Ok(format!("[workspace.package]\n{package}\n\n[workspace.dependencies]\n{dependencies}\n\n[workspace.lints]\n"))
}
