//! Evaluates the subset of kustomize that has a simple effect on custom resources.
//!
//! A kustomization that uses anything else on in-scope resources is reported as unchecked.

mod build;
mod item;
mod metadata;
mod operations;
mod patch;
mod replacement;
mod target;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use cubfn_model::InputScope;
use serde_json::{Value, json};

pub(crate) use self::build::{Build, BuildInputs, Builder};
pub(crate) use self::item::Item;
use crate::file_names::KUSTOMIZATION_FILES;
use crate::location::InputLocation;
use crate::paths;

const INCLUDE_KEYS: [&str; 3] = ["resources", "bases", "components"];

/// The documents of each patch file, by path.
pub(crate) type PatchFiles = HashMap<String, Option<Arc<Vec<Value>>>>;

pub(crate) fn list_file_paths(directory: &str) -> impl Iterator<Item = String> {
    KUSTOMIZATION_FILES.iter().map(move |name| paths::join(directory, name))
}

/// Returns `Null` if `text` is not a kustomization, for example a Flux `Kustomization`.
pub(crate) fn parse(text: &str) -> Result<Value, cubfn_yaml::Error> {
    let is_kustomization = |value: &Value| {
        value.is_object()
            && value["apiVersion"]
                .as_str()
                .is_none_or(|api_version| api_version.starts_with("kustomize.config.k8s.io/"))
    };
    Ok(cubfn_yaml::read_values(text)?.into_iter().find(is_kustomization).unwrap_or_default())
}

/// Returns the array at `map[key]`, or an empty slice.
pub(crate) fn list_entries<'v>(map: &'v Value, key: &str) -> &'v [Value] {
    map[key].as_array().map_or(&[], Vec::as_slice)
}

/// A kustomization or a Component.
#[derive(Clone)]
pub(crate) struct Kustomization {
    /// The file that declares it.
    pub path: String,
    pub value: Value,
    /// The parse error. If set, `value` lists every word of the text, because each may be an included path.
    pub error: Option<String>,
}

/// Kustomizations by directory.
#[derive(Clone, Default)]
pub(crate) struct Kustomizations {
    by_directory: BTreeMap<String, Arc<Kustomization>>,
    /// The absolute path of the fleet's root.
    root: String,
}

impl Kustomizations {
    pub fn new(location: &InputLocation) -> Self {
        Self { by_directory: BTreeMap::new(), root: location.root.to_string_lossy().into() }
    }

    pub fn add(&mut self, path: &str, text: &str) -> Result<(), cubfn_yaml::Error> {
        self.insert(Kustomization { path: path.into(), value: parse(text)?, error: None });
        Ok(())
    }

    pub fn add_invalid(&mut self, path: &str, text: &str, error: &cubfn_yaml::Error) {
        let words = text.split(|character: char| character.is_whitespace() || "[],'\"".contains(character));
        let resources: Vec<_> =
            words.filter(|word| word.contains(char::is_alphanumeric) && !word.contains(':')).collect();
        self.insert(Kustomization {
            path: path.into(),
            value: json!({"resources": resources}),
            error: Some(error.to_string()),
        });
    }

    fn insert(&mut self, kustomization: Kustomization) {
        self.by_directory.insert(paths::parent_directory(&kustomization.path).into(), Arc::new(kustomization));
    }

    pub fn get(&self, directory: &str) -> Option<&Kustomization> {
        self.by_directory.get(directory).map(Arc::as_ref)
    }

    pub fn directories(&self) -> impl Iterator<Item = &str> {
        self.by_directory.keys().map(String::as_str)
    }

    /// The local files and directories that the kustomization in `directory` includes.
    pub fn list_includes<'k>(&'k self, directory: &'k str) -> impl Iterator<Item = String> + 'k {
        let entries = self
            .get(directory)
            .into_iter()
            .flat_map(|kustomization| INCLUDE_KEYS.iter().flat_map(|key| list_entries(&kustomization.value, key)));
        entries
            .filter_map(Value::as_str)
            .filter(|entry| !is_remote(entry))
            .map(move |entry| self.resolve(directory, entry))
    }

    /// Every file that is named as a patch, or as the settings of a transformer or generator.
    pub fn list_patch_files(&self, documents: &PatchFiles) -> HashSet<String> {
        let read_declarations = |(directory, kustomization): (&String, &Arc<Kustomization>)| {
            patch::read_declarations(self, documents, directory, &kustomization.value)
        };
        self.by_directory.iter().flat_map(|entry| read_declarations(entry).files).collect()
    }

    /// The patch files of the kustomization in `directory`, if `is_match` accepts the target and body of a patch.
    pub fn find_patch(
        &self,
        documents: &PatchFiles,
        directory: &str,
        is_match: impl Fn(&Value, &Value) -> bool,
    ) -> Option<Vec<String>> {
        let declared = patch::read_declarations(self, documents, directory, &self.get(directory)?.value);
        declared.patches.iter().any(|patch| is_match(&patch.target, &patch.body)).then_some(declared.files)
    }

    /// Whether a kustomization with only inline patches has one for an in-scope kind.
    pub fn has_in_scope_patch(&self, value: &Value, scope: &InputScope) -> bool {
        patch::read_declarations(self, &PatchFiles::new(), "", value)
            .patches
            .iter()
            .any(|patch| patch.is_in_scope(scope))
    }

    pub fn has_remote_includes(&self, directory: &str) -> bool {
        let mut entries = self
            .get(directory)
            .into_iter()
            .flat_map(|kustomization| INCLUDE_KEYS.iter().flat_map(|key| list_entries(&kustomization.value, key)));
        entries.any(|entry| entry.as_str().is_some_and(is_remote))
    }

    /// The files from which a kustomization generates ConfigMaps and Secrets.
    pub fn list_generator_files<'k>(&'k self, kustomization: &'k Kustomization) -> impl Iterator<Item = String> + 'k {
        let generators = ["configMapGenerator", "secretGenerator"]
            .into_iter()
            .flat_map(|key| list_entries(&kustomization.value, key));
        let entries = generators
            .flat_map(|generator| list_entries(generator, "envs").iter().chain(list_entries(generator, "files")));
        let directory = paths::parent_directory(&kustomization.path);
        entries.filter_map(|entry| entry.as_str()?.rsplit('=').next()).map(move |entry| self.resolve(directory, entry))
    }

    /// Whether the path of the fleet's root ends with `directory`.
    pub fn is_root_suffix(&self, directory: &str) -> bool {
        std::path::Path::new(&self.root).ends_with(directory)
    }

    /// Resolves `entry` relative to `directory`, including a path that exits and re-enters the fleet root.
    fn resolve(&self, directory: &str, entry: &str) -> String {
        let path = paths::join(directory, entry);
        if !path.starts_with("..") {
            return path;
        }
        paths::strip_directory(self.root.trim_start_matches('/'), &paths::join(&self.root, &path))
            .map_or(path, str::to_owned)
    }
}

fn is_remote(entry: &str) -> bool {
    entry.contains("://") || entry.starts_with("git@") || entry.starts_with("github.com/")
}
