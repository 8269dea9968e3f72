//! Runs a function or a CEL rule on fixtures, and compares with the expected results.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use cubfn_engine::{Engine, Function, Validator};
use serde::Serialize;

use super::fixture::{Fixture, ResultFiles};
use crate::options::Options;
use crate::result::{CommandResult, ExitStatus, Report};
use crate::session::{self, find_function};

pub struct TestRequest {
    /// A function's name, the path of a component, or the name of a rule in the policy.
    pub function: String,
    /// One fixture, or a directory of fixtures.
    pub fixtures: PathBuf,
    /// Whether to overwrite the expected results with the actual ones.
    pub accept: bool,
}

#[derive(Serialize)]
pub struct TestReport {
    pub cases: Vec<CaseResult>,
}

#[derive(Serialize)]
pub struct CaseResult {
    pub fixture: PathBuf,
    pub passed: bool,
    pub accepted: bool,
    /// The diff from the expected results, or the error that prevented the fixture from running.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
}

impl TestRequest {
    pub fn run(self, options: &Options) -> Result<CommandResult<TestReport>> {
        let mut engine = session::load_engine(options)?;
        let fixtures = Fixture::find_all(&self.fixtures)?;
        ensure!(!fixtures.is_empty(), "found no fixture in {}: none has input.yaml or input/", self.fixtures.display());
        let mut cases = Vec::new();
        for fixture in fixtures {
            engine.pinned_date = fixture.settings.today.or(options.today);
            let mut from_file = None;
            let (accepted, detail) =
                match fixture.run(&engine, self.resolve_validator(options, &engine, &mut from_file)?) {
                    Err(error) => (false, format!("{error:#}\n")),
                    Ok(results) => {
                        let detail = diff_results(&fixture.read_expected()?, &results);
                        let accepted = self.accept && !detail.is_empty();
                        accepted.then(|| fixture.accept(&results)).transpose()?;
                        (accepted, detail)
                    }
                };
            cases.push(CaseResult {
                fixture: fixture.directory,
                passed: accepted || detail.is_empty(),
                accepted,
                detail,
            });
        }
        Ok(CommandResult::without_fleet(TestReport { cases }))
    }

    fn resolve_validator<'e>(
        &self,
        options: &Options,
        engine: &'e Engine,
        from_file: &'e mut Option<Function>,
    ) -> Result<Validator<'e>> {
        if engine.policy.file.rules.iter().any(|rule| rule.name == self.function) {
            return Ok(engine.load_validators(std::slice::from_ref(&self.function))?.remove(0));
        }
        Ok(Validator {
            function: find_function(options, &engine.catalogue, &self.function, from_file)?,
            rule: None,
            explicit_arguments: None,
        })
    }
}

fn diff_results(expected: &ResultFiles, actual: &ResultFiles) -> String {
    let files: BTreeSet<_> = expected.keys().chain(actual.keys()).collect();
    let diff = |file: &PathBuf| {
        let name = |results: &ResultFiles, label| {
            format!("{} ({})", file.display(), if results.contains_key(file) { label } else { "missing" })
        };
        let [old, new] = [expected, actual].map(|results| results.get(file).map_or("", String::as_str));
        let hunks = cubfn_yaml::format_diff(old, new);
        format!("--- {}\n+++ {}\n{hunks}", name(expected, "expected"), name(actual, "actual"))
    };
    files.into_iter().filter(|file| expected.get(*file) != actual.get(*file)).map(diff).collect()
}

impl Report for TestReport {
    fn exit_status(&self) -> ExitStatus {
        ExitStatus::from_check_failed(self.cases.iter().any(|case| !case.passed))
    }
}
