//! A function's test fixture: a directory with input, arguments and expected results.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cubfn_engine::{Draft, Engine, InvocationResult, Selection, Validator};
use cubfn_model::{Argument, Arguments, Failure, Fleet, LoadOptions, ResourceId, Severity, Store};
use cubfn_store_fs::DirectoryStore;
use jiff::civil::Date;
use serde::Deserialize;

use crate::dispatch::{Call, CallResult, Mode};
use crate::text;

/// File contents by path, relative to the fixture directory.
pub type ResultFiles = BTreeMap<PathBuf, String>;

const FINDINGS_FILE: &str = "expected.txt";
const OUTPUT_FILE: &str = "expected.json";
const EDITED_DIRECTORY: &str = "expected";

pub struct Fixture {
    pub directory: PathBuf,
    pub settings: Settings,
    input: PathBuf,
}

/// The contents of `case.yaml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Function arguments in command-line syntax.
    arguments: Vec<String>,
    pub today: Option<Date>,
}

impl Fixture {
    /// Returns `directory` as a fixture if it has an input; otherwise searches its subdirectories.
    pub fn find_all(directory: &Path) -> Result<Vec<Self>> {
        if let Some(input) = find_file_or_directory(directory, "input") {
            let file = directory.join("case.yaml");
            let read = || anyhow::Ok(yaml_serde::from_str(&cubfn_yaml::decode(fs::read(&file)?)?)?);
            let settings =
                if file.exists() { read().with_context(|| file.display().to_string())? } else { Settings::default() };
            return Ok(vec![Self { directory: directory.into(), settings, input }]);
        }
        let subdirectories =
            list_sorted_entries(directory)?.into_iter().filter(|entry| entry.is_dir() && !entry.is_symlink());
        let fixtures = subdirectories.map(|subdirectory| {
            let fixtures = Self::find_all(&subdirectory)?;
            ensure!(!fixtures.is_empty(), "{} has no input.yaml or input/", subdirectory.display());
            Ok(fixtures)
        });
        Ok(fixtures.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    pub fn run(&self, engine: &Engine, Validator { function, rule, .. }: Validator) -> Result<ResultFiles> {
        let (fleet, descriptor) = (self.load()?, function.descriptor());
        let bind = || Arguments::bind(descriptor, &Argument::from_words(descriptor, &self.settings.arguments)?);
        let arguments = rule.is_none().then(bind).transpose()?;
        let call = Call { function, rule, arguments, allow: &[], mode: Mode::WithoutReview };
        let (tested_count, results) = match call.run(engine, &Selection::all(&fleet)) {
            Ok(CallResult::Checked(result)) => {
                let findings = result.findings.iter().map(|finding| {
                    format_finding(
                        &fleet,
                        finding.severity,
                        &finding.check,
                        finding.resource,
                        &finding.path,
                        &finding.message,
                    )
                });
                let lines = findings.chain(result.errors.iter().map(|error| format!("error: {error}\n"))).collect();
                (result.tested_count + result.errors.len(), [(FINDINGS_FILE.into(), lines)].into())
            }
            Ok(CallResult::Returned(result)) => {
                (result.tested_count + usize::from(descriptor.creates_units), self.format_results(&fleet, result)?)
            }
            Ok(CallResult::Proposed(_)) => unreachable!("`Mode::WithoutReview` makes no proposal"),
            Err(error) => {
                let Failure { message, refused, .. } = error.downcast()?;
                let line = format!("{}: {message}\n", if refused { "refused" } else { "error" });
                return Ok([(FINDINGS_FILE.into(), line)].into());
            }
        };
        ensure!(tested_count > 0, "the input has no resource that {} applies to", descriptor.name);
        Ok(results)
    }

    /// Converts the findings, output and edits of a view or a mutation to result files.
    fn format_results(&self, fleet: &Fleet, result: InvocationResult) -> Result<ResultFiles> {
        let mut results = ResultFiles::new();
        if !result.findings.is_empty() || result.edits.is_empty() && result.outputs.is_empty() {
            let lines = result.findings.iter().map(|finding| {
                format_finding(
                    fleet,
                    finding.severity,
                    &finding.check,
                    finding.resource,
                    &finding.path,
                    &finding.message,
                )
            });
            results.insert(FINDINGS_FILE.into(), lines.collect());
        }
        if !result.outputs.is_empty() {
            results.insert(OUTPUT_FILE.into(), text::escape_json(format!("{:#}\n", result.parse_output()?)));
        }
        for write in Draft::from_edits(fleet, result.edits)?.changes().writes {
            let space = if self.input.is_dir() || write.space != "input" { write.space.as_str() } else { "" };
            let file = Path::new(space).join(format!("{}.yaml", write.unit));
            ensure!(
                file.components().all(|component| matches!(component, std::path::Component::Normal(_))),
                "{} is outside the fixture",
                file.display()
            );
            results.insert(Path::new(EDITED_DIRECTORY).join(file), write.revision.text.clone());
        }
        Ok(results)
    }

    /// Loads the input as a complete fleet. The only baseline is the fixture's `before`.
    fn load(&self) -> Result<Fleet> {
        let before =
            find_file_or_directory(&self.directory, "before").map(|before| before.to_string_lossy().into_owned());
        let mut fleet = DirectoryStore::open(&self.input, before.as_deref())?
            .load(&LoadOptions { baseline: before.is_some(), ..LoadOptions::default() })?;
        fleet.load_errors.drain(..).try_for_each(Err)?;
        fleet.complete = true;
        if let (false, [space]) = (self.input.is_dir(), &mut fleet.spaces[..]) {
            space.slug = "input".into();
        }
        Ok(fleet)
    }

    pub fn read_expected(&self) -> Result<ResultFiles> {
        let mut results = ResultFiles::new();
        let mut pending: Vec<_> =
            [FINDINGS_FILE, OUTPUT_FILE, EDITED_DIRECTORY].iter().map(|name| self.directory.join(name)).collect();
        while let Some(path) = pending.pop() {
            if path.is_dir() && !path.is_symlink() {
                pending.extend(list_sorted_entries(&path)?);
            } else if path.exists() {
                let text = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
                results.insert(path.strip_prefix(&self.directory)?.into(), text);
            }
        }
        Ok(results)
    }

    /// Replaces the expected results with `results`.
    pub fn accept(&self, results: &ResultFiles) -> Result<()> {
        self.read_expected()?.keys().try_for_each(|stale| fs::remove_file(self.directory.join(stale)))?;
        for (name, text) in results {
            let file = self.directory.join(name);
            fs::create_dir_all(file.parent().unwrap_or(&self.directory))?;
            fs::write(&file, text).with_context(|| file.display().to_string())?;
        }
        Ok(())
    }
}

fn format_finding(fleet: &Fleet, severity: Severity, check: &str, id: ResourceId, path: &str, message: &str) -> String {
    let resource = fleet.resource(id);
    text::escape_line(&format!("{severity} {check} {}/{} {path}: {message}", resource.kind, resource.name)).into_owned()
        + "\n"
}

fn find_file_or_directory(directory: &Path, stem: &str) -> Option<PathBuf> {
    [format!("{stem}.yaml"), stem.into()].into_iter().map(|name| directory.join(name)).find(|path| path.exists())
}

fn list_sorted_entries(directory: &Path) -> Result<Vec<PathBuf>> {
    let listing = fs::read_dir(directory).with_context(|| format!("cannot read {}", directory.display()))?;
    let mut entries = listing.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    entries.sort();
    Ok(entries)
}
