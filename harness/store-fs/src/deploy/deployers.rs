//! Flux Kustomizations and Argo CD Applications that deploy a directory of this repository.

use cubfn_model::{Resource, group_of};
use globset::{Glob, GlobMatcher};
use serde_json::{Value, json};

use super::variables::Variables;
use crate::kustomize::{Kustomization, list_entries};
use crate::paths;
use crate::tree::Tree;

/// Pairs of a Flux key and the equivalent kustomize key.
const FLUX_KEYS: [(&str, &str); 6] = [
    ("components", "components"),
    ("images", "images"),
    ("namePrefix", "namePrefix"),
    ("nameSuffix", "nameSuffix"),
    ("patches", "patches"),
    ("targetNamespace", "namespace"),
];

pub(crate) struct Deployer {
    /// The file that declares it.
    pub path: String,
    pub name: String,
    pub namespace: Option<String>,
    pub directory: String,
    /// The fields that determine its source, file selection and destination.
    pub binding: Value,
    /// Whether deleting the deployer also deletes its resources.
    pub prunes_on_deletion: bool,
    /// Whether it deletes a resource that is removed from its output.
    pub prunes_resources: bool,
    pub variables: Option<Variables>,
    is_recursive: bool,
    /// Argo CD's `directory.include` and `directory.exclude`.
    include: Option<GlobMatcher>,
    exclude: Option<GlobMatcher>,
    /// Its transformations, expressed as kustomization keys.
    transformers: Value,
}

pub(crate) fn is_deployer(resource: &Resource) -> bool {
    matches!(
        (&*resource.kind, group_of(resource)),
        ("Kustomization", "kustomize.toolkit.fluxcd.io") | ("Application", "argoproj.io")
    )
}

pub(crate) fn find_deployers(tree: &Tree) -> Vec<Deployer> {
    let patch_files = tree.kustomizations.list_patch_files(&tree.patches);
    let mut deployers = Vec::new();
    for (path, resource) in
        tree.list_resources().filter(|(path, resource)| is_deployer(resource) && !patch_files.contains(*path))
    {
        let value: Value = serde_json::from_str(&resource.json).unwrap_or_default();
        let spec = &value["spec"];
        let create_deployer = |directory, transformers| Deployer {
            path: path.into(),
            name: resource.name.clone(),
            namespace: resource.namespace.clone(),
            directory,
            binding: json!([spec["sourceRef"], spec["kubeConfig"]]),
            prunes_on_deletion: false,
            prunes_resources: spec["prune"] == true || spec["syncPolicy"]["automated"]["prune"] == true,
            variables: None,
            is_recursive: true,
            include: None,
            exclude: None,
            transformers,
        };
        if resource.kind == "Kustomization" {
            let is_own_repository = spec["sourceRef"]["name"] == "flux-system";
            let Some(directory) = find_directory(tree, path, &spec["path"], is_own_repository) else { continue };
            let renamed = FLUX_KEYS.iter().filter_map(|&(key, name)| Some((name, spec.get(key)?)));
            let metadata = [("labels", "commonLabels"), ("annotations", "commonAnnotations")];
            let metadata =
                metadata.into_iter().filter_map(|(key, name)| Some((name, spec["commonMetadata"].get(key)?)));
            let transformers = renamed.chain(metadata).map(|(name, value)| (name, value.clone())).collect();
            let variables = Variables::read(tree, path, &spec["postBuild"]);
            deployers.push(Deployer {
                prunes_on_deletion: spec["prune"] == true,
                variables,
                ..create_deployer(directory, transformers)
            });
            continue;
        }
        let is_finalizer =
            |entry: &Value| entry.as_str().is_some_and(|name| name.starts_with("resources-finalizer.argocd"));
        let prunes = list_entries(&value["metadata"], "finalizers").iter().any(is_finalizer);
        for source in
            list_entries(spec, "sources").iter().chain(spec.get("source")).filter(|source| source["helm"].is_null())
        {
            let Some(directory) = find_directory(tree, path, &source["path"], false) else { continue };
            let mut transformers = source["kustomize"].as_object().cloned().unwrap_or_default();
            transformers.shift_remove("version");
            transformers.extend(source.get("plugin").map(|plugin| ("plugin".into(), plugin.clone())));
            let is_recursive = source["directory"]["recurse"] == true;
            let (include, exclude) = (&source["directory"]["include"], &source["directory"]["exclude"]);
            let binding = json!([source["repoURL"], source["targetRevision"], include, exclude, spec["destination"]]);
            let compile = |glob: &Value| {
                Some(Glob::new(glob.as_str().filter(|pattern| !pattern.is_empty())?).ok()?.compile_matcher())
            };
            let (include, exclude) = (compile(include), compile(exclude));
            deployers.push(Deployer {
                prunes_on_deletion: prunes,
                is_recursive,
                include,
                exclude,
                binding,
                ..create_deployer(directory, transformers.into())
            });
        }
    }
    deployers
}

