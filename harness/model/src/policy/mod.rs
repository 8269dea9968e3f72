//! `cubfn.yaml`: the level and arguments of each function, per Space.

mod file;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use globset::{GlobBuilder, GlobSet};

pub use file::{Component, Exception, FORMAT_VERSION, Level, Override, PolicyFile, Rule, Setting};

use crate::descriptor::Descriptor;
use crate::{Argument, Labels, format_suggestion, has_labels, is_valid_name};

pub const FILE_NAME: &str = "cubfn.yaml";

#[derive(Default)]
pub struct Policy {
    pub file: PolicyFile,
    /// `None` for the default policy.
    pub path: Option<PathBuf>,
}

impl Policy {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, fs::read(path).with_context(|| path.display().to_string())?)
    }

    pub fn parse(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        let read = || -> Result<PolicyFile> {
            let text = cubfn_yaml::decode(bytes)?;
            // Finds duplicate keys, which a map would silently drop, and applies the limits on nesting and aliases.
            if cubfn_yaml::read_value(&text)?.is_null() {
                return Ok(PolicyFile::default());
            }
            let file: PolicyFile = yaml_serde::from_str(text.trim_start_matches('\u{feff}'))?;
            let version = file.version.unwrap_or(FORMAT_VERSION);
            ensure!(
                version == FORMAT_VERSION,
                "unsupported version {version}; this cubfn supports version {FORMAT_VERSION}"
            );
            Ok(file)
        };
        Ok(Self { file: read().with_context(|| path.display().to_string())?, path: Some(path.into()) })
    }

    /// The policy at a fleet's root, or the default one.
    pub fn find(root: &Path) -> Result<Self> {
        let path = root.join(FILE_NAME);
        if path.try_exists()? { Self::read(&path) } else { Ok(Self::default()) }
    }

    /// Resolves `path` relative to the policy file's directory.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(path)
    }

    /// Whether a function or rule runs in any Space.
    pub fn may_run(&self, name: &str) -> bool {
        let no_labels = Labels::new();
        let mut label_sets = self.file.overrides.iter().map(|policy_override| &policy_override.space_labels);
        self.resolve_level(name, &no_labels) != Level::Off
            || label_sets.any(|labels| self.resolve_level(name, labels) != Level::Off)
    }

    /// The level of a function or rule in a Space with these labels. A function is identified by its short name.
    pub fn resolve_level(&self, name: &str, space_labels: &Labels) -> Level {
        let default = self.file.rules.iter().find(|rule| rule.name == name).map_or(Level::Advisory, |rule| rule.level);
        self.find_settings(name, space_labels).filter_map(|setting| setting.level).last().unwrap_or(default)
    }

    /// The arguments that the policy gives a function in a Space with these labels.
    pub fn resolve_arguments(&self, name: &str, space_labels: &Labels) -> Vec<Argument> {
        let merged: BTreeMap<_, _> =
            self.find_settings(name, space_labels).flat_map(|setting| &setting.arguments).collect();
        merged.into_iter().map(|(name, value)| Argument::named(name, value.clone())).collect()
    }

    /// The global setting, then each matching override. Later settings take precedence.
    fn find_settings<'p>(&'p self, name: &'p str, space_labels: &'p Labels) -> impl Iterator<Item = &'p Setting> {
        let applies = |policy_override: &&Override| has_labels(space_labels, &policy_override.space_labels);
        let tables = [&self.file.functions]
            .into_iter()
            .chain(self.file.overrides.iter().filter(applies).map(|policy_override| &policy_override.functions));
        tables.filter_map(move |table| table.get(name))
    }

    /// The display path of the policy file.
    pub fn display_path(&self) -> String {
        self.path.as_ref().map_or(FILE_NAME.into(), |path| path.display().to_string())
    }

    /// Keys every setting by its function's short name, and adds the default levels that the functions declare.
    pub fn bind_functions(&mut self, validators: &[&Descriptor]) {
        let PolicyFile { functions, overrides, .. } = &mut self.file;
        for table in overrides.iter_mut().map(|policy_override| &mut policy_override.functions).chain([&mut *functions])
        {
            for (name, setting) in std::mem::take(table) {
                let name = validators
                    .iter()
                    .copied()
                    .find(|function| function.name == name)
                    .map_or(name.as_str(), Descriptor::short_name);
                let merged = table.entry(name.into()).or_default();
                merged.level = setting.level.or(merged.level);
                merged.arguments.extend(setting.arguments);
            }
        }
        for function in validators.iter().copied().filter(|function| function.metadata.mandatory_by_default) {
            functions.entry(function.short_name().into()).or_default().level.get_or_insert(Level::Mandatory);
        }
    }

    /// Rejects unknown names, since a misspelled one would silently leave a function at its default level.
    pub fn check_names(&self, validators: &[&Descriptor]) -> Result<()> {
        let path = self.display_path();
        let mut known_names: HashSet<_> = validators.iter().copied().map(Descriptor::short_name).collect();
        for Rule { name, .. } in &self.file.rules {
            ensure!(
                is_valid_name(name),
                "{path}: the rule name {name:?} is not letters, digits, - and _ (at most 128)"
            );
            ensure!(known_names.insert(name.as_str()), "{path}: another rule or function is named {name}");
        }
        let tables =
            self.file.overrides.iter().map(|policy_override| &policy_override.functions).chain([&self.file.functions]);
        match tables.flat_map(BTreeMap::keys).find(|name| !known_names.contains(name.as_str())) {
            Some(name) => {
                bail!("{path}: no guardrail, analyzer or rule is named {name}{}", format_suggestion(name, known_names))
            }
            None => Ok(()),
        }
    }

    /// As in `.gitignore`, a pattern with no slash inside it matches at any depth.
    pub fn compile_exclusions(&self) -> Result<GlobSet> {
        let compile = |pattern: &String| {
            let pattern = pattern.trim_end_matches('/');
            let prefix = if pattern.contains('/') { "" } else { "**/" };
            let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
            ["", "/**"]
                .map(|suffix| GlobBuilder::new(&format!("{prefix}{pattern}{suffix}")).literal_separator(true).build())
        };
        let globs = self.file.exclude.iter().flat_map(compile).collect::<Result<Vec<_>, _>>();
        globs.and_then(GlobSet::new).with_context(|| format!("{}: exclude", self.display_path()))
    }
}
