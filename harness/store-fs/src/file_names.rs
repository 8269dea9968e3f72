//! The file names and extensions that determine how a file is read.

use crate::paths;

pub(crate) const POLICY_FILE: &str = "cubfn.yaml";
pub(crate) const SPACE_FILE: &str = "space.yaml";
pub(crate) const KUSTOMIZATION_FILES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
pub(crate) const CHART_FILE: &str = "Chart.yaml";
pub(crate) const HELM_IGNORE_FILE: &str = ".helmignore";
pub(crate) const SOURCE_IGNORE_FILE: &str = ".sourceignore";

/// The extensions of languages that generate manifests.
const TEMPLATE_EXTENSIONS: [&str; 12] =
    ["tpl", "tmpl", "gotmpl", "tftpl", "template", "j2", "jinja", "jinja2", "jsonnet", "libsonnet", "cue", "k"];

pub(crate) fn is_kustomization_file(path: &str) -> bool {
    KUSTOMIZATION_FILES.contains(&paths::file_name(path))
}

/// Whether a file of this name is parsed as YAML.
pub(crate) fn is_yaml_candidate(name: &str) -> bool {
    (paths::strip_extension(name).is_some() || is_kustomization_file(name)) && !is_editor_file(name)
}

/// Whether a file of this name is read, outside a chart.
pub(crate) fn is_input(name: &str) -> bool {
    is_yaml_candidate(name)
        || [SOURCE_IGNORE_FILE, HELM_IGNORE_FILE].contains(&name)
        || (is_template(name) || name.ends_with(".tf")) && !is_editor_file(name)
}

pub(crate) fn is_template(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| TEMPLATE_EXTENSIONS.contains(&extension))
}

/// Emacs lock files and macOS resource forks have the same extension as the file that they belong to.
fn is_editor_file(name: &str) -> bool {
    name.starts_with(".#") || name.starts_with("._")
}