/// Resolves `path`, which is relative to the repository root. That may be any ancestor directory of `file`.
///
/// A path that exists locally is assumed to refer to this repository. The root exists in every repository, so an empty
/// path also requires `is_own_repository`.
fn find_directory(tree: &Tree, file: &str, path: &Value, is_own_repository: bool) -> Option<String> {
    let path = paths::join("", path.as_str().unwrap_or_default());
    if path.is_empty() {
        return is_own_repository.then_some(path);
    }
    let mut candidate_roots: Vec<_> = paths::ancestors(file).collect();
    candidate_roots.reverse();
    // The fleet root may also be below the repository root.
    let suffixes = path
        .match_indices('/')
        .map(|(index, _)| path[index + 1..].to_owned())
        .filter(|suffix| tree.kustomizations.is_root_suffix(&path[..path.len() - suffix.len() - 1]));
    candidate_roots
        .into_iter()
        .map(|root| paths::join(root, &path))
        .chain(suffixes)
        .find(|directory| tree.list_descendants(directory).next().is_some())
}

impl Deployer {
    /// Whether its output may differ from that of the directory's own kustomization.
    pub fn has_transformers(&self) -> bool {
        self.variables.is_some() || self.transformers.as_object().is_some_and(|keys| !keys.is_empty())
    }

    /// The files and kustomization directories that it applies.
    pub fn list_includes(&self, tree: &Tree) -> Vec<String> {
        if tree.kustomizations.get(&self.directory).is_some() {
            return vec![self.directory.clone()];
        }
        let find_entry = |path: &String| {
            let ancestors = paths::ancestors(path).take_while(|directory| *directory != self.directory);
            match ancestors.filter(|directory| tree.kustomizations.get(directory).is_some()).last() {
                _ if !self.is_recursive && paths::parent_directory(path) != self.directory => None,
                Some(directory) => Some(directory.to_owned()),
                None => Some(path.clone()),
            }
        };
        let is_selected = |path: &&String| {
            let relative = paths::strip_directory(&self.directory, path).unwrap_or(path);
            self.include.as_ref().is_none_or(|glob| glob.is_match(relative))
                && !self.exclude.as_ref().is_some_and(|glob| glob.is_match(relative))
        };
        let files = tree.list_descendants(&self.directory).map(|(path, _)| path).filter(is_selected);
        let mut entries: Vec<_> = files.filter_map(find_entry).collect();
        entries.dedup();
        entries
    }

    /// The kustomization that it builds in its directory.
    pub fn to_kustomization(&self, tree: &Tree) -> Kustomization {
        let to_relative = |path: &String| {
            paths::strip_directory(&self.directory, path)
                .filter(|relative| !relative.is_empty())
                .unwrap_or(".")
                .to_owned()
        };
        let mut value = if self.transformers.is_object() { self.transformers.clone() } else { json!({}) };
        value["resources"] = self.list_includes(tree).iter().map(to_relative).collect();
        Kustomization { path: self.path.clone(), value, error: None }
    }
}
