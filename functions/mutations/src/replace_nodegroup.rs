//! Creates a blue/green replacement for a node group.

mod identity;

use cubfn_eks::grading::{Disruption, Grader, Outcome, REPLACEMENT_FLAGS};
use cubfn_eks::{Action, Fleet, NodeGroup, kinds, text};
use cubfn_reports::replacement::Replacement;
use cubfn_sdk::{Destination, Edit, Function, Input, Output, Parameter, Reach, Result, Value, invalid, refused};
use identity::Identity;

pub static FUNCTION: Function = Function::mutation("replace-nodegroup", run)
    .summary("Copies a node group to a replacement with different immutable settings")
    .documentation(
        "The replacement is a new Unit next to the original. It keeps every setting, label, taint and comment that is \
         not overridden. It gets its own name in Kubernetes and in AWS, the control plane's version, and no status. An \
         edit to an immutable field of the original since the baseline also counts as a change. The original is not \
         modified.",
    )
    .parameters(&[
        Parameter::text_list("instance-types", "The replacement's instance types"),
        Parameter::choice("capacity-type", &["ON_DEMAND", "SPOT", "CAPACITY_BLOCK"], "The replacement's capacity type"),
        Parameter::text("ami-type", "The replacement's AMI type"),
        Parameter::integer("node-disk-size", "The replacement's disk size in GiB"),
        Parameter::integer("nodes", "The replacement's desired number of nodes"),
        Parameter::integer("nodes-min", "The replacement's minimum number of nodes"),
        Parameter::integer("nodes-max", "The replacement's maximum number of nodes"),
        Parameter::text("name", "The replacement's name in AWS; by default, the original's with the next -vN"),
    ])
    .kinds(&[kinds::NODE_GROUP])
    .related(Reach::Fleet, &[kinds::CLUSTER, kinds::LAUNCH_TEMPLATE, kinds::ROLE, kinds::SUBNET, kinds::SECURITY_GROUP])
    .reads_previous()
    .creates_units();

/// Pairs of canonical path and flag.
const SIZE_FLAGS: [(&str, &str); 3] = [
    ("scalingConfig.desiredSize", "nodes"),
    ("scalingConfig.minSize", "nodes-min"),
    ("scalingConfig.maxSize", "nodes-max"),
];

