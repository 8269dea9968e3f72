//! Determines whether a change can affect the output of a Helm template.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::Regex;

use crate::file::Content;
use crate::file_names::{CHART_FILE, HELM_IGNORE_FILE};
use crate::helm::{Template, compile_regex, find_captures};
use crate::tree::{Fetch, Tree};
use crate::{file_names, paths};

/// Path substrings that indicate a values file.
const VALUES_HINTS: [&str; 4] = ["values", "override", "helmfile", "env"];

/// The files that differ from the baseline, reduced to the properties that may affect a chart.
pub(crate) struct ChangedFiles<'t> {
    trees: [&'t Tree; 2],
    files: Vec<ChangedFile>,
}

struct ChangedFile {
    path: String,
    /// Empty for a manifest.
    top_level_keys: BTreeSet<String>,
    /// The last path segment of each `chart`, `path` and `repository` in it.
    chart_names: BTreeSet<String>,
}

impl<'t> ChangedFiles<'t> {
    pub fn read(trees: [&'t Tree; 2], fetchers: [Fetch; 2]) -> Result<Self> {
        static KEY: LazyLock<Regex> = LazyLock::new(|| compile_regex(r#"(?m-u)^["']?([\w-]+)["']?:"#));
        static CHART: LazyLock<Regex> = LazyLock::new(|| {
            compile_regex(
                r#"(?m-u)\b(?:chart|path|repository)["']?:[ \t]*["']?(?:\S*/)?([\w.-]+)/?["']?[ \t]*(?:[,}#\r]|$)"#,
            )
        });
        let all_paths: BTreeSet<_> = trees.iter().flat_map(|tree| tree.files.keys()).collect();
        let paths: Vec<_> = all_paths.into_iter().filter(|path| trees[0].differs_at(trees[1], path)).cloned().collect();
        let texts = fetchers[0](&paths)?.into_iter().zip(fetchers[1](&paths)?);
        let summarize_file = |(path, (current, previous)): (String, (Option<_>, Option<_>))| {
            let text: Vec<u8> = [current, previous].map(Option::<Vec<u8>>::unwrap_or_default).join(&b'\n');
            let mut revisions = trees.iter().filter_map(|tree| tree.files.get(&path)?.revision()).peekable();
            let top_level_keys = if revisions.peek().is_some() { BTreeSet::new() } else { find_captures(&KEY, &text) };
            let is_deployer = |resource: &cubfn_model::Resource| {
                ["HelmRelease", "Application", "ApplicationSet", "Release"].contains(&&*resource.kind)
            };
            let may_deploy =
                revisions.peek().is_none() || revisions.any(|revision| revision.resources.iter().any(is_deployer));
            let chart_names = if may_deploy { find_captures(&CHART, &text) } else { BTreeSet::new() };
            ChangedFile { path, top_level_keys, chart_names }
        };
        let files = paths.into_iter().zip(texts).map(summarize_file).collect();
        Ok(Self { trees, files })
    }

    pub fn affects_template(&self, path: &str, template: &Template) -> bool {
        let has_chart = |directory: &str| {
            self.trees.iter().any(|tree| tree.files.contains_key(&paths::join(directory, CHART_FILE)))
        };
        let templates = paths::ancestors(path).find(|directory| {
            paths::file_name(directory) == "templates" && has_chart(paths::parent_directory(directory))
        });
        let chart = paths::parent_directory(templates.unwrap_or_default());
        // A parent chart passes values to the charts in its `charts` directory.
        let charts: Vec<_> = paths::ancestors(path).filter(|directory| has_chart(directory)).collect();
        self.files.iter().any(|changed| {
            let is_other_template = self
                .trees
                .iter()
                .filter_map(|tree| tree.files.get(&changed.path))
                .all(|file| matches!(&file.content, Content::ChartTemplate(other) if !other.is_partial));
            if changed.path == path || is_other_template {
                return changed.path == path;
            }
            let keys = &changed.top_level_keys;
            let shared_count =
                keys.iter().filter(|key| template.value_keys.contains(*key) || *key == paths::file_name(chart)).count();
            let has_hint = VALUES_HINTS.iter().any(|hint| changed.path.contains(hint));
            let is_in_chart = |chart: &&str| match chart.is_empty() {
                // A chart at the root shares its directory with the rest of the repository.
                true => {
                    has_hint
                        || [CHART_FILE, HELM_IGNORE_FILE].contains(&&*changed.path)
                        || changed.path.starts_with("templates/")
                }
                false => paths::contains(chart, &changed.path),
            };
            charts.iter().any(is_in_chart)
                || shared_count > 0
                    && (has_hint || 2 * shared_count >= keys.len())
                    && !file_names::is_kustomization_file(&changed.path)
                || charts.iter().any(|chart| changed.chart_names.contains(paths::file_name(chart)))
        })
    }
}
