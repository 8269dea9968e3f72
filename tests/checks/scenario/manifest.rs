//! Renders a resource line as a YAML document.

use serde_json::Value;

use super::Dialect;

/// Marks a scalar that is written without quotes and with its source text unchanged, as in `unquoted:1.30`.
const UNQUOTED_PREFIX: &str = "\"unquoted:";

/// A line with no modifier keeps its text, unless it is converted to `dialect`.
pub fn render_manifest(line: &str, dialect: Option<Dialect>) -> String {
    let mut parts = line.split(" | ");
    let (yaml, modifiers) = (render_as_written(parts.next().unwrap()), parts.collect::<Vec<_>>());
    if modifiers.is_empty() && dialect.is_none() {
        return yaml;
    }
    let mut manifest = cubfn_yaml::read_value(&yaml).unwrap_or_else(|error| panic!("{error} in {line}"));
    modifiers.iter().for_each(|modifier| apply_modifier(&mut manifest, modifier));
    if let Some(dialect) = dialect {
        dialect.convert_manifest(&mut manifest);
    }
    let json = format!("---\n{manifest:#}\n");
    match json.split_once(UNQUOTED_PREFIX) {
        Some((before, after)) => before.to_owned() + &after.replacen('"', "", 1),
        None => json,
    }
}

fn apply_modifier(manifest: &mut Value, modifier: &str) {
    if let Some(path) = modifier.strip_prefix('-') {
        remove_field(manifest, path);
    } else if let Some(path) = modifier.strip_prefix('^') {
        *get_field_mut(manifest, &format!("/spec.initProvider.{path}")) = remove_field(manifest, path);
    } else {
        let (path, value) = modifier.split_once('=').unwrap_or_else(|| panic!("not a modifier: {modifier}"));
        *get_field_mut(manifest, path) =
            cubfn_yaml::read_value(value).unwrap_or_else(|error| panic!("{error} in {modifier}"));
    }
}

/// Creates the field and its parents if they are absent.
fn get_field_mut<'a>(manifest: &'a mut Value, path: &str) -> &'a mut Value {
    let root = if manifest["spec"].get("forProvider").is_some() { "spec.forProvider" } else { "spec" };
    let path = path.strip_prefix('/').map_or_else(|| format!("{root}.{path}"), Into::into);
    path.split('.').filter(|key| !key.is_empty()).fold(manifest, |parent, key| &mut parent[key])
}

fn remove_field(manifest: &mut Value, path: &str) -> Value {
    let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
    let removed = get_field_mut(manifest, parent).as_object_mut().and_then(|parent| parent.remove(key));
    removed.unwrap_or_else(|| panic!("field {path} does not exist"))
}

fn render_as_written(line: &str) -> String {
    let [kind, name, body] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("not a resource: {line}") };
    let (dialect, kind) = kind.split_once(':').unwrap_or(("", kind));
    let service = get_service(kind);
    let has_v1beta2 = ["Cluster", "NodeGroup", "IdentityProviderConfig", "LaunchTemplate", "Route"].contains(&kind);
    let api_version = match (dialect, kind) {
        _ if dialect.contains('/') => dialect.into(),
        (_, "NodePool") => "karpenter.sh/v1".into(),
        (_, "EC2NodeClass") => "karpenter.k8s.aws/v1".into(),
        (_, "NodeClass") => "eks.amazonaws.com/v1".into(),
        ("ack", _) => format!("{service}.services.k8s.aws/v1alpha1"),
        ("namespaced", _) => format!("{service}.aws.m.upbound.io/v1beta1"),
        _ if has_v1beta2 && dialect != "list" => format!("{service}.aws.upbound.io/v1beta2"),
        _ => format!("{service}.aws.upbound.io/v1beta1"),
    };
    let spec = match dialect {
        _ if dialect.contains('/') || !api_version.contains("upbound") => format!(" {body}"),
        "observed" => format!("\n  managementPolicies: [Observe]\n  forProvider: {body}"),
        "adopted" => format!("\n  managementPolicies: [Observe, Update]\n  forProvider: {body}"),
        _ => format!("\n  forProvider: {body}"),
    };
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {name}\nspec:{spec}\n")
}

fn get_service(kind: &str) -> &'static str {
    let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| kind.starts_with(prefix));
    if has_prefix(&["Cluster", "Node", "Addon", "Access", "Fargate", "PodIdentity", "IdentityProvider", "Capability"]) {
        "eks"
    } else if has_prefix(&["Role", "Policy", "OpenID"]) {
        "iam"
    } else if kind == "Key" {
        "kms"
    } else {
        "ec2"
    }
}
