//! The transformers that set a name, a namespace, labels or annotations.

use serde_json::{Value, json};

use super::{Item, list_entries};

/// kustomize does not rename these.
const FIXED_NAME_KINDS: [&str; 3] = ["CustomResourceDefinition", "APIService", "Namespace"];

pub(super) fn apply_transformers(kustomization: &Value, items: &mut [Item]) {
    let [namespace, prefix, suffix] =
        ["namespace", "namePrefix", "nameSuffix"].map(|key| kustomization[key].as_str().unwrap_or_default());
    let labels = list_entries(kustomization, "labels")
        .iter()
        .map(|entry| &entry["pairs"])
        .chain([&kustomization["commonLabels"]]);
    let maps = labels.map(|pairs| ("labels", pairs)).chain([("annotations", &kustomization["commonAnnotations"])]);
    let maps: Vec<_> = maps.filter_map(|(key, entries)| Some((key, entries.as_object()?))).collect();
    if maps.is_empty() && [namespace, prefix, suffix].iter().all(|setting| setting.is_empty()) {
        return;
    }
    for item in items.iter_mut().filter(|item| !FIXED_NAME_KINDS.contains(&&*item.source().kind)) {
        let name = item.name().to_owned();
        let Some(metadata) = item.value_mut().get_mut("metadata").filter(|metadata| metadata.is_object()) else {
            continue;
        };
        if !namespace.is_empty() {
            metadata["namespace"] = namespace.into();
        }
        for (key, entries) in &maps {
            if !metadata[key].is_object() {
                metadata[key] = json!({});
            }
            entries.iter().for_each(|(name, value)| metadata[key][name] = value.clone());
        }
        if !(prefix.is_empty() && suffix.is_empty()) {
            metadata["name"] = format!("{prefix}{name}{suffix}").into();
            item.previous_names.push(name);
        }
    }
}

/// kustomize omits a `local-config` resource from its output.
pub(super) fn is_local_config(item: &Item) -> bool {
    const ANNOTATION: &str = "config.kubernetes.io/local-config";
    (item.is_transformed() || item.source().json.contains(ANNOTATION))
        && item.value()["metadata"]["annotations"].get(ANNOTATION).is_some_and(|value| value != "false")
}
