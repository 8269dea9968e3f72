//! Helpers that build resources and read plans.

use cubfn_testkit::{RunOutput, TempFleet, get_repository_path};
use serde_json::{Value, json};

/// Builds a resource named `subject`. `resource_type` is, for example, `NodeGroup`, `ack/Nodegroup` or `ec2/VPC`.
/// `entries` holds its settings as YAML flow map entries; the keys `$metadata` and `$spec` are merged into those blocks
/// instead.
pub fn build_subject(resource_type: &str, entries: &str) -> Value {
    let (dialect, kind) = resource_type.split_once('/').unwrap_or(("object", resource_type));
    let has_v1beta2 = matches!(kind, "Cluster" | "NodeGroup" | "IdentityProviderConfig" | "LaunchTemplate");
    let version = if has_v1beta2 { "v1beta2" } else { "v1beta1" };
    let api_version = match dialect {
        "object" => format!("eks.aws.upbound.io/{version}"),
        "list" => "eks.aws.upbound.io/v1beta1".into(),
        "namespaced" => "eks.aws.m.upbound.io/v1beta1".into(),
        "ack" => "eks.services.k8s.aws/v1alpha1".into(),
        "karpenter" if kind == "NodePool" => "karpenter.sh/v1".into(),
        "karpenter" => "karpenter.k8s.aws/v1".into(),
        service => format!("{service}.aws.upbound.io/{version}"),
    };
    let mut settings = cubfn_yaml::read_value(&format!("{{{entries}}}")).unwrap();
    let [metadata, spec] = ["$metadata", "$spec"].map(|key| settings.as_object_mut().unwrap().remove(key));
    let settings = if api_version.contains("upbound") { json!({ "forProvider": settings }) } else { settings };
    let mut resource =
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "subject"}, "spec": settings});
    for (block, extra_fields) in [("metadata", metadata), ("spec", spec)] {
        resource[block]
            .as_object_mut()
            .unwrap()
            .extend(extra_fields.and_then(|fields| fields.as_object().cloned()).unwrap_or_default());
    }
    resource
}

pub fn render_documents(resources: &[Value]) -> String {
    resources.iter().map(cubfn_yaml::to_yaml).collect::<Vec<_>>().join("---\n")
}

/// Writes two revisions of one Unit, each alongside the unchanged resources of `context.yaml`.
pub fn write_revisions_with_context(before: &str, after: &str) -> TempFleet {
    let context = include_str!("context.yaml");
    let files = [("before", before), ("after", after)];
    let directory = TempFleet::new();
    for (revision, text) in files {
        directory.write(&format!("{revision}/prod/context.yaml"), context);
        directory.write(&format!("{revision}/prod/subject.yaml"), text);
    }
    directory
}

pub fn run_plan(before: &str, after: &str) -> RunOutput {
    write_revisions_with_context(before, after).run("plan --dir after --against before")
}

pub fn list_changes(plan: &Value) -> Vec<&Value> {
    let units = plan["units"].as_array().unwrap().iter();
    units
        .flat_map(|unit| unit["resources"].as_array().unwrap())
        .flat_map(|resource| resource["changes"].as_array().unwrap())
        .collect()
}

/// Formats the grade of `change`, for example `replace refused blocks`.
pub fn format_grade(change: &Value) -> String {
    let blocks = if change["blocks"] == true { " blocks" } else { "" };
    format!("{} {}{blocks}", change["disruption"].as_str().unwrap(), change["outcome"].as_str().unwrap())
}

/// Returns each change in the output of `run` as `path: grade`.
pub fn parse_grades(run: &RunOutput) -> Vec<String> {
    list_changes(&run.json())
        .iter()
        .map(|change| format!("{}: {}", change["path"].as_str().unwrap(), format_grade(change)))
        .collect()
}

/// Copies and commits the example fleet.
pub fn create_example_fleet() -> TempFleet {
    let fleet = TempFleet::copy_from(&get_repository_path("examples/fleet"));
    fleet.commit();
    fleet
}

/// Reads the value at the dotted `path` in the first resource of `file`.
pub fn read_value_at(fleet: &TempFleet, file: &str, path: &str) -> Value {
    let resource = serde_json::from_str(&cubfn_yaml::read(&fleet.read(file)).unwrap()[0].json).unwrap();
    cubfn_yaml::lookup(&resource, path).cloned().unwrap_or_default()
}
