//! Reads the patches that a kustomization declares and applies them to resources.

use cubfn_model::{InputScope, group_of, parse_group};
use serde_json::{Value, json};

use super::operations::{apply_operation, apply_strategic_merge};
use super::target::select_items;
use super::{Item, Kustomizations, PatchFiles, list_entries};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    BeforeMetadata,
    AfterMetadata,
    Transformer,
}

pub(super) struct Patch {
    pub stage: Stage,
    /// A kustomize selector: `group`, `kind`, `name` and so on.
    pub target: Value,
    /// A list of JSON patch operations, or a partial resource.
    pub body: Value,
    allows_name_change: bool,
}

#[derive(Default)]
pub(super) struct Declarations {
    pub patches: Vec<Patch>,
    pub replacements: Vec<Value>,
    /// The files that contain the patches, the replacements and other plugins' settings.
    pub files: Vec<String>,
    /// The first reason that a declaration cannot be evaluated.
    pub error: Option<String>,
}

struct Reader<'a> {
    kustomizations: &'a Kustomizations,
    documents: &'a PatchFiles,
    directory: &'a str,
    declarations: Declarations,
}

pub(super) fn read_declarations(
    kustomizations: &Kustomizations,
    documents: &PatchFiles,
    directory: &str,
    value: &Value,
) -> Declarations {
    let mut reader = Reader { kustomizations, documents, directory, declarations: Declarations::default() };
    for entry in ["patchesStrategicMerge", "patches"].iter().flat_map(|key| list_entries(value, key)) {
        reader.add_patch(entry, Stage::BeforeMetadata);
    }
    list_entries(value, "patchesJson6902").iter().for_each(|entry| reader.add_patch(entry, Stage::AfterMetadata));
    for entry in list_entries(value, "transformers") {
        for plugin in reader.read_documents(entry) {
            let kind = plugin["kind"].as_str().unwrap_or_default();
            if plugin["apiVersion"] == "builtin" && kind.starts_with("Patch") {
                let entries = list_entries(&plugin, "paths").iter().chain(plugin.get("patches")).chain([&plugin]);
                entries.for_each(|entry| reader.add_patch(entry, Stage::Transformer));
            } else {
                reader
                    .declarations
                    .error
                    .get_or_insert(format!("uses the transformer {kind}, which cubfn does not evaluate"));
            }
        }
    }
    let error = reader.declarations.error.take();
    ["generators", "validators"]
        .iter()
        .flat_map(|key| list_entries(value, key))
        .for_each(|entry| _ = reader.read_documents(entry));
    reader.declarations.error = error;
    for entry in list_entries(value, "replacements") {
        let documents = entry.get("path").map_or_else(|| vec![entry.clone()], |path| reader.read_documents(path));
        let flatten = |document: Value| if let Value::Array(entries) = document { entries } else { vec![document] };
        reader.declarations.replacements.extend(documents.into_iter().flat_map(flatten));
    }
    reader.declarations
}

impl Reader<'_> {
    /// An entry is a path, a patch's text, or a map with either and a target.
    fn add_patch(&mut self, entry: &Value, stage: Stage) {
        let source = ["path", "patch", "jsonOp"].iter().find_map(|key| entry.get(key)).unwrap_or(entry);
        for body in self.read_documents(source) {
            let target = entry.get("target").filter(|target| target.is_object()).cloned().unwrap_or_else(|| {
                let group = body["apiVersion"].as_str().map(parse_group);
                let (name, namespace) = (&body["metadata"]["name"], &body["metadata"]["namespace"]);
                json!({"group": group, "kind": body["kind"], "name": name.as_str().unwrap_or("(none)"), "namespace": namespace})
            });
            let allows_name_change = entry["options"]["allowNameChange"] == true;
            self.declarations.patches.push(Patch { stage, target, body, allows_name_change });
        }
    }

    /// The documents in a file or in inline text.
    fn read_documents(&mut self, source: &Value) -> Vec<Value> {
        let Some(source) = source.as_str() else { return Vec::new() };
        let documents = if source.contains('\n') || source.starts_with(['{', '[']) {
            cubfn_yaml::read_values(source).map_err(|_| "has an inline patch that cannot be parsed".to_owned())
        } else {
            let path = self.kustomizations.resolve(self.directory, source);
            let documents = self.documents.get(&path).and_then(Option::as_deref).cloned();
            self.declarations.files.push(path);
            documents.ok_or_else(|| format!("names {source}, which cannot be read"))
        };
        documents.map_err(|error| _ = self.declarations.error.get_or_insert(error)).unwrap_or_default()
    }
}

impl Patch {
    /// Whether its target names an in-scope kind. RBAC's Role has no spec, so it is not mistaken for IAM's.
    pub fn is_in_scope(&self, scope: &InputScope) -> bool {
        let [group, kind] = ["group", "kind"].map(|key| self.target[key].as_str());
        let is_in_spec = |operation: &Value| operation["path"].as_str().is_some_and(|path| path.starts_with("/spec"));
        let changes_spec = self
            .body
            .as_array()
            .map_or(self.body.get("spec").is_some(), |operations| operations.iter().any(is_in_spec));
        match group.or(self.body["apiVersion"].as_str().map(parse_group)) {
            Some(group) => scope.declares_type(&format!("{group}/v1"), kind.unwrap_or("*")),
            None => changes_spec && kind.is_some_and(|kind| scope.declares_kind(kind)),
        }
    }

    /// Returns whether any item matched the target. Fails only for a relevant item.
    pub fn apply(&self, items: &mut Vec<Item>) -> Result<bool, String> {
        let targets = select_items(items, &self.target);
        if self.body["$patch"] == "delete" {
            targets.iter().rev().for_each(|&index| drop(items.remove(index)));
            return Ok(!targets.is_empty());
        }
        for &index in &targets {
            let item = &mut items[index];
            if let Err(reason) = self.apply_to(item)
                && item.is_relevant
            {
                return Err(format!("{reason} {} {}", item.source().kind, item.name()));
            }
        }
        Ok(!targets.is_empty())
    }

    fn apply_to(&self, item: &mut Item) -> Result<(), &'static str> {
        let group = group_of(item.source());
        let is_built_in = !group.contains('.') || group.ends_with(".k8s.io");
        let name = item.name().to_owned();
        let resource = item.value_mut();
        match &self.body {
            Value::Array(operations) => {
                operations
                    .iter()
                    .try_for_each(|operation| apply_operation(resource, operation))
                    .ok_or("does not apply to")?;
            }
            Value::Object(_) if is_built_in && has_list(&self.body) => return Err("merges lists by key in"),
            Value::Object(_) => apply_strategic_merge(resource, &self.body, self.allows_name_change),
            _ => return Err("is neither a map nor a list, for"),
        }
        if item.name() != name {
            item.previous_names.push(name);
        }
        Ok(())
    }
}

fn has_list(value: &Value) -> bool {
    value.is_array() || value.as_object().is_some_and(|entries| entries.values().any(has_list))
}
