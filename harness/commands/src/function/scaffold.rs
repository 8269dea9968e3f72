//! Creates a function project in a new directory.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cubfn_builtins::{SDK_FILES, SDK_WORKSPACE};
use cubfn_model::is_valid_name;
use serde::Serialize;

use crate::result::{CommandResult, Report};
use crate::session::load_built_ins;

pub struct ScaffoldRequest {
    /// The name of the function, and of its directory in the working directory.
    pub name: String,
    pub role: ScaffoldRole,
}

#[derive(Clone, Copy)]
pub enum ScaffoldRole {
    Guardrail,
    Mutation,
}

macro_rules! templates {
    ($($file:literal from $template:literal),* $(,)?) => {
        &[$(($file, include_str!(concat!("templates/", $template)))),*]
    };
}

const COMMON: &[(&str, &str)] = templates![
    "Cargo.toml" from "manifest.toml",
    ".cargo/config.toml" from "cargo-config.toml",
    ".gitignore" from "gitignore",
    "fixtures/untagged/input.yaml" from "input.yaml",
];
const GUARDRAIL: &[(&str, &str)] =
    templates!["src/lib.rs" from "guardrail.rs", "fixtures/untagged/expected.txt" from "guardrail-expected.txt"];
const MUTATION: &[(&str, &str)] = templates![
    "src/lib.rs" from "mutation.rs",
    "fixtures/untagged/case.yaml" from "mutation-case.yaml",
    "fixtures/untagged/expected/input.yaml" from "mutation-expected.yaml",
];

#[derive(Serialize)]
pub struct ScaffoldReport {
    #[serde(rename = "folder")]
    pub directory: PathBuf,
    /// The commands that build and test the project.
    #[serde(rename = "next")]
    pub next_commands: Vec<String>,
}

impl ScaffoldRequest {
    pub fn run(self) -> Result<CommandResult<ScaffoldReport>> {
        let name = &self.name;
        let is_crate_name =
            name.starts_with(|character: char| character.is_ascii_alphabetic()) && !name.contains(char::is_uppercase);
        ensure!(
            is_valid_name(name) && is_crate_name,
            "name {name:?} must contain only lower-case letters, digits and -, and start with a letter"
        );
        ensure!(load_built_ins()?.find(name).is_none(), "{name} is a built-in function's name");
        fs::create_dir(name).with_context(|| format!("cannot create directory {name}"))?;

        let write = |path: &str, text: &str| {
            let file = Path::new(name).join(path);
            fs::create_dir_all(file.parent().expect("the file is inside the project directory"))
                .and_then(|()| fs::write(&file, text))
        };
        let role_templates = match self.role {
            ScaffoldRole::Guardrail => GUARDRAIL,
            ScaffoldRole::Mutation => MUTATION,
        };
        for (path, template) in COMMON.iter().chain(role_templates) {
            write(path, &template.replace("FUNCTION-NAME", name).replace("# SDK-WORKSPACE\n", SDK_WORKSPACE))?;
        }
        SDK_FILES.iter().try_for_each(|(path, text)| write(path, text))?;

        let module = format!("target/wasm32-unknown-unknown/release/{}.wasm", name.replace('-', "_"));
        let next_commands =
            vec![format!("cd {name}"), "cargo build --release".into(), format!("cubfn function test {module}")];
        Ok(CommandResult::without_fleet(ScaffoldReport { directory: name.into(), next_commands }))
    }
}

impl Report for ScaffoldReport {}
