//! Lists, explains and exports the functions of the catalogue.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use cubfn_engine::{Catalogue, Function};
use serde::Serialize;

use super::info::FunctionInfo;
use crate::options::Options;
use crate::result::{CommandResult, Report};
use crate::session::{find_function, load_engine};

pub struct ListFunctionsRequest;

#[derive(Serialize)]
pub struct FunctionListing {
    pub functions: Vec<FunctionInfo>,
}

impl ListFunctionsRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<FunctionListing>> {
        let functions = load_engine(options)?.catalogue.functions().map(FunctionInfo::from_function).collect();
        Ok(CommandResult::without_fleet(FunctionListing { functions }))
    }
}

impl Report for FunctionListing {}

pub struct ExplainRequest {
    /// A function's full or short name, the path of a component, or a check's id.
    pub name: String,
}

impl ExplainRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<FunctionInfo>> {
        let catalogue = load_engine(options)?.catalogue;
        let info = match find_function(options, &catalogue, &self.name, &mut None) {
            Ok(function) => FunctionInfo::from_function(function),
            Err(error) => find_by_check_id(&catalogue, &self.name).ok_or(error)?,
        };
        Ok(CommandResult::without_fleet(info))
    }
}

impl Report for FunctionInfo {}

/// Returns the first function that declares the check `id`, with its other checks removed.
fn find_by_check_id(catalogue: &Catalogue, id: &str) -> Option<FunctionInfo> {
    catalogue.functions().map(FunctionInfo::from_function).find_map(|mut function| {
        function.checks.retain(|check| check.id == id);
        (!function.checks.is_empty()).then_some(function)
    })
}

/// Writes each function as `NAME.wasm`.
pub struct ExportRequest {
    pub output_directory: PathBuf,
}

#[derive(Serialize)]
pub struct ExportReport {
    pub files: Vec<PathBuf>,
}

impl ExportRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<ExportReport>> {
        let (catalogue, output_directory) = (load_engine(options)?.catalogue, &self.output_directory);
        // Compiling validates each component, and fills the code cache that `make dist` packages.
        catalogue.compile_all()?;
        fs::create_dir_all(output_directory)
            .with_context(|| format!("cannot create directory {}", output_directory.display()))?;
        let write = |function: &Function| {
            let file = output_directory.join(format!("{}.wasm", function.name()));
            fs::write(&file, function.encode_component()?)
                .with_context(|| format!("cannot write {}", file.display()))?;
            Ok(file)
        };
        let files = catalogue.functions().map(write).collect::<Result<_>>()?;
        Ok(CommandResult::without_fleet(ExportReport { files }))
    }
}

impl Report for ExportReport {}