fn run(input: &'static Input, output: &mut Output) -> Result {
    let arguments: Value = input.arguments()?;
    let grader = Grader::new(input)?;
    let fleet = grader.fleet();
    let group = select_single_node_group(fleet)?;
    let collect_specified = |flags: &[(&'static str, &str)]| -> Vec<(&str, &Value)> {
        flags.iter().filter_map(|&(path, flag)| Some((path, arguments.get(flag)?))).collect()
    };
    let settings = collect_specified(&REPLACEMENT_FLAGS);
    if arguments["instance-types"].as_array().is_some_and(Vec::is_empty) {
        return Err(invalid("--instance-types is empty"));
    }

    let immutable_edits = find_immutable_edits(grader, group);
    let deployed = group.previous().unwrap_or(group);
    let mut changes = immutable_edits.clone();
    for &(path, value) in &settings {
        let dialect_path = group.get(path).path().to_owned();
        changes.retain(|change| *change != dialect_path);
        changes.extend((!grader.has_live_value(*deployed, path, value)).then_some(dialect_path));
    }
    if changes.is_empty() {
        return Err(refused(format!(
            "no immutable field changes, so {} needs no replacement; use `cubfn scale nodegroup` for its size, or \
             `cubfn upgrade nodegroup` for its version",
            group.name()
        )));
    }

    let replacement = Identity::for_replacement(fleet, group, arguments["name"].as_str())?;
    let mut edits = replacement.build_edits(group);
    edits.extend(
        settings.iter().chain(&collect_specified(&SIZE_FLAGS)).map(|&(path, value)| group.get(path).set(value.clone())),
    );
    edits.extend(build_version_edits(fleet, group, arguments["ami-type"].as_str()));
    output.copy(
        group.resource,
        edits,
        Destination::Beside { neighbour: group.resource, unit: replacement.unit_slug.clone() },
    );
    output.show(&Replacement {
        cluster: fleet.cluster_name(*group).unwrap_or_default().into(),
        space: group.resource.unit.space.slug.as_str().into(),
        old_unit: group.resource.unit.slug.as_str().into(),
        old_name: group.name().into(),
        new_unit: replacement.unit_slug.clone().into(),
        new_name: replacement.object_name.clone().into(),
        immutable_changes: changes,
        steps: build_manual_steps(group, &replacement, &immutable_edits),
    })
}

fn select_single_node_group(fleet: &Fleet) -> Result<NodeGroup> {
    let groups: Vec<_> = fleet.under_test::<NodeGroup>().collect();
    let [group] = groups[..] else {
        let (count, flags) = (groups.len(), "--unit, or --where-resource \"metadata.name = 'NAME'\"");
        return Err(invalid(format!("{count} node groups are in scope; choose one with {flags}")));
    };
    let is_forbidden =
        if group.dialect().is_crossplane() { !group.allows(Action::Create) } else { !group.allows(Action::Update) };
    if is_forbidden {
        return Err(refused(format!(
            "the controller may not create {}, so it would not create a replacement",
            group.name()
        )));
    }
    Ok(group)
}

/// Returns the paths that changed since the baseline and require replacing the node group.
fn find_immutable_edits(grader: &Grader, group: NodeGroup) -> Vec<String> {
    let changes = grader.list_changes(*group).into_iter();
    let replacing_changes = changes
        .filter(|change| change.grade.disruption >= Disruption::Replace && change.grade.outcome != Outcome::Unknown);
    replacing_changes.map(|change| change.field.path().to_owned()).collect()
}

/// EKS creates a node group only at the control plane's version, which is also the default.
fn build_version_edits(fleet: &Fleet, group: NodeGroup, ami_type: Option<&str>) -> Vec<Edit> {
    let is_custom = ami_type.map_or_else(|| fleet.has_custom_ami(group), |ami_type| ami_type == "CUSTOM");
    let target_version = fleet.cluster_of(*group).and_then(|cluster| cluster.version()).filter(|_| !is_custom);
    let (version, release) = (group.get("version"), group.get("releaseVersion"));
    let is_by_ref = !version.is_set() && !group.links_at("version").is_empty();
    let is_same_image = ami_type.is_none_or(|ami_type| group.get("amiType").str() == Some(ami_type));
    let is_release_stale = !is_same_image || target_version.is_none() || target_version != group.version();
    let version = match target_version {
        Some(target_version) => (!is_by_ref).then(|| version.set(target_version.to_string())),
        None => version.is_set().then(|| version.unset()),
    };
    version.into_iter().chain((release.is_set() && is_release_stale).then(|| release.unset())).collect()
}

fn build_manual_steps(group: NodeGroup, replacement: &Identity, immutable_edits: &[String]) -> Vec<String> {
    let (old, old_unit) = (group.name(), text::format_unit_argument(group.resource));
    let selector = format!("eks.amazonaws.com/nodegroup={}", group.aws_name().unwrap_or(old));
    let revert_step = format!(
        "Revert {} in {old_unit}: the change cannot be applied to the original.",
        text::format_list(immutable_edits)
    );
    let allow_delete_step =
        format!("Allow the controller to delete {old}, and apply that: otherwise the AWS node group is orphaned.");
    [
        (!immutable_edits.is_empty()).then_some(revert_step),
        Some(format!("Apply {}, and wait until its nodes are Ready.", replacement.object_name)),
        Some(format!(
            "Drain the old nodes: `kubectl drain --ignore-daemonsets --selector {}`.",
            text::quote_for_shell(&selector)
        )),
        (!group.is_deleted_with_object()).then_some(allow_delete_step),
        Some(format!("Remove {old} from {old_unit}, and apply that.")),
    ]
    .into_iter()
    .flatten()
    .collect()
}
