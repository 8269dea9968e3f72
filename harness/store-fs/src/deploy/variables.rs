//! Flux's `postBuild` substitution.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use cubfn_model::Resource;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::kustomize::{Item, list_entries};
use crate::paths;
use crate::tree::Tree;

const DISABLED_ANNOTATION: &str = "\"kustomize.toolkit.fluxcd.io/substitute\":\"disabled\"";

#[derive(PartialEq)]
pub(crate) struct Variables {
    values: BTreeMap<String, String>,
    /// The names of the Secrets and ConfigMaps whose values cannot be read from the repository.
    pub opaque_sources: Vec<String>,
}

impl Variables {
    /// `path` is the file of the Flux Kustomization. Returns `None` if it defines no variables.
    pub fn read(tree: &Tree, path: &str, post_build: &Value) -> Option<Self> {
        let mut variables = Self { values: BTreeMap::new(), opaque_sources: Vec::new() };
        for source in list_entries(post_build, "substituteFrom") {
            let name = source["name"].as_str().unwrap_or_default();
            match find_config_map(tree, path, name).filter(|_| source["kind"] == "ConfigMap") {
                Some(config_map) => {
                    variables.extend(&serde_json::from_str::<Value>(&config_map.json).unwrap_or_default()["data"])
                }
                None => variables.opaque_sources.push(name.into()),
            }
        }
        variables.extend(&post_build["substitute"]);
        (!variables.values.is_empty() || !variables.opaque_sources.is_empty()).then_some(variables)
    }

    fn extend(&mut self, entries: &Value) {
        let to_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        self.values.extend(entries.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), to_text(value))));
    }

    /// Returns whether `item` still contains a variable whose value is defined outside the repository.
    pub fn substitute(&self, item: &mut Item) -> bool {
        let json = &item.source().json;
        if json.contains(DISABLED_ANNOTATION) || !item.is_transformed() && !json.contains("${") {
            return false;
        }
        let mut is_unresolved = false;
        let text = &item.revision.text;
        self.substitute_in(item.value_mut(), text, &mut is_unresolved);
        is_unresolved
    }

    fn substitute_in(&self, value: &mut Value, text: &str, is_unresolved: &mut bool) {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\$)?\$\{(\w+)(?::?[-=]([^}]*)|([^}]+))?\}").expect("the pattern is valid"));
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.substitute_in(item, text, is_unresolved)),
            Value::Object(map) => map.values_mut().for_each(|entry| self.substitute_in(entry, text, is_unresolved)),
            Value::String(original) if original.contains("${") => {
                let replaced = VARIABLE.replace_all(original, |captures: &Captures| {
                    let default =
                        captures.get(3).map(|capture| capture.as_str()).filter(|_| self.opaque_sources.is_empty());
                    let defined = self.values.get(&captures[2]).map(String::as_str);
                    match defined.or(default) {
                        _ if captures.get(1).is_some() => captures[0][1..].to_owned(),
                        Some(value)
                            if captures.get(4).is_none() && !value.contains("${") && !value.starts_with("ENC[") =>
                        {
                            value.into()
                        }
                        _ => {
                            *is_unresolved |= defined.is_some() || !self.opaque_sources.is_empty();
                            captures[0].to_owned()
                        }
                    }
                });
                // Flux substitutes in the YAML text, so a substituted plain scalar is parsed again.
                let is_plain = !replaced.contains(['\n', '$'])
                    && ['"', '\''].iter().all(|quote| !text.contains(&format!("{quote}{original}{quote}")));
                let parsed = is_plain.then(|| cubfn_yaml::read_value(&replaced).ok()).flatten();
                *value = parsed.filter(|value| !value.is_null()).unwrap_or_else(|| replaced.into_owned().into());
            }
            _ => {}
        }
    }
}

/// Finds the ConfigMap `name` in the nearest ancestor directory of `path` that has one. Returns `None` if it is
/// ambiguous.
fn find_config_map<'t>(tree: &'t Tree, path: &str, name: &str) -> Option<&'t Resource> {
    let list_in = |directory: &str| {
        let resources = tree
            .list_descendants(directory)
            .filter_map(|(_, file)| file.revision())
            .flat_map(|revision| &revision.resources);
        Some(resources.filter(|resource| resource.kind == "ConfigMap" && resource.name == name).collect::<Vec<_>>())
            .filter(|config_maps| !config_maps.is_empty())
    };
    let [config_map] = paths::ancestors(path).find_map(list_in)?[..] else { return None };
    Some(config_map)
}
